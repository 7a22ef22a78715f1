package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

// A SessionID names an application's connection across its reconnections.
type SessionID = [16]byte

// A sessionTable holds the open sessions.
type sessionTable struct {
	open       map[SessionID]*Session
	gotRecords map[ha.LSN]struct{} // kept for a session and on no queue; emptied by Restore
}

// A Session is what the log says of the calls whose answers a client may not have. A tracked call
// above Received that has no Outcome has left no record.
type Session struct {
	// Received is the call up to which outcomes are forgotten.
	Received uint64
	// Outcomes are in the order of their records. A few may be at or below Received.
	Outcomes []Outcome
}

// An Outcome is what the log knows of a call that took effect.
type Outcome struct {
	Sequence uint64
	MsgID    mq.ID // of a put
	Staged   bool  // it is a put that counts only with its commit
	Got      *Got
}

// A Got is a message that has left its queue, and can still be read.
type Got struct {
	Entry
	chunks []ha.LSN
}

// A SessionAction is what a session record does.
type SessionAction byte

// The actions. Each of the last two does nothing to a session that is not open.
const (
	// OpenSession opens a session that knows nothing of the calls up to the number. It leaves one
	// that is open as it is.
	OpenSession SessionAction = 1 + iota
	// TrimSession forgets the outcomes of the calls up to the number.
	TrimSession
	// EndSession forgets the session.
	EndSession
)

// AppendSession encodes a session record.
func AppendSession(b []byte, action SessionAction, id SessionID, number uint64) []byte {
	b = append(appendPrefix(b, typeSession, 0, CallID{}), byte(action))
	return binary.AppendUvarint(append(b, id[:]...), number)
}

func (rec *record) decodeSession(r *reader) error {
	rec.action = SessionAction(r.number(math.MaxUint8))
	if !r.damaged && (rec.action < OpenSession || rec.action > EndSession) {
		return tooNew("session action %d", rec.action)
	}
	copy(rec.call.Session[:], r.take(len(rec.call.Session)))
	rec.call.Received = r.number(math.MaxUint64)
	return nil
}

// Session returns an open session, or nil. It is valid for as long as the mutex is held.
func (s *Store) Session(id SessionID) *Session { return s.sessions.open[id] }

// Sessions returns the open sessions.
func (s *Store) Sessions() iter.Seq2[SessionID, *Session] { return maps.All(s.sessions.open) }

func (t *sessionTable) change(rec *record, retention ha.Retention) {
	id, number := rec.call.Session, rec.call.Received
	switch session := t.open[id]; {
	case session == nil && rec.action == OpenSession:
		t.open[id] = &Session{Received: number}
	case session == nil:
	case rec.action == TrimSession:
		session.Received = max(session.Received, number)
		// A copy, so that an idle session does not hold the memory of its busiest moment.
		session.Outcomes = append([]Outcome(nil), slices.DeleteFunc(session.Outcomes, func(o Outcome) bool {
			if o.Sequence <= session.Received {
				o.drop(retention)
			}
			return o.Sequence <= session.Received
		})...)
	case rec.action == EndSession:
		for _, o := range session.Outcomes {
			o.drop(retention)
		}
		delete(t.open, id)
	}
}

func (o *Outcome) drop(retention ha.Retention) {
	if o.Got != nil {
		retention.Drop(o.Got.LSN)
		for _, chunk := range o.Got.chunks {
			retention.Drop(chunk)
		}
	}
}

// remember adds the outcome of a tracked record, and forgets those that its client has received.
func (t *sessionTable) remember(rec *record, got *Got, retention ha.Retention) {
	call := &rec.call
	o := Outcome{Sequence: call.Sequence, MsgID: call.MsgID, Staged: rec.head.Staged, Got: got}
	if o.MsgID.IsZero() {
		o.MsgID = rec.head.MsgID
	}
	session := t.open[call.Session]
	if session == nil {
		o.drop(retention)
		return
	}
	session.Received = max(session.Received, call.Received)
	stale := 0
	for ; stale < len(session.Outcomes) && session.Outcomes[stale].Sequence <= session.Received; stale++ {
		session.Outcomes[stale].drop(retention)
	}
	if stale*8 >= len(session.Outcomes) { // moving the rest is cheap, and saves an allocation
		session.Outcomes = slices.Delete(session.Outcomes, 0, stale)
	} else {
		session.Outcomes = session.Outcomes[stale:]
	}
	session.Outcomes = append(session.Outcomes, o)
}

