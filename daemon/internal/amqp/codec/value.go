// Package codec holds the bytes of AMQP 1.0: its type system, frames and performatives.
//
// Invariants:
//   - Split checks a whole value once, at a cost in proportion to its bytes and without allocating.
//     Nothing that is done with the result can fail or read outside it.
//   - A Value shares memory with what it was split from.
//   - Every error is an *Error, whose condition can be sent to the peer.
package codec

import (
	"encoding/binary"
	"iter"
	"math"
	"time"
	"unicode/utf8"
)

// MaxDepth bounds the nesting of lists, maps, arrays and descriptors.
const MaxDepth = 64

// A Value is one encoded value. An empty Value is null. The high half of its first byte gives its shape:
//
//	0x00       descriptor value
//	0x4 - 0x9  0, 1, 2, 4, 8 or 16 bytes
//	0xa, 0xb   size bytes
//	0xc, 0xd   size count values
//	0xe, 0xf   size count constructor values-without-constructors
//
// Sizes and counts take one byte in the first form of each pair, and four in the second.
type Value []byte

// Format codes.
const (
	codeDescribed, codeNull, codeTrue, codeFalse, codeBool           = 0x00, 0x40, 0x41, 0x42, 0x56
	codeUbyte, codeUshort, codeUint0, codeUint1, codeUint            = 0x50, 0x60, 0x43, 0x52, 0x70
	codeUlong0, codeUlong1, codeUlong                                = 0x44, 0x53, 0x80
	codeByte, codeShort, codeInt1, codeInt, codeLong1, codeLong      = 0x51, 0x61, 0x54, 0x71, 0x55, 0x81
	codeFloat, codeDouble, codeChar, codeTime, codeUUID              = 0x72, 0x82, 0x73, 0x83, 0x98
	codeDecimal32, codeDecimal64, codeDecimal128                     = 0x74, 0x84, 0x94
	codeBinary, codeString, codeSymbol, codeList0, codeList, codeMap = 0xa0, 0xa1, 0xa3, 0x45, 0xc0, 0xc1
	codeArray                                                        = 0xe0
	// wide turns a code with one-byte sizes into that with four.
	wide = 0x10
)

var known = func() (table [256]bool) {
	for _, code := range []byte{
		codeNull, codeTrue, codeFalse, codeBool, codeUbyte, codeUshort, codeUint0, codeUint1, codeUint, codeUlong0,
		codeUlong1,
		codeUlong, codeByte, codeShort, codeInt1, codeInt, codeLong1, codeLong, codeFloat, codeDouble, codeChar, codeTime,
		codeUUID, codeDecimal32, codeDecimal64, codeDecimal128, codeList0,
	} {
		table[code] = true
	}
	for _, code := range []byte{codeBinary, codeString, codeSymbol, codeList, codeMap, codeArray} {
		table[code], table[code+wide] = true, true
	}
	return table
}()

// widths are those of the fixed shapes, and of the others' sizes.
var widths = [16]int{5: 1, 6: 2, 7: 4, 8: 8, 9: 16, 0xa: 1, 0xb: 4, 0xc: 1, 0xd: 4, 0xe: 1, 0xf: 4}

var (
	errShort = Errorf(DecodeError, "a value is cut short, or its size or count is wrong")
	errDeep  = Errorf(DecodeError, "values are nested more than %d deep", MaxDepth)
)

// Split checks the value at the start of b, and returns it and what follows.
func Split(b []byte) (Value, []byte, error) {
	rest, err := check(b, 0)
	if err != nil {
		return nil, nil, err
	}
	return Value(b[:len(b)-len(rest)]), rest, nil
}

func check(b []byte, depth int) ([]byte, error) {
	code, b, depth, err := checkConstructor(b, depth)
	if err != nil {
		return nil, err
	}
	return checkData(code, b, depth)
}

