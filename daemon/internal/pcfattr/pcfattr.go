// Package pcfattr says how PCF spells what MQSC spells with keywords: attributes, fields of a status, and options.
// It takes the attributes that MQINQ knows from the catalog, and lists the others.
//
// Invariant: every attribute of the catalog has a parameter, and every one of its keywords a number.
package pcfattr

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/pcf"
)

// An Attr pairs an MQSC keyword with a PCF parameter. The range of the ID says whether the value is made of integers,
// strings or bytes.
type Attr struct {
	Name string
	ID   int32

	words   []string
	numbers []int64 // one for each of words
	width   int     // to which a string or a byte string is padded
	list    bool    // even one value is a list
	bits    bool    // its numbers are added up
	raw     bool    // MQSC shows its bytes as text, and not in hexadecimal
}

func (a *Attr) isInteger() bool { return a.ID <= cmqc.MQIA_LAST }
func (a *Attr) isBytes() bool   { return a.ID >= cmqc.MQBA_FIRST }

// counterLimit is where MQ's counters wrap.
const counterLimit = 1_000_000_000

// Number returns the integer for a keyword or a decimal number.
func (a *Attr) Number(item string) (int64, bool) {
	item = strings.TrimSpace(item)
	if i := slices.Index(a.words, item); i >= 0 {
		return a.numbers[i], true
	}
	n, err := strconv.ParseInt(item, 10, 64)
	return n % counterLimit, err == nil
}

// Parameter returns a value as PCF has it. An integer that is blank has no parameter.
func (a *Attr) Parameter(items []string) (pcf.Parameter, bool) {
	if len(items) == 0 && !a.list {
		items = []string{""}
	}
	switch {
	case a.isInteger():
		return a.integers(items)
	case a.isBytes():
		b := []byte(items[0])
		if !a.raw {
			b, _ = hex.DecodeString(items[0]) // The queue manager has written it, or checked it.
		}
		return pcf.ByteString(a.ID, append(b, make([]byte, max(0, a.width-len(b)))...)), true
	case len(items) == 1 && !a.list:
		return pcf.Padded(a.ID, items[0], a.width), true
	}
	padded := make([]string, len(items))
	for i, item := range items {
		padded[i] = pcf.Pad(item, a.width)
	}
	return pcf.StringList(a.ID, padded...), true
}

func (a *Attr) integers(items []string) (pcf.Parameter, bool) {
	var sum int64
	list := make([]int64, len(items))
	for i, item := range items {
		n, known := a.Number(item)
		if !known {
			return pcf.Parameter{}, false
		}
		list[i], sum = n, sum+n
	}
	if a.list {
		return pcf.IntegerList(a.ID, list...), true
	}
	return pcf.Integer(a.ID, sum), len(items) == 1 || a.bits
}

// Items returns the value of a parameter or a filter as MQSC has it. It fails if the structure is of the wrong kind.
// Whether the value is valid is for the parser of MQSC to say.
func (a *Attr) Items(p pcf.Parameter) (items []string, ok bool) {
	switch p.Type {
	case cmqc.MQCFT_INTEGER, cmqc.MQCFT_INTEGER_LIST, cmqc.MQCFT_INTEGER_FILTER:
		for _, n := range p.Integers {
			if i := slices.Index(a.numbers, n); i >= 0 {
				items = append(items, a.words[i])
			} else if n != cmqc.MQCOMPRESS_NOT_AVAILABLE || len(p.Integers) == 1 { // That pads a list.
				items = append(items, strconv.FormatInt(n, 10))
			}
		}
		return items, a.isInteger()
	case cmqc.MQCFT_STRING, cmqc.MQCFT_STRING_LIST, cmqc.MQCFT_STRING_FILTER:
		for _, s := range p.Strings {
			items = append(items, pcf.Trim(s))
		}
		return items, !a.isInteger() && !a.isBytes()
	case cmqc.MQCFT_BYTE_STRING, cmqc.MQCFT_BYTE_STRING_FILTER:
		if a.raw {
			return []string{pcf.Trim(string(p.Bytes))}, true
		}
		return []string{strings.ToUpper(hex.EncodeToString(p.Bytes))}, a.isBytes()
	}
	return nil, false
}

// A Set holds the attributes of one kind of object or status, or the options of a command.
type Set struct {
	// Key is the first of its attributes, which is the one that names an object.
	Key *Attr

	byName map[string]*Attr
	byID   map[int32]*Attr
}

// NewSet returns a set. Of two attributes with one name or one id, the first is found.
func NewSet(attrs ...Attr) *Set {
	s := &Set{Key: &attrs[0], byName: map[string]*Attr{}, byID: map[int32]*Attr{}}
	for i := range slices.Backward(attrs) {
		s.byName[attrs[i].Name], s.byID[attrs[i].ID] = &attrs[i], &attrs[i]
	}
	return s
}

// Named returns the attribute with an MQSC keyword, or nil.
func (s *Set) Named(name string) *Attr { return s.byName[name] }

// Numbered returns the attribute with a parameter id, or nil. The set may be nil.
func (s *Set) Numbered(id int32) *Attr {
	if s == nil {
		return nil
	}
	return s.byID[id]
}

// These functions are the notation of the tables.

// Int describes a number.
func Int(name string, id int32) Attr { return Attr{Name: name, ID: id} }

// Enum describes keywords with the number of each in turn. The attribute may take plain numbers too.
func Enum(name string, id int32, words string, numbers ...int64) Attr {
	return Attr{Name: name, ID: id, words: strings.Fields(words), numbers: numbers}
}

// YesNo describes a parameter that is 1 for YES and 0 for NO.
func YesNo(name string, id int32) Attr { return Enum(name, id, "NO YES", 0, 1) }

// Text describes a string or a byte string, which is padded to a width.
func Text(name string, id int32, width int) Attr { return Attr{Name: name, ID: id, width: width} }

// Name describes the name of an object.
func Name(name string, id int32) Attr { return Text(name, id, cmqc.MQ_OBJECT_NAME_LENGTH) }

// List makes even one value a list.
func (a Attr) List() Attr { a.list = true; return a }

func enabled(name string, id int32) Attr { return Enum(name, id, "DISABLED ENABLED", 0, 1) }
func day(name string, id int32) Attr     { return Text(name, id, cmqc.MQ_DATE_LENGTH) }
func clock(name string, id int32) Attr   { return Text(name, id, cmqc.MQ_TIME_LENGTH) }

// measured describes a figure that is blank until there is one.
func measured(name string, id int32) Attr {
	return Attr{Name: name, ID: id, words: []string{""}, numbers: []int64{cmqc.MQMON_NOT_AVAILABLE}}
}
