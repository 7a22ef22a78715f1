package dumpfile

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/typographic"
)

// maxLine has room for the longest message on one T line.
const maxLine = mq.MaxMessageLength + 16

const padding = " \t\ufeff\x1a"

var readable = func() map[string]attribute {
	byCode := map[string]attribute{}
	for _, a := range attributes {
		byCode[a.code] = a
	}
	for _, a := range textContext {
		byCode[a.code] = a
	}
	return byCode
}()

// A lineParser reads one kind of file. Its methods return a message once that is whole.
type lineParser interface {
	parse(number int, line string) (*client.Message, error)
	end() (*client.Message, error)
}

// Read yields the messages in a file of dmpmqmsg, or in the output of amqsbcg. It stops after an
// error, which names the line.
func Read(r io.Reader) iter.Seq2[*client.Message, error] {
	return func(yield func(*client.Message, error) bool) {
		lines := mqsc.NewLongLineReader(r, maxLine)
		var p lineParser = &parser{given: map[string]bool{}}
		for number, begun, ended := 1, false, false; !ended; number++ {
			line, err := lines.ReadLine()
			if first := strings.Trim(line, padding); !begun && first != "" {
				begun = true
				if strings.HasPrefix(first, browseBanner) {
					p = new(browseParser)
				}
			}
			var m *client.Message
			if ended = errors.Is(err, io.EOF); ended {
				m, err = p.end()
			} else if err == nil {
				m, err = p.parse(number, line)
			}
			if err != nil {
				yield(nil, fmt.Errorf("line %d: %w", number, err))
				return
			}
			if m != nil && !yield(m, nil) {
				return
			}
		}
	}
}

// An origin is the program whose banner the lines stand under.
type origin int

const (
	unknown origin = iota
	troika         // each message must end in endMark, and a fileEnd must follow
	ibm            // each message must have data, and the text of an attribute is exactly as it stands
)

// A parser reads a file of dmpmqmsg.
type parser struct {
	line   int
	origin origin

	open     *client.Message
	start    int             // the line on which it began
	given    map[string]bool // its attributes so far
	lastData string          // the kind of its last line of data, if it has any
	complete *client.Message
}

func (p *parser) parse(number int, line string) (*client.Message, error) {
	p.line, p.complete = number, nil
	err := p.parseLine(strings.TrimRight(strings.TrimLeft(line, padding), "\x1a"))
	return p.complete, err
}

func (p *parser) end() (*client.Message, error) {
	p.complete = nil
	err := p.finishPart()
	return p.complete, err
}

func (p *parser) parseLine(line string) error {
	kind, rest := cutWord(line)
	kind = strings.ToUpper(kind)
	switch {
	case line == "":
		return nil
	case line[0] == '*':
		return p.comment(strings.Trim(line, padding))
	case kind == "A":
		return p.attribute(cutWord(strings.TrimLeft(rest, padding)))
	case kind == "N" && strings.Trim(rest, padding) == "":
		return p.begin()
	case kind == "X" || kind == "S" || kind == "T":
		return p.data(kind, rest)
	}
	return fmt.Errorf("%.30q is not a line of a dmpmqmsg file, which starts with A, N, X, S, T or *", line)
}

// cutWord cuts s at its first blank.
func cutWord(s string) (word, rest string) {
	end := strings.IndexAny(s, " \t")
	if end < 0 {
		return s, ""
	}
	return s[:end], s[end+1:]
}

func (p *parser) comment(line string) error {
	switch {
	case strings.EqualFold(line, endMark):
		p.complete, p.open = p.open, nil
	case strings.EqualFold(line, noLineFeed) && p.open != nil && p.lastData == "T":
		p.open.Body, p.lastData = p.open.Body[:len(p.open.Body)-1], "S"
	case strings.EqualFold(line, fileEnd):
		err := p.finish()
		p.origin = unknown
		return err
	case strings.HasPrefix(line, banner):
		if format, _ := cutWord(line[len(banner):]); format != hexadecimalFormat && format != textFormat {
			return fmt.Errorf("the file is in format %.10q, and this release reads formats %s and %s",
				format, hexadecimalFormat, textFormat)
		}
		return p.beginPart(troika)
	case strings.HasPrefix(line, "* DMPMQMSG"), strings.HasPrefix(line, "* QLOAD"):
		return p.beginPart(ibm)
	}
	return nil
}

