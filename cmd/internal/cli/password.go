package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/troika-mq/troika/internal/wire"
	"golang.org/x/term"
)

// Interactive reports whether standard input is a terminal.
func (c *Call) Interactive() bool {
	file, ok := c.Stdin.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ReadPassword asks at a terminal, without echo. Other input gives its first line, and keeps the rest
// for the command.
func (c *Call) ReadPassword(prompt string) (string, error) {
	read := func() ([]byte, error) { return readLine(c.Stdin) }
	if c.Interactive() {
		fmt.Fprint(c.Stderr, prompt)
		defer fmt.Fprintln(c.Stderr)
		read = func() ([]byte, error) { return term.ReadPassword(int(c.Stdin.(*os.File).Fd())) }
	}
	line, err := read()
	switch password := strings.TrimSuffix(strings.TrimPrefix(string(line), "\uFEFF"), "\r"); {
	case err != nil:
		return "", fmt.Errorf("cannot read the password: %w", err)
	case password == "":
		return "", errors.New("there is no password: give it as the first line of standard input")
	case len(password) > wire.MaxPassword:
		return "", fmt.Errorf("the password is longer than %d bytes", wire.MaxPassword)
	case strings.ContainsRune(password, 0) || strings.ToValidUTF8(password, "") != password:
		return "", errors.New("the password is not UTF-8 text: if it comes from a file, save that as UTF-8")
	default:
		return password, nil
	}
}

// readLine reads no byte beyond the line, and stops at twice the longest password.
func readLine(r io.Reader) (line []byte, err error) {
	var b [1]byte
	for len(line) < 2*wire.MaxPassword {
		if _, err := io.ReadFull(r, b[:]); errors.Is(err, io.EOF) || b[0] == '\n' {
			break
		} else if err != nil {
			return nil, err
		}
		line = append(line, b[0])
	}
	return line, nil
}
