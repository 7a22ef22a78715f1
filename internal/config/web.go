package config

const (
	webStanza      = "Web"
	defaultWebPort = 9443
)

// Web describes an instance's HTTP port. Its Position is that of its Address.
type Web struct {
	Position
	// Address is host:port. The host is empty for every address.
	Address string
	// TLS is nil for plain HTTP.
	TLS *TLS
	// NoMetrics closes /metrics.
	NoMetrics bool
}

func (qm *QueueManager) readWeb(s stanza) (err error) {
	address, _ := s.get("Address")
	if address.value == "" {
		if len(s.settings) > 0 {
			return s.settings[0].Errorf("%s has no Address: add Address=host(port), or remove the stanza", webStanza)
		}
		return nil
	}
	web := &Web{Position: address.Position}
	if web.Address, err = parseAddress(address.value, defaultWebPort, true); err != nil {
		return address.Errorf("Address %v", err)
	}
	if set, _ := s.get("Metrics"); set.value != "" && !listed(yes, set.value) {
		if web.NoMetrics = listed(no, set.value); !web.NoMetrics {
			return set.Errorf("Metrics is %.80q: write Yes or No", set.value)
		}
	}
	qm.Web = web
	web.TLS, err = readTLS(s, "serve plain HTTP")
	return err
}
