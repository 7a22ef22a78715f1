package mqi

import (
	"sync"
	"time"
)

// A move holds back new work, so that sessions come to a boundary together. But one session's work may
// wait for another's, so holding goes in phases, and a call that is held passes at the end of its phase.
// Strict phases also hold back requests and deliveries while earlier ones are in hand; the gentle
// phases between them let a program finish a batch. Each pair is twice as long as the last.
const (
	firstPhase = 270 * time.Millisecond // so that the default timeout falls at the end of a strict one
	// A move that waits for long holds work back only for holdFor in each holdEvery.
	holdFor   = 10500 * time.Millisecond
	holdEvery = time.Minute
)

// A boundary finds a moment at which none of a connection's sessions has work in hand.
type boundary struct {
	replies *replies
	reached chan struct{} // has a token when moveDecided has been set

	mu          sync.Mutex // is taken after a Conn's mu
	busy        map[*Conn]struct{}
	phase       int  // odd for strict, even for gentle, and 0 while nothing is held back
	moveDecided bool // nothing more may begin
}

func phaseAt(elapsed time.Duration) int {
	elapsed %= holdEvery
	if elapsed >= holdFor {
		return 0
	}
	for phase, length := 1, firstPhase; ; phase, length = phase+2, 2*length {
		if elapsed < length {
			return phase
		}
		elapsed -= length + length/2
		if elapsed < 0 {
			return phase + 1
		}
	}
}

// A workKind is a kind of call that leaves work in hand.
type workKind uint8

const (
	unitWork workKind = iota // or any other that the next call depends on
	newRequest
	newDelivery
)

// mayBegin reports whether a call may start while a move is waiting. If not, the caller waits for c.changed, and asks
// again with the same heldInPhase. It needs mu.
func (c *Conn) mayBegin(what workKind, heldInPhase *int) bool {
	b := c.boundary
	if b == nil {
		return true
	}
	inHand := c.workInHand()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.note(c, inHand || c.callsInUnit())
	if b.moveDecided {
		return false
	}
	held := b.phase != 0 && c.unit.state != unitOpen && (*heldInPhase == 0 || *heldInPhase == b.phase)
	if awaited := b.replies.awaited(); inHand || awaited {
		held = held && b.phase%2 == 1 && (what == newRequest || what == newDelivery && !awaited)
	}
	*heldInPhase = when(held, b.phase)
	if !held {
		b.busy[c] = struct{}{}
	}
	return !held
}

// review tells a move that is waiting whether the connection is at a boundary. It needs mu.
func (c *Conn) review() {
	b := c.boundary
	if b == nil {
		return
	}
	inHand := c.workInHand()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.note(c, inHand || c.callsInUnit())
	// a get that waits may bring work at any time
	if l := c.link; l != nil && !inHand && b.phase != 0 && !b.replies.awaited() {
		l.cancelWaits(func(k *call) bool { return k.startsWork })
		l.out.FlushAsync()
	}
}

func (b *boundary) note(c *Conn, busy bool) {
	if busy {
		b.busy[c] = struct{}{}
		return
	}
	delete(b.busy, c)
	if len(b.busy) == 0 && !b.moveDecided && !b.replies.awaited() {
		b.moveDecided = true
		select {
		case b.reached <- struct{}{}:
		default:
		}
	}
}

// workInHand reports whether the program would notice a move.
func (c *Conn) workInHand() bool {
	switch {
	case c.err != nil:
		return false
	case c.link == nil || c.link.leaving != nil:
		return true
	case c.dialer.Balancing.Transactions == IgnoreTransactions:
		return false
	case c.unit.state == unitOpen:
		return true
	}
	for _, k := range c.consumers.byID {
		if k.inHand > 0 {
			return true
		}
	}
	for q := range c.queues {
		if q.inHand || q.positions.put.within || q.positions.get.within {
			return true
		}
	}
	return false
}

// callsInUnit reports whether a call is under way that may leave work in hand, or give it back.
func (c *Conn) callsInUnit() bool {
	return c.err == nil && c.link != nil && c.link.startingWork > 0 &&
		c.dialer.Balancing.Transactions != IgnoreTransactions
}