func checkConstructor(b []byte, depth int) (code byte, rest []byte, inner int, err error) {
	for ; depth <= MaxDepth; depth++ {
		switch {
		case len(b) == 0:
			return 0, nil, 0, errShort
		case known[b[0]]:
			return b[0], b[1:], depth, nil
		case b[0] != codeDescribed:
			return 0, nil, 0, Errorf(DecodeError, "%#02x is not a format code", b[0])
		}
		if b, err = check(b[1:], depth+1); err != nil {
			return 0, nil, 0, err
		}
	}
	return 0, nil, 0, errDeep
}

func checkData(code byte, b []byte, depth int) ([]byte, error) {
	width := widths[code>>4]
	if len(b) < width || code >= codeBinary && unsigned(b[:width]) > uint64(len(b)-width) {
		return nil, errShort
	}
	data, rest := cut(code, b)
	switch shape := narrow(code); {
	case (shape == codeString || shape == codeSymbol) && !utf8.Valid(data):
		return nil, Errorf(DecodeError, "a string or symbol is not UTF-8")
	case code < codeList:
		return rest, nil
	case len(data) < width:
		return nil, errShort
	default:
		return rest, checkItems(shape, unsigned(data[:width]), data[width:], depth+1)
	}
}

func checkItems(shape byte, count uint64, items []byte, depth int) (err error) {
	var code byte
	switch {
	case shape == codeMap && count%2 != 0:
		return Errorf(DecodeError, "a map has a key without a value")
	case shape == codeArray && (count > 0 || len(items) > 0):
		code, items, depth, err = checkConstructor(items, depth)
		if err == nil && widths[code>>4] == 0 {
			count = 0 // any number of these takes no bytes
		}
	}
	for ; count > 0 && err == nil; count-- {
		if shape == codeArray {
			items, err = checkData(code, items, depth)
		} else {
			items, err = check(items, depth)
		}
	}
	if err == nil && len(items) > 0 {
		return errShort
	}
	return err
}

func unsigned(b []byte) (n uint64) {
	for _, c := range b {
		n = n<<8 | uint64(c)
	}
	return n
}

// narrow returns the code with one-byte sizes.
func narrow(code byte) byte {
	if code >= codeBinary {
		return code &^ wide
	}
	return code
}

// cut returns the checked data that follows a format code, without its size, and what follows that.
func cut(code byte, b []byte) (data, rest []byte) {
	width := widths[code>>4]
	if code < codeBinary {
		return b[:width], b[width:]
	}
	end := width + int(unsigned(b[:width]))
	return b[width:end:end], b[end:]
}

// next is Split for checked bytes.
func next(b []byte) (Value, []byte) {
	rest := b
	for rest[0] == codeDescribed {
		_, rest = next(rest[1:])
	}
	_, rest = cut(rest[0], rest[1:])
	return Value(b[:len(b)-len(rest)]), rest
}

func (v Value) shape() byte {
	if len(v) == 0 {
		return codeNull
	}
	return narrow(v[0])
}

func (v Value) data() []byte {
	data, _ := cut(v[0], v[1:])
	return data
}

// IsNull reports whether there is no value.
func (v Value) IsNull() bool { return v.shape() == codeNull }

// IsList reports whether v is a list.
func (v Value) IsList() bool { return v.shape() == codeList || v.shape() == codeList0 }

// IsMap reports whether v is a map.
func (v Value) IsMap() bool { return v.shape() == codeMap }

// IsString reports whether v is a string, and not a symbol.
func (v Value) IsString() bool { return v.shape() == codeString }

// IsSymbols reports whether v is a symbol, or an array. A field that takes several symbols may be either.
func (v Value) IsSymbols() bool { return v.shape() == codeSymbol || v.shape() == codeArray }

// IsBinary reports whether v is binary.
func (v Value) IsBinary() bool { return v.shape() == codeBinary }