// commitTracked applies a commit whose outcome is to be remembered.
func (a applier) commitTracked(lsn ha.LSN, rec *record) error {
	var got *Got
	if rec.call.Keep {
		if len(rec.remove) != 1 {
			return errors.New("it keeps a message, but does not remove exactly one")
		}
		ref, _ := a.Persistent(rec.remove[0])
		if ref == 0 { // The get has no message to return, so it has no outcome either.
			return a.commit(lsn, rec)
		}
		e := a.Entry(ref) // Its backout count may be ahead of the log's.
		got = &Got{Entry{LSN: e.LSN, Length: e.Length, Expires: e.Expires}, a.chunks[ref]}
		if count, ok := a.backouts[ref]; ok {
			got.Backouts = max(count.count, 1) // as a reader is shown a mark
			a.retention.Drop(count.lsn)
		}
		a.remove(ref, alreadyKept{})
		rec.remove = rec.remove[:0]
	}
	a.sessions.remember(rec, got, a.retention)
	return a.commit(lsn, rec)
}

// The sessions' part of the checkpoint state is, for each in the order of the ids:
//
//	+-------+----------+-------+----------------------------------------------------------------------+
//	| id 16 | received | count | each: sequence | parts | MsgId 24 | LSN length backouts expiry chunks |
//	+-------+----------+-------+----------------------------------------------------------------------+
const (
	partStaged = 1 << iota
	partMsgID
	partGot
)

func (t *sessionTable) append(b []byte) []byte {
	ascending := func(a, b SessionID) int { return bytes.Compare(a[:], b[:]) }
	for _, id := range slices.SortedFunc(maps.Keys(t.open), ascending) {
		session := t.open[id]
		b = binary.AppendUvarint(binary.AppendUvarint(append(b, id[:]...), session.Received), uint64(len(session.Outcomes)))
		for i := range session.Outcomes {
			b = session.Outcomes[i].append(b)
		}
	}
	return b
}

func (o *Outcome) append(b []byte) []byte {
	b = append(binary.AppendUvarint(b, o.Sequence), 0)
	parts := len(b) - 1
	if o.Staged {
		b[parts] |= partStaged
	}
	if !o.MsgID.IsZero() {
		b[parts] |= partMsgID
		b = append(b, o.MsgID[:]...)
	}
	if g := o.Got; g != nil {
		b[parts] |= partGot
		for _, n := range [...]uint64{uint64(g.LSN), uint64(g.Length), uint64(g.Backouts), uint64(g.Expires)} {
			b = binary.AppendUvarint(b, n)
		}
		b = appendLSNs(b, g.chunks)
	}
	return b
}

func (t *sessionTable) read(r *reader) {
	for len(r.rest) > 0 {
		var id SessionID
		copy(id[:], r.take(len(id)))
		session := &Session{Received: r.number(math.MaxUint64)}
		for n := r.number(uint64(len(r.rest))); n > 0 && !r.damaged; n-- {
			session.Outcomes = append(session.Outcomes, t.readOutcome(r))
		}
		t.open[id] = session
	}
}

func (t *sessionTable) readOutcome(r *reader) Outcome {
	o := Outcome{Sequence: r.number(math.MaxUint64)}
	parts := r.number(partStaged | partMsgID | partGot)
	o.Staged = parts&partStaged != 0
	if parts&partMsgID != 0 {
		copy(o.MsgID[:], r.take(len(o.MsgID)))
	}
	if parts&partGot != 0 {
		o.Got = &Got{Entry{
			LSN: ha.LSN(r.number(math.MaxUint64)), Length: int(r.number(mq.MaxMessageLength)),
			Backouts: int32(r.number(maxBackouts)), Expires: int64(r.number(math.MaxInt64)),
		}, r.lsns(nil)}
		t.gotRecords[o.Got.LSN] = struct{}{}
		for _, chunk := range o.Got.chunks {
			t.gotRecords[chunk] = struct{}{}
		}
	}
	return o
}
