package doctor

import (
	"fmt"

	"github.com/troika-mq/troika/internal/mqsc"
)

const clientsSetting = "CONNAUTH"

// Clients is what decides whether applications get in.
type Clients struct {
	mqsc.ClientSetup
	// Unusable says why CONNAUTH cannot be taken up, and Outage why its LDAP directory does not answer this instance.
	Unusable, Outage error
}

// checkClients only advises where clients may be refused, since it cannot know what they send.
func (s *Survey) checkClients(c Clients) {
	if c.Unusable != nil {
		s.fault(clientsSetting, c.Unusable.Error()+", so no remote client is admitted after a start or failover",
			"mend it, and run REFRESH SECURITY TYPE(CONNAUTH)")
	}
	if c.Outage != nil {
		s.fault("LDAPCONN", fmt.Sprintf("no LDAP server can be used from this host (%.1000v)", c.Outage),
			"start the directory, or mend the AUTHINFO object and run REFRESH SECURITY TYPE(CONNAUTH)")
	}
	findings := c.Findings()
	for _, f := range findings[:min(len(findings), maxClosed)] {
		s.find(!f.Total, clientsSetting, f.Cause, f.Remedy)
	}
	if more := len(findings) - maxClosed; more > 0 {
		s.advise(clientsSetting, fmt.Sprintf("there are %d more findings about clients", more),
			"run troika check on the output of dmpmqcfg")
	}
}
