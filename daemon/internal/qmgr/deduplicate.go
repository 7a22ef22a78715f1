package qmgr

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/troika-mq/troika/daemon/internal/fifo"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// ResendWindow and leastResendWindow bound a Deduplicator's Window.
const ResendWindow, leastResendWindow = 1024, 16

// A Deduplicator drops the resends in a stream of puts. It is for a client that cannot ask for outcomes, and so
// resends its unconfirmed messages when it reconnects. Its history is a session in the log, so
// it is written with the messages, fails over, and lasts for sessionRetention. One goroutine puts.
type Deduplicator struct {
	c       *Conn
	id      store.SessionID
	session *session // nil until there is something to remember
	window  int
	closed  bool

	mu       sync.Mutex // held for a whole put, so that a successor can wait for it; taken before the store's
	replaced bool
	sequence uint64
	// candidates are the messages that may be resent, each with whether its earlier attempts were stored.
	// They are dropped when the first new message arrives.
	candidates map[mq.ID][]bool
	// refusals have yet to be logged. They matter only once a later message is stored.
	refusals fifo.Queue[store.CallID]
}

// refusedBit, in the first byte of a message's key, says in the history that it was not stored.
const refusedBit = 1

var errReplaced = mq.Errorf(mq.ObjectInUse,
	"a newer link has the same container id, name and address: give each sender its own")

// Deduplicate begins or resumes the stream that this user knows by this name. An earlier Deduplicator of the
// stream refuses puts from then on, since the client will resend those messages to this one.
func (c *Conn) Deduplicate(name string) *Deduplicator {
	sum := sha256.Sum256([]byte(c.user() + "\x00" + name))
	d, m := &Deduplicator{c: c, id: store.SessionID(sum[:])}, c.m
	d.mu.Lock()
	defer d.mu.Unlock()
	m.lock()
	old := m.sessions.deduplicators[d.id]
	m.sessions.deduplicators[d.id] = d
	m.unlock()
	if old != nil {
		old.mu.Lock()
		old.replaced = true
		old.mu.Unlock()
	}
	m.lock()
	defer m.unlock()
	// An earlier stream's last puts, or its end, may be on their way to the log.
	if m.sessions.byID[d.id] != nil || m.store.Session(d.id) != nil {
		c.stream.Follow(m.journal.Appended())
		c.stream.CatchUpUnlocking()
	}
	logged := m.store.Session(d.id)
	if logged == nil || c.usable(false) != nil {
		d.window = m.sessions.reserveWindow(0)
		return d
	}
	d.window = m.sessions.reserveWindow(len(logged.Outcomes))
	d.sequence, d.candidates = logged.Received, map[mq.ID][]bool{}
	for _, o := range logged.Outcomes {
		d.sequence = max(d.sequence, o.Sequence)
		if o.Sequence > logged.Received {
			key := o.MsgID
			key[0] &^= refusedBit
			d.candidates[key] = append(d.candidates[key], key == o.MsgID)
		}
	}
	d.open()
	return d
}

// Window returns how many of the last messages are known again if they are resent. The client must have no more
// than that unconfirmed.
func (d *Deduplicator) Window() int { return d.window }

func (d *Deduplicator) open() {
	m := d.c.m
	d.session = m.sessions.get(d.id)
	d.session.conn = d.c
	m.journal.Append(store.AppendSession(nil, store.OpenSession, d.id, d.loggedUpTo()))
}

// loggedUpTo returns the sequence number up to which every call has been logged.
func (d *Deduplicator) loggedUpTo() uint64 {
	if d.refusals.Len() > 0 {
		return d.refusals.Items()[0].Sequence - 1
	}
	return d.sequence
}

// A Digest returns a hash of a whole message, which only its resend shares.
type Digest func() [sha256.Size]byte

func resendKey(digest Digest) mq.ID {
	sum := digest()
	sum[0] &^= refusedBit
	return mq.ID(sum[:])
}

