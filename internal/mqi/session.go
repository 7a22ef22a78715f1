package mqi

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// maxFollowers is how many sessions connect at once to the instance that one of them has found. More could make each
// other's handshakes time out, and then retry for ever.
const maxFollowers = 16

// A sessionGroup is a connection and the sessions made from it, which are its members. All their links lead to one
// queue manager, so a member that reconnects may choose another only when no member holds a link. Of the members that
// have lost their links, one searches and the others wait for its result.
type sessionGroup struct {
	tag       [16]byte
	events    sync.Mutex // admits one call of OnEvent at a time
	moving    sync.Mutex // admits one move at a time
	replies   *replies
	searching chan struct{} // has a token while one session searches for all
	probing   chan struct{} // has a token while one asks whether a silent instance has been replaced
	queue     chan struct{} // has one for each follower
	// subscribed says that a session has subscribed. A move would leave the subscription and its messages behind.
	subscribed atomic.Bool
	// published says that a session has opened a topic. The queue manager decides whether a publisher may
	// move, so a move that it asked for before then is declined.
	published atomic.Bool
	// usesXA says that a session has made an XA call. Another queue manager would not know its branches.
	usesXA atomic.Bool

	mu         sync.Mutex
	members    map[*Conn]struct{} // until they end
	closed     bool
	holders    map[*Conn]struct{} // have a link to home's queue manager, or are completing one
	home       *link
	last       string          // the id of the queue manager that it last held to
	held       context.Context // ends when the last holder releases its link
	releaseAll context.CancelFunc
	found      signal // a session has got a link
	lastError  string // of the latest search
}

func newSessionGroup(session [16]byte) *sessionGroup {
	return &sessionGroup{
		tag: tagOf(session), searching: make(chan struct{}, 1), probing: make(chan struct{}, 1),
		queue:   make(chan struct{}, maxFollowers),
		members: map[*Conn]struct{}{}, holders: map[*Conn]struct{}{},
	}
}

// tagOf returns the connection tag for the sessions of a connection. The session id cannot be derived from it.
func tagOf(session [16]byte) [16]byte {
	sum := sha256.Sum256(session[:])
	return [16]byte(sum[:])
}

