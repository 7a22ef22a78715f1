package selector

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/typographic"
)

type tokenKind int

const (
	endToken    tokenKind = iota
	symbolToken           // an operator, punctuation or keyword
	nameToken
	literalToken
	numberToken // its value depends on a sign before it
)

type token struct {
	kind   tokenKind
	at     int    // offset in the selector
	text   string // as written
	symbol string // in upper case
	value  value  // of a literal
}

var (
	keywords = map[string]bool{"AND": true, "OR": true, "NOT": true, "BETWEEN": true, "LIKE": true, "IN": true, "IS": true,
		"ESCAPE": true, "NULL": true}
	symbols = []string{"<>", "<=", ">=", "=", "<", ">", "+", "-", "*", "/", "(", ")", ","}

	// Java's literals, and any letters that cling to one, so that 12abc is one bad word.
	numberPattern = regexp.MustCompile(`^(0[xX]\w*|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\w*)`)

	// What people write who know other languages.
	hints = map[byte]string{
		'"': "put text in single quotes",
		'!': "write <> or NOT",
		'&': "write AND",
		'|': "write OR",
	}
)

// errorAt returns a syntax error that points at a token.
func errorAt(text string, t token, format string, args ...any) error {
	place := "at its end"
	if t.kind != endToken {
		place = fmt.Sprintf("at character %d, %.40q", utf8.RuneCountInString(text[:t.at])+1, t.text)
	}
	return mq.Errorf(mq.SelectorSyntaxError, "the selector is wrong %s: %s", place, fmt.Sprintf(format, args...))
}

// scan splits a selector into tokens. The last is an endToken.
func scan(text string) ([]token, error) {
	var tokens []token
	for rest := text; ; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		if rest == "" {
			return append(tokens, token{at: len(text)}), nil
		}
		t, problem := scanToken(rest)
		t.at = len(text) - len(rest)
		if problem != "" {
			return nil, errorAt(text, t, "%s", problem)
		}
		tokens, rest = append(tokens, t), rest[len(t.text):]
	}
}

func scanToken(s string) (t token, problem string) {
	first, size := utf8.DecodeRuneInString(s)
	switch {
	case first == '\'':
		return scanString(s)
	case strings.HasPrefix(s, `0x"`), strings.HasPrefix(s, `0X"`):
		return scanBytes(s)
	case isDigit(s[0]), first == '.' && len(s) > 1 && isDigit(s[1]):
		return token{kind: numberToken, text: numberPattern.FindString(s)}, ""
	case startsName(first):
		return scanWord(s), ""
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(s, symbol) {
			return token{kind: symbolToken, text: symbol, symbol: symbol}, ""
		}
	}
	if err := typographic.CheckStart(s); err != nil {
		problem = err.Error()
	} else if problem = hints[s[0]]; problem == "" {
		problem = "this character belongs only inside quotes"
	}
	return token{kind: symbolToken, text: s[:size]}, problem
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func startsName(r rune) bool { return unicode.IsLetter(r) || r == '_' || r == '$' }

func scanWord(s string) token {
	if end := strings.IndexFunc(s,
		func(r rune) bool { return !startsName(r) && !unicode.IsDigit(r) && r != '.' }); end >= 0 {
		s = s[:end]
	}
	switch upper := strings.ToUpper(s); {
	case upper == "TRUE" || upper == "FALSE":
		return token{kind: literalToken, text: s, value: boolean(upper == "TRUE")}
	case keywords[upper]:
		return token{kind: symbolToken, text: s, symbol: upper}
	}
	return token{kind: nameToken, text: s}
}

func scanString(s string) (token, string) {
	for i := 1; i < len(s); i++ {
		if s[i] != '\'' {
			continue
		}
		if i+1 < len(s) && s[i+1] == '\'' {
			i++
			continue
		}
		return token{kind: literalToken, text: s[:i+1], value: text(strings.ReplaceAll(s[1:i], "''", "'"))}, ""
	}
	return token{kind: literalToken, text: s}, "this text has no closing quote"
}

// scanBytes reads a byte string, 0x"0A1B".
func scanBytes(s string) (token, string) {
	digits, _, closed := strings.Cut(s[3:], `"`)
	if !closed {
		return token{kind: literalToken, text: s}, "this byte string has no closing quote"
	}
	b, err := hex.DecodeString(digits)
	t := token{kind: literalToken, text: s[:len(digits)+4], value: byteString(b)}
	if err != nil {
		return t, "a byte string is pairs of hexadecimal digits"
	}
	return t, ""
}

// parseNumber reads a Java literal, with its sign.
func parseNumber(s string) (value, bool) {
	s = strings.ToLower(s)
	if strings.Contains(s, "_") {
		return value{}, false
	}
	if strings.Contains(s, "0x") || !strings.ContainsAny(s, ".efd") {
		n, err := strconv.ParseInt(strings.TrimSuffix(s, "l"), 0, 64)
		return exact(n), err == nil
	}
	if digits, single := strings.CutSuffix(s, "f"); single {
		f, err := strconv.ParseFloat(digits, 32)
		return approximate(f), err == nil
	}
	f, err := strconv.ParseFloat(strings.TrimSuffix(s, "d"), 64)
	return approximate(f), err == nil
}
