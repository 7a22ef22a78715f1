package pki

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/typographic"
)

// maxPattern bounds the text of a name or a pattern.
const maxPattern = 4096

// A Pattern chooses distinguished names, as SSLPEER and SSLCERTI do. The empty one matches all.
type Pattern []term

// A term is an attribute whose value may be open at either end.
type term struct {
	attribute
	anyBefore, anyAfter bool
}

// ParsePattern reads a pattern such as "CN=app*,OU=Payments,O=Example". An asterisk at either end
// of a value stands for any text. Double quotes or a backslash keep a comma in a value.
func ParsePattern(text string) (Pattern, error) {
	if strings.TrimSpace(text) == "*" {
		return nil, nil
	}
	return parseTerms(text, true)
}

// CheckPattern says what is wrong with a pattern that a user gives. A value in typographic quotes
// can be parsed, as a stored one must be, but it would not match the name that was meant.
func CheckPattern(text string) error {
	for part := range strings.SplitSeq(text, "=") {
		if err := typographic.CheckStart(strings.TrimSpace(part)); err != nil {
			return err
		}
	}
	_, err := ParsePattern(text)
	return err
}

func parseTerms(text string, wild bool) (terms Pattern, err error) {
	if len(text) > maxPattern {
		return nil, fmt.Errorf("a distinguished name has at most %d characters", maxPattern)
	}
	for rest := text; strings.TrimSpace(rest) != ""; {
		key, value, found := strings.Cut(rest, "=")
		key = strings.TrimSpace(key)
		t := term{attribute: attribute{kind: typeNamed(key)}}
		if !found || t.kind < 0 {
			return nil, fmt.Errorf("%.80q is not a part of a distinguished name: "+
				"write parts such as CN=app,OU=Payments,O=Example", key)
		}
		if rest, err = t.readValue(value, wild); err != nil {
			return nil, fmt.Errorf("the value of %s %w", key, err)
		}
		terms = append(terms, t)
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a.kind, b.kind) })
	return terms, nil
}

// readValue reads up to the next separator, and returns what follows that.
func (t *term) readValue(text string, wild bool) (rest string, err error) {
	var (
		value  []byte
		stars  []int // where value has an asterisk that was not escaped
		end    int   // of value without trailing blanks
		quoted bool
	)
	for rest = strings.TrimLeft(text, " "); rest != ""; {
		c := rest[0]
		rest = rest[1:]
		if !quoted && (c == ',' || c == ';') {
			break
		}
		switch {
		case c == '"':
			quoted = !quoted
			continue
		case c == ' ' && !quoted:
			value = append(value, c)
			continue
		case c == '*' && wild:
			stars = append(stars, len(value))
		case c == '\\' && rest == "":
			return "", errors.New("ends with a backslash")
		case c == '\\':
			c, rest = unescape(rest)
		}
		value = append(value, c)
		end = len(value)
	}
	switch {
	case quoted:
		return "", errors.New("lacks its closing double quote")
	case end == 0:
		return "", errors.New("is empty")
	case slices.ContainsFunc(stars, func(at int) bool { return at != 0 && at != end-1 }):
		return "", errors.New(`has an asterisk in the middle: put it at either end, or write \* for the character`)
	}
	t.value, t.anyBefore, t.anyAfter = string(value[:end]), slices.Contains(stars, 0), slices.Contains(stars, end-1)
	if t.anyAfter {
		t.value = t.value[:end-1]
	}
	if t.anyBefore && t.value != "" {
		t.value = t.value[1:]
	}
	return rest, nil
}

// unescape reads what follows a backslash: two hexadecimal digits, or a character.
func unescape(text string) (c byte, rest string) {
	if b, err := hex.DecodeString(text[:min(2, len(text))]); err == nil {
		return b[0], text[2:]
	}
	return text[0], text[1:]
}

// Matches reports whether the name has every part of the pattern, in any case. The name may have
// more. Several parts of one type are matched in order from the first.
func (p Pattern) Matches(name Name) bool {
	place := 0
	for i, t := range p {
		place++
		if i == 0 || p[i-1].kind != t.kind {
			place = 0
		}
		if values := name.values(t.kind); place >= len(values) || !t.matches(values[place]) {
			return false
		}
	}
	return true
}

func (t term) matches(value string) bool {
	value, want := strings.ToLower(value), strings.ToLower(t.value)
	switch {
	case t.anyBefore && t.anyAfter:
		return strings.Contains(value, want)
	case t.anyBefore:
		return strings.HasSuffix(value, want)
	case t.anyAfter:
		return strings.HasPrefix(value, want)
	}
	return value == want
}

// Compare is positive if p is more specific than q, and negative if it is less so. The first type
// in which they differ decides: a part beats none, then fewer asterisks win, then the longer text.
func (p Pattern) Compare(q Pattern) int {
	return slices.CompareFunc(p, q, func(a, b term) int {
		return cmp.Or(cmp.Compare(b.kind, a.kind), cmp.Compare(b.stars(), a.stars()), cmp.Compare(len(a.value), len(b.value)))
	})
}

func (t term) stars() (n int) {
	for _, open := range []bool{t.anyBefore, t.anyAfter} {
		if open {
			n++
		}
	}
	return n
}