func (p *parser) beginPart(from origin) error {
	err := p.finishPart()
	p.origin = from
	return err
}

// finishPart ends what one run wrote, at the next banner or the end of the input.
func (p *parser) finishPart() error {
	if err := p.finish(); err != nil || p.origin != troika {
		return err
	}
	return fmt.Errorf(
		"the file is cut short, or its unload was killed: to load the messages that it has, put the line %q here", fileEnd)
}

// finish ends a message that has met no end mark.
func (p *parser) finish() error {
	switch {
	case p.open == nil:
	case p.origin == troika:
		return fmt.Errorf("the message that starts on line %d is cut short: remove it or, if it is whole, "+
			"end it with the line %q", p.start, endMark)
	case p.origin == ibm && p.lastData == "":
		return fmt.Errorf(
			"the message that starts on line %d is cut short: remove it or, if it is empty, end it with the line X", p.start)
	}
	p.complete, p.open = p.open, nil
	return nil
}

func (p *parser) begin() error {
	err := p.finish()
	p.open, p.start, p.lastData = new(client.Message), p.line, ""
	clear(p.given)
	return err
}

func (p *parser) attribute(code, value string) error {
	code = strings.ToUpper(code)
	a, known := readable[code]
	if !known {
		return fmt.Errorf("%.30q is not an attribute of a message", code)
	}
	if p.open == nil || p.lastData != "" || code == "VER" && p.given[code] {
		if err := p.begin(); err != nil {
			return err
		}
	}
	if p.given[code] {
		return fmt.Errorf("the message that starts on line %d has %s twice", p.start, code)
	}
	p.given[code] = true
	return a.set(p.open, p.valueOf(a, value))
}

// valueOf returns an attribute's value without its padding and quotes.
func (p *parser) valueOf(a attribute, text string) string {
	text = strings.TrimRight(text, padding)
	if a.isText && p.origin == ibm {
		return text
	}
	if a.code != "AID" && a.code != "AOD" { // These are an application's data, in which leading blanks count.
		text = strings.TrimLeft(text, padding)
	}
	if unquoted, err := strconv.Unquote(text); err == nil && a.isText && text[0] == '"' {
		return unquoted
	}
	return text
}

func (p *parser) data(kind, value string) (err error) {
	m := p.open
	if m == nil {
		return errors.New("this data belongs to no message: put attributes, or the line N, before it")
	}
	p.lastData = kind
	switch kind {
	case "T":
		m.Body = append(append(m.Body, value...), '\n')
	case "S":
		m.Body, err = appendString(m.Body, strings.Trim(value, padding))
	default:
		m.Body, err = appendHexadecimal(m.Body, strings.Trim(value, padding))
	}
	if len(m.Body) > mq.MaxMessageLength {
		return fmt.Errorf("the message that starts on line %d is longer than %d bytes", p.start, mq.MaxMessageLength)
	}
	return err
}

// appendString appends the text of an S line. Without quotes, that is taken as it stands.
func appendString(body []byte, value string) ([]byte, error) {
	text, quoted := strings.CutPrefix(value, `"`)
	if !quoted {
		return append(body, value...), typographic.CheckStart(value)
	}
	for i := 0; i < len(text); i++ {
		if text[i:] == `"` {
			return body, nil
		}
		if strings.HasPrefix(text[i:], `~"`) || strings.HasPrefix(text[i:], "~~") {
			i++
		}
		body = append(body, text[i])
	}
	return body, errors.New(
		`the text does not end in a plain quote: write S "like this", with ~" for a quote and ~~ for a tilde`)
}

func appendHexadecimal(body []byte, value string) ([]byte, error) {
	digits, column := cutWord(value)
	column = strings.TrimLeft(column, padding)
	body, err := hex.AppendDecode(body, []byte(digits))
	if err != nil || column != "" && column[0] != '<' {
		return body, fmt.Errorf("%.70q is not pairs of hexadecimal digits", value)
	}
	return body, nil
}
