package access

import "net/netip"

// PasswordProtection says where passwords may travel. It is one rule for MQ channels, AMQP, HTTP and LDAP servers.
type PasswordProtection struct {
	// Optional lets them cross the network without TLS.
	Optional bool
}

// Check returns nil if a password may pass between this host and an address.
func (pp PasswordProtection) Check(address netip.Addr, hasTLS bool) *Refusal {
	if hasTLS || pp.Optional || address.Unmap().IsLoopback() {
		return nil
	}
	return &Refusal{Message: msgExposed, Cause: "the connection has no TLS, and comes from another host",
		Remedy: "put PasswordProtection=optional in the Channels stanza of each qm.ini, and restart the instances"}
}

// RefusesPassword says why a remote client should not be asked for a password, or returns nil. One that would be
// ignored is no secret of this queue manager's.
func (g *Guard) RefusesPassword(partner *Partner) *Refusal {
	if !decide(g, func(p *policy) bool { return p.checksPasswordOf(partner) }) {
		return nil
	}
	return g.protection.Check(partner.Address, partner.TLS)
}
