// Package selector parses and evaluates message selectors: the JMS subset of SQL92 conditions, over
// a message's properties, the JMS header names and the descriptor's fields (Root.MQMD.Priority).
//
// A selector is bounded in length and depth, so parsing is quick and evaluation cannot exhaust the
// stack. Evaluation never fails: a missing property is NULL, logic has three values, and a message
// is selected only if the result is true. A parsed Selector is immutable and safe for concurrent use.
package selector

import (
	"strings"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// Limits of a selector.
const (
	MaxLength = mq.MaxSelectionLength
	MaxDepth  = 100 // of parentheses, NOT and signs within each other
)

// A Selector is a parsed condition. The nil Selector selects every message.
type Selector struct {
	text            string
	root            expression
	equality        *Equality
	needsProperties bool
}

// Parse returns the selector that text spells, or nil if text is blank. Its errors have the reason
// mq.SelectorSyntaxError and name the word at fault.
func Parse(text string) (*Selector, error) {
	if len(text) > MaxLength {
		return nil, mq.Errorf(mq.SelectorSyntaxError, "the selector has %d bytes and the limit is %d: shorten it",
			len(text), MaxLength)
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	p := parser{text: text, tokens: tokens}
	root, err := p.selector()
	if err != nil {
		return nil, err
	}
	return &Selector{text: text, root: root.eval, equality: root.equality, needsProperties: p.needsProperties}, nil
}

// String returns the text that was parsed.
func (s *Selector) String() string {
	if s == nil {
		return ""
	}
	return s.text
}

// NeedsProperties reports whether Matches reads anything but the descriptor.
func (s *Selector) NeedsProperties() bool { return s != nil && s.needsProperties }

// Matches reports whether the selector is true of a message.
func (s *Selector) Matches(md *mq.Descriptor, properties header.Properties) bool {
	return s == nil || s.root(message{md, properties}).isTrue()
}
