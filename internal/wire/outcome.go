package wire

import "github.com/troika-mq/troika/internal/mq"

// A Resume opens a session whose outcomes are remembered, or takes one up again. It is the first
// request after MQCONN. An Outcome answers it for each call above Received that took effect, and
// then a Result that holds a Resumed.
//
//	0 last (8)   8 received (8)
type Resume struct {
	Last     uint64 // the highest sequence number that the client has used
	Received uint64 // it has the answers to all puts, gets, commits and settlements up to this one
}

func (r *Resume) Code(c *Codec) {
	c.u64(&r.Last)
	c.u64(&r.Received)
}

// A Resumed says how complete the Outcomes before it were.
//
//	0 forgotten (8)   8 doubtful (8)   16 flags (1), which may be absent
type Resumed struct {
	Forgotten uint64 // of a call up to this one, the lack of an Outcome says nothing
	Doubtful  uint64 // likewise, but only for non-persistent messages
	Flags     uint8
}

// ResumedReloaded says that the instance has taken over some non-persistent messages from the last active one.
const ResumedReloaded = 1

func (r *Resumed) Code(c *Codec) {
	c.u64(&r.Forgotten)
	c.u64(&r.Doubtful)
	if c.more(1) {
		c.u8(&r.Flags)
	}
}

// An OutcomeKind says what a call has done.
type OutcomeKind uint32

// The kinds of outcome.
const (
	OutcomeDone   OutcomeKind = 1 + iota // a put, a commit, or the settlements up to this one
	OutcomeStaged                        // a put that counts only if its commit does
	OutcomeGot                           // a get outside a unit of work; the message follows
)

// An Outcome reports on the call whose sequence number is in its header.
//
//	0 kind   4 message id (24), or with OutcomeGot the compact descriptor
type Outcome struct {
	Kind       OutcomeKind
	Descriptor mq.Descriptor // only its MsgID, unless the kind is OutcomeGot
}

func (o *Outcome) Code(c *Codec) {
	Word(c, &o.Kind)
	if o.Kind == OutcomeGot {
		codeCompact(c, &o.Descriptor)
	} else {
		c.raw(o.Descriptor.MsgID[:])
	}
}
