package peer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// lookupTimeout leaves a caller, which waits for at least a second, time to read the answer.
	lookupTimeout = 700 * time.Millisecond
	// lookupEvery bounds how often unknown callers can cause a DNS lookup.
	lookupEvery = 100 * time.Millisecond
	// The same refusal is logged once in refusalLogInterval, and at most maxLoggedRefusals in all.
	refusalLogInterval = time.Minute
	maxLoggedRefusals  = 20
)

// A host caches the addresses of a configured name.
type host struct {
	mu        sync.Mutex
	addresses []netip.Addr
	asked     time.Time
}

// addressesOf returns the IP addresses of a host:port. It asks a name server only at first, or
// when told that the last answer does not fit.
func (n *Network) addressesOf(address string, again bool) []netip.Addr {
	name, _, _ := net.SplitHostPort(address)
	if ip, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{ip.Unmap()}
	}
	entry, _ := n.hosts.LoadOrStore(name, new(host))
	h := entry.(*host)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.asked.IsZero() || again && time.Since(h.asked) > lookupEvery {
		ctx, cancel := context.WithTimeout(n.ctx, lookupTimeout)
		defer cancel()
		if found, err := n.lookup(ctx, "ip", name); err == nil { // else the last answer stays
			h.addresses = nil
			for _, ip := range found {
				h.addresses = append(h.addresses, ip.Unmap())
			}
		}
		h.asked = time.Now()
	}
	return h.addresses
}

// checkSource is the only check of a caller without TLS. It must come from the host of the instance that it
// claims to be, or from some peer's host if it claims no configured name.
func (n *Network) checkSource(remote net.Addr, claimed string) error {
	source := remote.(*net.TCPAddr).AddrPort().Addr().Unmap().WithZone("")
	fits := func(ip netip.Addr) bool { return ip.WithZone("") == source || ip.IsLoopback() && source.IsLoopback() }
	peers := n.Peers()
	if p, configured := peers[claimed]; configured {
		peers = map[string]Peer{claimed: p}
	}
	for _, again := range []bool{false, true} {
		for _, p := range peers {
			if slices.ContainsFunc(n.addressesOf(p.Address, again), fits) {
				return nil
			}
		}
	}
	return refusal{fmt.Sprintf("it has no TLS, and the caller's address %s is not the ReplicationAddress that it has "+
		"for instance %.48q", source, claimed),
		"correct that ReplicationAddress there, or set KeyRepository on all three instances"}
}

// connect dials from this instance's configured address where that is the host's own, since a peer
// without TLS goes by it.
func (n *Network) connect(ctx context.Context, address string) (net.Conn, error) {
	if (n.config.Keys == nil || n.config.AllowPlainText) && n.config.Address != "" {
		for _, own := range n.addressesOf(n.config.Address, false) {
			if own.IsLoopback() {
				continue
			}
			dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(own, 0))}
			conn, err := dialer.DialContext(ctx, "tcp", address)
			if _, otherFamily := errors.AsType[*net.AddrError](err); !otherFamily && !errors.Is(err, syscall.EADDRNOTAVAIL) {
				return conn, err
			}
		}
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// refused tells the operator of a caller that was turned away.
func (n *Network) refused(conn net.Conn, why string) {
	source, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
	n.mu.Lock()
	if time.Since(n.refusalsSince) > refusalLogInterval {
		n.loggedRefusals, n.refusalsSince = nil, time.Now()
	}
	news := len(n.loggedRefusals) < maxLoggedRefusals && !slices.Contains(n.loggedRefusals, source+why)
	if news {
		n.loggedRefusals = append(n.loggedRefusals, source+why)
	}
	n.mu.Unlock()
	if news && n.config.Refused != nil {
		n.config.Refused(source, why)
	}
}
