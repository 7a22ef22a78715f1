package config

import (
	"net"
	"net/netip"
)

const (
	floatingStanza = "FloatingIP"
	// maxInterfaceName is the kernel's limit.
	maxInterfaceName = 15
)

// FloatingIP describes the address that follows the active instance. Its Position is that of its
// Address.
type FloatingIP struct {
	Position
	Address netip.Prefix
	// Interface is empty for the one that has an address in the same subnet.
	Interface string
}

func (qm *QueueManager) readFloatingIP(s stanza) error {
	address, _ := s.get("Address")
	if address.value == "" {
		if len(s.settings) > 0 {
			return s.settings[0].Errorf("%s has no Address: add one such as Address=192.0.2.100/24, or remove the stanza",
				floatingStanza)
		}
		return nil
	}
	prefix, err := netip.ParsePrefix(address.value)
	if ip := prefix.Addr(); err != nil || !ip.IsGlobalUnicast() || ip.Is4In6() || prefix.Bits() == 0 {
		return address.Errorf("Address is %.80q: write a unicast IP address and its prefix length, such as 192.0.2.100/24",
			address.value)
	}
	device, _ := s.get("Interface")
	if len(device.value) > maxInterfaceName || !madeOf(device.value, "._-") {
		return device.Errorf("Interface is %.80q: write the name of a network interface, such as eth0", device.value)
	}
	if qm.NativeHA != nil {
		for _, member := range qm.NativeHA.Members {
			host, _, _ := net.SplitHostPort(member.Address) // ParseAddress has made it.
			if ip, err := netip.ParseAddr(host); err == nil && ip == prefix.Addr() {
				return address.Errorf("%s is the ReplicationAddress of instance %q: choose an address that no host has",
					ip, member.Name)
			}
		}
	}
	qm.FloatingIP = &FloatingIP{address.Position, prefix, device.value}
	return nil
}
