package svrconn

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/balance"
	"github.com/troika-mq/troika/internal/wire"
)

// longestTimeout is MQ's limit on a balancing timeout.
const longestTimeout = 999_999_999 * time.Second

// A seat is a conversation's place among the application instances. It implements balance.Mover.
type seat struct {
	*conversation
	leave func()

	mu       sync.Mutex
	moves    uint32              // the id of the last Move
	declined chan balance.Reason // for that one
}

// SetRegistry has the clients of the next tenures entered in r. Call it before Activate.
func (s *Server) SetRegistry(r *balance.Registry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.registry = r
}

// enrol enters a conversation that has connected with these options.
func (v *conversation) enrol(options uint32) {
	k, b := v.socket, v.balancing
	if b.Flags&wire.BalanceScout != 0 {
		return
	}
	v.seat = &seat{conversation: v}
	c := balance.Connection{App: v.appName, Tag: fmt.Sprintf("%X", v.tag[:8]), Mover: v.seat, Policy: balance.Policy{Timeout: balance.DefaultTimeout}}
	c.Usage, c.HasOwnMessages = &v.usage, v.conn.HasOwnMessages
	if v.has(wire.FeatureMove) {
		c.Policy = balance.Policy{
			Timeout:      max(time.Duration(min(max(b.TimeoutMillis, -1), longestTimeout.Milliseconds()))*time.Millisecond, balance.Never),
			RequestReply: b.Flags&wire.BalanceRequestReply != 0, IgnoreTransactions: b.Flags&wire.BalanceIgnoreTransactions != 0,
		}
	}
	switch {
	case k.unix != nil:
		c.Obstacle = balance.NotClient
	case options&wire.ConnectReconnect == 0 || options&wire.ConnectReconnectSame != 0:
		c.Obstacle = balance.NotReconnectable
	case v.sharesWithAnotherName():
		c.Obstacle = balance.NameChanged
	case !v.has(wire.FeatureMove) || b.Flags&wire.BalanceStay != 0:
		c.Obstacle = balance.NoRedirect
	}
	v.seat.leave = k.tenure.registry.Join(c)
}

func (v *conversation) sharesWithAnotherName() bool {
	for _, other := range v.socket.conversations {
		if other.conn != nil && !other.ended && other.appName != v.appName {
			return true
		}
	}
	return false
}

// Busy implements balance.Mover.
func (s *seat) Busy() bool { return s.conn.InUnit() }

// Move implements balance.Mover. The client finds the boundary, since only it knows of all its work.
func (s *seat) Move(ctx context.Context, m balance.Move) balance.Reason {
	declined := make(chan balance.Reason, 1)
	s.mu.Lock()
	s.moves++
	s.declined = declined
	move := wire.Move{ID: s.moves, QueueManager: m.Member, WaitMillis: m.Wait.Milliseconds()}
	s.mu.Unlock()
	if m.Force {
		move.Flags = wire.MoveForce
	}
	var hint []byte
	if len(m.Addresses) == 1 { // of several, the client finds the active one
		hint = []byte(m.Addresses[0])
	}
	s.send(move, hint)
	select {
	case <-s.ctx.Done():
		return balance.None
	case why := <-declined:
		return why
	case <-ctx.Done():
		move.Flags = wire.MoveWithdraw
		s.send(move, nil)
		return balance.NoRedirect
	}
}

func (s *seat) send(move wire.Move, hint []byte) {
	move.Code(s.begin(wire.TypeMove, 0))
	s.socket.out.End(hint)
	s.socket.out.Kick()
}

// stay takes the client's refusal of a Move.
func (v *conversation) stay(f *wire.Frame) error {
	var stay wire.Stay
	in := f.Decoder()
	if stay.Code(&in); in.Err() != nil || v.seat == nil {
		return in.Err()
	}
	why := balance.NoRedirect
	switch stay.Reason {
	case wire.StayInTransaction:
		why = balance.InTransaction
	case wire.StayAwaitingReply:
		why = balance.AwaitingReply
	}
	s := v.seat
	s.mu.Lock()
	defer s.mu.Unlock()
	if stay.ID == s.moves && s.declined != nil {
		s.declined <- why
		s.declined = nil
	}
	return nil
}
