package localgroup

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
)

// A Port is a TCP port that stays free while nothing listens on it. It lies outside the range from
// which the kernel numbers outgoing connections, and an abstract Unix socket named after it keeps
// other users of this package off it until Release or the end of the process.
type Port struct {
	Number int
	claim  net.Listener
}

// ReservePort finds a free port and claims it.
func ReservePort() (*Port, error) {
	const lowest, highest, attempts = 10000, 65535, 10000
	var ephemeralLow, ephemeralHigh int
	text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	if err == nil {
		_, err = fmt.Sscan(string(text), &ephemeralLow, &ephemeralHigh)
	}
	if err != nil {
		ephemeralLow, ephemeralHigh = 32768, 60999
	}
	for attempt := range attempts {
		number := lowest + rand.IntN(highest-lowest+1)
		// Where the kernel's range leaves no room, a port inside it is better than none.
		if ephemeralLow <= number && number <= ephemeralHigh && attempt < attempts/2 {
			continue
		}
		if port := claimPort(number); port != nil {
			return port, nil
		}
	}
	return nil, errors.New("no free TCP port was found")
}

func claimPort(number int) *Port {
	claim, err := net.Listen("unix", fmt.Sprintf("@troika-port-%d", number))
	if err != nil {
		return nil
	}
	if !free(number) {
		_ = claim.Close()
		return nil
	}
	return &Port{Number: number, claim: claim}
}

// free tries the port under the fork lock, so that no child process inherits the trial socket and
// holds the port for a moment longer.
func free(number int) bool {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = syscall.Close(fd) }()
	return syscall.Bind(fd, &syscall.SockaddrInet4{Port: number}) == nil
}

// Release gives the port up.
func (p *Port) Release() { _ = p.claim.Close() }
