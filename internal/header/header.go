// Package header reads and writes the structures that travel inside message data: the MQRFH2 that
// holds a message's properties, the dead-letter and transmission headers, the trigger message, and
// the bodies of JMS maps and streams.
//
// A descriptor's Format, Encoding and CCSID describe the first thing in the data, and each header's
// own three fields describe what follows it. The Add functions push a header and the Take functions
// pop one, and both keep the descriptor true. A function that fails leaves the descriptor as it was.
// Integers are read in the byte order that Encoding names, and text in the set that CCSID names.
package header

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/mq"
)

// The formats that announce each structure.
const (
	FormatRFH2       = "MQHRF2"
	FormatDeadLetter = "MQDEAD"
	FormatTrigger    = "MQTRIG"
)

const (
	ccsidInherit  = -2 // what follows a header is in the header's own character set
	contentLength = 16
	ebcdicA       = 0xC1
	stampLayout   = "20060102150405.00"
)

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func orderOf(encoding int32) byteOrder {
	if mq.BigEndian(encoding) {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// content says what some data is. It takes 16 bytes in a header: Encoding, CCSID, Format c8.
type content struct {
	encoding, ccsid int32
	format          string
}

func contentOf(md *mq.Descriptor) content { return content{md.Encoding, md.CCSID, md.Format} }

func (c content) describe(md *mq.Descriptor) {
	md.Encoding, md.CCSID, md.Format = c.encoding, c.ccsid, c.format
}

// wrapper describes a header of ours in front of c. The byte order stays that of the data.
func (c content) wrapper(format string) content {
	if mq.BigEndian(c.encoding) {
		return content{mq.EncodingBigEndian, mq.CCSIDUTF8, format}
	}
	return content{mq.EncodingNative, mq.CCSIDUTF8, format}
}

type writer struct {
	b     []byte
	order byteOrder
}

func (w *writer) int(v int32) { w.b = w.order.AppendUint32(w.b, uint32(v)) }

func (w *writer) text(s string, width int) {
	s = s[:min(len(s), width)]
	w.b = append(w.b, s...)
	for range width - len(s) {
		w.b = append(w.b, ' ')
	}
}

func (w *writer) content(c content) {
	w.int(c.encoding)
	w.int(c.ccsid)
	w.text(c.format, mq.FormatLength)
}

func (w *writer) stamp(t time.Time) {
	if t.IsZero() {
		w.text("", 16)
		return
	}
	s := t.UTC().Format(stampLayout)
	w.text(s[:len(s)-3]+s[len(s)-2:], 16)
}

// A reader takes fields from b, whose length the caller has checked.
type reader struct {
	b     []byte
	order byteOrder
	set   ccsid.Set
}

func readerOf(c content, data []byte) reader {
	set := narrow(c.set())
	if !set.Known() && len(data) > 0 && data[0] >= ebcdicA {
		// The structure's id is in EBCDIC, whose national code pages write the characters of names alike.
		set.CCSID = 500
	}
	return reader{data, orderOf(c.encoding), set}
}

func (r *reader) take(n int) []byte {
	field := r.b[:n]
	r.b = r.b[n:]
	return field
}

func (r *reader) int() int32 { return int32(r.order.Uint32(r.take(4))) }

// text reads a field that ends at its first NUL or its trailing blanks.
func (r *reader) text(width int) string {
	field, _, _ := bytes.Cut(r.take(width), []byte{0})
	if text, err := r.set.Decode(field); err == nil { // or else its names are taken to be ASCII
		field = text
	}
	return string(bytes.TrimRight(field, " "))
}

func (r *reader) content(outer content) content {
	c := content{r.int(), r.int(), r.text(mq.FormatLength)}
	if c.ccsid == ccsidInherit || c.ccsid == mq.CCSIDQueueManager {
		c.ccsid = outer.ccsid
	}
	return c
}

func (r *reader) stamp() time.Time {
	s := fmt.Sprintf("%-16s", r.text(16))
	t, _ := time.Parse(stampLayout, s[:14]+"."+s[14:]) // anything but a time counts as blank
	return t
}
