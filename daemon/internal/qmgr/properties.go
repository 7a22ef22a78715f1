package qmgr

import (
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

const getProperties = mq.GetPropertiesAsRFH2 | mq.GetPropertiesInHandle | mq.GetNoProperties | mq.GetPropertiesCompatible

// A propertyRule says what becomes of a message's properties, which are stored as an MQRFH2.
type propertyRule int

const (
	keepProperties propertyRule = iota
	dropProperties
	keepIfJMS // all are kept if one is of a kind that JMS uses
)

func propertyRuleOf(opts mq.GetOptions, control string) propertyRule {
	switch asked := opts & getProperties; {
	case asked == mq.GetNoProperties, asked == 0 && control == "NONE":
		return dropProperties
	case asked == mq.GetPropertiesCompatible, asked == 0 && control == "COMPAT":
		return keepIfJMS
	default:
		return keepProperties
	}
}

func (r propertyRule) concerns(md *mq.Descriptor) bool {
	return r != keepProperties && md.Format == header.FormatRFH2
}

// apply changes a whole message. One with a malformed header stays as it is.
func (r propertyRule) apply(msg *Message) {
	md := msg.Descriptor
	properties, rest, err := header.TakeProperties(&md, msg.Body)
	if err != nil {
		return
	}
	for name := range properties {
		folder, _, dotted := strings.Cut(name, ".")
		if r == keepIfJMS && (!dotted || slices.Contains([]string{"usr", "jms", "mcd", "mqext"}, folder)) {
			return
		}
	}
	msg.Descriptor, msg.Body, msg.Length = md, rest, len(rest)
}
