package header

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/mq"
)

// A field of a structure is characters if it is positive, which is then their number.
type field int

const (
	integer     field = -1
	following   field = -2 // the content of what follows
	strucLength field = -3 // an integer: the length of the whole structure
	id24        field = -24
	token32     field = -32
)

// A layout is what conversion has to know of a structure.
type layout struct {
	id     string
	fields []field // after the id
	// tail converts what lies between the fields and the structure's length.
	tail func(*converter, []byte)
}

var layouts = map[string]layout{
	FormatDeadLetter: {id: "DLH", fields: []field{integer, integer, 48, 48, following, integer, 28, 8, 8}},
	FormatTrigger:    {id: "TM", fields: []field{integer, 48, 48, 64, integer, 256, 128, 128}},
	FormatRFH2:       {"RFH", []field{integer, strucLength, following, integer}, (*converter).folders},
	"MQHRF":          {"RFH", []field{integer, strucLength, following, integer}, (*converter).text},
	FormatExtension: {id: "MDE", fields: []field{
		integer, strucLength, following, integer, id24, integer, integer, integer, integer,
	}},
	FormatTransmission: {id: "XQH", fields: []field{
		integer, 48, 48, 4, integer, integer, integer, integer, integer, following, integer, integer,
		id24, id24, integer, 48, 48, 12, token32, 32, integer, 28, 8, 8, 4,
	}},
}

// maxHeaders bounds the headers of one message that are converted.
const maxHeaders = 32

// Convert does what MQGMO_CONVERT does: it returns the data, its headers included, in another
// character set and byte order, and makes md describe that. It does not change data.
//
// An error says why some part is as it was. The result is a true message all the same: the headers before
// that part are converted, and describe it. No header can be in UTF-16, so for that they are in UTF-8.
func Convert(md *mq.Descriptor, data []byte, to ccsid.Set) ([]byte, error) {
	if len(data) == 0 {
		return data, nil
	}
	converted, as, err := convertContent(contentOf(md), data, to, maxHeaders)
	as.describe(md)
	return converted, err
}

// NeedsConversion reports whether Convert has to see the data.
func NeedsConversion(md *mq.Descriptor, to ccsid.Set) bool {
	_, isHeader := layouts[md.Format] // what follows it may be in any set
	return isHeader || !contentOf(md).isIn(to)
}

func (c content) set() ccsid.Set { return ccsid.Set{CCSID: c.ccsid, Encoding: c.encoding} }

func (c content) isText() bool {
	return c.format == mq.FormatString || c.format == "MQCMD1" || c.format == "MQCMD2"
}

func (c content) isIn(to ccsid.Set) bool {
	return c.set().Same(to) && (c.isText() || c.encoding == to.Encoding)
}

func convertContent(from content, data []byte, to ccsid.Set, headersLeft int) ([]byte, content, error) {
	structure, isStructure := layouts[from.format]
	switch {
	case !isStructure && (from.isIn(to) || len(data) == 0):
		return data, from, nil
	case !isStructure && !from.isText() && !from.isPCF():
		return data, from, mq.Errorf(mq.FormatError, "data of format %q cannot be converted, and stays in CCSID %d",
			from.format, from.ccsid)
	case !mq.ValidIntegers(to.Encoding):
		return data, from, mq.Errorf(mq.TargetIntegerEncError, "encoding %#x names no byte order", to.Encoding)
	case from.isText():
		text, err := ccsid.Convert(data, from.set(), to)
		if err != nil {
			return data, from, err
		}
		return text, content{to.Encoding, to.CCSID, from.format}, nil
	case !mq.ValidIntegers(from.encoding):
		return data, from, mq.Errorf(mq.SourceIntegerEncError, "the header's encoding %#x names no byte order", from.encoding)
	case from.isPCF():
		return convertPCF(from, data, to)
	case headersLeft == 0:
		return data, from, mq.Errorf(mq.NotConverted, "the message has more than %d headers", maxHeaders)
	default:
		return structure.convert(from, data, to, headersLeft)
	}
}

