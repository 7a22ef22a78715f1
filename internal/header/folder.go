package header

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/mq"
)

// A folder looks like XML, <usr><size dt='i4'>3</size></usr>, but encoding/xml cannot read it: its
// values may hold any control character, and its names any Java identifier.

const space = " \t\r\n\x00"

// holdsProperties reports whether a folder holds properties without saying content='properties'.
func holdsProperties(folder string) bool {
	switch folder {
	case "usr", "jms", "mcd", "mq_usr", "mqext", "mqps", "mqtt", "ibm", "sib", "sib_usr", "sib_context":
		return true
	}
	return false
}

// encodeFolders writes the folders, and their elements, in the order of their names.
func encodeFolders(properties Properties) ([]string, error) {
	values := make(map[string]any, len(properties))
	for name, value := range properties {
		path, err := Path(name)
		if err != nil {
			return nil, err
		}
		if _, twice := values[path]; twice {
			return nil, mq.Errorf(mq.PropertyNameError, "property %s is set under two of its names: keep one", Canonical(path))
		}
		values[path] = value
	}
	var w folderWriter
	for _, path := range slices.Sorted(maps.Keys(values)) {
		parts := strings.Split(path, ".")
		w.enter(parts[:len(parts)-1])
		if err := w.element(path, parts[len(parts)-1], values[path], Usage{}); err != nil {
			return nil, err
		}
	}
	w.enter(nil)
	return w.folders, nil
}

type folderWriter struct {
	folders []string
	text    []byte   // of the open folder
	open    []string // that folder, and the groups open in it
}

// enter closes and opens elements until exactly groups are open.
func (w *folderWriter) enter(groups []string) {
	for n := len(w.open); n > len(groups) || !slices.Equal(w.open, groups[:n]); n-- {
		w.write("</", w.open[n-1], ">")
		w.open = w.open[:n-1]
		if n == 1 {
			w.folders, w.text = append(w.folders, string(w.text)), w.text[:0]
		}
	}
	for _, name := range groups[len(w.open):] {
		if len(w.open) == 0 && !holdsProperties(name) {
			w.write("<", name, " content='properties'>")
		} else {
			w.write("<", name, ">")
		}
		w.open = append(w.open, name)
	}
}

func (w *folderWriter) write(pieces ...string) {
	for _, piece := range pieces {
		w.text = append(w.text, piece...)
	}
}

func (w *folderWriter) element(path, name string, value any, usage Usage) error {
	dataType, text, ok := formatValue(value)
	w.write("<", name)
	usage.write(w)
	switch {
	case value == nil:
		w.write(" xsi:nil='true'>")
	case !ok:
		return mq.Errorf(mq.PropertyTypeError,
			"property %s is a %T: use a string, bool, signed integer, float, []byte or nil",
			Canonical(path), value)
	case !utf8.ValidString(text):
		return mq.Errorf(mq.PropertyTypeError, "property %s is not UTF-8 text: use a []byte", Canonical(path))
	case dataType == impliedType(path):
		w.write(">")
	case dataType == "":
		w.write(" dt='string'>")
	default:
		w.write(" dt='", dataType, "'>")
	}
	w.escape(text)
	w.write("</", name, ">")
	return nil
}

func (w *folderWriter) escape(text string) {
	for _, c := range []byte(text) {
		switch {
		case c == '&':
			w.write("&amp;")
		case c == '<':
			w.write("&lt;")
		case c == '>':
			w.write("&gt;")
		case c < ' ':
			w.text = fmt.Appendf(w.text, "&#x%X;", c)
		default:
			w.text = append(w.text, c)
		}
	}
}

// A tag is what stands between < and >.
type tag struct {
	name, dataType  string
	closing, empty  bool
	null, isContent bool // xsi:nil='true', content='properties'
	usage           Usage
}

