package wire

import "github.com/troika-mq/troika/internal/mq"

// TypeSPI carries the calls that IBM's clients make besides the MQI.
const TypeSPI Type = 0x8C

// The SPI verbs whose layouts we know.
const (
	VerbQuery = 1
	VerbOpen  = 12
)

// An SPI follows the API header of an SPI call, and the reply repeats it. Blocks come next, each with
// a name, a version and a length: SPxU and SPxI in a request, SPxU and SPxO in a reply.
//
//	0 verb   4 version   8 room for the reply
type SPI struct{ Verb, Version, Room int32 }

func (s *SPI) Code(c *Codec) {
	Word(c, &s.Verb)
	Word(c, &s.Version)
	Word(c, &s.Room)
}

const blockHeaderSize = 12

// block codes the header of an SPI block. A decoder goes by the content rather than by the length.
func (c *Codec) block(name string, version *int32, length int) {
	c.eyecatcher(name)
	Word(c, version)
	c.fixed(int32(blockHeaderSize + length))
}

// An SPIVerb is a verb, the newest versions of its three blocks, and flags.
type SPIVerb [5]int32

// SPIVerbs is the reply to a query, after the SPI.
//
//	0 "SPQU" block   12 "SPQO" block   24 count   28 verbs (20 each)
type SPIVerbs [12]SPIVerb

func (v *SPIVerbs) Code(c *Codec) {
	c.block("SPQU", new(int32(1)), 0)
	c.block("SPQO", new(int32(1)), 4+20*len(v))
	c.fixed(int32(len(v)))
	for i := range v {
		for j := range v[i] {
			Word(c, &v[i][j])
		}
	}
}

// LPOOVersion is the one version of an SPI open's options whose layout we know.
const LPOOVersion = 3

// An SPIOpen is an open, or its reply, after the SPI. Nothing follows an LPOO version that is not ours.
//
//	0 "SPOU" block   12 "SPOI" or "SPOO" block   24 "LPOO"   28 version   32 options   36 internal options
//	40 defaults (16)   56 protection error queue (48)   104 offset of the policy from 12   108 its length
//	112 OD   [policy]
type SPIOpen struct {
	BlockVersion, Version int32
	Options               mq.OpenOptions
	Internal              int32
	Defaults              Defaults
	OD                    OD
	// PolicyLength is the room for a policy in a request.
	PolicyLength int32
}

// PolicySize is the size of the policy that says that a queue's messages are not signed or encrypted.
const PolicySize = 216

// Code codes a request or a reply. A reply has a policy if PolicyLength is PolicySize.
func (o *SPIOpen) Code(c *Codec, reply bool) {
	const lpooSize = 88
	od := Encoder(nil, c.order)
	if !c.decoding {
		o.OD.Code(&od)
	}
	name, size, policy := "SPOI", lpooSize+len(od.buf), 0
	if reply {
		name = "SPOO"
		if o.PolicyLength == PolicySize {
			policy = PolicySize
		}
	}
	c.block("SPOU", new(int32(1)), 0)
	c.block(name, &o.BlockVersion, size+policy)
	c.eyecatcher("LPOO")
	Word(c, &o.Version)
	if o.Version != LPOOVersion {
		return
	}
	Word(c, &o.Options)
	Word(c, &o.Internal)
	o.Defaults.code(c)
	if policy > 0 {
		c.text(new("SYSTEM.PROTECTION.ERROR.QUEUE"), mq.NameLength)
		c.fixed(int32(blockHeaderSize + size))
	} else {
		c.zeros(mq.NameLength + 4)
	}
	Word(c, &o.PolicyLength)
	o.OD.Code(c)
	if policy > 0 && !c.decoding {
		c.buf = appendNoPolicy(c.buf, o.OD.Name)
	}
}

// appendNoPolicy appends a PCF message, which is big-endian whatever the segment is.
func appendNoPolicy(buf []byte, queue string) []byte {
	const integer, text = 3, 4
	c := Encoder(buf, BigEndian)
	put := func(words ...int32) {
		for _, word := range words {
			c.fixed(word)
		}
	}
	put(8, 36, 3, 0, 1, 1, 0, 0, 8) // the header, for eight parameters
	put(integer, 16, 5, 1)
	put(text, 20+mq.NameLength, 6, CCSID, mq.NameLength)
	c.text(&queue, mq.NameLength)
	for _, parameter := range []int32{7, 8, 9, 14, 10, 12} {
		put(integer, 16, parameter, 0)
	}
	return c.buf
}
