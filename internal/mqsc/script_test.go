package mqsc

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

// readAll returns each command's text, or "!" for one that the script refuses.
func readAll(text string) ([]string, error) {
	script := NewScript(NewLineReader(strings.NewReader(text)))
	var commands []string
	for {
		statement, err := script.Next()
		switch {
		case errors.Is(err, io.EOF):
			return commands, nil
		case err != nil:
			return commands, err
		case statement.Err != nil:
			commands = append(commands, "!"+statement.Text)
		default:
			commands = append(commands, statement.Text)
		}
	}
}

func TestScriptJoinsLines(t *testing.T) {
	long := strings.Repeat("x", MaxCommand)
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"plus skips the indent":         {"DEF QL(A+\n   B)\n", []string{"DEF QL(AB)"}},
		"minus keeps the indent":        {"DESCR('a-\n  b')\n", []string{"DESCR('a  b')"}},
		"blanks after the mark":         {"A + \t\n B\n", []string{"A B"}},
		"comment inside a command":      {"A +\n* B +\n C\n", []string{"A C"}},
		"comment continues nothing":     {"* note +\nA\n", []string{"A"}},
		"indented comment":              {"  * note\nA\n", []string{"A"}},
		"indented generic name":         {"DIS QL(A+\n  *)\n", []string{"DIS QL(A*)"}},
		"blank line inside a command":   {"A +\n\n B\n", []string{"A B"}},
		"semicolon after a mark":        {"A +\n;\nB\n", []string{"A ;", "B"}},
		"mark alone":                    {"A +\n+\nB\n", []string{"A B"}},
		"no final newline":              {"A\nB", []string{"A", "B"}},
		"DOS end of file":               {"A\r\n\x1a", []string{"A"}},
		"files joined with their marks": {"\ufeffA\n\ufeff* note\nB\n", []string{"A", "B"}},
		"cut short":                     {"A\nDEF CHL(C) CHLTYPE(SVRCONN) +\n", []string{"A", "!"}},
		"longest command":               {long + "\n", []string{long}},
		"overlong line":                 {long + "x\nB\n", []string{"!", "B"}},
		"tail of an overlong command":   {long + "x+\nDELETE QL(A)\nB\n", []string{"!", "B"}},
	} {
		if got, err := readAll(c.script); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %.80q, %v; want %.80q", name, got, err, c.want)
		}
	}
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		b = order.AppendUint16(b, unit)
	}
	return string(b)
}

func TestScriptReadsFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "* note\nDEF QL(A) +\n DESCR('né €')\nEND\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, script := range map[string]string{
		"UTF-8":            clean,
		"BOM and CRLF":     "\ufeff" + windows,
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":         inUTF16(binary.LittleEndian, "\ufeff"+windows),
		"UTF-16BE":         inUTF16(binary.BigEndian, "\ufeff"+windows),
		"UTF-16LE, no BOM": inUTF16(binary.LittleEndian, windows),
		"UTF-16BE, no BOM": inUTF16(binary.BigEndian, windows),
		"Windows-1252":     strings.NewReplacer("é", "\xe9", "€", "\x80").Replace(windows),
	} {
		if got, err := readAll(script); err != nil || !slices.Equal(got, []string{"DEF QL(A) DESCR('né €')", "END"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestScriptSaysWhenItGuessesTheEncoding(t *testing.T) {
	script := NewScript(NewLineReader(strings.NewReader("* \xa9 in a comment\nA\nB +\n'\xe9'\n")))
	if first, _ := script.Next(); len(first.Warnings) != 0 {
		t.Errorf("a comment drew %v", first.Warnings)
	}
	if second, _ := script.Next(); second.Line != 3 || len(second.Warnings) != 1 ||
		!strings.Contains(second.Warnings[0].Text, "Line 4") {
		t.Errorf("got %+v, want a command at line 3 with a warning about line 4", second)
	}
}

func TestScriptStopsAtWhatIsNoScript(t *testing.T) {
	for script, want := range map[string]string{
		"A\nB\x00C\nD\n":                                  "line 2: it holds a NUL",
		"A\n" + strings.Repeat("x", maxLine+1):            "line 2: it is over",
		inUTF16(binary.LittleEndian, "\ufeffA\nB") + "\n": "line 2: it ends in the middle",
	} {
		if got, err := readAll(script); !slices.Equal(got, []string{"A"}) || err == nil ||
			!strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %q, %v; want the first command and %q", got, err, want)
		}
	}
}

func FuzzScript(f *testing.F) {
	f.Add("DEF QL(A) +\r\n* note\n DESCR('a-\n b');\n")
	f.Add("\xff\xfeA\x00+\x00\n\x00")
	f.Fuzz(func(t *testing.T, script string) {
		commands, _ := readAll(script)
		for _, command := range commands {
			if strings.ContainsAny(command, "\r\n\x00") || len(command) > MaxCommand {
				t.Errorf("command %q", command)
			}
		}
	})
}
