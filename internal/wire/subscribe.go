package wire

import "github.com/troika-mq/troika/internal/mq"

// A Subscribe follows the options of an MQOPEN that opens a topic for input. It is Troika's own.
//
//	0 "TSUB"   4 version   8 flags   12 queue (48)   60 length of the name   64 the name, padded to a multiple of 4
type Subscribe struct {
	Version int32 // 0 if the call has none
	Flags   SubscribeFlags
	Queue   string
	Name    string
}

// SubscribeFlags say what kind of subscription is wanted.
type SubscribeFlags uint32

// The flags.
const (
	SubscribeDurable SubscribeFlags = 1 << iota
	SubscribeShared
	SubscribeReplace
	SubscribeRemove // the call removes the subscription, and opens nothing

	knownSubscribeFlags = SubscribeRemove<<1 - 1
)

// Code codes the Subscribe, if there is one.
func (s *Subscribe) Code(c *Codec) {
	if c.decoding && (len(c.buf) < 4 || string(c.buf[:4]) != "TSUB") || !c.decoding && s.Version == 0 {
		return
	}
	c.versioned("TSUB", &s.Version, 1)
	Word(c, &s.Flags)
	c.text(&s.Queue, mq.NameLength)
	length := int32(len(s.Name))
	Word(c, &length)
	switch {
	case !c.decoding:
		c.buf = append(c.buf, s.Name...)
	case length < 0 || s.Flags&^knownSubscribeFlags != 0:
		c.fail("a subscription with the flags %#x and a name of %d bytes", s.Flags, length)
	default:
		s.Name = string(c.take(int(length)))
	}
	c.zeros(int(-length & 3))
}
