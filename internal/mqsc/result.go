package mqsc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Outcome says how a command ended. The numbers are part of a Result's encoding.
type Outcome int

// The outcomes. Zero is none of them, so that a result never succeeds by omission.
const (
	Succeeded Outcome = 1 // perhaps with warnings
	Malformed Outcome = 2 // a syntax error: nothing was attempted
	Failed    Outcome = 3 // valid, but it could not be carried out
)

// Result is what one command did.
type Result struct {
	Outcome  Outcome   `json:"outcome"`
	Messages []Message `json:"messages,omitempty"`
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
	return &Result{Outcome: Failed, Messages: []Message{{ID: id, Text: fmt.Sprintf(format, args...)}}}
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
