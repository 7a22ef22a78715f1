package header

import (
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/mq"
)

// The MQRFH2:
//
//	0 "RFH "  4 Version (2)  8 StrucLength  12 Encoding  16 CCSID  20 Format c8  28 Flags
//	32 CCSID of the folders  36 for each folder: a length, and XML padded with blanks to a multiple of 4
const rfh2Fixed = 36

// MaxPropertiesLength bounds the MQRFH2 headers of one message together. Nothing further into the
// data than this and a dead-letter header is read for properties.
const MaxPropertiesLength = 1 << 20

type rfh2 struct {
	inner   content
	folders []string // in UTF-8
}

func badRFH2(format string, args ...any) error {
	return mq.Errorf(mq.RFHError, "the message's MQRFH2 header is malformed: "+format, args...)
}

// decodeRFH2 reads one header, of at most room bytes, and returns the data after it.
func decodeRFH2(outer content, data []byte, room int) (rfh2, []byte, error) {
	r := readerOf(outer, data)
	if len(data) < rfh2Fixed || r.text(4) != "RFH" || r.int() != 2 {
		return rfh2{}, nil, badRFH2("the data does not start with one, in encoding %#x", outer.encoding)
	}
	length := int(r.int())
	if length > room {
		return rfh2{}, nil, badRFH2("properties may take %d bytes at most", MaxPropertiesLength)
	}
	if length < rfh2Fixed || length > len(data) {
		return rfh2{}, nil, badRFH2("it claims %d bytes, and the data has %d", length, len(data))
	}
	h := rfh2{inner: r.content(outer)}
	r.int() // flags
	set := ccsid.Set{CCSID: r.int(), Encoding: outer.encoding}
	for r.b = data[rfh2Fixed:length]; len(r.b) >= 4; {
		n := int(r.int())
		if n < 0 || n > len(r.b) {
			return rfh2{}, nil, badRFH2("a folder claims %d bytes, and the header has %d left", n, len(r.b))
		}
		folder := r.take(n)
		if text, err := set.Decode(folder); err == nil { // or else what is ASCII in it can still be read
			folder = text
		}
		h.folders = append(h.folders, string(folder))
	}
	return h, data[length:], nil
}

func (h rfh2) length() int {
	n := rfh2Fixed
	for _, folder := range h.folders {
		n += 4 + padded(len(folder))
	}
	return n
}

func padded(n int) int { return (n + 3) &^ 3 }

// wrap returns a copy of data with h in front, and makes md describe it.
func (h rfh2) wrap(md *mq.Descriptor, data []byte) []byte {
	length := h.length()
	w := writer{make([]byte, 0, length+len(data)), orderOf(h.inner.encoding)}
	w.text("RFH", 4)
	w.int(2)
	w.int(int32(length))
	w.content(h.inner)
	w.int(0)
	w.int(mq.CCSIDUTF8)
	for _, folder := range h.folders {
		w.int(int32(padded(len(folder))))
		w.text(folder, padded(len(folder)))
	}
	h.inner.wrapper(FormatRFH2).describe(md)
	return append(w.b, data...)
}

// AddProperties returns a copy of data with an MQRFH2 in front, or data itself if there are no properties.
func AddProperties(md *mq.Descriptor, properties Properties, data []byte) ([]byte, error) {
	if len(properties) == 0 {
		return data, nil
	}
	folders, err := encodeFolders(properties)
	if err != nil {
		return nil, err
	}
	return addFolders(md, folders, data)
}

func addFolders(md *mq.Descriptor, folders []string, data []byte) ([]byte, error) {
	h := rfh2{contentOf(md), folders}
	if h.length() > MaxPropertiesLength {
		return nil, mq.Errorf(mq.PropertiesTooBig, "the properties take %d bytes and the limit is %d: move data to the body",
			h.length(), MaxPropertiesLength)
	}
	return h.wrap(md, data), nil
}

// TakeProperties returns the properties in the MQRFH2 headers at the start of data, if any, and the
// rest of data. Folders that hold no properties stay, in an MQRFH2 at the start of the rest.
func TakeProperties(md *mq.Descriptor, data []byte) (Properties, []byte, error) {
	properties := propertiesFor(md)
	rest, err := takeFolders(md, data, properties)
	if err != nil {
		return nil, nil, err
	}
	return properties, rest, nil
}

// propertiesFor returns nil for data that has no MQRFH2.
func propertiesFor(md *mq.Descriptor) Properties {
	if md.Format != FormatRFH2 {
		return nil
	}
	return Properties{}
}

func takeFolders(md *mq.Descriptor, data []byte, into collector) ([]byte, error) {
	others, rest, err := readChain(contentOf(md), data, into)
	if err != nil {
		return nil, err
	}
	if len(others.folders) > 0 {
		return others.wrap(md, rest), nil
	}
	others.inner.describe(md)
	return rest, nil
}

// Split returns the parts of a message for a reader that knows no MQRFH2: the properties, the text of
// the folders that hold none or cannot be read, and the body, which md then describes. Only a header
// whose lengths are wrong stays in the body.
func Split(md *mq.Descriptor, data []byte) (properties Properties, folders []string, body []byte) {
	for body = data; md.Format == FormatRFH2; {
		h, rest, err := decodeRFH2(contentOf(md), body, MaxPropertiesLength-(len(data)-len(body)))
		if err != nil {
			break
		}
		if properties == nil {
			properties = Properties{}
		}
		for _, folder := range h.folders {
			if taken, err := decodeFolder(folder, properties); !taken || err != nil {
				folders = append(folders, strings.ToValidUTF8(strings.TrimRight(folder, space), "\uFFFD"))
			}
		}
		h.inner.describe(md)
		body = rest
	}
	return properties, folders, body
}

// FolderName is the name under which the folder at this index of Split's is shown among the properties.
func FolderName(index int) string { return "mqext.Folder" + strconv.Itoa(index+1) }

// PeekProperties returns a message's properties, which may lie behind a dead-letter header. It
// changes nothing. data need hold no more than the first HeadersLength bytes of the message.
func PeekProperties(md *mq.Descriptor, data []byte) (Properties, error) {
	inner := *md
	if inner.Format == FormatDeadLetter {
		var err error
		if _, data, err = TakeDeadLetter(&inner, data); err != nil {
			return nil, err
		}
	}
	properties := propertiesFor(&inner)
	if _, _, err := readChain(contentOf(&inner), data, properties); err != nil {
		return nil, err
	}
	return properties, nil
}

// HeadersLength is the most of a message's data that PeekProperties reads.
const HeadersLength = DeadLetterLength + MaxPropertiesLength

// MayHaveProperties reports whether data of this format is worth reading for PeekProperties.
func MayHaveProperties(format string) bool { return format == FormatRFH2 || format == FormatDeadLetter }

// readChain reads consecutive MQRFH2 headers. others has the folders that hold no properties, and describes rest.
func readChain(first content, data []byte, into collector) (others rfh2, rest []byte, err error) {
	others.inner, rest = first, data
	for others.inner.format == FormatRFH2 {
		var h rfh2
		if h, rest, err = decodeRFH2(others.inner, rest, MaxPropertiesLength-(len(data)-len(rest))); err != nil {
			return rfh2{}, nil, err
		}
		for _, folder := range h.folders {
			taken, err := decodeFolder(folder, into)
			if err != nil {
				return rfh2{}, nil, err
			}
			if !taken {
				others.folders = append(others.folders, folder)
			}
		}
		others.inner = h.inner
	}
	return others, rest, nil
}
