package convert

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/mq"
)

// The values of persistence, priority and expiry that leave the choice to others.
const byQueue, byApplication = -1, -2

// Options are those of a JMS destination's URI, such as queue:///Q?targetClient=1. They overrule what
// a message says of itself. The zero value changes nothing.
type Options map[string]int64

type optionRange struct{ lowest, highest int64 }

// optionRanges holds the options that work, by their names in lower case.
var optionRanges = map[string]optionRange{
	"targetclient": {0, 1}, // 1 is a program that knows no MQRFH2
	"persistence":  {byApplication, 3},
	"priority":     {byApplication, mq.MaxPriority},
	"expiry":       {byApplication, maxExpiry * expiryUnit},
	"ccsid":        {1, math.MaxUint16},
	"encoding":     {1, 0xFFF},
}

// clientOptions tune IBM's client and change no message.
var clientOptions = strings.Fields("readaheadallowed readaheadclosepolicy putasyncallowed failifquiesce brokerversion")

func startsWithOption(text string) bool {
	name, _, valued := strings.Cut(strings.ToLower(text), "=")
	_, works := optionRanges[name]
	return valued && (works || slices.Contains(clientOptions, name))
}

// ParseOptions reads an Address's Options.
func ParseOptions(text string) (Options, error) {
	var options Options
	for option := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '&' }) {
		spelling, value, _ := strings.Cut(option, "=")
		name := strings.ToLower(spelling)
		limits, works := optionRanges[name]
		n, err := strconv.ParseInt(value, 10, 64)
		switch {
		case slices.Contains(clientOptions, name):
			continue
		case !works:
			return nil, codec.Errorf(codec.NotImplemented,
				"the address has option %.40q: use only targetClient, persistence, priority, expiry, CCSID and encoding", spelling)
		case err != nil || n < limits.lowest || n > limits.highest:
			return nil, codec.Errorf(codec.InvalidField,
				"the address has %s=%.40q, which takes %d to %d", spelling, value, limits.lowest, limits.highest)
		case name == "ccsid" && !(ccsid.Set{CCSID: int32(n)}).Known():
			return nil, codec.Errorf(codec.NotImplemented,
				"the address has %s=%d, to which text cannot be converted", spelling, n)
		case options == nil:
			options = Options{}
		}
		options[name] = n
	}
	return options, nil
}

// apply changes a message as the options say, and returns its body.
func (o Options) apply(in *inbound, body []byte) ([]byte, error) {
	md := in.md
	switch o["persistence"] {
	case byQueue:
		md.Persistence = mq.PersistenceAsQueue
	case 1, 3:
		md.Persistence = mq.NotPersistent
	case 2:
		md.Persistence = mq.Persistent
	}
	if priority, given := o["priority"]; given && priority != byApplication {
		md.Priority = int32(priority) // byQueue is mq.PriorityAsQueue
	}
	if expiry, given := o["expiry"]; given && expiry != byApplication {
		delete(in.stored, "JMSExpiration")
		md.Expiry = mq.ExpiryUnlimited
		if expiry > 0 {
			in.expireIn(expiry)
		}
	}
	if o["targetclient"] == 1 {
		in.stored = nil
	}
	from := ccsid.Of(md)
	if id, given := o["ccsid"]; given {
		md.CCSID = int32(id)
	}
	if encoding, given := o["encoding"]; given {
		md.Encoding = int32(encoding)
	}
	if md.Format != mq.FormatString || from.Same(ccsid.Of(md)) {
		return body, nil
	}
	delete(in.stored, propBody) // the content type would name another character set
	delete(in.stored, propContentType)
	return ccsid.Convert(body, from, ccsid.Of(md))
}
