package mqsc

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/troika-mq/troika/internal/ccsid"
)

// MaxCommand is the most bytes that a command may have once its lines are joined.
const MaxCommand = 64 << 10

// A Statement is one command of a script.
type Statement struct {
	Text string // with its lines joined
	Line int    // where it starts, from 1
	// Err is set, and Text is empty, if the command is overlong or unfinished.
	Err *SyntaxError
	// Warnings say how the text was read, where that was a guess.
	Warnings []Message
}

// A Script cuts lines into commands.
type Script struct {
	// Echo, if set, is shown every line as it is read, with asterisks for passwords. first marks the
	// line that starts a command.
	Echo func(line string, first bool)

	lines      LineReader
	line       int
	continuing bool
}

// NewScript returns a script that reads lines.
func NewScript(lines LineReader) *Script { return &Script{lines: lines} }

// Continuing reports whether the line being read continues a command.
func (s *Script) Continuing() bool { return s.continuing }

// Next returns the next command. The error is io.EOF after the last, and any other error means
// that the rest of the script cannot be read.
func (s *Script) Next() (Statement, error) {
	var j joiner
	var passwords redactor
	for {
		s.continuing = j.mark != 0
		raw, err := s.lines.ReadLine()
		switch {
		case errors.Is(err, io.EOF) && s.continuing:
			return j.unfinished(), nil
		case errors.Is(err, io.EOF):
			return Statement{}, io.EOF
		case err != nil:
			return Statement{}, fmt.Errorf("line %d: %w", s.line+1, err)
		}
		s.line++
		line, guessed := ccsid.FromWindows1252(strings.TrimPrefix(raw, "\ufeff"))
		skipped := s.skips(line)
		switch {
		case s.Echo == nil:
		case skipped:
			s.Echo(new(redactor).hide(line), false)
		default:
			s.Echo(passwords.hideLine(line, j.mark == '+'), !s.continuing)
		}
		if skipped {
			continue
		}
		j.add(line, s.line, guessed)
		if j.mark == 0 {
			return j.statement(), nil
		}
	}
}

// skips reports whether a line is blank or a comment. Inside a command an indented asterisk is
// text, since it may end a generic name.
func (s *Script) skips(line string) bool {
	text := strings.TrimFunc(line, isBlank)
	if s.continuing {
		return text == "" || line[0] == '*'
	}
	return text == "" || text == ";" || text[0] == '*'
}

// isBlank includes what word processors leave behind, and the Ctrl-Z that ends a DOS file.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == 0x1a }

// A joiner collects the lines of one command.
type joiner struct {
	text     strings.Builder
	first    int
	mark     byte // '+' or '-' if the last line asks for another
	overlong bool
	guessed  int // a line that was not UTF-8
}

func (j *joiner) add(line string, number int, guessed bool) {
	if j.first == 0 {
		j.first = number
	}
	if guessed {
		j.guessed = number
	}
	if j.mark == '+' {
		line = strings.TrimLeftFunc(line, isBlank)
	}
	line, j.mark = strings.TrimRightFunc(line, isBlank), 0
	if last := line[len(line)-1]; last == '+' || last == '-' {
		line, j.mark = line[:len(line)-1], last
	}
	j.overlong = j.overlong || j.text.Len()+len(line) > MaxCommand
	if !j.overlong {
		j.text.WriteString(line)
	}
}

func (j *joiner) statement() Statement {
	if j.overlong {
		return Statement{Line: j.first, Err: errOverlong()}
	}
	statement := Statement{Text: j.text.String(), Line: j.first}
	if j.guessed != 0 {
		statement.Warnings = []Message{{ID: IDEncoding, Text: fmt.Sprintf(
			"Line %d is not UTF-8 and was read as Windows-1252. If that is wrong, save the script as UTF-8.", j.guessed)}}
	}
	return statement
}

// unfinished refuses a command whose last line asks for a continuation, since the missing part may matter.
func (j *joiner) unfinished() Statement {
	text := j.text.String()
	return Statement{Line: j.first, Err: &SyntaxError{ID: IDSyntax, Command: text, Start: len(text), End: len(text),
		Cause: fmt.Sprintf("The script ends after a %c that continues this command. Add the rest, or remove the %[1]c.",
			j.mark)}}
}

// Ends reports whether a command is END, EXIT or QUIT, which end a script.
func (s Statement) Ends() bool {
	switch upper(strings.TrimFunc(s.Text, func(r rune) bool { return r == ';' || isBlank(r) })) {
	case "END", "EXIT", "QUIT":
		return true
	}
	return false
}
