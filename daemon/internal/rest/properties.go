package rest

import (
	"fmt"
	"maps"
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
	}
	return nil, fmt.Errorf("its type is %.20q, not string, boolean, byte, short, int, long, float or double", kind)
}

// writeProperties leaves out byte strings, null values, and whatever is past maxProperties.
func writeProperties(properties header.Properties) string {
	var items []string
	room := maxProperties
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		text, kind := fmt.Sprint(properties[name]), ""
		switch properties[name].(type) {
		case string:
			text, kind = strconv.QuoteToASCII(text), "string"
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
		if item := name + ";" + text + ";" + kind; kind != "" && header.IsApplicationName(name) && len(item) < room {
			items, room = append(items, item), room-len(item)-1
		}
	}
	return strings.Join(items, ",")
}
