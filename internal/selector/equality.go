package selector

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// MaxKeys bounds the values of an Equality.
const MaxKeys = 32

// A Key stands for a value in an index. Equal values have the same Key, and others rarely do. NULL has zero.
type Key uint32

// An Equality is a condition that every selected message meets: a name has one of a few values. With an index of
// messages by that name's Key, a selector need not be shown the others.
type Equality struct {
	Name *Name
	Keys []Key
}

// A Name is a property or a field whose value stays the same while a message is on a queue.
type Name struct {
	text            string
	eval            expression
	needsProperties bool
}

// Equality returns the equality that the selector implies, or nil.
func (s *Selector) Equality() *Equality {
	if s == nil {
		return nil
	}
	return s.equality
}

// String returns the name in the spelling that its synonyms share.
func (n *Name) String() string { return n.text }

// NeedsProperties reports whether KeyOf reads anything but the descriptor.
func (n *Name) NeedsProperties() bool { return n.needsProperties }

// NeedsOnlyIDs reports whether KeyOf reads no more of the descriptor than its MsgID and CorrelID.
func (n *Name) NeedsOnlyIDs() bool {
	_, hasDefault := jmsDefaults[n.text]
	return n.isID() || n.needsProperties && !hasDefault
}

func (n *Name) isID() bool {
	return slices.Contains([]string{"JMSCorrelationID", "JMSMessageID", descriptorPrefix + "CorrelId",
		descriptorPrefix + "MsgId"}, n.text)
}

// KeyOf returns the Key of the name's value in a message.
func (n *Name) KeyOf(md *mq.Descriptor, properties header.Properties) Key {
	return n.eval(message{md, properties}).key()
}

// changing lists the fields whose values change while a message waits.
var changing = []string{descriptorPrefix + "BackoutCount", descriptorPrefix + "Expiry", "JMSRedelivered",
	"JMSXDeliveryCount"}

func nameTerm(t token, text string, f field, needsProperties bool) term {
	named := term{eval: f.eval, class: f.class, first: t}
	if !slices.Contains(changing, text) {
		named.name = &Name{text, f.eval, needsProperties}
	}
	return named
}

var keySeed = maphash.MakeSeed() // secret, so that no application can give many values one key

// key ignores all the differences that compare ignores.
func (v value) key() Key {
	var hash uint64
	switch {
	case v.kind == nullKind:
		return 0
	case v.isBytes():
		hash = maphash.String(keySeed, strings.TrimRight(v.s, "\x00"))
	case v.isText() && len(v.s) >= len("ID:") && strings.EqualFold(v.s[:len("ID:")], "ID:"):
		hash = maphash.String(keySeed, strings.ToLower(strings.TrimRight(v.s, "0")))
	case v.isText():
		hash = maphash.String(keySeed, v.s)
	case v.isNumber():
		hash = maphash.Comparable(keySeed, v.float())
	default:
		hash = maphash.Comparable(keySeed, v.n)
	}
	return max(Key(hash), 1)
}

// oneOf returns the equality of a name with any of some values, or nil if name is nil or they are too many.
func oneOf(name *Name, keys []Key) *Equality {
	slices.Sort(keys)
	if keys = slices.Compact(keys); name == nil || len(keys) > MaxKeys {
		return nil
	}
	return &Equality{name, keys}
}

// equalityOf returns the equality that a = b implies, or nil.
func equalityOf(a, b term) *Equality {
	if a.literal != nil {
		a, b = b, a
	}
	if b.literal == nil {
		return nil
	}
	return oneOf(a.name, []Key{b.literal.key()})
}

// either returns the equality that a OR b implies, or nil.
func either(a, b *Equality) *Equality {
	if a == nil || b == nil || a.Name.text != b.Name.text {
		return nil
	}
	return oneOf(a.Name, slices.Concat(a.Keys, b.Keys))
}

// both returns the equality that a AND b implies, or nil. It prefers an id, which fewer messages share.
func both(a, b *Equality) *Equality {
	if a == nil || b != nil && b.Name.isID() && !a.Name.isID() {
		return b
	}
	return a
}
