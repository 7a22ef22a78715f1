package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// ErrMalformed is the cause of every complaint about a peer's bytes.
var ErrMalformed = errors.New("malformed channel data")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// An Order is the byte order of a segment's integers.
type Order uint8

// The byte orders, as the segment header spells them.
const (
	BigEndian    Order = 1
	LittleEndian Order = 2
)

// A Codec moves fields between structures and bytes, in one direction. Encoding only reads the
// structure. After a decoding error it moves nothing more, so callers check Err once, at the end.
type Codec struct {
	buf      []byte // what has been encoded, or what remains to be decoded
	order    Order
	decoding bool
	err      error
}

// Encoder returns a Codec that appends to buf.
func Encoder(buf []byte, order Order) Codec { return Codec{buf: buf, order: order} }

// Decoder returns a Codec that reads buf.
func Decoder(buf []byte, order Order) Codec { return Codec{buf: buf, order: order, decoding: true} }

// Bytes returns what has been encoded, or what remains to be decoded.
func (c *Codec) Bytes() []byte { return c.buf }

// Err returns the first decoding error.
func (c *Codec) Err() error { return c.err }

func (c *Codec) fail(format string, args ...any) {
	if c.err == nil {
		c.err, c.buf = malformed(format, args...), nil
	}
}

// take returns the next n bytes, or nil if there are fewer.
func (c *Codec) take(n int) []byte {
	if n < 0 || n > len(c.buf) {
		c.fail("a structure is cut short")
		return nil
	}
	b := c.buf[:n]
	c.buf = c.buf[n:]
	return b
}

// more reports whether an optional tail is to be coded: always when encoding.
func (c *Codec) more(n int) bool { return !c.decoding || len(c.buf) >= n }

func (c *Codec) u8(v *uint8) {
	if !c.decoding {
		c.buf = append(c.buf, *v)
	} else if b := c.take(1); b != nil {
		*v = b[0]
	}
}

func (c *Codec) u16(v *uint16) {
	order := func(x uint16) uint16 {
		if c.order == BigEndian {
			return bits.ReverseBytes16(x)
		}
		return x
	}
	if !c.decoding {
		c.buf = binary.LittleEndian.AppendUint16(c.buf, order(*v))
	} else if b := c.take(2); b != nil {
		*v = order(binary.LittleEndian.Uint16(b))
	}
}

func (c *Codec) u64(v *uint64) {
	order := func(x uint64) uint64 {
		if c.order == BigEndian {
			return bits.ReverseBytes64(x)
		}
		return x
	}
	if !c.decoding {
		c.buf = binary.LittleEndian.AppendUint64(c.buf, order(*v))
	} else if b := c.take(8); b != nil {
		*v = order(binary.LittleEndian.Uint64(b))
	}
}

// Word codes a 32-bit integer.
func Word[T ~int32 | ~uint32](c *Codec, v *T) { ordered(c, v, c.order) }

func ordered[T ~int32 | ~uint32](c *Codec, v *T, order Order) {
	switch {
	case !c.decoding && order == BigEndian:
		c.buf = binary.BigEndian.AppendUint32(c.buf, uint32(*v))
	case !c.decoding:
		c.buf = binary.LittleEndian.AppendUint32(c.buf, uint32(*v))
	default:
		if b := c.take(4); b != nil && order == BigEndian {
			*v = T(binary.BigEndian.Uint32(b))
		} else if b != nil {
			*v = T(binary.LittleEndian.Uint32(b))
		}
	}
}

// fixed codes a word that is sent as given and ignored on arrival.
func (c *Codec) fixed(v int32) { Word(c, &v) }

func (c *Codec) raw(b []byte) {
	if c.decoding {
		copy(b, c.take(len(b)))
	} else {
		c.buf = append(c.buf, b...)
	}
}

// zeros codes n bytes that are sent as zero and ignored on arrival.
func (c *Codec) zeros(n int) {
	if c.decoding {
		c.take(n)
	} else {
		c.buf = append(c.buf, make([]byte, n)...)
	}
}

const blanks = "                                                                "

// text codes a blank-padded field of up to 64 bytes. A NUL ends the text.
func (c *Codec) text(s *string, width int) {
	if !c.decoding {
		n := min(len(*s), width)
		c.buf = append(append(c.buf, (*s)[:n]...), blanks[:width-n]...)
		return
	}
	b := c.take(width)
	if i := bytes.IndexByte(b, 0); i >= 0 {
		b = b[:i]
	}
	assign(s, bytes.TrimRight(b, " "))
}

// short codes a length byte and up to width bytes of text.
func (c *Codec) short(s *string, width int) {
	n := uint8(min(len(*s), width))
	c.u8(&n)
	switch {
	case !c.decoding:
		c.buf = append(c.buf, (*s)[:n]...)
	case int(n) > width:
		c.fail("%d bytes of text in a field of %d", n, width)
	default:
		assign(s, c.take(int(n)))
	}
}

// assign allocates only if the text differs, so decoding into one structure again is free.
func assign(s *string, b []byte) {
	if *s != string(b) {
		*s = string(b)
	}
}

// eyecatcher codes the four letters that open a structure.
func (c *Codec) eyecatcher(name string) {
	if !c.decoding {
		c.buf = append(c.buf, name...)
	} else if b := c.take(len(name)); b != nil && string(b) != name {
		c.fail("%q where the structure %q belongs", b, name)
	}
}

// versioned codes the name and version that open a structure.
func (c *Codec) versioned(name string, version *int32, newest int32) {
	c.eyecatcher(name)
	Word(c, version)
	if c.decoding && (*version < 1 || *version > newest) {
		c.fail("version %d of the structure %q", *version, name)
	}
}
