package rest

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/header"
)

// propertyHeader holds a message's properties, with commas between them:
//
//	colour;"red";string,size;3;int
const propertyHeader = "ibm-mq-usr"

const (
	// systemHeader has the same form, and holds the properties that belong to JMS and the queue manager.
	systemHeader = "troika-properties"
	// omittedHeader counts the properties that an answer leaves out.
	omittedHeader = "troika-properties-omitted"
)

// plainName matches the names that need no quotes. Whoever put the message may have written any.
var plainName = regexp.MustCompile(`^[\pL\pN_$.-]+$`)

// maxProperties keeps an answer's header within what clients and proxies accept.
const maxProperties = 8 << 10

var propertyPattern = regexp.MustCompile(`^\s*([^;,\s]+)\s*;\s*("(?:[^"\\]|\\.)*"|[^;,"]*)\s*(?:;\s*(\w+)\s*)?(?:,|$)`)

func readProperties(lines []string) (header.Properties, error) {
	properties := header.Properties{}
	for rest := strings.Join(lines, ","); rest != ""; {
		parts := propertyPattern.FindStringSubmatch(rest)
		if parts == nil || !header.IsApplicationName(parts[1]) {
			return nil, badRequest(`%s takes name;value;type, such as colour;"red";string, not %.60q.`, propertyHeader, rest)
		}
		value, err := readProperty(strings.TrimSpace(parts[2]), strings.ToLower(parts[3]))
		if err != nil {
			return nil, badRequest("The property %.60q is wrong: %.200v.", parts[1], err)
		}
		properties[parts[1]], rest = value, rest[len(parts[0]):]
	}
	return properties, nil
}

func readProperty(text, kind string) (_ any, err error) {
	if strings.HasPrefix(text, `"`) {
		if text, err = strconv.Unquote(text); err != nil {
			return nil, err
		}
	}
	switch kind {
	case "", "string":
		return text, nil
	case "boolean":
		return strconv.ParseBool(text)
	case "byte":
		n, err := strconv.ParseInt(text, 10, 8)
		return int8(n), err
	case "short":
		n, err := strconv.ParseInt(text, 10, 16)
		return int16(n), err
	case "int", "integer":
		n, err := strconv.ParseInt(text, 10, 32)
		return int32(n), err
	case "long":
		return strconv.ParseInt(text, 10, 64)
	case "float":
		n, err := strconv.ParseFloat(text, 32)
		return float32(n), err
	case "double":
		return strconv.ParseFloat(text, 64)
	case "bytes":
		return hex.DecodeString(text)
	case "null":
		if text != "" {
			return nil, errors.New("a null has no value")
		}
		return nil, nil
	}
	return nil, fmt.Errorf("its type is %.20q, not string, boolean, byte, short, int, long, float, double, bytes or null",
		kind)
}

func writeProperty(name string, value any) string {
	text, kind := fmt.Sprint(value), ""
	switch value := value.(type) {
	case nil:
		text, kind = "", "null"
	case []byte:
		text, kind = hex.EncodeToString(value), "bytes"
	case string:
		text, kind = strconv.QuoteToASCII(value), "string"
	case bool:
		kind = "boolean"
	case int8:
		kind = "byte"
	case int16:
		kind = "short"
	case int32:
		kind = "int"
	case int64:
		kind = "long"
	case float32:
		kind = "float"
	case float64:
		kind = "double"
	}
	if !plainName.MatchString(name) {
		name = strconv.QuoteToASCII(name)
	}
	return name + ";" + text + ";" + kind
}

// writeProperties returns the header lines for as many properties as fit in room bytes, and the number
// of the others. A line is longer than maxProperties only if one property is.
func writeProperties(properties header.Properties, room int) (lines http.Header, omitted int) {
	lines = http.Header{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		item, key := writeProperty(name, properties[name]), systemHeader
		if header.IsApplicationName(name) {
			key = propertyHeader
		}
		if len(item) >= room {
			omitted++
			continue
		}
		room -= len(item) + 1
		if last := len(lines[key]) - 1; last >= 0 && len(lines[key][last])+len(item) < maxProperties {
			lines[key][last] += "," + item
		} else {
			lines[key] = append(lines[key], item)
		}
	}
	return lines, omitted
}

// A propertyChoice is the query parameter "properties": what to do if they exceed maxProperties.
type propertyChoice string

const (
	// allOrRefuse is the default of a get, which would otherwise destroy the rest.
	allOrRefuse    propertyChoice = ""
	allProperties  propertyChoice = "all"
	someProperties propertyChoice = "some"
)

func readPropertyChoice(r *Request, usual propertyChoice) (propertyChoice, error) {
	switch choice := propertyChoice(r.URL.Query().Get("properties")); choice {
	case "":
		return usual, nil
	case allProperties, someProperties:
		return choice, nil
	default:
		return "", badRequest("properties takes all or some, not %.40q.", choice)
	}
}

// headers returns the lines of an answer for the properties of the message with this id.
func (c propertyChoice) headers(properties header.Properties, id string) (http.Header, error) {
	room := maxProperties
	if c == allProperties {
		room = math.MaxInt
	}
	lines, omitted := writeProperties(properties, room)
	if omitted > 0 && c == allOrRefuse {
		return nil, refuse(http.StatusNotAcceptable, idBadRequest,
			"Add properties=all to the query if the client takes longer headers, "+
				"or properties=some to lose those that do not fit.",
			"Message %s stays on the queue, because its properties take more than %d bytes of headers.", id, maxProperties)
	}
	if omitted > 0 {
		lines[omittedHeader] = []string{strconv.Itoa(omitted)}
	}
	return lines, nil
}
