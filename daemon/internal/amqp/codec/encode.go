package codec

import (
	"encoding/binary"
	"math"
	"strings"
	"time"
	"unicode/utf8"
)

// The types that Append takes beside Go's own.
type (
	// A Symbol is a name.
	Symbol string
	// A UUID is a universally unique id.
	UUID [16]byte
	// Symbols is an array.
	Symbols []Symbol
	// A List is a list.
	List []any
	// A Map holds keys and values in turn.
	Map []any
	// A Described is a value with a descriptor.
	Described struct {
		Descriptor Descriptor
		Value      any
	}
)

// Composite returns a described list, without the fields at its end that are nil.
func Composite(d Descriptor, fields ...any) Described {
	for len(fields) > 0 && fields[len(fields)-1] == nil {
		fields = fields[:len(fields)-1]
	}
	return Described{d, List(fields)}
}

// Optional returns v, or nil for its type's zero value.
func Optional[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}

// Append encodes nil, a bool, a number with a stated size, a string, []byte, time.Time, *Error,
// Value or one of the types above. Any other is the caller's bug.
func Append(b []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(b, codeNull)
	case bool:
		if v {
			return append(b, codeTrue)
		}
		return append(b, codeFalse)
	case uint8:
		return append(b, codeUbyte, v)
	case uint16:
		return binary.BigEndian.AppendUint16(append(b, codeUshort), v)
	case uint32:
		if v <= math.MaxUint8 {
			return append(b, codeUint1, byte(v))
		}
		return binary.BigEndian.AppendUint32(append(b, codeUint), v)
	case uint64:
		if v <= math.MaxUint8 {
			return append(b, codeUlong1, byte(v))
		}
		return binary.BigEndian.AppendUint64(append(b, codeUlong), v)
	case int8:
		return append(b, codeByte, byte(v))
	case int16:
		return binary.BigEndian.AppendUint16(append(b, codeShort), uint16(v))
	case int32:
		return binary.BigEndian.AppendUint32(append(b, codeInt), uint32(v))
	case int64:
		return binary.BigEndian.AppendUint64(append(b, codeLong), uint64(v))
	case float32:
		return binary.BigEndian.AppendUint32(append(b, codeFloat), math.Float32bits(v))
	case float64:
		return binary.BigEndian.AppendUint64(append(b, codeDouble), math.Float64bits(v))
	case time.Time:
		return binary.BigEndian.AppendUint64(append(b, codeTime), uint64(v.UnixMilli()))
	case UUID:
		return append(append(b, codeUUID), v[:]...)
	case []byte:
		return append(appendSize(b, codeBinary, len(v)), v...)
	case string:
		return appendText(b, codeString, v)
	case Symbol:
		return appendText(b, codeSymbol, string(v))
	case Value:
		if len(v) == 0 {
			return append(b, codeNull)
		}
		return append(b, v...)
	case Symbols:
		return appendSymbols(b, v)
	case List:
		return appendItems(b, codeList, v)
	case Map:
		return appendItems(b, codeMap, v)
	case Described:
		return Append(appendDescriptor(b, v.Descriptor), v.Value)
	case *Error:
		return v.append(b)
	}
	panic("codec: a value of a type that AMQP lacks")
}

// AppendBodyStart encodes a body section up to its length bytes of content: a string value if text
// is set, and else data.
func AppendBodyStart(b []byte, text bool, length int) []byte {
	if text {
		return appendSize(appendDescriptor(b, AMQPValue), codeString, length)
	}
	return appendSize(appendDescriptor(b, Data), codeBinary, length)
}

func appendDescriptor(b []byte, d Descriptor) []byte {
	return Append(append(b, codeDescribed), uint64(d))
}

func appendSize(b []byte, code byte, size int) []byte {
	if size <= math.MaxUint8 {
		return append(b, code, byte(size))
	}
	return binary.BigEndian.AppendUint32(append(b, code+wide), uint32(size))
}

// appendText replaces bytes that are not UTF-8, since a peer would close the connection over them.
func appendText(b []byte, code byte, text string) []byte {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return append(appendSize(b, code, len(text)), text...)
}

func appendSymbols(b []byte, symbols Symbols) []byte {
	start := len(b)
	b = append(b, codeArray+wide, 0, 0, 0, 0, 0, 0, 0, 0, codeSymbol)
	for _, s := range symbols {
		b = append(append(b, byte(len(s))), s...)
	}
	return endItems(b, start, len(symbols))
}

func appendItems(b []byte, code byte, items []any) []byte {
	start := len(b)
	b = append(b, code+wide, 0, 0, 0, 0, 0, 0, 0, 0)
	for _, item := range items {
		b = Append(b, item)
	}
	return endItems(b, start, len(items))
}

// endItems fills in the size and count of the wide compound at start, and narrows it if it can.
func endItems(b []byte, start, count int) []byte {
	size := len(b) - start - 9
	if size < math.MaxUint8 {
		return append(append(b[:start], b[start]-wide, byte(size+1), byte(count)), b[start+9:]...)
	}
	binary.BigEndian.PutUint32(b[start+1:], uint32(size+4))
	binary.BigEndian.PutUint32(b[start+5:], uint32(count))
	return b
}
