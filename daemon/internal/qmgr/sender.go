package qmgr

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// ResendWindow is how many of a Sender's last messages are known again if they are resent.
const ResendWindow = 1024

// A Sender is a stream of puts from a client that cannot ask for outcomes, and that after
// reconnecting first sends again what it had no confirm for. Its history is a session in the log, so
// it is written with the messages, fails over, and lasts for sessionRetention. One goroutine puts.
type Sender struct {
	c       *Conn
	id      store.SessionID
	session *session // nil until there is something to remember
	closed  bool

	mu       sync.Mutex // held for a whole put, so that a successor can wait for it; taken before the store's
	replaced bool
	sequence uint64
	// suspects are the messages that may come again, with whether each time that one came it was
	// stored. The first that is new ends the resends.
	suspects map[mq.ID][]bool
	// refusals have yet to be logged. They matter only once a later message is stored.
	refusals fifo[store.CallID]
}

// refusedBit, in the first byte of a message's key, says in the history that it was not stored.
const refusedBit = 1

var errReplaced = mq.Errorf(mq.ObjectInUse, "a newer link has the same container id, name and address: give each sender its own")

// Sender begins or takes up the stream that this user knows by this name. An earlier Sender of the
// stream is refused from then on, since what it still carries is what this one will be sent again.
func (c *Conn) Sender(name string) *Sender {
	sum := sha256.Sum256([]byte(c.user() + "\x00" + name))
	s, m := &Sender{c: c, id: store.SessionID(sum[:])}, c.m
	s.mu.Lock()
	defer s.mu.Unlock()
	m.lock()
	old := m.senders[s.id]
	m.senders[s.id] = s
	if m.unlock(); old != nil {
		old.mu.Lock()
		old.replaced = true
		old.mu.Unlock()
	}
	m.lock()
	defer m.unlock()
	if m.sessions[s.id] != nil || m.store.Session(s.id) != nil { // an earlier stream's last puts, or its end, may be on their way
		c.last = m.appended
		c.catchUp()
	}
	logged := m.store.Session(s.id)
	if logged == nil || c.usable(false) != nil {
		return s
	}
	s.sequence, s.suspects = logged.Received, map[mq.ID][]bool{}
	for _, o := range logged.Outcomes {
		if s.sequence = max(s.sequence, o.Sequence); o.Sequence > logged.Received {
			key := o.MsgID
			key[0] &^= refusedBit
			s.suspects[key] = append(s.suspects[key], key == o.MsgID)
		}
	}
	s.open()
	return s
}

func (s *Sender) open() {
	m := s.c.m
	s.session = m.session(s.id)
	s.session.conn = s.c
	m.append(store.AppendSession(nil, store.OpenSession, s.id, s.loggedUpTo()), nil)
}

// loggedUpTo is the call before the first that the log has yet to hear of.
func (s *Sender) loggedUpTo() uint64 {
	if s.refusals.len() > 0 {
		return s.refusals.front().Sequence - 1
	}
	return s.sequence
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
func (s *Sender) PutAsync(ctx context.Context, h *Handle, tag uint64, md *mq.Descriptor, opts mq.PutOptions, body []byte, digest Digest) error {
	if !h.persists(md) {
		return h.PutAsync(ctx, tag, md, opts, body)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c, key := s.c, resendKey(digest)
	if s.replaced {
		return c.confirmOnly(ctx, Confirm{Tag: tag, Err: errReplaced})
	}
	if s.storedAlready(key) {
		return c.confirmOnly(ctx, Confirm{Tag: tag, MsgID: md.MsgID})
	}
	if s.session == nil || s.refusals.len() > 0 {
		s.updateHistory()
	}
	caller := s.next(key)
	p := &put{h: h, opts: opts, body: body, async: true, outcome: Confirm{Tag: tag}, sender: &caller}
	err := c.putAsync(ctx, p, md)
	if p.refused {
		s.noteRefusal(caller)
	}
	return err
}

// Refused notes a message that had no handle to be put on. Its resend is then not taken for a new one.
func (s *Sender) Refused(md *mq.Descriptor, digest Digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := resendKey(digest)
	if md.Persistence != mq.NotPersistent && !slices.Contains(s.suspects[key], true) {
		s.noteRefusal(s.next(key))
	}
}

// storedAlready matches a message with its latest coming that no resend has matched yet.
func (s *Sender) storedAlready(key mq.ID) bool {
	comings := s.suspects[key]
	if len(comings) == 0 {
		s.suspects = nil
		return false
	}
	last := len(comings) - 1
	stored := comings[last]
	if s.suspects[key] = comings[:last]; stored { // only one is dropped, so that a deliberate repeat arrives
		s.suspects[key] = slices.DeleteFunc(comings, func(stored bool) bool { return stored })
	}
	return stored
}

func (s *Sender) next(key mq.ID) store.CallID {
	s.sequence++
	return store.CallID{Session: s.id, Sequence: s.sequence, Tracked: true, Received: s.sequence - min(s.sequence, ResendWindow), MsgID: key}
}

func (s *Sender) noteRefusal(caller store.CallID) {
	caller.MsgID[0] |= refusedBit
	if s.refusals.push(caller); s.refusals.len() > ResendWindow {
		s.refusals.pop()
	}
}

// updateHistory opens the session, and logs the refusals unless the next put is bound to be one too.
func (s *Sender) updateHistory() {
	c := s.c
	c.m.lock()
	defer c.m.unlock()
	if c.usable(false) != nil || s.closed {
		return
	}
	if s.session == nil {
		s.open()
	}
	for s.refusals.len() > 0 && !c.m.log.Full() {
		c.append(store.AppendCommit(nil, s.refusals.pop(), nil, nil), nil)
	}
}

func (c *Conn) confirmOnly(ctx context.Context, outcome Confirm) error {
	if err := c.reserveConfirm(ctx); err != nil {
		return err
	}
	c.m.lock()
	defer c.m.unlock()
	if err := c.usable(false); err != nil {
		<-c.unconfirmed
		return err
	}
	c.confirm(outcome)
	return nil
}

// Close ends the stream. If the client has ended it on purpose it will resend nothing, so the history
// is forgotten.
func (s *Sender) Close(onPurpose bool) {
	m := s.c.m
	m.lock()
	defer m.unlock()
	if m.senders[s.id] == s {
		delete(m.senders, s.id)
	}
	if s.closed = true; s.session == nil || s.session.conn != s.c || m.stopped != nil {
		return
	}
	if s.session.conn, s.session.absent = nil, m.opts.Clock.Now(); onPurpose {
		m.endSession(s.id, s.session)
	}
}
