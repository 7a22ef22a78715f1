package mqsc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/mq"
)

// Outcome says how a command ended. The numbers are part of a Result's encoding.
type Outcome int

// The outcomes. Zero is none of them, so that a result never succeeds by omission.
const (
	Succeeded Outcome = 1 // perhaps with warnings
	Malformed Outcome = 2 // a syntax error: nothing was attempted
	Failed    Outcome = 3 // valid, but it could not be carried out
)

// CommandFailed is the Reason of a failure that has no code of its own.
const CommandFailed mq.Reason = 3008

// Result is what one command did.
type Result struct {
	Outcome  Outcome   `json:"outcome"`
	Messages []Message `json:"messages,omitempty"`
	// Reason is the reason code of a command that did not succeed. It is not encoded.
	Reason mq.Reason `json:"-"`
}

// Message is one numbered message, such as "AMQ8409I: Display Queue details.", and what follows it.
type Message struct {
	ID     string   `json:"id"`
	Text   string   `json:"text"`
	Detail []string `json:"detail,omitempty"` // further lines of prose
	Fields []Field  `json:"fields,omitempty"` // one displayed object
}

// Field is one displayed attribute.
type Field struct {
	Name   string   `json:"n"`
	Values []string `json:"v,omitempty"` // none when blank; several for a list
	Flag   bool     `json:"f,omitempty"` // shown as its value alone, such as NOSHARE
	Alone  bool     `json:"a,omitempty"` // has its line to itself
	Break  bool     `json:"b,omitempty"` // starts a part of the object, such as a connection's handle
	// Number says that a value in digits is a number, and List that even one value is a list. Neither is encoded.
	Number, List bool `json:"-"`
}

// Cause says in one line why a command did not succeed. It does not repeat the command, which may
// hold a password.
func (r *Result) Cause() string {
	var sentences []string
	for _, m := range r.Messages {
		if r.Outcome == Malformed && len(m.Detail) > 0 {
			sentences = append(sentences, m.ID+": "+m.Detail[len(m.Detail)-1])
		} else {
			sentences = append(append(sentences, m.ID+": "+m.Text), m.Detail...)
		}
	}
	return strings.Join(sentences, " ")
}

// Success returns the result of a command that succeeded with one message.
func Success(id, text string) *Result {
	return &Result{Outcome: Succeeded, Messages: []Message{{ID: id, Text: text}}}
}

// Failure returns the result of a valid command that failed with one message.
func Failure(id, format string, args ...any) *Result {
	return new(Result).Fail(id, fmt.Sprintf(format, args...))
}

// Add appends a message, and returns r.
func (r *Result) Add(id, text string) *Result {
	r.Messages = append(r.Messages, Message{ID: id, Text: text})
	return r
}

// Fail makes r a failure with one more message, and returns it.
func (r *Result) Fail(id, text string) *Result {
	r.Outcome, r.Reason = Failed, CommandFailed
	return r.Add(id, text)
}

// A command travels as its UTF-8 text, with continuations joined. Its result travels as
//
//	+---------+------------------------------------------+
//	| version | Result as a JSON object, in UTF-8        |
//	| 1 byte  | a reader ignores members it doesn't know |
//	+---------+------------------------------------------+
const resultVersion = 1

// Encode returns r as it is sent to a client.
func (r *Result) Encode() []byte {
	body, _ := json.Marshal(r) // strings, numbers and slices of them always marshal
	return append([]byte{resultVersion}, body...)
}

// DecodeResult reads what Encode wrote.
func DecodeResult(b []byte) (*Result, error) {
	if len(b) == 0 {
		return nil, errors.New("MQSC result is empty")
	}
	if b[0] != resultVersion {
		return nil, fmt.Errorf("MQSC result has format %d and this release reads format %d: upgrade the client",
			b[0], resultVersion)
	}
	r := new(Result)
	if err := json.Unmarshal(b[1:], r); err != nil {
		return nil, fmt.Errorf("MQSC result is damaged: %w", err)
	}
	if r.Outcome < Succeeded || r.Outcome > Failed {
		return nil, fmt.Errorf("MQSC result has the unknown outcome %d", r.Outcome)
	}
	return r, nil
}

// NameField returns the field that names each object in a DISPLAY with this object keyword.
func NameField(object string) string { return canonical(nameFields, object) }

// TypeField returns the field that gives the type of a QUEUE, a CHANNEL or an AUTHINFO, and "" for any other keyword.
func TypeField(object string) string {
	return map[string]string{"QUEUE": "TYPE", "CHANNEL": "CHLTYPE", "AUTHINFO": "AUTHTYPE"}[object]
}

var nameFields = map[string]string{
	"QLOCAL": "QUEUE", "QALIAS": "QUEUE", "QMODEL": "QUEUE", "QREMOTE": "QUEUE", "QCLUSTER": "QUEUE", "QSTATUS": "QUEUE",
	"CHSTATUS": "CHANNEL", "LSSTATUS": "LISTENER", "SVSTATUS": "SERVICE", "SBSTATUS": "SUB", "TPSTATUS": "TOPICSTR",
	"APSTATUS": "APPLNAME", "QMGR": "QMNAME", "AUTHREC": "PROFILE",
}

// Fields start at columns 4 and 44, counted from 1.
const (
	margin      = "   "
	columnWidth = 40
)

// Lines returns r as runmqsc prints it.
func (r *Result) Lines() []string {
	var lines []string
	for _, m := range r.Messages {
		lines = append(lines, Printable(m.ID+": "+m.Text))
		for _, line := range m.Detail {
			lines = append(lines, Printable(line))
		}
		lines = appendFields(lines, m.Fields)
	}
	return lines
}

// appendFields sets fields two to a line. One that is too long for a column has its line to itself.
func appendFields(lines []string, fields []Field) []string {
	room := 0 // blanks up to the last line's second column, if that is free
	for _, f := range fields {
		text := Printable(f.String())
		spare := columnWidth - utf8.RuneCountInString(text)
		if f.Alone {
			spare = 0
		}
		if f.Break {
			lines, room = append(lines, ""), 0
		}
		if room > 0 && spare > 0 {
			lines[len(lines)-1] += strings.Repeat(" ", room) + text
			room = 0
			continue
		}
		lines = append(lines, margin+text)
		room = spare
	}
	return lines
}

// String returns the field as DISPLAY shows it.
func (f Field) String() string {
	value := strings.Join(f.Values, ",")
	switch {
	case f.Flag:
		return value
	case value == "":
		return f.Name + "( )"
	default:
		return f.Name + "(" + value + ")"
	}
}

// Printable returns s with each character that could move a terminal's cursor or reorder its
// text written as an escape such as \x1b. A tab stays.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r != '\t' && unicode.IsControl(r):
			fmt.Fprintf(&b, `\x%02x`, r)
		case r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
