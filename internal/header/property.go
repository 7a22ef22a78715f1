package header

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"

	"github.com/troika-mq/troika/internal/mq"
)

// Properties are a message's properties by name. A value is a string, bool, int8, int16, int32,
// int64, float32, float64, []byte or nil; an int is written as an int64.
//
// A plain name lives in the usr folder. A name with dots gives its folder first, as in mcd.Msd.
// Names that are read are in the form that Canonical gives.
type Properties map[string]any

// Limits of a name. What comes before its last dot is stored once and repeated in each name that is
// read, so its limit bounds the memory that a header can cost.
const (
	maxNameLength   = 4095
	maxPrefixLength = 255
	maxNameDepth    = 16

	nameLimits = "a name has at most 16 parts and 4095 bytes, and 255 bytes before its last dot"
)

func withinLimits(path string) bool {
	return len(path) <= maxNameLength && strings.LastIndexByte(path, '.') <= maxPrefixLength &&
		strings.Count(path, ".") < maxNameDepth
}

// jmsFields are the properties that JMS has names for, with the type of those that are numbers.
var jmsFields = []struct{ name, path, dataType string }{
	{"JMSCorrelationID", "jms.Cid", ""},
	{"JMSDeliveryMode", "jms.Dlv", "i4"},
	{"JMSDestination", "jms.Dst", ""},
	{"JMSExpiration", "jms.Exp", "i8"},
	{"JMSPriority", "jms.Pri", "i4"},
	{"JMSReplyTo", "jms.Rto", ""},
	{"JMSTimestamp", "jms.Tms", "i8"},
	{"JMSType", "mcd.Type", ""},
	{"JMSXGroupID", "jms.Gid", ""},
	{"JMSXGroupSeq", "jms.Seq", "i4"},
}

// Canonical returns the one name among a property's synonyms under which it is read: colour for
// usr.colour, and JMSType for mcd.Type.
func Canonical(name string) string {
	if plain, ok := strings.CutPrefix(name, "usr."); ok && !strings.Contains(plain, ".") {
		return plain
	}
	for _, field := range jmsFields {
		if field.path == name {
			return field.name
		}
	}
	return name
}

// Path returns the folder, groups and element that hold a property, joined by dots.
func Path(name string) (string, error) {
	for _, field := range jmsFields {
		if field.name == name {
			return field.path, nil
		}
	}
	path := name
	if !strings.Contains(name, ".") {
		path = "usr." + name
	}
	if !withinLimits(path) {
		return "", mq.Errorf(mq.PropertyNameError, "property name %.40q... is too long: %s", name, nameLimits)
	}
	for part := range strings.SplitSeq(path, ".") {
		if !isName(part) {
			return "", mq.Errorf(mq.PropertyNameError,
				"%q is not a property name: use letters, digits, _, $ and -, start with a letter, _ or $, "+
					"and put dots only between parts", name)
		}
	}
	return path, nil
}

func isName(s string) bool {
	for i, r := range s {
		if !unicode.IsLetter(r) && r != '_' && r != '$' && (i == 0 || !unicode.IsDigit(r) && r != '-') {
			return false
		}
	}
	return s != ""
}

// impliedType returns the type of an element that has no dt attribute.
func impliedType(path string) string {
	for _, field := range jmsFields {
		if field.path == path {
			return field.dataType
		}
	}
	return ""
}

// formatValue returns the dt attribute and the text of a value other than nil.
func formatValue(value any) (dataType, text string, ok bool) {
	switch v := value.(type) {
	case string:
		return "", v, true
	case bool:
		if v {
			return "boolean", "1", true
		}
		return "boolean", "0", true
	case int8:
		return "i1", strconv.Itoa(int(v)), true
	case int16:
		return "i2", strconv.Itoa(int(v)), true
	case int32:
		return "i4", strconv.Itoa(int(v)), true
	case int:
		return "i8", strconv.Itoa(v), true
	case int64:
		return "i8", strconv.FormatInt(v, 10), true
	case float32:
		return "r4", formatFloat(float64(v), 32), true
	case float64:
		return "r8", formatFloat(v, 64), true
	case []byte:
		return "bin.hex", strings.ToUpper(hex.EncodeToString(v)), true
	}
	return "", "", false
}

// formatFloat spells infinity as Java reads it.
func formatFloat(v float64, bits int) string {
	return strings.Replace(strings.TrimPrefix(strconv.FormatFloat(v, 'G', -1, bits), "+"), "Inf", "Infinity", 1)
}

// parseValue is the reverse of formatValue. Text of a type that it does not know is a string.
func parseValue(dataType, text string) (any, error) {
	trimmed := strings.TrimSpace(text)
	switch strings.ToLower(dataType) {
	case "boolean":
		return strconv.ParseBool(trimmed)
	case "i1":
		return parseInt[int8](trimmed, 8)
	case "i2":
		return parseInt[int16](trimmed, 16)
	case "i4":
		return parseInt[int32](trimmed, 32)
	case "i8", "int":
		return parseInt[int64](trimmed, 64)
	case "r4":
		v, err := strconv.ParseFloat(trimmed, 32)
		return float32(v), err
	case "r8":
		return strconv.ParseFloat(trimmed, 64)
	case "bin.hex":
		return hex.DecodeString(trimmed)
	}
	return text, nil
}

func parseInt[T int8 | int16 | int32 | int64](text string, bits int) (any, error) {
	v, err := strconv.ParseInt(text, 10, bits)
	return T(v), err
}

// The properties that the queue manager gives a publication.
const (
	TopicString    = "mqps.Top"
	SubscriberData = "mqps.Sud" // the subscription's USERDATA
	Retained       = "mqps.Ret" // true in a copy that was made from a retained publication
)
