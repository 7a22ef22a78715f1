package floating

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

const ethernetAddressLength = 6

// Announce tells the neighbours that the address is now here.
func (a *Address) Announce() error {
	link, err := a.link()
	if err != nil {
		return err
	}
	mac, index, ip := link.Attrs().HardwareAddr, link.Attrs().Index, a.prefix.Addr()
	switch {
	case len(mac) != ethernetAddressLength:
		return nil // A tunnel has no neighbours to tell.
	case ip.Is4():
		everyone := &unix.SockaddrLinklayer{
			Protocol: binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ARP)),
			Ifindex:  index, Halen: ethernetAddressLength, Addr: [8]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff},
		}
		return send(unix.AF_PACKET, unix.SOCK_DGRAM, 0, gratuitousARP(mac, ip), everyone, func(int) error { return nil })
	}
	everyone := &unix.SockaddrInet6{Addr: netip.IPv6LinkLocalAllNodes().As16(), ZoneId: uint32(index)}
	return send(unix.AF_INET6, unix.SOCK_RAW, unix.IPPROTO_ICMPV6, advertisement(mac, ip), everyone,
		func(socket int) error {
			if err := unix.Bind(socket, &unix.SockaddrInet6{Addr: ip.As16()}); err != nil {
				return err
			}
			// Neighbours ignore an advertisement that may have passed a router.
			return unix.SetsockoptInt(socket, unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_HOPS, 255)
		})
}

func send(family, kind, protocol int, packet []byte, to unix.Sockaddr, prepare func(socket int) error) error {
	socket, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, protocol)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	if err := prepare(socket); err != nil {
		return err
	}
	return unix.Sendto(socket, packet, 0, to)
}

// gratuitousARP is a request for the sender's own address.
//
//	+------------+--------+-------------+-----------+-------+------+---------+------+
//	| Ethernet 2 | IPv4 2 | lengths 1+1 | request 2 | MAC 6 | IP 4 | zeros 6 | IP 4 |
//	+------------+--------+-------------+-----------+-------+------+---------+------+
func gratuitousARP(mac net.HardwareAddr, ip netip.Addr) []byte {
	return slices.Concat([]byte{0, 1, 8, 0, ethernetAddressLength, 4, 0, 1}, mac, ip.AsSlice(),
		make([]byte, ethernetAddressLength), ip.AsSlice())
}

// advertisement is an unsolicited neighbour advertisement. The kernel fills in the checksum.
//
//	+--------+--------+------------+-----------------+-------+------------+-------+
//	| type 1 | code 1 | checksum 2 | flag override 4 | IP 16 | option 1+1 | MAC 6 |
//	+--------+--------+------------+-----------------+-------+------------+-------+
func advertisement(mac net.HardwareAddr, ip netip.Addr) []byte {
	return slices.Concat([]byte{136, 0, 0, 0, 0x20, 0, 0, 0}, ip.AsSlice(), []byte{2, 1}, mac)
}
