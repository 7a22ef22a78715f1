package mqsc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A LineReader supplies a script's lines without their endings, then io.EOF.
type LineReader interface {
	ReadLine() (string, error)
}

// maxLine is where a line stops being a mistake in a script and shows that this is no script.
const maxLine = 16 * MaxCommand

// NewLineReader reads a file as editors save it: UTF-16 with or without a byte order mark, or
// else bytes as they are; with LF, CRLF or CR. It never reads ahead of the line it returns.
func NewLineReader(r io.Reader) LineReader { return NewLongLineReader(r, maxLine) }

// NewLongLineReader is NewLineReader for a file whose lines may have up to limit characters.
func NewLongLineReader(r io.Reader, limit int) LineReader {
	return &textReader{in: bufio.NewReader(r), limit: limit}
}

type textReader struct {
	in      *bufio.Reader
	limit   int
	sniffed bool
	order   binary.ByteOrder // nil unless UTF-16
	afterCR bool
}

func (t *textReader) ReadLine() (string, error) {
	if !t.sniffed {
		t.sniff()
	}
	var units []uint16
	for len(units) <= t.limit {
		unit, err := t.readUnit()
		if err != nil {
			if errors.Is(err, io.EOF) && len(units) > 0 {
				return t.decode(units), nil
			}
			return "", err
		}
		skip := t.afterCR && unit == '\n'
		t.afterCR = unit == '\r'
		switch {
		case skip:
		case unit == '\n' || unit == '\r':
			return t.decode(units), nil
		case unit == 0:
			return "", errors.New("it holds a NUL character, so this is not a text file: save the script as UTF-8")
		default:
			units = append(units, unit)
		}
	}
	return "", fmt.Errorf("it is over %d characters long, so this is not a file of the right kind", t.limit)
}

func (t *textReader) sniff() {
	t.sniffed = true
	head, _ := t.in.Peek(2) // a failure to read shows again in readUnit
	switch {
	case len(head) < 2:
	case string(head) == "\xff\xfe", head[0] != 0 && head[1] == 0:
		t.order = binary.LittleEndian
	case string(head) == "\xfe\xff", head[0] == 0 && head[1] != 0:
		t.order = binary.BigEndian
	}
}

func (t *textReader) readUnit() (uint16, error) {
	first, err := t.in.ReadByte()
	if err != nil || t.order == nil {
		return uint16(first), err
	}
	second, err := t.in.ReadByte()
	if errors.Is(err, io.EOF) {
		return 0, errors.New("it ends in the middle of a UTF-16 character: the script is cut short")
	}
	return t.order.Uint16([]byte{first, second}), err
}

func (t *textReader) decode(units []uint16) string {
	if t.order != nil {
		return string(utf16.Decode(units))
	}
	line := make([]byte, len(units))
	for i, unit := range units {
		line[i] = byte(unit)
	}
	return string(line)
}

// fromWindows1252 converts a line that is not UTF-8, and reports whether it had to.
func fromWindows1252(line string) (string, bool) {
	if utf8.ValidString(line) {
		return line, false
	}
	high := []rune("€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ") // 0x80 to 0x9F; the rest is Latin-1
	var b strings.Builder
	for _, c := range []byte(line) {
		if c >= 0x80 && c <= 0x9f {
			b.WriteRune(high[c-0x80])
		} else {
			b.WriteRune(rune(c))
		}
	}
	return b.String(), true
}
