package budget

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/troika-mq/troika/internal/mq"
)

const (
	// A connection that holds less than modest bytes gets up to short bytes more without waiting. It may also
	// claim the last quarter of a part, which is closed to the others.
	short, modest = 32 << 10, 512 << 10
	// closed is what a closed account holds. No later change brings it near zero.
	closed = math.MinInt64 / 2
)

// An Account is what one connection holds of one part of the budget. It is safe for concurrent use.
type Account struct {
	pool   *pool
	ctx    context.Context
	held   atomic.Int64
	share  atomic.Int64
	exempt atomic.Bool
	turn   chan struct{} // admits one waiting call at a time
	shrunk chan struct{} // wakes that call when the account has fallen below its share
	stall
}

// Take counts memory that is already in use, whether or not there is room.
func (a *Account) Take(bytes int) {
	if a == nil {
		return
	}
	held := a.held.Add(int64(bytes))
	if held > closed/2 && a.pool.used.Add(a.pool.counted(held)-a.pool.counted(held-int64(bytes))) > a.pool.limit {
		a.pool.startWatch()
	}
}

// Give gives memory back, however it was taken.
func (a *Account) Give(bytes int) {
	if a == nil || bytes == 0 {
		return
	}
	held := a.held.Add(-int64(bytes))
	if held < closed/2 {
		return
	}
	if share := a.share.Load(); held < share && held+int64(bytes) >= share {
		select {
		case a.shrunk <- struct{}{}:
		default:
		}
	}
	a.pool.give(a, a.pool.counted(held+int64(bytes))-a.pool.counted(held), held == 0)
}

// Tight reports whether the part is used up, so that the connection should queue as little as it can.
func (a *Account) Tight() bool { return a != nil && !a.pool.hasRoom() }

// SetShare changes how much the account may hold before Wait waits for the connection's own transfers.
func (a *Account) SetShare(bytes int) { a.share.Store(int64(bytes)) }

func (a *Account) isShort(bytes int) bool { return bytes <= short && a.held.Load() < modest }

// Try is Wait for a caller that can do without. It reports whether it has taken the memory.
func (a *Account) Try(bytes int) bool {
	if a != nil && !a.isShort(bytes) && (a.held.Load() >= a.share.Load() || !a.pool.hasRoom()) {
		return false
	}
	a.Take(bytes)
	return true
}

// Wait takes memory once the account is below its share and the part below its limit, so either can be exceeded by
// one message of any size. What the account holds must be given back without any further Wait. It fails only when the
// connection ends.
func (a *Account) Wait(bytes int) error {
	if a.Try(bytes) {
		return nil
	}
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-a.ctx.Done():
		return a.ctx.Err()
	}
	for a.held.Load() >= a.share.Load() {
		select {
		case <-a.shrunk:
		case <-a.ctx.Done():
			return a.ctx.Err()
		}
	}
	return a.pool.await(a, bytes, false)
}

// Grow is Wait for a caller that needs more before it can give back what it has, and that bounds its own share. Such
// callers could fill the part and all wait, so one at a time may overdraw it until it holds nothing.
func (a *Account) Grow(bytes int) error {
	if a == nil || a.isShort(bytes) || a.pool.hasRoom() || a.pool.overdrawn.Load() == a {
		a.Take(bytes)
		return nil
	}
	return a.pool.await(a, bytes, true)
}

// Exempt lets the connection claim a modest amount though the part is used up, so that an administrator can get in.
func (a *Account) Exempt() { a.exempt.Store(true) }

// Claim takes memory for what a client may keep, or says why it cannot.
func (a *Account) Claim(bytes int) error {
	if a == nil || bytes == 0 {
		return nil
	}
	held, used, limit := a.held.Load()+int64(bytes), a.pool.used.Load()+int64(bytes), a.pool.limit
	switch {
	case held > a.share.Load():
		return mq.Errorf(mq.StorageNotAvailable,
			"the connection has used its share, %d bytes, of the memory for handles, selectors and waiting calls: "+
				"close some, or %s", a.share.Load(), Remedy)
	case held > modest && used > limit/4*3, used > limit && !a.exempt.Load():
		return mq.Errorf(mq.StorageNotAvailable,
			"the %d bytes of memory for connections, handles, selectors and waiting calls are used up: "+
				"end some applications, or %s", limit, Remedy)
	}
	a.Take(bytes)
	return nil
}

func (a *Account) close() {
	if a == nil {
		return
	}
	a.pool.forget(a)
	a.pool.give(a, a.pool.counted(max(a.held.Swap(closed), 0)), true)
}
