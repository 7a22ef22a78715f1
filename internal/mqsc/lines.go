package mqsc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/ccsid"
)

// A LineReader supplies a script's lines without their endings, then io.EOF.
type LineReader interface {
	ReadLine() (string, error)
}

// maxLine is where a line stops being a mistake in a script and shows that this is no script.
const maxLine = 16 * MaxCommand

// NewLineReader reads a file as editors save it: UTF-16 with or without a byte order mark, or
// else bytes as they are; with LF, CRLF or CR. It waits for no input beyond the line that it returns.
func NewLineReader(r io.Reader) LineReader { return NewLongLineReader(r, maxLine) }

// NewLongLineReader is NewLineReader for a file whose lines may have up to limit bytes.
func NewLongLineReader(r io.Reader, limit int) LineReader {
	return &textReader{source: r, limit: limit}
}

type textReader struct {
	source  io.Reader
	in      *bufio.Reader // of the source as UTF-8, from the first line on
	limit   int
	afterCR bool
}

func (t *textReader) ReadLine() (string, error) {
	if t.in == nil {
		t.in = bufio.NewReader(ccsid.FileReader(t.source))
	}
	var line []byte
	for len(line) <= t.limit {
		c, err := t.in.ReadByte()
		skip := t.afterCR && c == '\n'
		t.afterCR = c == '\r'
		switch {
		case errors.Is(err, io.EOF) && bytes.HasSuffix(line, []byte(string(utf8.RuneError))):
			return "", errors.New("it ends in the middle of a UTF-16 character: the script is cut short")
		case errors.Is(err, io.EOF) && len(line) > 0, !skip && (c == '\n' || c == '\r'):
			return string(line), nil
		case err != nil:
			return "", err
		case c == 0:
			return "", errors.New("it holds a NUL character, so this is not a text file: save the script as UTF-8")
		case !skip:
			line = append(line, c)
		}
	}
	return "", fmt.Errorf("it is over %d characters long, so this is not a file of the right kind", t.limit)
}
