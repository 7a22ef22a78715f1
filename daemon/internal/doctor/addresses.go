package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/floating"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

const dialTimeout = 1500 * time.Millisecond

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address) // config has checked it.
	return host
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func membersOf(settings *config.QueueManager) string {
	if settings.NativeHA == nil {
		return "none"
	}
	var members []string
	for _, member := range settings.NativeHA.Members {
		members = append(members, member.Name+"="+strings.ToLower(config.FormatAddress(member.Address)))
	}
	slices.Sort(members)
	return strings.Join(members, " ")
}

// isLocal tries a port of the kernel's choosing, which no instance can want.
func isLocal(ip netip.Addr) bool {
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip.Unmap(), 0)))
	return err == nil && socket.Close() == nil
}

func (s *Survey) checkAddresses(ctx context.Context, subject Subject) {
	settings := subject.Settings
	if settings.NativeHA != nil {
		s.checkMembers(ctx, settings.NativeHA)
	}
	if subject.Status == nil { // A running instance has its ports.
		s.checkPorts(ctx, settings.Ports(), s.partnerHere(subject))
	}
	s.checkNeighbours(subject.Paths, settings)
	s.checkFloatingIP(subject.Paths, settings)
}

// checkNeighbours looks for what the host's other queue managers have too.
func (s *Survey) checkNeighbours(paths layout.QueueManager, settings *config.QueueManager) (clashes []installer.Clash) {
	clashes = installer.Clashes(paths, settings)
	for _, clash := range clashes {
		s.fault(clash.Setting, clash.String(), "give each queue manager its own")
	}
	return clashes
}

func (s *Survey) checkFloatingIP(paths layout.QueueManager, settings *config.QueueManager) {
	if ip := settings.FloatingIP; ip != nil {
		if address, err := floating.Find(ip.Address, ip.Interface); err != nil {
			s.fault("FloatingIP", err.Error(), "mend the stanza in "+paths.Ini())
		} else if address.LinkDown() {
			s.fault("FloatingIP Interface", fmt.Sprintf("the link for %s is down", address),
				"bring it up, or check its cable and switch port")
		}
	}
}

func (s *Survey) checkMembers(ctx context.Context, group *config.NativeHA) {
	var loopback []config.Member
	remote := false
	for _, member := range group.Members {
		switch ips, err := config.LookUp(ctx, hostOf(member.Address)); {
		case err != nil:
			s.fault("ReplicationAddress", fmt.Sprintf("that of instance %q has no IP address here (%v)", member.Name, err),
				"correct it, or add the name to DNS or /etc/hosts")
		case ips[0].Unmap().IsLoopback() && (member.Name != group.Local.Name || group.LocalAddress == ""):
			loopback = append(loopback, member)
		default:
			remote = remote || !slices.ContainsFunc(ips, isLocal)
		}
	}
	for _, member := range loopback {
		if remote {
			s.fault("ReplicationAddress",
				fmt.Sprintf("%s, of instance %q, is a loopback address here, which other hosts cannot reach",
					hostOf(member.Address), member.Name),
				"give the name its real address in /etc/hosts, or write that address in qm.ini")
		}
	}
}

// checkPorts does not mind that the ports in held are open.
func (s *Survey) checkPorts(ctx context.Context, ports []config.Port, beside partner, held ...config.Port) {
	for n, p := range ports {
		host, shown := hostOf(p.Address), config.FormatAddress(p.Address)
		clash := slices.IndexFunc(ports[:n], p.Overlaps)
		ips, _ := config.LookUp(ctx, cmp.Or(host, "127.0.0.1")) // A name without an address is not this host's either.
		switch own := slices.IndexFunc(ips, isLocal); {
		case clash >= 0:
			s.fault(p.Setting, fmt.Sprintf("%s is also the port of %s", shown, ports[clash].Setting),
				"give one of them another port")
		case own < 0:
			s.fault(p.Setting, shown+" is not an address of this host", "write one that \"ip address\" shows")
		case beside == activePartner && p.Setting == config.ListenerSetting: // Only the active instance opens it.
		case slices.ContainsFunc(held, p.Overlaps):
		case !answers(ctx, net.JoinHostPort(ips[own].Unmap().String(), portOf(p.Address))):
		case beside != noPartner && p.Setting != config.ListenerSetting:
			s.fault(p.Setting, shown+" is in use, and the other instance runs on this host too",
				"give each instance its own port, in a file that crtmqm -ii names")
		default:
			s.fault(p.Setting, "another program listens on "+shown,
				"end the program that \"ss -ltnp\" shows there, or choose another port")
		}
	}
}

// answers calls one of this host's ports. Listening on it instead could make a start fail.
func answers(ctx context.Context, address string) bool {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
