// Package pcf encodes and decodes messages in MQ's programmable command format: commands, their responses, events
// and statistics. Package cmqc names the numbers in them.
//
// Invariants:
//   - In memory all text is UTF-8, with the blanks that pad it.
//   - Decode allocates in proportion to its input, whatever the counts in it claim.
package pcf

import (
	"strings"

	"github.com/troika-mq/troika/internal/cmqc"
)

// The formats of PCF messages.
const (
	FormatAdmin = "MQADMIN"
	FormatEvent = "MQEVENT"
	FormatUser  = "MQPCF"
)

// IsFormat reports whether data of a format is PCF.
func IsFormat(format string) bool {
	return format == FormatAdmin || format == FormatEvent || format == FormatUser
}

// A Message is an MQCFH and the parameters behind it.
type Message struct {
	Type, Version, Command int32
	Sequence, Control      int32
	CompCode, Reason       int32
	Parameters             []Parameter
}

// New returns a message that is the first and the last of its set.
func New(messageType, command int32, parameters ...Parameter) *Message {
	return &Message{Type: messageType, Version: cmqc.MQCFH_VERSION_3, Command: command, Sequence: 1,
		Control: cmqc.MQCFC_LAST, Parameters: parameters}
}

// Find returns the first parameter with an id, outside any group.
func (m *Message) Find(id int32) (Parameter, bool) {
	for _, p := range m.Parameters {
		if p.ID == id {
			return p, true
		}
	}
	return Parameter{}, false
}

// A Parameter is one structure. Its Type, an MQCFT constant, says which of the values it has.
type Parameter struct {
	Type, ID int32
	Operator int32 // of a filter
	Integers []int64
	Strings  []string
	Bytes    []byte
	Group    []Parameter

	namesCCSID bool // the structure names its character set, instead of leaving that to the descriptor
}

// Int returns the first integer, or 0.
func (p Parameter) Int() int64 {
	if len(p.Integers) == 0 {
		return 0
	}
	return p.Integers[0]
}

// Text returns the first string without its padding, or "".
func (p Parameter) Text() string {
	if len(p.Strings) == 0 {
		return ""
	}
	return Trim(p.Strings[0])
}

// Trim removes the padding from a string, which ends at the first null.
func Trim(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return strings.TrimRight(s, " ")
}

// Integer returns an MQCFIN.
func Integer[N ~int | ~int32 | ~int64](id int32, n N) Parameter {
	return Parameter{Type: cmqc.MQCFT_INTEGER, ID: id, Integers: []int64{int64(n)}}
}

// IntegerList returns an MQCFIL.
func IntegerList(id int32, list ...int64) Parameter {
	return Parameter{Type: cmqc.MQCFT_INTEGER_LIST, ID: id, Integers: list}
}

// Integer64 returns an MQCFIN64.
func Integer64(id int32, n int64) Parameter {
	return Parameter{Type: cmqc.MQCFT_INTEGER64, ID: id, Integers: []int64{n}}
}

// Integer64List returns an MQCFIL64.
func Integer64List(id int32, list ...int64) Parameter {
	return Parameter{Type: cmqc.MQCFT_INTEGER64_LIST, ID: id, Integers: list}
}

// String returns an MQCFST.
func String(id int32, s string) Parameter {
	return Parameter{Type: cmqc.MQCFT_STRING, ID: id, Strings: []string{s}}
}

// Padded returns an MQCFST that blanks fill to at least so many bytes.
func Padded(id int32, s string, width int) Parameter { return String(id, Pad(s, width)) }

// Pad fills a string with blanks to at least so many bytes.
func Pad(s string, width int) string { return s + strings.Repeat(" ", max(0, width-len(s))) }

// StringList returns an MQCFSL. Encode pads the strings to the longest of them.
func StringList(id int32, list ...string) Parameter {
	return Parameter{Type: cmqc.MQCFT_STRING_LIST, ID: id, Strings: list}
}

// ByteString returns an MQCFBS.
func ByteString(id int32, b []byte) Parameter {
	return Parameter{Type: cmqc.MQCFT_BYTE_STRING, ID: id, Bytes: b}
}

// Group returns an MQCFGR and its members.
func Group(id int32, members ...Parameter) Parameter {
	return Parameter{Type: cmqc.MQCFT_GROUP, ID: id, Group: members}
}
