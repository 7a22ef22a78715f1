package store

import (
	"encoding/binary"
	"math"

	"github.com/troika-mq/troika/internal/mq"
)

// A Caller names the call that a record comes from. The zero Caller is none.
//
//	+------------+-----------------+------------------------------------------------------------+
//	| session 16 | sequence number | if flagTracked: lag | options | if optionMsgID: MsgId 24   |
//	+------------+-----------------+------------------------------------------------------------+
//
// The lag is the sequence number less Received.
type Caller struct {
	Session  SessionID
	Sequence uint64

	// Tracked has the call's Outcome remembered, if the session is open. The rest applies only then.
	Tracked bool
	// Received is below Sequence. The client has the answers to all calls up to it.
	Received uint64
	// Keep, in a commit that removes one message, keeps that message with the Outcome.
	Keep bool
	// MsgID is what a put answers. A message record leaves it out if it is the message's own.
	MsgID mq.ID
}

const (
	optionKeep = 1 << iota
	optionMsgID
)

func appendPrefix(b []byte, t recordType, flags byte, caller Caller) []byte {
	if caller.Sequence == 0 && caller.Session == (SessionID{}) {
		return append(b, byte(t), flags)
	}
	if flags |= flagCaller; caller.Tracked {
		flags |= flagTracked
	}
	b = binary.AppendUvarint(append(append(b, byte(t), flags), caller.Session[:]...), caller.Sequence)
	if !caller.Tracked {
		return b
	}
	var options byte
	if caller.Keep {
		options = optionKeep
	}
	if b = binary.AppendUvarint(b, caller.Sequence-caller.Received); caller.MsgID.IsZero() {
		return append(b, options)
	}
	return append(append(b, options|optionMsgID), caller.MsgID[:]...)
}

func (c *Caller) decode(r *reader, flags byte) {
	if flags&flagCaller != 0 {
		copy(c.Session[:], r.take(len(c.Session)))
		c.Sequence = r.number(math.MaxUint64)
	}
	if c.Tracked = flags&flagTracked != 0; !c.Tracked {
		return
	}
	c.Received = c.Sequence - r.number(c.Sequence)
	options := r.number(optionKeep | optionMsgID)
	if c.Keep = options&optionKeep != 0; options&optionMsgID != 0 {
		copy(c.MsgID[:], r.take(len(c.MsgID)))
	}
}