// Bytes returns the content of a binary, string or symbol, and otherwise nil.
func (v Value) Bytes() []byte {
	if shape := v.shape(); shape < codeBinary || shape >= codeList {
		return nil
	}
	return v.data()
}

// Text is Bytes as a string.
func (v Value) Text() string { return string(v.Bytes()) }

// Unsigned returns a number of any unsigned type.
func (v Value) Unsigned() (uint64, bool) {
	switch v.shape() {
	case codeUbyte, codeUshort, codeUint0, codeUint1, codeUint, codeUlong0, codeUlong1, codeUlong:
		return unsigned(v.data()), true
	}
	return 0, false
}

// Described returns a described value's descriptor and content. The descriptor is Unknown for any
// other value, and for a name that this package lacks.
func (v Value) Described() (Descriptor, Value) {
	if v.shape() != codeDescribed {
		return Unknown, nil
	}
	descriptor, content := next(v[1:])
	if n, ok := descriptor.Unsigned(); ok {
		return Descriptor(n), content
	}
	return descriptors[string(descriptor.Bytes())], content
}

// items returns the encoded members of a list or a map.
func (v Value) items() []byte {
	if v.shape() != codeList && v.shape() != codeMap {
		return nil
	}
	return v.data()[widths[v[0]>>4]:]
}

// Items yields the members of a list.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		var item Value
		for rest := v.items(); len(rest) > 0; {
			item, rest = next(rest)
			if !yield(item) {
				return
			}
		}
	}
}

// Pairs yields the keys and values of a map, and nothing for any other value.
func (v Value) Pairs() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		var key, value Value
		for rest := v.items(); len(rest) > 0 && v.IsMap(); {
			key, rest = next(rest)
			value, rest = next(rest)
			if !yield(key, value) {
				return
			}
		}
	}
}

// Get returns what a map has under a string or symbol.
func (v Value) Get(name string) Value {
	for key, value := range v.Pairs() {
		if string(key.Bytes()) == name {
			return value
		}
	}
	return nil
}

// Has reports whether v is this symbol, or an array that holds it.
func (v Value) Has(symbol Symbol) bool {
	if v.shape() != codeArray {
		return string(v.Bytes()) == string(symbol)
	}
	items := v.data()[widths[v[0]>>4]:]
	if len(items) == 0 || narrow(items[0]) != codeSymbol {
		return false
	}
	var item []byte
	for code, rest := items[0], items[1:]; len(rest) > 0; {
		item, rest = cut(code, rest)
		if string(item) == string(symbol) {
			return true
		}
	}
	return false
}

// Scalar returns the Go value that Append would encode as v, or v itself if that is a compound, a
// described value, a char or a decimal.
func (v Value) Scalar() any {
	shape := v.shape()
	if shape == codeNull {
		return nil
	} else if shape == codeDescribed {
		return v
	}
	switch data := v.data(); shape {
	case codeTrue, codeFalse, codeBool:
		return shape == codeTrue || unsigned(data) != 0
	case codeUbyte:
		return data[0]
	case codeUshort:
		return uint16(unsigned(data))
	case codeUint0, codeUint1, codeUint:
		return uint32(unsigned(data))
	case codeUlong0, codeUlong1, codeUlong:
		return unsigned(data)
	case codeByte:
		return int8(data[0])
	case codeShort:
		return int16(unsigned(data))
	case codeInt1:
		return int32(int8(data[0]))
	case codeInt:
		return int32(unsigned(data))
	case codeLong1:
		return int64(int8(data[0]))
	case codeLong:
		return int64(unsigned(data))
	case codeFloat:
		return math.Float32frombits(binary.BigEndian.Uint32(data))
	case codeDouble:
		return math.Float64frombits(unsigned(data))
	case codeTime:
		return time.UnixMilli(int64(unsigned(data)))
	case codeUUID:
		return UUID(data)
	case codeBinary:
		return data
	case codeString:
		return string(data)
	case codeSymbol:
		return Symbol(data)
	}
	return v
}
