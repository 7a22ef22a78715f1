package header

import (
	"encoding/xml"
	"strings"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/mq"
)

// An Element is one value of a JMS map or stream message, of a type that a property can have. In a
// stream it has no name.
type Element struct {
	Name  string
	Value any
}

// The root elements of the two bodies.
const (
	MapBody    = "map"
	StreamBody = "stream"
)

// EncodeElements returns the text of a map or stream message, or false if XML cannot hold it.
//
//	<map><elt name="size" dt="i4">3</elt></map>
func EncodeElements(root string, elements []Element) ([]byte, bool) {
	var w folderWriter
	w.write("<", root, ">")
	for _, e := range elements {
		dataType, text, ok := formatValue(e.Value)
		if !ok && e.Value != nil || !fitsXML(text) || !fitsXML(e.Name) {
			return nil, false
		}
		w.write("<elt")
		if root == MapBody {
			var name folderWriter
			name.escape(e.Name)
			w.write(` name="`, strings.ReplaceAll(string(name.text), `"`, "&quot;"), `"`)
		}
		if e.Value == nil {
			w.write(` xsi:nil="true"`)
		} else if dataType != "" {
			w.write(` dt="`, dataType, `"`)
		}
		w.write(">")
		w.escape(text)
		w.write("</elt>")
	}
	w.write("</", root, ">")
	return w.text, true
}

func fitsXML(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

// DecodeElements is the reverse of EncodeElements. It also reads a map whose tags are its names.
func DecodeElements(root string, text []byte) ([]Element, error) {
	var body struct {
		XMLName xml.Name
		Items   []struct {
			XMLName xml.Name
			Name    *string `xml:"name,attr"`
			Type    string  `xml:"dt,attr"`
			Null    bool    `xml:"nil,attr"`
			Text    string  `xml:",chardata"`
		} `xml:",any"`
	}
	if err := xml.Unmarshal(text, &body); err != nil || body.XMLName.Local != root {
		return nil, mq.Errorf(mq.FormatError, "the body is not a <%s> in XML", root)
	}
	elements := make([]Element, len(body.Items))
	for i, item := range body.Items {
		e := &elements[i]
		if item.Name != nil {
			e.Name = *item.Name
		} else if root == MapBody {
			e.Name = item.XMLName.Local
		}
		if item.Null {
			continue
		}
		var err error
		if e.Value, err = parseValue(item.Type, item.Text); err != nil {
			return nil, mq.Errorf(mq.FormatError, "element %d of the %s is not of type %.20q", i+1, root, item.Type)
		}
	}
	return elements, nil
}

// IsApplicationName reports whether a property of this name can be stored, is read back under it,
// and lies in no folder that belongs to JMS or the queue manager.
func IsApplicationName(name string) bool {
	path, err := Path(name)
	folder, _, _ := strings.Cut(path, ".")
	return err == nil && Canonical(path) == name && (folder == "usr" || !holdsProperties(folder))
}
