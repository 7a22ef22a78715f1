package convert

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/mq"
)

// An MQ program answers a request by copying its MsgId to the reply's CorrelId, so the usual AMQP ids
// are packed into 24 bytes in a way that can be undone:
//
//	24 bytes of binary                  themselves
//	up to 24 of printable ASCII         the text, then zeros
//	ID: and 48 hexadecimal digits       the bytes that they spell
//	uuid                                0xF1 | uuid 16 | zeros
//	ulong                               0xF2 | number 8 | zeros
//	a uuid as text, in lower case       0xF3 | uuid 16 | zeros
//	Qpid JMS's ID:uuid:n:n:n-n          0xF4 | uuid 16 | the four numbers as varints, if they fit | zeros
//	any other                           the first 24 bytes of its SHA-256
const (
	tagUUID = 0xF1 + iota
	tagUlong
	tagUUIDText
	tagQpid
)

const uuidTextLength = 36

// packID returns the MQ id for an AMQP id, and whether unpackID would give that id back.
func packID(v any) (id mq.ID, exact bool) {
	switch v := v.(type) {
	case []byte:
		copy(id[:], v)
		if len(v) > len(id) {
			return digest(v), false
		}
		back, _ := unpackID(id).([]byte)
		return id, back != nil && bytes.Equal(back, v)
	case codec.UUID:
		id[0] = tagUUID
		copy(id[1:], v[:])
	case uint64:
		id[0] = tagUlong
		binary.BigEndian.PutUint64(id[1:], v)
	case string:
		if spelled, ok := parseHexID(v); ok {
			return spelled, false
		}
		if len(v) <= len(id) {
			copy(id[:], v)
		} else if id = packText(v); unpackID(id) != v {
			return digest([]byte(v)), false
		}
	default:
		return digest(codec.Append(nil, v)), false
	}
	return id, unpackID(id) == v
}

// parseHexID reads an id in the form in which JMS shows MQ's own.
func parseHexID(text string) (id mq.ID, ok bool) {
	digits, prefixed := strings.CutPrefix(text, "ID:")
	if !prefixed || len(digits) != 2*len(id) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(digits))
	return id, err == nil
}

// CorrelID returns the descriptor's id for a JMSCorrelationID.
func CorrelID(text string) mq.ID {
	id, _ := packID(text)
	return id
}

func digest(b []byte) mq.ID {
	sum := sha256.Sum256(b)
	return mq.ID(sum[:len(mq.ID{})])
}

// packText packs what may be a uuid or an id of Qpid JMS. The caller checks that it was.
func packText(text string) (id mq.ID) {
	text, qpid := strings.CutPrefix(text, "ID:")
	if len(text) < uuidTextLength {
		return id
	}
	uuid, _ := hex.DecodeString(strings.ReplaceAll(text[:uuidTextLength], "-", ""))
	packed := append([]byte{tagUUIDText}, uuid...)
	if qpid {
		packed[0] = tagQpid
		for number := range strings.FieldsFuncSeq(text[uuidTextLength:], func(r rune) bool { return r == ':' || r == '-' }) {
			n, _ := strconv.ParseUint(number, 10, 64)
			packed = binary.AppendUvarint(packed, n)
		}
	}
	copy(id[:], packed)
	return id
}

// unpackID returns the AMQP id for an MQ id.
func unpackID(id mq.ID) any {
	used := bytes.TrimRight(id[:], "\x00")
	uuid := codec.UUID(id[1:])
	switch {
	case len(used) == 0:
		return nil
	case id[0] == tagUUID && len(used) <= 1+len(uuid):
		return uuid
	case id[0] == tagUlong && len(used) <= 9:
		return binary.BigEndian.Uint64(id[1:])
	case id[0] == tagUUIDText && len(used) <= 1+len(uuid):
		return uuidText(uuid)
	case id[0] == tagQpid:
		if text, ok := qpidText(uuid, id[1+len(uuid):]); ok {
			return text
		}
	case !bytes.HasPrefix(used, []byte("AMQ ")) && !bytes.ContainsFunc(used, unprintable):
		return string(used)
	}
	return id[:]
}

func uuidText(u codec.UUID) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}

func qpidText(uuid codec.UUID, numbers []byte) (string, bool) {
	text := []byte("ID:" + uuidText(uuid))
	for _, separator := range []byte(":::-") {
		n, width := binary.Uvarint(numbers)
		if width <= 0 || width > 1 && numbers[width-1] == 0 {
			return "", false
		}
		text, numbers = strconv.AppendUint(append(text, separator), n, 10), numbers[width:]
	}
	return string(text), len(bytes.TrimRight(numbers, "\x00")) == 0
}

// fromJMS returns the AMQP id that a JMS application sees as this text.
func fromJMS(text string) any {
	kind, rest, _ := strings.Cut(strings.TrimPrefix(text, "ID:"), ":")
	if !strings.HasPrefix(text, "ID:") {
		return text
	}
	b, notHex := hex.DecodeString(strings.ReplaceAll(rest, "-", ""))
	n, notNumber := strconv.ParseUint(rest, 10, 64)
	switch {
	case kind == "AMQP_NO_PREFIX" || kind == "AMQP_STRING":
		return rest
	case kind == "AMQP_BINARY" && notHex == nil:
		return b
	case kind == "AMQP_UUID" && notHex == nil && len(b) == len(codec.UUID{}):
		return codec.UUID(b)
	case kind == "AMQP_ULONG" && notNumber == nil:
		return n
	}
	return text
}

// idTest matches a string literal, so as to pass over it, or the comparison of an id with one.
var idTest = regexp.MustCompile(`'(?:[^']|'')*'|\b(JMSMessageID|JMSCorrelationID)\s*(=|<>)\s*'((?:[^']|'')*)'`)

// Selector makes a selector's tests of JMSMessageID and JMSCorrelationID hold for the ids as the
// descriptor has them, too.
func Selector(selector string) string {
	return idTest.ReplaceAllStringFunc(selector, func(test string) string {
		parts := idTest.FindStringSubmatch(test)
		name, operator := parts[1], parts[2]
		if name == "" {
			return test
		}
		id, _ := packID(fromJMS(strings.ReplaceAll(parts[3], "''", "'")))
		join := " OR "
		if operator == "<>" {
			join = " AND "
		}
		return fmt.Sprintf("(%s%s%s %s 'ID:%s')", test, join, name, operator, id)
	})
}

func unprintable(r rune) bool { return r < ' ' || r > '~' }
