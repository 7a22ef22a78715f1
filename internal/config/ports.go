package config

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// ListenerSetting names the client port among an instance's Ports.
const ListenerSetting = listenerStanza

const lookupTimeout = 1500 * time.Millisecond

// A Port is an address on which an instance listens.
type Port struct {
	// Setting names the part of qm.ini that asks for it.
	Setting string
	// Address is host:port. The host is empty for every address.
	Address string
}

// Overlaps reports whether two programs cannot listen on both.
func (p Port) Overlaps(other Port) bool {
	host, port, _ := net.SplitHostPort(canonical(p.Address)) // ParseAddress has made both.
	otherHost, otherPort, _ := net.SplitHostPort(canonical(other.Address))
	return port == otherPort && (host == otherHost || p.Everywhere() || other.Everywhere())
}

// Everywhere reports whether it is open on every address of the host.
func (p Port) Everywhere() bool {
	host, _, _ := net.SplitHostPort(p.Address)
	return host == "" || net.ParseIP(host).IsUnspecified()
}

// Ports lists the instance's own, which leaves out the listeners that MQSC defines.
func (qm *QueueManager) Ports() (ports []Port) {
	if group := qm.NativeHA; group != nil && group.LocalAddress != "" {
		ports = append(ports, Port{localStanza + " LocalAddress", group.LocalAddress})
	} else if group != nil {
		ports = append(ports, Port{"ReplicationAddress", group.Local.Address})
	}
	if qm.ListenAddress != "" {
		ports = append(ports, Port{ListenerSetting, qm.ListenAddress})
	}
	if qm.Web != nil {
		ports = append(ports, Port{webStanza + " Address", qm.Web.Address})
	}
	return ports
}

// ReadAddresses reads only the ports and the floating IP of a qm.ini, and leaves out any of them that
// is faulty. So it also tells of an instance whose group has not been listed yet.
func ReadAddresses(path string) *QueueManager {
	qm := new(QueueManager)
	file, err := readIni(path)
	if err != nil {
		return qm
	}
	_, _ = file.include()
	if group, err := file.nativeHA(); err == nil {
		qm.NativeHA = group
	}
	_ = qm.readListener(file.merged(listenerStanza))
	_ = qm.readWeb(file.merged(webStanza))
	_ = qm.readFloatingIP(file.merged(floatingStanza))
	return qm
}

// A Lookup returns the IP addresses of a host.
type Lookup func(ctx context.Context, host string) ([]netip.Addr, error)

// LookUp asks this host's resolver, and does not wait long for a name server.
func LookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// ListenAddress returns where to listen for peers, or nothing for the instance's ReplicationAddress.
//
// Debian and Ubuntu give a host's own name the address 127.0.1.1 in /etc/hosts. Only the peers then know
// which of the host's addresses the name stands for, so the instance listens on all of them.
func (g *NativeHA) ListenAddress(ctx context.Context, lookUp Lookup) string {
	if g.LocalAddress != "" {
		return g.LocalAddress
	}
	onLoopback := func(member Member) bool {
		host, _, _ := net.SplitHostPort(member.Address) // ParseAddress has made it.
		ips, _ := lookUp(ctx, host)                     // A name without an address is not on loopback.
		return slices.ContainsFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().IsLoopback() })
	}
	host, port, _ := net.SplitHostPort(g.Local.Address)
	if net.ParseIP(host) != nil || strings.EqualFold(host, "localhost") || !onLoopback(g.Local) {
		return ""
	}
	for _, member := range g.Members {
		if !onLoopback(member) {
			return net.JoinHostPort("", port)
		}
	}
	return ""
}
