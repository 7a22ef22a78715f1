// Package floating puts an IP address on one of this host's interfaces, and takes it off.
//
// The address is only ever leased: the kernel removes it a few seconds after its last renewal, so
// neither a crash nor a freeze leaves it behind. The host's own address is never removed.
package floating

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const (
	leaseSeconds = 5
	// RenewEvery is how often a holder must call Renew.
	RenewEvery = time.Second
)

// An Address is a floating IP and its place on this host.
type Address struct {
	prefix netip.Prefix
	device string
}

// Find checks that the host has a place for the address: on the named interface, or else on the one
// in the same subnet. It changes nothing, and needs no privilege.
func Find(prefix netip.Prefix, device string) (*Address, error) {
	a := &Address{prefix, device}
	if device == "" {
		all, err := a.list(nil)
		if err != nil {
			return nil, err
		}
		near := slices.IndexFunc(all, func(other netlink.Addr) bool { return other.Contains(prefix.Addr().AsSlice()) })
		if near < 0 {
			return nil, fmt.Errorf("no interface has an address in the subnet of %s: correct Address, or set Interface", prefix)
		}
		link, err := netlink.LinkByIndex(all[near].LinkIndex)
		if err != nil {
			return nil, err
		}
		a.device = link.Attrs().Name
	}
	link, err := a.link()
	if err != nil {
		return nil, err
	}
	present, err := a.list(link)
	if err != nil {
		return nil, err
	}
	// The kernel lists an interface's IPv4 addresses in the order in which they were added.
	at := slices.IndexFunc(present, a.is)
	if at == 0 && present[0].ValidLft > leaseSeconds && (prefix.Addr().Is4() || len(present) == 1) {
		return nil, fmt.Errorf("%s is this host's own address on %s: choose an address that no host has", prefix.Addr(),
			a.device)
	}
	return a, nil
}

// Permitted says why this process cannot move an address, or returns nil.
func Permitted() error {
	const needed = 1<<unix.CAP_NET_ADMIN | 1<<unix.CAP_NET_RAW
	var held [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]); err != nil {
		return err
	}
	if held[0].Effective&needed != needed {
		return errors.New("the process lacks CAP_NET_ADMIN and CAP_NET_RAW: " +
			"start it through its systemd unit, which grants them")
	}
	return nil
}

func (a *Address) String() string { return a.prefix.String() + " on " + a.device }

// link goes by name each time, since an interface that is made again has a new index.
func (a *Address) link() (netlink.Link, error) {
	link, err := netlink.LinkByName(a.device)
	if _, missing := errors.AsType[netlink.LinkNotFoundError](err); missing {
		err = fmt.Errorf("this host has no interface %s: set Interface to one that \"ip link\" shows", a.device)
	}
	return link, err
}

// list returns the global addresses of this one's family on a link, or on all.
func (a *Address) list(link netlink.Link) (all []netlink.Addr, err error) {
	family := netlink.FAMILY_V6
	if a.prefix.Addr().Is4() {
		family = netlink.FAMILY_V4
	}
	for range 10 {
		all, err = netlink.AddrList(link, family)
		if !errors.Is(err, netlink.ErrDumpInterrupted) {
			break
		}
	}
	return slices.DeleteFunc(all, func(other netlink.Addr) bool { return !other.IP.IsGlobalUnicast() }), err
}

func (a *Address) is(other netlink.Addr) bool { return other.IP.Equal(a.prefix.Addr().AsSlice()) }

// LinkDown reports that the interface is gone, switched off or without a carrier.
func (a *Address) LinkDown() bool {
	link, err := netlink.LinkByName(a.device)
	if err != nil {
		_, missing := errors.AsType[netlink.LinkNotFoundError](err)
		return missing // A shortage of file descriptors says nothing about the link.
	}
	const up = unix.IFF_UP | unix.IFF_LOWER_UP
	return link.Attrs().RawFlags&up != up
}

// Renew adds the address, or extends its lease.
func (a *Address) Renew() error {
	link, err := a.link()
	if err != nil {
		return err
	}
	ip := a.prefix.Addr()
	lease := &netlink.Addr{
		IPNet: &net.IPNet{IP: ip.AsSlice(), Mask: net.CIDRMask(a.prefix.Bits(), ip.BitLen())}, ValidLft: leaseSeconds,
	}
	if ip.Is4() {
		lease.PreferedLft = leaseSeconds
	} else {
		// Usable at once and, being deprecated, never the source of the host's own connections.
		lease.Flags = unix.IFA_F_NODAD
	}
	return netlink.AddrReplace(link, lease)
}

// Remove takes the address off, and reports whether it was there.
func (a *Address) Remove() (removed bool, err error) {
	link, err := netlink.LinkByName(a.device)
	if _, missing := errors.AsType[netlink.LinkNotFoundError](err); missing {
		return false, nil
	} else if err != nil {
		return false, err
	}
	present, err := a.list(link)
	at := slices.IndexFunc(present, a.is)
	if at < 0 {
		return false, err
	}
	err = netlink.AddrDel(link, &netlink.Addr{IPNet: present[at].IPNet})
	if errors.Is(err, unix.EADDRNOTAVAIL) {
		return false, nil // Its lease has just run out.
	}
	return err == nil, err
}
