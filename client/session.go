package client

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
)

// maxFollowers is how many members make their way at once to the instance that one has found. A crowd
// could delay each greeting beyond its patience, and then try again for ever.
const maxFollowers = 16

// A family is a connection and the sessions made from it. All of its links lead to one queue manager:
// a member that reconnects may take another only when no member holds a link. Of the members that
// have lost their links, one searches and the others wait for what it finds.
type family struct {
	tag     [16]byte
	events  sync.Mutex // admits one call of OnEvent at a time
	moving  sync.Mutex // admits one move at a time
	replies *replies
	lookout chan struct{} // has a token while a member searches for all
	probing chan struct{} // and while one asks whether a silent instance has been replaced
	queue   chan struct{} // has one for each follower
	// subscribed says that a session has subscribed. A move would leave the subscription and its messages behind.
	subscribed atomic.Bool
	// published says that a session has opened a topic. The queue manager decides whether a publisher may
	// move, so a move that it asked for before then is declined.
	published atomic.Bool

	mu      sync.Mutex
	members map[*Conn]struct{} // until they end
	closed  bool
	holders map[*Conn]struct{} // have a link to home's queue manager, or are completing one
	home    *link
	last    string          // the id of the queue manager that it last held to
	held    context.Context // ends when the last holder lets go
	vacate  context.CancelFunc
	found   signal // a member has taken hold
	trouble string // what the latest search has met
}

func newFamily(session [16]byte) *family {
	return &family{
		tag: tagOf(session), lookout: make(chan struct{}, 1), probing: make(chan struct{}, 1), queue: make(chan struct{}, maxFollowers),
		members: map[*Conn]struct{}{}, holders: map[*Conn]struct{}{},
	}
}

// tagOf returns the tag of the family that a session founds. It does not give the session's id away.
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
		return nil, named("session", "", err)
	}
	s := newConn(c.dialer, c.family)
	_, _ = rand.Read(s.session[:]) // it never fails
	search, cancel := context.WithTimeout(ctx, c.dialer.ReconnectTimeout)
	defer cancel()
	if l, err = s.find(search, l, nil, s.login, nil); err == nil {
		err = s.start(ctx, l)
	}
	if err != nil {
		return nil, named("session", c.QueueManager(), err)
	}
	return s, nil
}

// find returns the link that follows old, and holds the family to its queue manager. It first tries
// the destination, if there is one and the family is free to choose.
func (c *Conn) find(ctx context.Context, old *link, to *destination, adopt func(*link) error, retrying func(time.Duration, error)) (*link, error) {
	f, leading := c.family, false
	stepDown := func() {
		if leading {
			leading = false
			<-f.lookout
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
		q := quest{after: old, same: c.dialer.Reconnect != ReconnectAny, to: to, retrying: func(delay time.Duration, err error) {
			if f.note(err); retrying != nil {
				retrying(delay, err)
			}
		}}
		stop := func() bool { return false }
		if home, held := f.whereabouts(); home != nil {
			q.after, q.same, q.to, stop = home, true, nil, context.AfterFunc(held, restart)
		}
		makeWay := func() {}
		if !leading && old.failed.Load() != nil {
			makeWay = f.follow(round)
		}
		q.adopt = func(l *link) error {
			defer makeWay()
			if !f.hold(c, l) {
				restart()
				return failure(ErrNotAvailable, "the connection's other sessions are not at %s", l.address)
			}
			stepDown() // even if this fails, since it may need a queue that another member has to make
			err := adopt(l)
			if err != nil {
				f.letGo(c)
			}
			return err
		}
		l, err := c.dialer.find(round, q)
		again := round.Err() != nil && ctx.Err() == nil
		makeWay()
		stop()
		restart()
		if err == nil {
			return l, nil
		}
		if f.letGo(c); !again && q.to != nil {
			to = nil
		} else if !again {
			return nil, err
		}
	}
}

// awaitTurn returns once the member is to search for all, or another has found the way. A new
// session beside a link that works waits for nothing.
func (f *family) awaitTurn(ctx context.Context, old *link) (leading bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for known := old.failed.Load() == nil; !known || f.home == nil; known = true {
		found := f.found.channel()
		f.mu.Unlock()
		select {
		case f.lookout <- struct{}{}:
			leading = true
		case <-found:
		case <-ctx.Done():
		}
		if f.mu.Lock(); leading {
			break
		} else if ctx.Err() != nil {
			return false, &Error{Reason: ErrHostNotAvailable, Detail: f.trouble, Err: ctx.Err()}
		}
	}
	return leading, nil
}

// follow waits for a place among the followers, or for the end of ctx. The caller may make way repeatedly.
func (f *family) follow(ctx context.Context) (makeWay func()) {
	select {
	case f.queue <- struct{}{}:
		return sync.OnceFunc(func() { <-f.queue })
	case <-ctx.Done():
		return func() {}
	}
}

func (f *family) note(trouble error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.trouble = explain(trouble)
}

// whereabouts returns a link to the family's queue manager, or nil if it is free to choose.
func (f *family) whereabouts() (*link, context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.home, f.held
}

// hold reports whether a member may use l, and then keeps the others to l's queue manager.
func (f *family) hold(c *Conn, l *link) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.home == nil {
		f.held, f.vacate = context.WithCancel(context.Background())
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

func (f *family) letGo(c *Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if delete(f.holders, c); len(f.holders) == 0 && f.home != nil {
		f.home = nil
		f.vacate()
	}
}

func (f *family) join(c *Conn) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.members[c] = struct{}{}
	}
	return !f.closed
}

func (f *family) part(c *Conn) {
	f.letGo(c)
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.members, c)
}

func (f *family) all() []*Conn {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.members))
}

// forsake ends the members' links to an instance that has been replaced.
func (f *family) forsake(address string, cause error) {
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
func (f *family) close() error {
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
	if errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil }); len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

// makes reports whether another member will make the dynamic queue of this name when it reconnects.
func (f *family) makes(name string, except *Conn) bool {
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