// PutAsync is Handle.PutAsync outside a unit of work, for a message that its sender has made
// unique. A persistent one that has been put already is only confirmed.
func (d *Deduplicator) PutAsync(
	ctx context.Context, h *Handle, tag uint64, md *mq.Descriptor, opts mq.PutOptions, body []byte, digest Digest,
) error {
	if !h.persists(md) {
		return h.PutAsync(ctx, tag, md, opts, body)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	c, key := d.c, resendKey(digest)
	if d.replaced {
		return c.confirmOnly(ctx, Confirm{Tag: tag, Err: errReplaced})
	}
	isResend := d.matchResend(key)
	if isResend {
		return c.confirmOnly(ctx, Confirm{Tag: tag, MsgID: md.MsgID})
	}
	if d.session == nil || d.refusals.Len() > 0 {
		d.updateHistory()
	}
	call := d.next(key)
	p := &put{h: h, opts: opts, body: body, async: true, outcome: Confirm{Tag: tag}, resendID: &call}
	err := c.putAsync(ctx, p, md)
	if p.refused {
		d.noteRefusal(call)
	}
	return err
}

// Refused notes a message that had no handle to be put on. Its resend is then not taken for a new one.
func (d *Deduplicator) Refused(md *mq.Descriptor, digest Digest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := resendKey(digest)
	if md.Persistence != mq.NotPersistent && !slices.Contains(d.candidates[key], true) {
		d.noteRefusal(d.next(key))
	}
}

// matchResend reports whether a message has been stored already. It uses up the latest earlier attempt at
// the message that no resend has matched yet.
func (d *Deduplicator) matchResend(key mq.ID) bool {
	attempts := d.candidates[key]
	if len(attempts) == 0 {
		d.candidates = nil
		return false
	}
	last := len(attempts) - 1
	stored := attempts[last]
	d.candidates[key] = attempts[:last]
	if stored { // only one is dropped, so that a deliberate repeat arrives
		d.candidates[key] = slices.DeleteFunc(attempts, func(stored bool) bool { return stored })
	}
	return stored
}

func (d *Deduplicator) next(key mq.ID) store.CallID {
	d.sequence++
	return store.CallID{Session: d.id, Sequence: d.sequence, Tracked: true,
		Received: d.sequence - min(d.sequence, uint64(d.window)), MsgID: key}
}

func (d *Deduplicator) noteRefusal(call store.CallID) {
	call.MsgID[0] |= refusedBit
	d.refusals.Push(call)
	if d.refusals.Len() > d.window {
		d.refusals.Pop()
	}
}

// updateHistory opens the session and logs the refusals. It leaves them while the disk is full, since the
// next put will then be refused too.
func (d *Deduplicator) updateHistory() {
	c := d.c
	c.m.lock()
	defer c.m.unlock()
	if c.usable(false) != nil || d.closed {
		return
	}
	if d.session == nil {
		d.open()
	}
	for d.refusals.Len() > 0 && !c.m.log.Full() {
		c.stream.Append(store.AppendCommit(nil, d.refusals.Pop(), nil, nil))
	}
}

// Close ends the stream. If the client has ended it on purpose it will resend nothing, so the history
// is forgotten.
func (d *Deduplicator) Close(onPurpose bool) {
	m := d.c.m
	m.lock()
	defer m.unlock()
	if m.sessions.deduplicators[d.id] == d {
		delete(m.sessions.deduplicators, d.id)
	}
	if !d.closed {
		m.sessions.resendWindows -= d.window
	}
	d.closed = true
	if d.session == nil || d.session.conn != d.c || m.stopped() != nil {
		return
	}
	d.session.conn, d.session.absent = nil, m.opts.Clock.Now()
	if onPurpose {
		m.sessions.end(d.id, d.session)
	} else {
		m.sessions.absentHistories += d.window // at most, until the next census
	}
}
