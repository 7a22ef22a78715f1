package doctor

import (
	"fmt"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

const (
	refusedSetting = "attribute"
	// maxRefused keeps a survey within one message of the replication port.
	maxRefused = 20
)

// defaultOf is the parameter that resets an attribute, as a command takes it.
func defaultOf(a *catalog.Attr) string {
	return strings.Replace(mqsc.NewField(a, a.Default).String(), "( )", "(' ')", 1)
}

// checkAttributes names the stored values that have no effect, and that a command could no longer set.
func (s *Survey) checkAttributes(objects []*catalog.Object) {
	found := 0
	for _, o := range objects {
		for _, a := range o.RefusedAttrs() {
			if found++; found <= maxRefused {
				s.fault(refusedSetting,
					fmt.Sprintf("%s(%.60s) has %s, which has no effect: %s",
						o.Type(), o.Name(), mqsc.NewField(a, o.List(a.Name)), a.Why),
					fmt.Sprintf("alter it to %s, and change the MQSC files that set it", defaultOf(a)))
			}
		}
	}
	if more := found - maxRefused; more > 0 {
		s.fault(refusedSetting, fmt.Sprintf("%d more values have no effect", more),
			"mend those above, or list them all with troika check on the output of dmpmqcfg")
	}
}
