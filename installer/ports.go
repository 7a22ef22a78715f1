package installer

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/procfs"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

// ErrPortTaken means that another queue manager or program of this host has the port.
var ErrPortTaken = errors.New("is taken")

// storagePatience bounds the wait for another queue manager's qm.ini, which may be on shared storage.
const storagePatience = 2 * time.Second

// A Clash is a port or a floating IP that another queue manager of this host has in its qm.ini too.
type Clash struct {
	// Port is ours. For a floating IP its Address has no port.
	config.Port
	Other layout.QueueManager
	// Older says that the other was created first.
	Older bool
}

func (c Clash) String() string {
	what := "the floating IP " + c.Address
	if _, port, err := net.SplitHostPort(c.Address); err == nil {
		what = "port " + port
	}
	return fmt.Sprintf("%s belongs to queue manager '%s' on this host", what, c.Other.Name)
}

// Clashes compares the settings of a queue manager, which need not exist, with the host's other ones.
func Clashes(qm layout.QueueManager, settings *config.QueueManager) (clashes []Clash) {
	eachOther(qm, func(other layout.QueueManager, theirs *config.QueueManager, older bool) {
		for _, port := range settings.Ports() {
			if slices.ContainsFunc(theirs.Ports(), port.Overlaps) {
				clashes = append(clashes, Clash{port, other, older})
			}
		}
		if a, b := settings.FloatingIP, theirs.FloatingIP; a != nil && b != nil && a.Address.Addr() == b.Address.Addr() {
			clashes = append(clashes,
				Clash{config.Port{Setting: "FloatingIP", Address: a.Address.Addr().String()}, other, older})
		}
	})
	return clashes
}

func eachOther(qm layout.QueueManager, visit func(other layout.QueueManager, theirs *config.QueueManager, older bool)) {
	all, _ := List(qm.Root) // Whoever goes on to use mqs.ini reports its fault.
	older := true
	for _, other := range all {
		if other.Name == qm.Name {
			older = false
			continue
		}
		read := make(chan *config.QueueManager, 1)
		go func() { read <- config.ReadAddresses(other.Ini()) }()
		select {
		case theirs := <-read:
			visit(other, theirs, older)
		case <-time.After(storagePatience):
		}
	}
}

// refuseTakenPort checks the client port of a new instance. Where the port is in use on one address
// only, the new instance may yet be given another with IPAddress.
func refuseTakenPort(qm layout.QueueManager, number int) (err error) {
	if number == 0 {
		return nil
	}
	ours := config.Port{Address: ":" + strconv.Itoa(number)}
	eachOther(qm, func(other layout.QueueManager, theirs *config.QueueManager, _ bool) {
		for _, port := range theirs.Ports() {
			if port.Overlaps(ours) && port.Everywhere() {
				err = fmt.Errorf("port %d %w by queue manager '%s' on this host", number, ErrPortTaken, other.Name)
			}
		}
	})
	if err == nil && slices.ContainsFunc(listeners(number), net.IP.IsUnspecified) {
		err = fmt.Errorf("port %d %w by a program that \"ss -ltnp\" shows", number, ErrPortTaken)
	}
	return err
}

// InUse reports whether a program of this host listens on the port's number. It opens no socket.
func InUse(port config.Port) bool {
	_, digits, _ := net.SplitHostPort(port.Address) // Without a port, nothing listens on it.
	number, _ := strconv.Atoi(digits)
	return len(listeners(number)) > 0
}

// listeners returns the addresses on which a TCP port is open, as far as /proc tells.
func listeners(number int) (addresses []net.IP) {
	const listening = 10 // TCP_LISTEN
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	v4, _ := proc.NetTCP()  //nolint:staticcheck // its successor needs netlink, and this runs once
	v6, _ := proc.NetTCP6() //nolint:staticcheck // likewise
	for _, socket := range append(v4, v6...) {
		if socket.St == listening && socket.LocalPort == uint64(number) {
			addresses = append(addresses, socket.LocalAddr)
		}
	}
	return addresses
}
