package keystore

import (
	"encoding/asn1"
	"errors"
)

// The identifier octets that are told apart, without the bit that marks a constructed value.
const (
	tagInteger  = 0x02
	tagSequence = 0x10
	tagExplicit = 0x80 // [0]

	constructed = 0x20
)

// Limits of one parse. A bundle of 4 MB has about 200,000 values.
const (
	maxDepth  = 32
	maxValues = 1 << 19
)

var errDamaged = errors.New("it is damaged or cut short: put a whole copy back")

// A value is an ASN.1 value in BER. IBM's and Microsoft's tools write indefinite lengths and strings
// in pieces, which encoding/asn1 refuses. The zero value stands for one that is absent, so a path
// through a damaged file ends in nothing and not in a panic.
type value struct {
	tag      byte
	raw      []byte // all of it, as it was encoded
	content  []byte // of a primitive value
	children []value
}

// parse reads the value at the start of data.
func parse(data []byte) (value, error) {
	budget := maxValues
	return parseNested(data, 0, &budget)
}

func parseNested(data []byte, depth int, budget *int) (value, error) {
	*budget--
	start, length, ok := parseHeader(data)
	if !ok || depth > maxDepth || *budget < 0 {
		return value{}, errDamaged
	}
	v, indefinite := value{tag: data[0] &^ constructed}, length < 0
	if !indefinite {
		data = data[:start+length]
	}
	if data[0]&constructed == 0 {
		v.raw, v.content = data, data[start:]
		return v, nil
	}
	for at := start; ; {
		if indefinite && len(data) >= at+2 && data[at] == 0 && data[at+1] == 0 {
			v.raw = data[:at+2]
			return v, nil
		}
		if !indefinite && at == len(data) {
			v.raw = data
			return v, nil
		}
		child, err := parseNested(data[at:], depth+1, budget)
		if err != nil {
			return value{}, err
		}
		v.children, at = append(v.children, child), at+len(child.raw)
	}
}

// parseHeader returns where a value's content starts, and its length or -1 if that is indefinite.
func parseHeader(data []byte) (start, length int, ok bool) {
	if len(data) < 2 {
		return 0, 0, false
	}
	start, length = 2, int(data[1])
	if length == 0x80 {
		return start, -1, data[0]&constructed != 0
	}
	if length > 0x80 {
		start += length - 0x80
		if start > len(data) {
			return 0, 0, false
		}
		length = 0
		for _, b := range data[2:start] {
			length = min(length<<8|int(b), len(data))
		}
	}
	return start, length, start+length <= len(data)
}

// at follows a path of children's indexes.
func (v value) at(path ...int) value {
	for _, i := range path {
		if i >= len(v.children) {
			return value{}
		}
		v = v.children[i]
	}
	return v
}

// bytes returns a string's content, joining its pieces.
func (v value) bytes() []byte {
	if v.children == nil {
		return v.content
	}
	var joined []byte
	for _, piece := range v.children {
		joined = append(joined, piece.bytes()...)
	}
	return joined
}

// oid returns an object identifier in dotted form, or "".
func (v value) oid() string {
	var id asn1.ObjectIdentifier
	if _, err := asn1.Unmarshal(v.raw, &id); err != nil {
		return ""
	}
	return id.String()
}

// integer returns a small integer, or 0.
func (v value) integer() int {
	var n int32
	if _, err := asn1.Unmarshal(v.raw, &n); err != nil {
		return 0
	}
	return int(n)
}
