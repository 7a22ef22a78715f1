package mqsc

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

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
