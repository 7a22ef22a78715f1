package ccsid

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// fileDecoder turns a file that starts with head into UTF-8, and drops its byte order mark. Bytes that are not UTF-16
// pass unchanged. Our files start with an ASCII character, so a zero byte there is UTF-16 without a mark.
func fileDecoder(head []byte) transform.Transformer {
	unmarked := encoding.Nop
	if zeroAt := bytes.IndexByte(head, 0); len(head) == 2 && head[0] != head[1] && zeroAt >= 0 {
		unmarked = unicode.UTF16(unicode.Endianness(zeroAt == 1), unicode.IgnoreBOM)
	}
	return unicode.BOMOverride(unmarked.NewDecoder())
}

// FileText returns the text of a file that an editor has saved as UTF-8 or UTF-16.
func FileText(data []byte) string {
	text, _, _ := transform.Bytes(fileDecoder(data[:min(len(data), 2)]), data) // These decoders never fail.
	return string(text)
}

// FileReader is FileText for a stream. It waits for the first two bytes.
func FileReader(r io.Reader) io.Reader {
	in := bufio.NewReader(r)
	head, _ := in.Peek(2) // A failure shows again in the next read.
	return transform.NewReader(in, fileDecoder(head))
}

// FromWindows1252 converts a line that is not UTF-8, and reports whether it had to.
func FromWindows1252(line string) (string, bool) {
	if utf8.ValidString(line) {
		return line, false
	}
	text, _ := charmap.Windows1252.NewDecoder().String(line) // It never fails.
	return text, true
}
