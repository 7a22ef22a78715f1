package catalog

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// The stored form of an object. A count is an unsigned varint; a string is a count and that many
// bytes. Attributes are in ascending order of name, so equal objects have equal encodings.
//
//	+---------+--------+--------+-------+--------------------------------------+
//	| version | type   | name   | count | count attributes, each:              |
//	| 1 byte  | string | string |       |   name string | count | count strings|
//	+---------+--------+--------+-------+--------------------------------------+
const encodingVersion = 1

// Encode returns o's stored form.
func (o *Object) Encode() []byte {
	b := appendString(appendString([]byte{encodingVersion}, string(o.typ)), o.name)
	b = binary.AppendUvarint(b, uint64(len(o.values)))
	for _, s := range o.values {
		b = binary.AppendUvarint(appendString(b, s.attr), uint64(len(s.value)))
		for _, item := range s.value {
			b = appendString(b, item)
		}
	}
	return b
}

// Decode reads what Encode wrote. The result shares no memory with b.
func Decode(b []byte) (*Object, error) {
	if len(b) == 0 {
		return nil, errDamaged
	}
	if b[0] != encodingVersion {
		return nil, fmt.Errorf("object definition has format %d and this release reads format %d: "+
			"run the release that wrote it", b[0], encodingVersion)
	}
	d := decoder{rest: b[1:]}
	o := &Object{typ: Type(d.string()), name: d.string()}
	for n := d.count(); n > 0 && !d.damaged; n-- {
		attr := d.string()
		var v Value
		for items := d.count(); items > 0 && !d.damaged; items-- {
			v = append(v, d.string())
		}
		o.set(attr, v)
	}
	if d.damaged || len(d.rest) > 0 || o.typ == "" {
		return nil, errDamaged
	}
	return o, nil
}

var errDamaged = errors.New("object definition is damaged")

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

type decoder struct {
	rest    []byte
	damaged bool
}

// count reads a count of things that each take at least a byte.
func (d *decoder) count() int {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 || n > uint64(len(d.rest)-size) {
		d.rest, d.damaged = nil, true
		return 0
	}
	d.rest = d.rest[size:]
	return int(n)
}

func (d *decoder) string() string {
	n := d.count()
	s := string(d.rest[:n])
	d.rest = d.rest[n:]
	return s
}
