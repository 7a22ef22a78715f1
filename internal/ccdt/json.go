package ccdt

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/typographic"
)

// maxDepth is twice the nesting of the deepest field.
const maxDepth = 16

type shape int

const (
	absent shape = iota // or null
	scalar
	list
	object
)

func (s shape) String() string {
	return [...]string{absent: "null", scalar: "a single value", list: "a list in [ ]", object: "an object in { }"}[s]
}

// A node is a JSON value and the line on which it starts.
type node struct {
	shape shape
	line  int
	name  string  // in its object
	text  string  // of a scalar, whatever its JSON type
	items []*node // of a list
	// members are an object's, in order.
	members []*node
}

// get returns a member, whatever the case of its name, or an absent node.
func (n *node) get(name string) *node {
	for _, member := range n.members {
		if strings.EqualFold(member.name, name) {
			return member
		}
	}
	return &node{line: n.line}
}

// A decoder counts lines as it reads tokens.
type decoder struct {
	*json.Decoder
	text         string
	counted, now int // the bytes whose lines are counted, and the line after them
}

func (d *decoder) lineAt(offset int) int {
	if offset = min(offset, len(d.text)); offset > d.counted {
		d.now += strings.Count(d.text[d.counted:offset], "\n")
		d.counted = offset
	}
	return d.now
}

func (r *reader) decode(text string) (*node, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimRight(text, "\x1a"))
	text = r.withoutTrailingCommas(text)
	d := &decoder{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, now: 1}
	d.UseNumber()
	// Only a whole-text pass reports where a syntax error is.
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal([]byte(text), new(json.RawMessage)), &syntax) {
		at := config.Position{Path: r.path, Line: d.lineAt(int(syntax.Offset) - 1)}
		if err := typographic.CheckStart(text[max(syntax.Offset-1, 0):]); err != nil {
			return nil, at.Errorf("this is not JSON: %v", err)
		}
		return nil, at.Errorf(
			"this is not JSON (%v): look for a missing comma, quote or bracket here or just before, or for a comment", syntax)
	}
	root, err := d.value(0)
	if err != nil {
		return nil, config.Position{Path: r.path, Line: d.now}.Errorf("%v", err)
	}
	return root, nil
}

// withoutTrailingCommas blanks each comma that comes just before a closing bracket.
func (r *reader) withoutTrailingCommas(text string) string {
	data, line := []byte(text), 1
	comma, commaLine := -1, 0
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\n':
			line++
		case c == ' ' || c == '\t':
		case c == ',':
			comma, commaLine = i, line
		case comma >= 0 && (c == ']' || c == '}'):
			r.report(&node{line: commaLine}, config.Remark,
				"JSON allows no comma before %c: Troika ignores it, but other clients may not", c)
			data[comma], comma = ' ', -1
		case c == '"':
			comma = -1
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		default:
			comma = -1
		}
	}
	return string(data)
}

func (d *decoder) value(depth int) (*node, error) {
	token, err := d.Token()
	if err != nil {
		return nil, err
	}
	n := &node{line: d.lineAt(int(d.InputOffset()))}
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("values are nested more than %d deep: is this a channel table?", maxDepth)
	case token == json.Delim('['):
		n.shape = list
	case token == json.Delim('{'):
		n.shape = object
	case token != nil:
		n.shape, n.text = scalar, strings.TrimSpace(fmt.Sprint(token))
		fallthrough
	default:
		return n, nil
	}
	for d.More() {
		if err := d.child(n, depth); err != nil {
			return nil, err
		}
	}
	_, err = d.Token() // the closing bracket
	return n, err
}

func (d *decoder) child(parent *node, depth int) error {
	if parent.shape == list {
		item, err := d.value(depth + 1)
		parent.items = append(parent.items, item)
		return err
	}
	name, err := d.Token()
	if err != nil {
		return err
	}
	line := d.lineAt(int(d.InputOffset()))
	member, err := d.value(depth + 1)
	if err != nil {
		return err
	}
	member.name, member.line = fmt.Sprint(name), line
	parent.members = append(parent.members, member)
	return nil
}
