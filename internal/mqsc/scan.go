package mqsc

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/typographic"
)

// A word is a keyword or a value, and where it stands in its command.
type word struct {
	text       string // in upper case, unless it was quoted
	quoted     bool
	start, end int
}

// A term is a keyword and, if parentheses follow it, the values in them.
type term struct {
	word
	parens bool
	values []word
	whole  word // from the keyword to the closing parenthesis
}

// A source is a command's text, which errors point into.
type source string

func (s source) errorAt(w word, format string, args ...any) *SyntaxError {
	return &SyntaxError{ID: IDSyntax, Command: string(s), Start: w.start, End: w.end, Cause: fmt.Sprintf(format, args...)}
}

func (s source) end() word { return word{start: len(s), end: len(s)} }

// upper folds only ASCII, as keywords and names hold nothing else.
func upper(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, s)
}

type scanner struct {
	source
	at int
}

// scan cuts a command into terms.
func scan(src source) ([]term, *SyntaxError) {
	s := scanner{source: src}
	var terms []term
	for {
		switch s.peek() {
		case endOfText:
			return terms, nil
		case ';':
			s.at++
			if s.peek() != endOfText {
				return nil, s.errorAt(word{start: s.at, end: len(src)}, "A ; ends the command. Start the next one on a new line.")
			}
		case '(', ')', '\'':
			return nil, s.errorAt(s.here(), "A keyword is expected here. A value goes in parentheses after its keyword.")
		default:
			t, err := s.term()
			if err != nil {
				return nil, err
			}
			terms = append(terms, t)
		}
	}
}

const endOfText = -1

// peek skips blanks and commas and returns the next character.
func (s *scanner) peek() rune {
	for s.at < len(s.source) {
		r, size := utf8.DecodeRuneInString(string(s.source[s.at:]))
		if r != ',' && !isBlank(r) {
			return r
		}
		s.at += size
	}
	return endOfText
}

func (s *scanner) here() word { return word{start: s.at, end: s.at + 1} }

func (s *scanner) term() (term, *SyntaxError) {
	t := term{word: s.bare()}
	t.whole = t.word
	if strings.ContainsFunc(t.text, unicode.IsControl) {
		return t, s.errorAt(t.word, "This keyword holds a control character, such as a terminal's colour code. Remove it.")
	}
	if s.peek() != '(' {
		return t, nil
	}
	t.parens = true
	if list := s.addressList(t.text); list != "" {
		t.values = []word{{text: upper(strings.TrimSpace(list[1 : len(list)-1])), start: s.at + 1, end: s.at + len(list) - 1}}
		s.at += len(list)
		t.whole.end = s.at
		return t, nil
	}
	for s.at++; ; {
		switch next := s.peek(); next {
		case ')':
			s.at++
			t.whole.end = s.at
			return t, nil
		case endOfText, ';':
			return t, s.errorAt(word{start: t.start, end: s.at}, "The ( after %s has no ).", clip(t.text, 20))
		case '(':
			return t, s.errorAt(s.here(), "The ( after %s has no ), or its value holds parentheses and needs single quotes.",
				clip(t.text, 20))
		case '\'':
			value, err := s.quoted()
			if err != nil {
				return t, err
			}
			t.values = append(t.values, value)
		default:
			if typographic.IsQuote(next) {
				return t, s.errorAt(s.bare(), "%c is a typographic quote. Use plain single quotes.", next)
			}
			value, err := s.unquoted()
			if err != nil {
				return t, err
			}
			t.values = append(t.values, value)
		}
	}
}

// addressesPattern matches host(port) without quotes, as an insert leaves it: CONNAME(a(1),b(2)).
var addressesPattern = regexp.MustCompile(`^\(\s*[\w.:+-]*(\([\w+]+\))?(\s*,\s*[\w.:+-]*(\([\w+]+\))?)*\s*\)`)

// addressList returns the value ahead, with its parentheses, if it is an unquoted list of addresses with ports.
func (s *scanner) addressList(keyword string) string {
	if keyword != "CONNAME" && keyword != "LOCLADDR" {
		return ""
	}
	if list := addressesPattern.FindString(string(s.source[s.at:])); strings.Count(list, "(") >= 2 {
		return list
	}
	return ""
}

// unquoted reads a value that does not start with a quote: a word, or an escaped string.
func (s *scanner) unquoted() (word, *SyntaxError) {
	prefix := s.bare()
	if prefix.text != "E" || !strings.HasPrefix(string(s.source[s.at:]), "'") {
		return prefix, nil
	}
	w, err := s.quoted()
	if err != nil {
		return w, err
	}
	var ok bool
	if w.text, ok = unescape(w.text); !ok {
		return w, s.errorAt(w, `In E'...' a backslash starts \\, \xHH or \uHHHH, and NUL is not text.`)
	}
	return w, nil
}

func (s *scanner) bare() word {
	rest := string(s.source[s.at:])
	if n := strings.IndexFunc(rest, func(r rune) bool { return isBlank(r) || strings.ContainsRune(",()';", r) }); n >= 0 {
		rest = rest[:n]
	}
	s.at += len(rest)
	return word{text: upper(rest), start: s.at - len(rest), end: s.at}
}

func (s *scanner) quoted() (word, *SyntaxError) {
	w := word{quoted: true, start: s.at, end: len(s.source)}
	for i := s.at + 1; i < len(s.source); i++ {
		switch c := s.source[i]; {
		case c == '\n' || c == '\r':
			return w, s.errorAt(word{start: s.at, end: i + 1}, "A string cannot hold a line break.")
		case c != '\'':
		case strings.HasPrefix(string(s.source[i:]), "''"):
			i++
		default:
			w.text, w.end = strings.ReplaceAll(string(s.source[s.at+1:i]), "''", "'"), i+1
			s.at = w.end
			return w, nil
		}
	}
	return w, s.errorAt(w, "This string has no closing quote. A quote inside a string is written twice.")
}
