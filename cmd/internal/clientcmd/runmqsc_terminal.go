package clientcmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// maxTypedLine is where the line editor starts to drop what is typed.
const maxTypedLine = 4096

// An mqscTerminal reads lines with editing, history and completion. The terminal is raw only
// while a line is being typed, so that Ctrl-C ends a command that hangs.
type mqscTerminal struct {
	fd     int
	editor *term.Terminal
	script *mqsc.Script
	names  func(object string) []string
	typed  string // the earlier lines of the command being typed
}

// terminalScript returns a script that is typed, if both input and output are a terminal.
func (s *mqscSession) terminalScript(ctx context.Context, input io.Reader) (*mqsc.Script, bool) {
	if !isTerminal(input) || !isTerminal(s.out) {
		return nil, false
	}
	t := &mqscTerminal{fd: int(input.(*os.File).Fd())}
	t.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{input, s.out}, "")
	t.editor.AutoCompleteCallback = t.complete
	t.names = func(object string) []string { return s.objectNames(ctx, object) }
	t.script = mqsc.NewScript(t)
	return t.script, true
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (t *mqscTerminal) ReadLine() (string, error) {
	cooked, err := term.MakeRaw(t.fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(t.fd, cooked) }() // it fails only if the terminal has gone
	if width, height, err := term.GetSize(t.fd); err == nil && width > 0 {
		_ = t.editor.SetSize(width, height) // a failure to write shows again in ReadLine
	}
	if t.script.Continuing() {
		t.editor.SetPrompt("    > ")
	} else {
		t.typed = ""
		t.editor.SetPrompt("MQSC> ")
	}
	line, err := t.editor.ReadLine()
	if utf8.RuneCountInString(line) >= maxTypedLine {
		return "", fmt.Errorf("a terminal takes lines of under %d characters: continue them with +, or use -f", maxTypedLine)
	}
	if len(t.typed) < mqsc.MaxCommand {
		t.typed += strings.TrimRight(strings.TrimSpace(line), "+-") + " "
	}
	return line, err
}

// complete extends the word before the cursor as far as it is certain, or else lists the choices.
func (t *mqscTerminal) complete(line string, cursor int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	start, choices := mqsc.Complete(t.typed+line[:cursor], t.names)
	start -= len(t.typed)
	if len(choices) == 0 {
		return line, cursor, true
	}
	common := choices[0]
	for _, choice := range choices[1:] {
		for !strings.HasPrefix(choice, common) {
			common = common[:len(common)-1]
		}
	}
	switch {
	case len(choices) == 1 && !strings.HasSuffix(common, "("):
		common += " "
	case len(choices) > 1 && len(common) <= cursor-start:
		const mostShown = 100
		if len(choices) > mostShown {
			choices = append(choices[:mostShown], "...")
		}
		fmt.Fprintln(t.editor, strings.Join(choices, "  "))
		return line, cursor, true
	}
	return line[:start] + common + line[cursor:], start + len(common), true
}

// objectNames returns the names of the objects that an object keyword addresses, or none if the
// queue manager cannot say.
func (s *mqscSession) objectNames(ctx context.Context, object string) []string {
	if s.conn == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	result, _ := s.conn.MQSC(ctx, "DISPLAY "+object+"(*)") // the next command reports a broken connection
	var names []string
	for _, shown := range result.Objects {
		// A subscription's name may be any text, which must not be typed into a command.
		name := catalog.Value(shown[mqsc.NameField(object)]).Text()
		if name != "" && catalog.CheckName(name, len(name)) == nil {
			names = append(names, name)
		}
	}
	return names
}
