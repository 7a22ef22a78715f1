package svrconn

import (
	"errors"
	"math"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/access"
	"golang.org/x/sys/unix"
)

const (
	// maxPending bounds the sockets that have yet to be admitted.
	maxPending = 2048
	// pendingBacklog takes the place of maxBacklog for them.
	pendingBacklog = 16 << 10
	// leastReserve is how many file descriptors are kept from clients, for the log, its peers and the
	// control socket, unless that is more than half of them.
	leastReserve = 512
	// localRoom is how many sockets beyond the bound local clients get, so that runmqsc still works.
	localRoom = 16
)

var errDisplaced = errors.New("it had not been admitted, and a newer connection needed its place")

// backlogLimit is for the socket's goroutine, which alone changes connected.
func (k *socket) backlogLimit() int {
	if len(k.connected) == 0 {
		return pendingBacklog
	}
	return maxBacklog
}

// socketLimit returns how many sockets clients may have under this process's limit on descriptors.
func socketLimit() int {
	limit := unix.Rlimit{Cur: 1024}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // it fails only for a bad argument
	descriptors := int(min(limit.Cur, math.MaxInt32))
	return descriptors - min(max(descriptors/4, leastReserve), descriptors/2)
}

// A crowd is the sockets that have yet to be admitted. It is guarded by the Server's mu.
type crowd struct {
	byOrigin map[string][]*socket // oldest first
	size     int
}

func (k *socket) originName() string {
	if k.unix != nil {
		return k.address
	}
	return access.Origin(k.ip())
}

func (c *crowd) add(k *socket) {
	if c.byOrigin == nil {
		c.byOrigin = make(map[string][]*socket)
	}
	origin := k.originName()
	c.byOrigin[origin] = append(c.byOrigin[origin], k)
	c.size++
	k.pending = true
}

func (c *crowd) remove(k *socket) {
	if !k.pending {
		return
	}
	origin := k.originName()
	if c.byOrigin[origin] = slices.DeleteFunc(c.byOrigin[origin], func(other *socket) bool { return other == k }); len(c.byOrigin[origin]) == 0 {
		delete(c.byOrigin, origin)
	}
	c.size--
	k.pending = false
}

// displace closes the oldest socket of the origin that has most. Turning the newcomer away instead
// would let idle connections keep every client out. A remote newcomer leaves localRoom alone.
func (c *crowd) displace(local bool) bool {
	var most []*socket
	for _, sockets := range c.byOrigin {
		if !local && sockets[0].unix != nil && len(sockets) <= localRoom {
			continue
		}
		if len(sockets) > len(most) || len(sockets) == len(most) && sockets[0].started.Before(most[0].started) {
			most = sockets
		}
	}
	if most == nil {
		return false
	}
	oldest := most[0]
	c.remove(oldest)
	oldest.abort(errDisplaced)
	return true
}

// makeRoom reports whether there is a place for one more socket. It needs mu.
func (s *Server) makeRoom(local bool) bool {
	limit := s.maxSockets
	if local {
		limit += localRoom
	}
	return len(s.sockets) < limit && s.pending.size < s.maxPending || s.pending.displace(local)
}
