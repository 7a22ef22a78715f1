package budget

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// A pool is one part of the budget. Those who wait for it are served in turn.
type pool struct {
	limit     int64
	used      atomic.Int64
	waiting   atomic.Int32 // the length of line
	overdrawn atomic.Pointer[Account]
	watching  atomic.Bool

	mu      sync.Mutex
	line    []*request
	watched map[*Account]struct{}
}

type request struct {
	account     *Account
	bytes       int
	mayOverdraw bool
	granted     chan struct{}
}

func newPool(limit int64) *pool { return &pool{limit: limit, watched: map[*Account]struct{}{}} }

func (p *pool) open(ctx context.Context, progress Progress, abort func(error)) *Account {
	a := &Account{pool: p, ctx: ctx, stall: stall{progress: progress, abort: abort}}
	a.share.Store(p.limit / sharesInPool)
	if progress != nil {
		a.turn, a.shrunk = make(chan struct{}, 1), make(chan struct{}, 1)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.watched[a] = struct{}{}
	}
	return a
}

func (p *pool) forget(a *Account) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.watched, a)
}

// counted returns how much of what one account holds counts as used. That is at most half of the pool, so that one
// very long message to or from a slow client holds up nobody.
func (p *pool) counted(held int64) int64 { return min(held, p.limit/2) }

func (p *pool) hasRoom() bool { return p.waiting.Load() == 0 && p.used.Load() < p.limit }

func (p *pool) give(from *Account, bytes int64, emptied bool) {
	p.used.Add(-bytes)
	if emptied && p.overdrawn.Load() == from {
		p.overdrawn.CompareAndSwap(from, nil)
	}
	if p.waiting.Load() > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.serve()
	}
}

func (p *pool) await(a *Account, bytes int, mayOverdraw bool) error {
	r := &request{account: a, bytes: bytes, mayOverdraw: mayOverdraw, granted: make(chan struct{})}
	p.mu.Lock()
	p.line = append(p.line, r)
	p.waiting.Add(1)
	p.serve()
	p.mu.Unlock()
	p.startWatch()
	select {
	case <-r.granted:
		return nil
	case <-a.ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.line, r)
	if i < 0 { // It was granted meanwhile.
		return nil
	}
	p.line = slices.Delete(p.line, i, i+1)
	p.waiting.Add(-1)
	return a.ctx.Err()
}

// serve grants what it can. It needs mu.
func (p *pool) serve() {
	for len(p.line) > 0 {
		next := 0
		if p.used.Load() >= p.limit {
			if !p.line[0].mayOverdraw {
				return
			}
			p.overdrawn.CompareAndSwap(nil, p.line[0].account)
			next = slices.IndexFunc(p.line, func(r *request) bool { return r.account == p.overdrawn.Load() })
			if next < 0 {
				return
			}
		}
		r := p.line[next]
		r.account.Take(r.bytes)
		p.line = slices.Delete(p.line, next, next+1)
		p.waiting.Add(-1)
		close(r.granted)
	}
}
