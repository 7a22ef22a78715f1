package qmgr

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

// Identity says who is connecting.
type Identity struct {
	// Caller limits what the connection may open. It is nil only for the queue manager's own work.
	Caller   *access.Caller
	UserID   string
	ApplName string
	ApplType int32 // zero means mq.ApplTypeUnix
	// Session names the caller in the log; zero means a fresh random one.
	Session [16]byte
	// Tag is shared by the connections that reconnect together. It may be zero.
	Tag [16]byte
	// Channel, Address and ProcessID are only shown. A local application has no channel or address.
	Channel, Address string
	ProcessID        int
	// Stop, if set, makes the front end drop the application. It must not block.
	Stop func()
	// Opening, if set, is told before the connection opens a queue, or a topic to publish to. It is
	// called under the lock.
	Opening func(topic bool)
}

// A Conn is one application's connection, with its handles and its unit of work.
type Conn struct {
	m        *QueueManager
	identity Identity
	id       uint64
	passing  atomic.Pointer[Handle]
	sequence atomic.Uint64 // the last one used
	session  *session      // set by Resume, before any other call
	closed   chan struct{}

	calls sync.Mutex // admits one put, commit or backout at a time; taken before the store's
	head  []byte     // under calls

	handles map[*Handle]struct{}
	unit    *unit
	last    ha.LSN // what the connection's next completion must wait for
	confirmations
}

var errDisconnected = mq.Errorf(mq.HConnError, "the connection is closed")

// Connect is MQCONN.
func (m *QueueManager) Connect(id Identity) (*Conn, error) {
	if id.Session == [16]byte{} {
		_, _ = rand.Read(id.Session[:]) // never fails
	}
	id.UserID, id.ApplName = clip(id.UserID, mq.UserIDLength), clip(id.ApplName, mq.ApplNameLength)
	id.ApplType = cmp.Or(id.ApplType, mq.ApplTypeUnix)
	c := &Conn{m: m, identity: id, closed: make(chan struct{}), handles: map[*Handle]struct{}{}, unit: &unit{}}
	c.initConfirms()

	m.lock()
	defer m.unlock()
	if err := c.usable(true); err != nil {
		return nil, err
	}
	m.lastConnection++
	m.counters.connects++
	c.id = m.lastConnection
	m.connections[c.id] = c
	return c, nil
}

// clip cuts text to a field's width without leaving part of a character.
func clip(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return strings.ToValidUTF8(text[:width], "")
}

// SetSequence gives the next put, commit, destructive get or acknowledgement this sequence number.
// Later ones count on from it.
func (c *Conn) SetSequence(n uint64) { c.sequence.Store(n - 1) }

// PassContextFrom names the handle (MQPMO.Context) whose saved context later puts pass on, if their
// options say so.
func (c *Conn) PassContextFrom(h *Handle) { c.passing.Store(h) }

func (c *Conn) nextCall() store.CallID { return c.call(c.sequence.Add(1)) }

func (c *Conn) usable(failIfQuiescing bool) error {
	switch {
	case c.m.stopped != nil:
		return c.m.stopped
	case isClosed(c.closed):
		return errDisconnected
	case failIfQuiescing && isClosed(c.m.quiescing):
		return errQuiescing
	default:
		return nil
	}
}

func (c *Conn) append(head, body []byte) ha.LSN {
	c.last = c.m.append(head, body)
	return c.last
}

// then runs a completion once the connection's records are applied and its earlier completions
// have run, which may be at once. This is what keeps a non-persistent message in its place.
func (c *Conn) then(run func()) {
	if c.last <= c.m.applied {
		run()
		return
	}
	c.last = c.m.appended
	c.m.afterAppended(run)
}

// caughtUp returns a channel that is closed as a completion.
func (c *Conn) caughtUp() <-chan struct{} {
	done := make(chan struct{})
	c.then(func() { close(done) })
	return done
}

// catchUp gives the lock up until the connection's records are applied or the queue manager stops.
func (c *Conn) catchUp() {
	done := c.caughtUp()
	c.m.unlock()
	_ = c.m.await(done) // the caller looks for a stop
	c.m.lock()
}

// Disconnect is MQDISC: it commits the open unit and closes the connection.
func (c *Conn) Disconnect(ctx context.Context) error {
	defer c.Close()
	return c.Commit(ctx)
}

// Close backs out the open unit, closes every handle and ends waiting calls. It does not block and
// may be repeated.
func (c *Conn) Close() {
	c.m.lock()
	defer c.m.unlock()
	c.close()
}

func (c *Conn) close() {
	m := c.m
	if isClosed(c.closed) {
		return
	}
	close(c.closed)
	c.leaveSession()
	if m.stopped == nil {
		c.backout()
		for h := range c.handles {
			h.close()
		}
	}
	delete(m.connections, c.id)
	m.noteIdle()
}