// Session makes another connection with the same options and connection tag. It has its own socket,
// queues and unit of work, and is always on the same queue manager as c and c's other sessions.
// Closing the connection that Connect returned closes its sessions. The context bounds this call only.
func (c *Conn) Session(ctx context.Context) (*Conn, error) {
	c.mu.Lock()
	l, err := c.usable(ctx)
	c.mu.Unlock()
	if err != nil {
		return nil, err
	}
	s := newConn(c.dialer, c.sessions)
	_, _ = rand.Read(s.session[:]) // it never fails
	search, cancel := context.WithTimeout(ctx, c.dialer.ReconnectTimeout)
	defer cancel()
	if l, err = s.sessions.find(search, s, l, nil, s.login, nil); err == nil {
		err = s.start(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// find returns the link that follows old for session c, and keeps the other sessions to its queue manager. It first
// tries the destination, if there is one and no session holds a link.
func (f *sessionGroup) find(ctx context.Context, c *Conn, old *link, to *destination, adopt func(*link) error,
	retrying func(time.Duration, error)) (*link, error) {
	leading := false
	stepDown := func() {
		if leading {
			leading = false
			<-f.searching
		}
	}
	defer stepDown()
	for {
		if !leading {
			var err error
			if leading, err = f.awaitTurn(ctx, old); err != nil {
				return nil, err
			}
		}
		round, restart := context.WithCancel(ctx)
		q := reconnectCriteria{after: old, same: c.dialer.Reconnect != ReconnectAny || f.usesXA.Load(),
			retrying: func(delay time.Duration, err error) {
				f.note(err)
				if retrying != nil {
					retrying(delay, err)
				}
			}}
		q.to = when(!f.usesXA.Load(), to)
		stop := func() bool { return false }
		if home, held := f.currentLink(); home != nil {
			q.after, q.same, q.to, stop = home, true, nil, context.AfterFunc(held, restart)
		}
		releaseSlot := func() {}
		if !leading && old.failed.Load() != nil {
			releaseSlot = f.follow(round)
		}
		q.adopt = func(l *link) error {
			defer releaseSlot()
			if !f.hold(c, l) {
				restart()
				return failure(mq.QMgrNotAvailable, "the connection's other sessions are not at %s", l.address)
			}
			stepDown() // even if this fails, since it may need a queue that another member has to make
			err := adopt(l)
			if err != nil {
				f.releaseLink(c)
			}
			return err
		}
		l, err := c.dialer.find(round, q)
		again := round.Err() != nil && ctx.Err() == nil
		releaseSlot()
		stop()
		restart()
		if err == nil {
			return l, nil
		}
		f.releaseLink(c)
		if !again && q.to != nil {
			to = nil
		} else if !again {
			return nil, err
		}
	}
}

// awaitTurn returns once this session is to search for all, or another has found an instance. A new session does not
// wait if a link is working.
func (f *sessionGroup) awaitTurn(ctx context.Context, old *link) (leading bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for known := old.failed.Load() == nil; !known || f.home == nil; known = true {
		found := f.found.channel()
		f.mu.Unlock()
		select {
		case f.searching <- struct{}{}:
			leading = true
		case <-found:
		case <-ctx.Done():
		}
		f.mu.Lock()
		if leading {
			break
		} else if ctx.Err() != nil {
			return false, &Error{Reason: mq.HostNotAvailable, Detail: f.lastError, Err: ctx.Err()}
		}
	}
	return leading, nil
}

// follow waits until fewer than maxFollowers sessions are connecting, or ctx ends. releaseSlot may be called again.
func (f *sessionGroup) follow(ctx context.Context) (releaseSlot func()) {
	select {
	case f.queue <- struct{}{}:
		return sync.OnceFunc(func() { <-f.queue })
	case <-ctx.Done():
		return func() {}
	}
}

func (f *sessionGroup) note(lastError error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lastError = explain(lastError)
}

// currentLink returns a link to the session group's queue manager, or nil if it is free to choose.
func (f *sessionGroup) currentLink() (*link, context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.home, f.held
}

// hold reports whether a member may use l, and then keeps the others to l's queue manager.
func (f *sessionGroup) hold(c *Conn, l *link) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.home == nil {
		f.held, f.releaseAll = context.WithCancel(context.Background())
	} else if f.home.sameQueueManager(l) != nil {
		return false
	}
	if f.last != l.queueManagerID {
		f.replies.forget()
	}
	f.home, f.last, f.holders[c] = l, l.queueManagerID, struct{}{}
	f.found.raise()
	return true
}

func (f *sessionGroup) releaseLink(c *Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.holders, c)
	if len(f.holders) == 0 && f.home != nil {
		f.home = nil
		f.releaseAll()
	}
}

func (f *sessionGroup) join(c *Conn) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.members[c] = struct{}{}
	}
	return !f.closed
}

func (f *sessionGroup) remove(c *Conn) {
	f.releaseLink(c)
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.members, c)
}

func (f *sessionGroup) all() []*Conn {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.members))
}

// abortLinksTo ends the members' links to an instance that has been replaced.
func (f *sessionGroup) abortLinksTo(address string, cause error) {
	for _, c := range f.all() {
		c.mu.Lock()
		l := c.link
		c.mu.Unlock()
		if l != nil && l.address == address {
			l.abort(cause)
		}
	}
}

// close closes every member at once, so that their waits do not add up.
func (f *sessionGroup) close() error {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	members := f.all()
	errs := make([]error, len(members))
	var closing sync.WaitGroup
	for i, member := range members {
		closing.Go(func() { errs[i] = member.close() })
	}
	closing.Wait()
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

// makes reports whether another member will make the dynamic queue of this name when it reconnects.
func (f *sessionGroup) makes(name string, except *Conn) bool {
	return slices.ContainsFunc(f.all(), func(c *Conn) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		for q := range c.queues {
			if q.model != "" && q.name == name {
				return c != except
			}
		}
		return false
	})
}