// nextTag returns the text before the next tag, the tag, and what follows it.
func nextTag(s string) (before string, t tag, after string, ok bool) {
	before, s, _ = strings.Cut(s, "<")
	if s, after, ok = strings.Cut(s, ">"); !ok {
		return "", tag{}, "", false
	}
	s, t.closing = strings.CutPrefix(s, "/")
	s, t.empty = strings.CutSuffix(s, "/")
	t.name = s
	if end := strings.IndexAny(s, space); end >= 0 {
		t.name = s[:end]
		t.readAttributes(s[end:])
	}
	return before, t, after, t.name != ""
}

func (t *tag) readAttributes(s string) {
	for {
		key, rest, _ := strings.Cut(s, "=")
		if rest = strings.TrimLeft(rest, space); rest == "" {
			return
		}
		var value string
		value, s, _ = strings.Cut(rest[1:], rest[:1])
		switch strings.Trim(key, space) {
		case "dt":
			t.dataType = value
		case "xsi:nil":
			t.null = value == "true" || value == "1"
		case "content":
			t.isContent = value == "properties"
		case "support":
			t.usage.Support = value
		case "context":
			t.usage.Context = value
		case "copy":
			t.usage.Copy = value
		}
	}
}

// A collector takes the properties that are read.
type collector interface {
	wants(name string) bool
	add(Property)
}

// wants lets the first of two values with one name count.
func (p Properties) wants(name string) bool {
	_, known := p[name]
	return !known
}

func (p Properties) add(property Property) { p[property.Name] = property.Value }

// decodeFolder adds a folder's properties to into, and reports whether it is a folder of properties.
func decodeFolder(s string, into collector) (bool, error) {
	_, root, s, ok := nextTag(s)
	if !ok || root.closing || !root.isContent && !holdsProperties(root.name) {
		return false, nil
	}
	if root.empty {
		return true, nil
	}
	_, err := decodeElement(root, root.name, 1, s, into)
	return true, err
}

// decodeElement reads what follows the opening tag of the element at path, and returns what follows its end.
func decodeElement(open tag, path string, depth int, s string, into collector) (string, error) {
	if !withinLimits(path) {
		return "", badRFH2("property name %.40q... is too long: %s", path, nameLimits)
	}
	if open.empty {
		return s, setProperty(into, path, open, "")
	}
	for isLeaf := depth > 1; ; isLeaf = false {
		text, t, rest, ok := nextTag(s)
		if !ok || t.closing && t.name != open.name {
			return "", badRFH2("element %.80q is not closed", path)
		}
		if t.closing && isLeaf {
			return rest, setProperty(into, path, open, text)
		}
		if t.closing {
			return rest, nil
		}
		var err error
		if s, err = decodeElement(t, path+"."+t.name, depth+1, rest, into); err != nil {
			return "", err
		}
	}
}

func setProperty(into collector, path string, t tag, text string) error {
	name := Canonical(path)
	if !into.wants(name) {
		return nil
	}
	if t.null {
		into.add(Property{name, nil, t.usage})
		return nil
	}
	if t.dataType == "" {
		t.dataType = impliedType(path)
	}
	value, err := parseValue(t.dataType, unescape(text))
	if err != nil {
		return badRFH2("property %.80q has type %s and the value %.40q", name, t.dataType, text)
	}
	into.add(Property{name, value, t.usage})
	return nil
}

var entities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// unescape replaces entities and character references. A stray & stands for itself.
func unescape(s string) string {
	const longest = len("#x0010FFFF;")
	if !strings.Contains(s, "&") {
		return s
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, "&")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		name, _, ended := strings.Cut(after[:min(len(after), longest)], ";")
		if r, ok := entity(name); ended && ok {
			out.WriteRune(r)
			s = after[len(name)+1:]
		} else {
			out.WriteByte('&')
			s = after
		}
	}
}

func entity(name string) (rune, bool) {
	digits, numeric := strings.CutPrefix(name, "#")
	if !numeric {
		r, ok := entities[name]
		return r, ok
	}
	base := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 21)
	return rune(n), err == nil
}
