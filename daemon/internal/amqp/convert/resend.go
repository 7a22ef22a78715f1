package convert

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
)

// The places of fields in the properties section.
const messageIDField, creationTimeField = 0, 9

var uuidPattern = regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)

// Unique reports whether only a resend can be the same as this message: it has an id that is or holds
// a UUID, or any id and a creation time. A counter or an order number may come again in a new message.
func (m *Message) Unique() bool {
	id := m.property(messageIDField)
	if id.IsNull() {
		return false
	}
	if created, ok := m.property(creationTimeField).Scalar().(time.Time); ok && created.UnixMilli() > 0 {
		return true
	}
	if uuid, ok := id.Scalar().(codec.UUID); ok {
		return uuid != codec.UUID{}
	}
	return uuidPattern.Match(id.Bytes())
}

// Digest is the same for a message and its resend, and for no other. It leaves out what describes one
// attempt: the delivery annotations, first-acquirer and delivery-count.
func (m *Message) Digest() (sum [sha256.Size]byte) {
	hash := sha256.New()
	add := func(part []byte) {
		hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
		hash.Write(part)
	}
	_, header := m.header.Composite()
	for range 3 { // durable, priority and ttl
		field := header.Next()
		if field.IsNull() { // which is the same as left out
			field = nil
		}
		add(field)
	}
	add(m.properties)
	add(m.body)
	for _, section := range []codec.Value{m.annotations, m.application, m.footer} {
		// A client that encodes a message again may write a map in another order.
		var pairs [][2]codec.Value
		for key, value := range section.Pairs() {
			pairs = append(pairs, [2]codec.Value{key, value})
		}
		slices.SortStableFunc(pairs, func(a, b [2]codec.Value) int { return bytes.Compare(a[0], b[0]) })
		for _, pair := range pairs {
			add(pair[0])
			add(pair[1])
		}
		add(nil) // no key is empty, so this ends the section
	}
	hash.Sum(sum[:0])
	return sum
}
