package dumpfile

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

var readable = func() map[string]attribute {
	byCode := map[string]attribute{}
	for _, a := range slices.Concat(attributes, olderAttributes) {
		byCode[a.code] = a
	}
	return byCode
}()

// Read yields a file's messages. It stops after an error, which names the line.
func Read(r io.Reader) iter.Seq2[*client.Message, error] {
	return func(yield func(*client.Message, error) bool) {
		lines, p := mqsc.NewLineReader(r), parser{given: map[string]bool{}}
		for ended := false; !ended; {
			line, err := lines.ReadLine()
			p.line++
			if ended = errors.Is(err, io.EOF); ended {
				err = p.finishPart()
			} else if err == nil {
				err = p.parse(strings.Trim(line, " \t\ufeff\x1a"))
			}
			if err != nil {
				yield(nil, fmt.Errorf("line %d: %w", p.line, err))
				return
			}
			if m := p.complete; m != nil && !yield(m, nil) {
				return
			}
			p.complete = nil
		}
	}
}

type parser struct {
	line   int
	marked bool // each message must end in endMark, and a fileEnd must follow

	open     *client.Message
	start    int             // the line on which it began
	given    map[string]bool // its attributes so far
	hasData  bool
	complete *client.Message
}

func (p *parser) parse(line string) error {
	kind, rest := cutWord(line)
	switch kind = strings.ToUpper(kind); {
	case line == "":
		return nil
	case line[0] == '*':
		return p.comment(line)
	case kind == "A":
		return p.attribute(cutWord(rest))
	case kind == "N" && rest == "":
		return p.begin()
	case kind == "X" || kind == "S":
		return p.data(kind, rest)
	}
	return fmt.Errorf("%.30q is not a line of a dmpmqmsg file, which starts with A, N, X, S or *", line)
}

func cutWord(s string) (word, rest string) {
	end := strings.IndexAny(s, " \t")
	if end < 0 {
		return s, ""
	}
	return s[:end], strings.TrimLeft(s[end:], " \t")
}

func (p *parser) comment(line string) error {
	if strings.EqualFold(line, endMark) {
		p.complete, p.open = p.open, nil
		return nil
	}
	if strings.EqualFold(line, fileEnd) {
		err := p.finish()
		p.marked = false
		return err
	}
	rest, ours := strings.CutPrefix(line, banner)
	if !ours && !strings.HasPrefix(line, "* DMPMQMSG") {
		return nil
	}
	if format, _ := cutWord(rest); ours && format != version {
		return fmt.Errorf("the file is in format %.10q, and this release reads format %s", format, version)
	}
	err := p.finishPart()
	p.marked = ours
	return err
}

// finishPart ends what one run wrote, at the next banner or the end of the input.
func (p *parser) finishPart() error {
	if err := p.finish(); err != nil || !p.marked {
		return err
	}
	return fmt.Errorf("the file is cut short, or its unload was killed: to load the messages that it has, put the line %q here", fileEnd)
}

// finish ends a message that has met no end mark.
func (p *parser) finish() error {
	if p.open != nil && p.marked {
		return fmt.Errorf("the message that starts on line %d is cut short: remove it or, if it is whole, end it with the line %q", p.start, endMark)
	}
	p.complete, p.open = p.open, nil
	return nil
}

func (p *parser) begin() error {
	err := p.finish()
	p.open, p.start, p.hasData = new(client.Message), p.line, false
	clear(p.given)
	return err
}

func (p *parser) attribute(code, value string) error {
	code = strings.ToUpper(code)
	a, known := readable[code]
	if !known {
		return fmt.Errorf("%.30q is not an attribute of a message", code)
	}
	if p.open == nil || p.hasData || code == "VER" && p.given[code] {
		if err := p.begin(); err != nil {
			return err
		}
	}
	if p.given[code] {
		return fmt.Errorf("the message that starts on line %d has %s twice", p.start, code)
	}
	p.given[code] = true
	if err := a.read(p.open, value); err != nil {
		return fmt.Errorf("%s is %.70q: %w", code, value, err)
	}
	return nil
}

func (p *parser) data(kind, value string) error {
	m := p.open
	if m == nil {
		return errors.New("this data belongs to no message: put attributes, or the line N, before it")
	}
	p.hasData = true
	if kind == "S" {
		if len(value) < 2 || value[0] != '"' || value[len(value)-1] != '"' {
			return errors.New(`text data is written S "like this"`)
		}
		m.Body = append(m.Body, value[1:len(value)-1]...)
	} else {
		digits, column := cutWord(value)
		var err error
		if m.Body, err = hex.AppendDecode(m.Body, []byte(digits)); err != nil || column != "" && column[0] != '<' {
			return fmt.Errorf("%.70q is not pairs of hexadecimal digits", value)
		}
	}
	if len(m.Body) > mq.MaxMessageLength {
		return fmt.Errorf("the message that starts on line %d is longer than %d bytes", p.start, mq.MaxMessageLength)
	}
	return nil
}
