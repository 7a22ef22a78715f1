package wire

import "github.com/troika-mq/troika/internal/mq"

// A Subscribe follows the options of an MQOPEN that opens a topic for input. It is Troika's own.
//
//	0 "TSUB"   4 version   8 flags   12 queue (48)   60 length of the name   64 the name, padded to a multiple of 4
//
// Version 2 is an MQSUB. It goes on as follows, and its reply has one too, with the subscription as it is.
//
//	0 actions   4 options   8 priority   12 expiry   16 CorrelId (24)   40 accounting token (32)
//	72 application identity (32)   104 length of the user data   108 the user data, padded likewise
type Subscribe struct {
	Version int32 // 0 if the call has none
	Flags   SubscribeFlags
	Queue   string
	Name    string

	Actions mq.SubscribeActions
	Terms   mq.SubscriptionTerms
}

// SubscribeFlags say what kind of subscription is wanted.
type SubscribeFlags uint32

// The flags.
const (
	SubscribeDurable SubscribeFlags = 1 << iota
	SubscribeShared
	SubscribeReplace
	SubscribeRemove // the call removes the subscription, and opens nothing
	SubscribeNewOnly
	// With either of these the call opens nothing, and acts on the subscription of the handle in its API header.
	SubscribeRequest // MQSUBRQ; the reply's KnownDestinations counts the publications
	SubscribeClose   // the handle's queue stays open; it goes with SubscribeRemove

	knownSubscribeFlags = SubscribeClose<<1 - 1
)

// Code codes the Subscribe, if there is one.
func (s *Subscribe) Code(c *Codec) {
	if c.decoding && (len(c.buf) < 4 || string(c.buf[:4]) != "TSUB") || !c.decoding && s.Version == 0 {
		return
	}
	c.versioned("TSUB", &s.Version, 2)
	Word(c, &s.Flags)
	if c.decoding && s.Flags&^knownSubscribeFlags != 0 {
		c.fail("a subscription with the flags %#x", s.Flags)
	}
	c.text(&s.Queue, mq.NameLength)
	c.counted(&s.Name)
	if t := &s.Terms; s.Version >= 2 {
		Word(c, &s.Actions)
		Word(c, &t.Options)
		Word(c, &t.Priority)
		Word(c, &t.Expiry)
		c.raw(t.CorrelID[:])
		c.raw(t.AccountingToken[:])
		c.text(&t.ApplIdentityData, mq.ApplIdentityDataLength)
		c.counted(&t.UserData)
	}
}

// counted codes a length and a text, which is padded to a multiple of 4.
func (c *Codec) counted(s *string) {
	length := int32(len(*s))
	Word(c, &length)
	switch {
	case !c.decoding:
		c.buf = append(c.buf, *s...)
	case length < 0:
		c.fail("a text of %d bytes", length)
	default:
		*s = string(c.take(int(length)))
	}
	c.zeros(int(-length & 3))
}
