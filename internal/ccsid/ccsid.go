// Package ccsid converts text between the character sets that MQ names by number.
//
// A conversion fails rather than put a substitute in the place of a character. The package also reads users' text
// files, for every parser.
package ccsid

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/troika-mq/troika/internal/mq"
)

// The CCSIDs that other packages name.
const (
	Latin1 = 819
	UTF16  = 1200
)

// A Set is a character set, as a descriptor or a header names it. Encoding gives the byte order of UTF-16.
type Set struct{ CCSID, Encoding int32 }

// UTF8 is the set of Go's strings.
var UTF8 = Set{mq.CCSIDUTF8, mq.EncodingNative}

// Of returns the set of the data that md describes.
func Of(md *mq.Descriptor) Set { return Set{md.CCSID, md.Encoding} }

type family int

const (
	ascii family = iota // it writes letters, digits and blanks as ASCII does
	ebcdic
	wide
)

type definition struct {
	family family
	table  encoding.Encoding // nil for UTF-8 and UTF-16
	labels string            // its names in HTTP and MIME beside its number, as normalize spells them
}

var definitions = map[int32]definition{
	mq.CCSIDUTF8: {ascii, nil, "utf8 usascii ascii ansix341968"},
	UTF16:        {wide, nil, ""},
	13488:        {wide, nil, ""},
	17584:        {wide, nil, ""},
	367:          {ascii, nil, ""},
	Latin1:       {ascii, charmap.ISO8859_1, "iso88591 iso885911987 88591 latin1 l1"},
	912:          {ascii, charmap.ISO8859_2, "iso88592 latin2"},
	923:          {ascii, charmap.ISO8859_15, "iso885915 latin9"},
	1250:         {ascii, charmap.Windows1250, "windows1250"},
	1251:         {ascii, charmap.Windows1251, "windows1251"},
	1252:         {ascii, charmap.Windows1252, "windows1252"},
	5348:         {ascii, charmap.Windows1252, ""},
	437:          {ascii, charmap.CodePage437, ""},
	850:          {ascii, charmap.CodePage850, ""},
	858:          {ascii, charmap.CodePage858, ""},
	37:           {ebcdic, charmap.CodePage037, "ebcdiccpus"},
	500:          {ebcdic, codePage500{}, "ebcdiccpbe ebcdiccpch"},
	1047:         {ebcdic, charmap.CodePage1047, ""},
	1140:         {ebcdic, charmap.CodePage1140, ""},
}

// Named returns the set that a charset label names, in any case and with any punctuation.
func Named(label string) (Set, bool) {
	label = normalize(label)
	switch label {
	case "utf16", "utf16be": // a byte order mark overrules this
		return Set{UTF16, mq.EncodingBigEndian}, true
	case "utf16le":
		return Set{UTF16, mq.EncodingNative}, true
	}
	if parts := numberedLabel.FindStringSubmatch(label); parts != nil {
		id, _ := strconv.Atoi(parts[1]) // The pattern has only digits.
		if set := (Set{int32(id), mq.EncodingNative}); set.Known() && !set.Wide() {
			return set, true
		}
	}
	for id, d := range definitions {
		if slices.Contains(strings.Fields(d.labels), label) {
			return Set{id, mq.EncodingNative}, true
		}
	}
	return Set{}, false
}

// numberedLabel matches the labels that give a CCSID, such as IBM-037 and cp1208.
var numberedLabel = regexp.MustCompile(`^x?(?:ibm|cp|ccsid)0*(\d{1,5})$`)

var punctuation = regexp.MustCompile(`[-_ .:]`)

func normalize(label string) string { return punctuation.ReplaceAllString(strings.ToLower(label), "") }

// Known reports whether text can be converted from and to the set.
func (s Set) Known() bool {
	_, known := definitions[s.CCSID]
	return known
}

// EBCDIC reports whether even the set's letters and digits differ from ASCII's.
func (s Set) EBCDIC() bool { return definitions[s.CCSID].family == ebcdic }

// Wide reports whether the set is UTF-16, in which no header can be written.
func (s Set) Wide() bool { return definitions[s.CCSID].family == wide }

// Same reports whether text is written alike in both sets.
func (s Set) Same(other Set) bool {
	return s.CCSID == other.CCSID && (!s.Wide() || mq.BigEndian(s.Encoding) == mq.BigEndian(other.Encoding))
}

// table returns nil for UTF-8 and its subset ASCII.
func (s Set) table(mark unicode.BOMPolicy) encoding.Encoding {
	switch {
	case !s.Wide():
		return definitions[s.CCSID].table
	case mq.BigEndian(s.Encoding):
		return unicode.UTF16(unicode.BigEndian, mark)
	default:
		return unicode.UTF16(unicode.LittleEndian, mark)
	}
}

// Decode returns text in UTF-8, which may be data itself. EBCDIC's new line, with which mainframes end
// their lines, becomes a line feed, as it does by default in IBM MQ.
func (s Set) Decode(data []byte) ([]byte, error) {
	text, err := s.decodeExactly(data)
	if err == nil && s.EBCDIC() {
		text = bytes.ReplaceAll(text, []byte("\u0085"), []byte("\n"))
	}
	return text, err
}

func (s Set) decodeExactly(data []byte) ([]byte, error) {
	if !s.Known() {
		return nil, mq.Errorf(mq.SourceCCSIDError, "text in CCSID %d cannot be converted", s.CCSID)
	}
	table := s.table(unicode.UseBOM)
	if table == nil && utf8.Valid(data) {
		return data, nil
	}
	if table != nil {
		// A decoder writes U+FFFD for what is no character.
		text, err := table.NewDecoder().Bytes(data)
		if err == nil && (!bytes.ContainsRune(text, utf8.RuneError) || s.Wide() && spellsInUTF16(data, text)) {
			return text, nil
		}
	}
	return nil, mq.Errorf(mq.NotConverted, "the data is not text in CCSID %d", s.CCSID)
}

// spellsInUTF16 reports whether data is text in either byte order, with or without a mark. If so, any
// U+FFFD in text is the sender's own.
func spellsInUTF16(data, text []byte) bool {
	return slices.ContainsFunc([]unicode.Endianness{unicode.BigEndian, unicode.LittleEndian},
		func(order unicode.Endianness) bool {
			marked, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(text)
			return err == nil && (bytes.Equal(data, marked) || bytes.Equal(data, marked[2:]))
		})
}

// Encode returns UTF-8 text in the set. The result may be text itself.
func (s Set) Encode(text []byte) ([]byte, error) {
	if !s.Known() {
		return nil, mq.Errorf(mq.TargetCCSIDError, "text cannot be converted to CCSID %d", s.CCSID)
	}
	table := s.table(unicode.IgnoreBOM)
	switch {
	case !utf8.Valid(text):
		return nil, mq.Errorf(mq.NotConverted, "the text is not UTF-8")
	case table != nil:
		if data, err := table.NewEncoder().Bytes(text); err == nil {
			return data, nil
		}
	case s.CCSID == mq.CCSIDUTF8 || utf8.RuneCount(text) == len(text):
		return text, nil
	}
	return nil, mq.Errorf(mq.NotConverted, "the text has a character that CCSID %d lacks", s.CCSID)
}

// Convert returns text in another set. The result may be data itself.
func Convert(data []byte, from, to Set) ([]byte, error) {
	if from.Same(to) {
		return data, nil
	}
	decode := from.Decode
	if to.EBCDIC() { // It has a new line of its own.
		decode = from.decodeExactly
	}
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	return to.Encode(text)
}