func (l layout) convert(from content, data []byte, to ccsid.Set, headersLeft int) ([]byte, content, error) {
	c := converter{in: data, from: narrow(from.set()), to: narrow(to), format: from.format}
	if found := readerOf(from, data); len(data) < 4 || found.text(4) != l.id {
		c.malformed()
	}
	c.characters(4)
	inner, innerAt, lengthAt, size := content{}, 0, 0, 0
	for _, f := range l.fields {
		switch f {
		case integer:
			c.integer()
		case strucLength:
			lengthAt, size = len(c.out), int(c.integer())
		case following:
			r := readerOf(from, c.take(contentLength))
			inner, innerAt, c.out = r.content(from), len(c.out), append(c.out, make([]byte, contentLength)...)
		case id24, token32:
			c.out = append(c.out, c.take(int(-f))...)
		default:
			c.characters(int(f))
		}
	}
	if l.tail != nil {
		l.tail(&c, c.take(size-len(c.out)))
		c.putInteger(lengthAt, int32(len(c.out)))
	}
	if c.err != nil {
		return data, from, c.err
	}
	rest, as := c.in, content{c.to.Encoding, c.to.CCSID, from.format}
	if innerAt == 0 {
		return append(c.out, rest...), as, nil
	}
	rest, inner, err := convertContent(inner, rest, to, headersLeft-1)
	c.putInteger(innerAt, inner.encoding)
	c.putInteger(innerAt+4, inner.ccsid)
	copy(c.out[innerAt+8:], c.padded([]byte(inner.format), mq.FormatLength))
	if c.err != nil {
		return data, from, c.err
	}
	return append(c.out, rest...), as, err
}

// narrow returns the set in which a header is, if what describes it names s.
func narrow(s ccsid.Set) ccsid.Set {
	if s.Wide() {
		s.CCSID = mq.CCSIDUTF8
	}
	return s
}

// A converter copies one structure from in to out. After its first error it copies nothing that counts.
type converter struct {
	in, out  []byte
	from, to ccsid.Set
	format   string
	err      error
}

func (c *converter) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *converter) malformed() {
	c.fail(mq.Errorf(mq.FormatError, "the data does not start with a whole header of format %q", c.format))
}

// take returns zeros for a fixed field that is not there, and nothing for a longer piece.
func (c *converter) take(n int) []byte {
	if n < 0 || n > len(c.in) {
		c.malformed()
		return make([]byte, min(max(n, 0), contentLength))
	}
	piece := c.in[:n]
	c.in = c.in[n:]
	return piece
}

func (c *converter) integer() int32 {
	n := orderOf(c.from.Encoding).Uint32(c.take(4))
	c.out = orderOf(c.to.Encoding).AppendUint32(c.out, n)
	return int32(n)
}

func (c *converter) putInteger(at int, n int32) {
	orderOf(c.to.Encoding).PutUint32(c.out[at:], uint32(n))
}

func (c *converter) decode(data []byte) []byte {
	data, _, _ = bytes.Cut(data, []byte{0})
	text, err := c.from.Decode(data)
	c.fail(err)
	return bytes.TrimRight(text, " ")
}

func (c *converter) encode(text []byte) []byte {
	data, err := c.to.Encode(text)
	c.fail(err)
	return data
}

// padded returns UTF-8 text as a field of so many bytes.
func (c *converter) padded(text []byte, width int) []byte {
	data := c.encode(text)
	if len(data) > width {
		c.fail(mq.Errorf(mq.ConvertedStringTooBig, "%q does not fit its field of %d bytes in CCSID %d",
			text, width, c.to.CCSID))
	}
	return slices.Concat(data, bytes.Repeat(c.encode([]byte(" ")), width), make([]byte, width))[:width]
}

func (c *converter) characters(width int) {
	field := c.take(width)
	if c.from.Same(c.to) {
		c.out = append(c.out, field...)
	} else {
		c.out = append(c.out, c.padded(c.decode(field), width)...)
	}
}

// text converts the names and values of an MQRFH.
func (c *converter) text(data []byte) {
	text := c.decode(data)
	c.out = append(c.out, c.padded(text, padded(len(c.encode(text))))...)
}

// folders converts the end of an MQRFH2. The folders have a CCSID of their own, which stays.
func (c *converter) folders(data []byte) {
	rest := c.in
	c.in = data
	set := ccsid.Set{CCSID: c.integer()}
	swapped := set.Wide() && mq.BigEndian(c.from.Encoding) != mq.BigEndian(c.to.Encoding)
	for c.err == nil && len(c.in) >= 4 {
		folder := c.take(int(c.integer()))
		for ; swapped && len(folder) >= 2; folder = folder[2:] {
			c.out = binary.BigEndian.AppendUint16(c.out, binary.LittleEndian.Uint16(folder))
		}
		c.out = append(c.out, folder...)
	}
	c.out, c.in = append(c.out, c.in...), rest
}
