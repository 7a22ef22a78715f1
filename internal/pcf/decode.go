package pcf

import (
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
)

// maxDepth bounds the groups within groups.
const maxDepth = 8

// Decode reads a message that is in a character set and byte order. An error has the reason code with which a
// command server answers it, and comes with a message that has as much of the header as there was.
func Decode(data []byte, set ccsid.Set) (*Message, error) {
	d := decoder{in: data, set: narrow(set), order: orderOf(set), short: cmqc.MQRCCF_MSG_LENGTH_ERROR}
	m := &Message{Type: d.integer()}
	length := d.integer()
	for _, field := range []*int32{&m.Version, &m.Command, &m.Sequence, &m.Control, &m.CompCode, &m.Reason} {
		*field = d.integer()
	}
	count := d.integer()
	if length != headerLength {
		d.fail(cmqc.MQRCCF_CFH_LENGTH_ERROR, "its header's length is %d, not %d", length, headerLength)
	}
	m.Parameters = d.parameters(count, 0)
	if len(d.in) > 0 {
		d.fail(cmqc.MQRCCF_MSG_LENGTH_ERROR, "%d bytes follow its last parameter", len(d.in))
	}
	return m, d.err
}

// A decoder keeps its first error, after which it reads zeros.
type decoder struct {
	in    []byte
	set   ccsid.Set
	order byteOrder
	short mq.Reason // for running out of bytes
	err   error
}

func (d *decoder) fail(reason mq.Reason, format string, args ...any) {
	if d.err == nil {
		d.err = mq.Errorf(reason, "the PCF message is malformed: "+format, args...)
	}
}

// has reports whether so many items of a size are left to read.
func (d *decoder) has(count, size int32) bool {
	if count < 0 || size < 0 || int64(count)*int64(size) > int64(len(d.in)) {
		d.fail(d.short, "a length or a count does not fit the bytes that follow it")
	}
	return d.err == nil
}

func (d *decoder) take(n int32) []byte {
	if !d.has(1, n) {
		return nil
	}
	piece := d.in[:n:n]
	d.in = d.in[n:]
	return piece
}

func (d *decoder) integer() int32 {
	if b := d.take(4); b != nil {
		return int32(d.order.Uint32(b))
	}
	return 0
}

func (d *decoder) parameters(count int32, depth int) (list []Parameter) {
	switch {
	case count < 0:
		d.fail(cmqc.MQRCCF_CFH_PARM_COUNT_ERROR, "it counts %d parameters", count)
	case depth > maxDepth:
		d.fail(cmqc.MQRCCF_CFGR_PARM_ID_ERROR, "its groups are more than %d deep", maxDepth)
	}
	for ; count > 0 && d.err == nil; count-- {
		p, members := d.parameter()
		if p.Type == cmqc.MQCFT_GROUP {
			p.Group = d.parameters(members, depth+1)
		}
		list = append(list, p)
	}
	return list
}

// lengthErrors gives the reason for a structure of each type whose length is wrong.
var lengthErrors = map[int32]mq.Reason{
	cmqc.MQCFT_INTEGER: cmqc.MQRCCF_CFIN_LENGTH_ERROR, cmqc.MQCFT_INTEGER64: cmqc.MQRCCF_CFIN_LENGTH_ERROR,
	cmqc.MQCFT_INTEGER_LIST: cmqc.MQRCCF_CFIL_LENGTH_ERROR, cmqc.MQCFT_INTEGER64_LIST: cmqc.MQRCCF_CFIL_LENGTH_ERROR,
	cmqc.MQCFT_STRING: cmqc.MQRCCF_CFST_LENGTH_ERROR, cmqc.MQCFT_STRING_LIST: cmqc.MQRCCF_CFSL_LENGTH_ERROR,
	cmqc.MQCFT_BYTE_STRING: cmqc.MQRCCF_CFBS_LENGTH_ERROR, cmqc.MQCFT_GROUP: cmqc.MQRCCF_CFGR_LENGTH_ERROR,
	cmqc.MQCFT_INTEGER_FILTER: cmqc.MQRCCF_CFIF_LENGTH_ERROR, cmqc.MQCFT_STRING_FILTER: cmqc.MQRCCF_CFSF_LENGTH_ERROR,
	cmqc.MQCFT_BYTE_STRING_FILTER: cmqc.MQRCCF_CFBF_LENGTH_ERROR,
}

// parameter reads one structure. For a group it also returns the number of members.
func (d *decoder) parameter() (p Parameter, members int32) {
	p.Type = d.integer()
	length := d.integer()
	p.ID = d.integer()
	reason, known := lengthErrors[p.Type]
	switch {
	case !known:
		d.fail(cmqc.MQRCCF_STRUCTURE_TYPE_ERROR, "parameter %d has the unknown type %d", p.ID, p.Type)
	case length < parameterPrefix || int(length-parameterPrefix) > len(d.in):
		d.fail(reason, "parameter %d has a length of %d", p.ID, length)
	}
	fields := d.take(length - parameterPrefix)
	inner := decoder{in: fields, set: d.set, order: d.order, short: reason, err: d.err}
	if p.IsFilter() {
		p.Operator = inner.integer()
	}
	switch p.Type {
	case cmqc.MQCFT_INTEGER, cmqc.MQCFT_INTEGER_FILTER:
		p.Integers = inner.integers(1, 4)
	case cmqc.MQCFT_INTEGER_LIST:
		p.Integers = inner.integers(inner.integer(), 4)
	case cmqc.MQCFT_INTEGER64:
		inner.integer()
		p.Integers = inner.integers(1, 8)
	case cmqc.MQCFT_INTEGER64_LIST:
		p.Integers = inner.integers(inner.integer(), 8)
	case cmqc.MQCFT_BYTE_STRING, cmqc.MQCFT_BYTE_STRING_FILTER:
		p.Bytes = append(p.Bytes, inner.take(inner.integer())...)
	case cmqc.MQCFT_GROUP:
		members = inner.integer()
	default:
		inner.strings(&p)
	}
	d.err = inner.err
	return p, members
}

func (d *decoder) integers(count, size int32) (list []int64) {
	if !d.has(count, size) {
		return nil
	}
	for range count {
		if size == 8 {
			list = append(list, int64(d.order.Uint64(d.take(8))))
		} else {
			list = append(list, int64(d.integer()))
		}
	}
	return list
}

func (d *decoder) strings(p *Parameter) {
	set, count := d.set, int32(1)
	if own := d.integer(); own != cmqc.MQCCSI_DEFAULT {
		set.CCSID, p.namesCCSID = own, true
	}
	if p.Type == cmqc.MQCFT_STRING_LIST {
		count = d.integer()
	}
	width := d.integer()
	if width == 0 && count > 1 {
		d.fail(cmqc.MQRCCF_CFSL_STRING_LENGTH_ERR, "parameter %d has %d strings of no length", p.ID, count)
	}
	if !d.has(count, width) {
		return
	}
	for ; count > 0 && d.err == nil; count-- {
		var text []byte
		text, d.err = ccsid.Convert(d.take(width), set, ccsid.UTF8)
		p.Strings = append(p.Strings, string(text))
	}
}
