package wire

import (
	"cmp"

	"github.com/troika-mq/troika/internal/mq"
)

// A Type says what a segment holds.
type Type uint8

// The standard segment types.
const (
	TypeID           Type = 0x01
	TypeStatus       Type = 0x05
	TypeUserID       Type = 0x08
	TypeHeartbeat    Type = 0x09
	TypeConnAuth     Type = 0x0A
	TypeSocketAction Type = 0x0C

	TypeConnect    Type = 0x81
	TypeDisconnect Type = 0x82
	TypeOpen       Type = 0x83
	TypeClose      Type = 0x84
	TypeGet        Type = 0x85
	TypePut        Type = 0x86
	TypePut1       Type = 0x87
	TypeSet        Type = 0x88
	TypeInquire    Type = 0x89
	TypeCommit     Type = 0x8A
	TypeBackout    Type = 0x8B
)

// IsCall reports whether t is a request that starts with an API header.
func (t Type) IsCall() bool { return t >= 0x81 && t <= 0x8F }

// IsReply reports whether t is the reply to such a request.
func (t Type) IsReply() bool { return t >= 0x91 && t <= 0x9F }

// Reply returns the type of the reply to a call.
func (t Type) Reply() Type { return t + 0x10 }

// splits reports whether the first and last flags of a segment of type t have meaning.
func (t Type) splits() bool { return t > 0x80 }

// Flags are a segment's first control flags.
type Flags uint8

// The control flags.
const (
	FlagConfirm      Flags = 0x01
	FlagError        Flags = 0x02
	FlagCloseChannel Flags = 0x08
	FlagFirst        Flags = 0x10
	FlagLast         Flags = 0x20
	FlagAccepted     Flags = 0x40

	FlagsWhole = FlagFirst | FlagLast
)

// A Shape is the fourth letter of a segment header.
type Shape uint8

// The header shapes.
const (
	Plain   Shape = ' ' // no shared conversations, and the first ID of any connection
	Shared  Shape = 'M' // one of several conversations
	Control Shape = 'C' // about the socket as a whole
)

// Sizes, in bytes.
const (
	// MaxSegment is the transmission size that we offer. It counts the header.
	MaxSegment = 32748
	// MinSegment is the least transmission size that we agree to.
	MinSegment = 1024
	// CallOverhead is room for the structures that come with a message body.
	CallOverhead = 16 << 10

	plainHeaderSize  = 28
	sharedHeaderSize = 36
)

// A Header opens every segment.
//
//	0 "TSH" and the shape   4 length, BE   [8 conversation, BE   12 request, BE: Shared only]
//	8 order   9 type   10 flags   11 flags 2   12 unit of work (8)   20 encoding   24 CCSID (2)   26 zero (2)
type Header struct {
	Shape        Shape
	Order        Order
	Type         Type
	Flags        Flags
	Conversation uint32
	Request      uint32
	// Sequence numbers a call between Troika peers, in the field that client channels leave zero.
	Sequence uint64
	// Encoding is 0 for the one that goes with Order. It decides nothing, but replies repeat it.
	Encoding int32
}

func (h *Header) size() int {
	if h.Shape == Shared {
		return sharedHeaderSize
	}
	return plainHeaderSize
}

// code leaves the length zero: see Writer.End.
func (h *Header) code(c *Codec) {
	c.eyecatcher("TSH")
	c.u8((*uint8)(&h.Shape))
	c.zeros(4)
	if h.Shape == Shared {
		ordered(c, &h.Conversation, BigEndian)
		ordered(c, &h.Request, BigEndian)
	}
	c.u8((*uint8)(&h.Order))
	c.order = h.Order
	c.u8((*uint8)(&h.Type))
	c.u8((*uint8)(&h.Flags))
	var compression uint8
	c.u8(&compression)
	c.u64(&h.Sequence)
	usual := int32(mq.EncodingNative)
	if h.Order == BigEndian {
		usual = mq.EncodingBigEndian
	}
	encoding := cmp.Or(h.Encoding, usual)
	Word(c, &encoding)
	if c.decoding && encoding != usual {
		h.Encoding = encoding
	}
	ccsid := uint16(CCSID)
	c.u16(&ccsid)
	c.zeros(2)
	if h.Order != BigEndian && h.Order != LittleEndian {
		c.fail("byte order %d", h.Order)
	}
	if compression&0x03 != 0 {
		c.fail("a compressed segment, though none was agreed")
	}
}

// CCSID is the character set that we name for the text in protocol structures.
const CCSID = 819

// A Frame is one whole request or reply, put together from its segments.
type Frame struct {
	Header
	// Body follows the header. Unless Owned, it is valid only until the next Reader.Next.
	Body  []byte
	Owned bool
	in    Codec // kept here so that Decode allocates nothing
}

// Decoder returns a Codec that reads the body.
func (f *Frame) Decoder() Codec { return Decoder(f.Body, f.Order) }

// Decode reads the start of the body with the Code methods of its structures, in order.
func (f *Frame) Decode(structures ...func(*Codec)) error {
	f.in = f.Decoder()
	for _, code := range structures {
		code(&f.in)
	}
	return f.in.Err()
}

// Keep returns part of the body as memory that the caller owns.
func (f *Frame) Keep(part []byte) []byte {
	// Doubling leaves slack that a small message must not hold for as long as it is queued.
	if f.Owned && (cap(part) <= len(part)+len(part)/8 || len(part) > 1<<20) {
		return part
	}
	kept := make([]byte, len(part))
	copy(kept, part)
	return kept
}
