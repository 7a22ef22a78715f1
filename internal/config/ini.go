// Package config reads qm.ini with its AutoConfig files, mqs.ini, mqclient.ini and connection names.
//
// A file reads the same whatever its encoding, line endings, case and spacing, and every complaint
// about one names its file and line. The table in keys.go puts each qm.ini key in one class: it
// works, it is kept without effect, or it is refused.
package config

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/typographic"
)

// maxFileSize bounds an ini file.
const maxFileSize = 1 << 20

// A Position is a place in a file. Line is zero when the file as a whole is meant.
type Position struct {
	Path string
	Line int
}

// Errorf returns an Error at p.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Message: fmt.Sprintf(format, args...)}
}

// An Error is a fault in a configuration file. Its Message gives the cause and the remedy.
type Error struct {
	Position
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Message
	}
	return fmt.Sprintf("%s line %d: %s", e.Path, e.Line, e.Message)
}

// An iniFile is a list of stanzas, with the lines they came from.
type iniFile struct {
	path    string
	lines   []string
	stanzas []stanza
}

type stanza struct {
	Position
	name     string
	settings []setting
}

type setting struct {
	Position
	key, value string
}

func readIni(path string) (*iniFile, error) {
	data, err := readUpTo(path, maxFileSize+1)
	if err != nil {
		return nil, err
	}
	return parseIni(path, data)
}

func parseIni(path string, data []byte) (*iniFile, error) {
	if len(data) > maxFileSize {
		return nil, Position{Path: path}.Errorf("the file is larger than %d KB: is it an ini file?", maxFileSize>>10)
	}
	file := &iniFile{path: path, lines: splitLines(data)}
	for i, line := range file.lines {
		if err := file.parseLine(Position{path, i + 1}, line); err != nil {
			return nil, err
		}
	}
	return file, nil
}

func splitLines(data []byte) []string {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(ccsid.FileText(data))
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func (f *iniFile) parseLine(at Position, line string) error {
	key, value, isSetting := strings.Cut(line, "=")
	line = trim(withoutComment(line))
	if line == "" {
		return nil
	}
	name, isStanza := strings.CutSuffix(line, ":")
	switch {
	case isSetting && isWord(trim(key)):
		if len(f.stanzas) == 0 {
			return at.Errorf("%.80q comes before any stanza: put a line such as \"Log:\" above it", line)
		}
		if err := checkQuotes(value); err != nil {
			return at.Errorf("in the value of %s, %v", trim(key), err)
		}
		last := &f.stanzas[len(f.stanzas)-1]
		last.settings = append(last.settings, setting{at, trim(key), parseValue(value)})
	case isStanza && isWord(trim(name)):
		f.stanzas = append(f.stanzas, stanza{Position: at, name: trim(name)})
	default:
		return at.Errorf("%.80q is neither \"Stanza:\" nor \"Key=Value\": mend it, or start it with # to make it a comment",
			line)
	}
	return nil
}

// withoutComment cuts a line at a # or ; that starts it or follows a space. One inside a value
// stays, because paths and passwords hold them.
func withoutComment(line string) string {
	afterSpace := true
	for i, c := range line {
		if afterSpace && (c == '#' || c == ';') {
			return line[:i]
		}
		afterSpace = isBlank(c)
	}
	return line
}

// isBlank includes the zero-width space of text pasted from a web page and DOS's end-of-file mark.
func isBlank(c rune) bool { return unicode.IsSpace(c) || c == '\u200b' || c == '\x1a' }

func trim(s string) string { return strings.TrimFunc(s, isBlank) }

func isWord(s string) bool { return s != "" && madeOf(s, "._-") }

// checkQuotes refuses a value that opens with a typographic quote and has another. A single one may
// be part of a password.
func checkQuotes(text string) error {
	text = trim(text)
	_, size := utf8.DecodeRuneInString(text)
	if typographic.Check(text[size:]) == nil && !strings.ContainsAny(text, `'"`) {
		return nil
	}
	return typographic.CheckStart(text)
}

// parseValue drops a value's comment, and the quotes that shield its spaces and comment marks.
func parseValue(text string) string {
	if s := trim(text); s != "" && (s[0] == '"' || s[0] == '\'') {
		if end := strings.LastIndexByte(s, s[0]); end > 0 && trim(withoutComment(s[end+1:])) == "" {
			return s[1:end]
		}
	}
	return trim(withoutComment("=" + text)[1:])
}

// all returns each stanza of that name.
func (f *iniFile) all(name string) []stanza {
	var found []stanza
	for _, s := range f.stanzas {
		if strings.EqualFold(s.name, name) {
			found = append(found, s)
		}
	}
	return found
}

// merged joins the stanzas of that name into one, at the place of the first. Its Line is zero if
// there is none.
func (f *iniFile) merged(name string) stanza {
	joined := stanza{Position: Position{Path: f.path}, name: name}
	for _, s := range f.all(name) {
		if joined.Line == 0 {
			joined.Line = s.Line
		}
		joined.settings = append(joined.settings, s.settings...)
	}
	return joined
}

// get returns the last setting of key, or an empty one at the stanza's own line.
func (s stanza) get(key string) (setting, bool) {
	for i := len(s.settings) - 1; i >= 0; i-- {
		if strings.EqualFold(s.settings[i].key, key) {
			return s.settings[i], true
		}
	}
	return setting{Position: s.Position, key: key}, false
}

func (s stanza) value(key string) string {
	found, _ := s.get(key)
	return found.value
}
