package main

import (
	"fmt"
	"reflect"
	"strings"
)

// bigEndian is MQENC_NATIVE for a COBOL program, whose BINARY items are big-endian on every processor.
const bigEndian = 273

// copybooks returns one file of constants for each header, and two files for each structure: NAMEV has initial values,
// and NAMEL, for the linkage section, has none.
func copybooks(t *table) map[string]string {
	const comment = "      *> Troika's MQI, under the Apache License 2.0. Generated.\n"
	books := map[string]*strings.Builder{}
	for _, c := range t.constants {
		name := strings.ToUpper(strings.TrimSuffix(c.header, "c")) + "V.cpy"
		if books[name] == nil {
			books[name] = new(strings.Builder)
		}
		books[name].WriteString(constantItem(c))
	}
	files := map[string]string{}
	for name, book := range books {
		files[name] = comment + book.String()
	}
	for _, s := range t.structures {
		name := "C" + strings.Replace(s.name, "CHARV", "CHRV", 1)
		files[name+"V.cpy"] = comment + group(10, s.name, s.fields, 0, s.size, true)
		files[name+"L.cpy"] = comment + group(10, s.name, s.fields, 0, s.size, false)
	}
	return files
}

// item gives each clause a line, which keeps the longest within column 72.
func item(level int, name string, clauses ...string) string {
	return fmt.Sprintf("       %d %s.\n", level, strings.Join(append([]string{name}, clauses...), "\n           "))
}

func constantItem(c constant) string {
	name := strings.ReplaceAll(c.name, "_", "-")
	switch value := c.value.(type) {
	case string:
		return item(10, name, fmt.Sprintf("PIC X(%d)", len(value)), textValue(value))
	case rune:
		return item(10, name, "PIC X", textValue(string(value)))
	}
	number, picture := c.value.(int64), "PIC S9(9) BINARY"
	if c.name == "MQENC_NATIVE" {
		number = bigEndian
	}
	if max(number, -number) > 999_999_999 {
		picture = "PIC S9(18) BINARY"
	}
	return item(10, name, picture, fmt.Sprint("VALUE ", number))
}

func textValue(text string) string {
	switch trimmed := strings.TrimRight(text, " "); {
	case trimmed == "":
		return "VALUE SPACES"
	case strings.Trim(text, "\x00") == "":
		return "VALUE LOW-VALUES"
	case text[0] < ' ':
		return fmt.Sprintf("VALUE X'%X'", text)
	default:
		return "VALUE '" + trimmed + "'"
	}
}

// group declares the fields that lie from start to end, with a filler wherever C has padding.
func group(level int, name string, fields []field, start, end int, values bool) string {
	book, at := item(level, name), start
	pad := func(to int) {
		if to > at {
			book += item(level+5, "FILLER", fmt.Sprintf("PIC X(%d)", to-at))
		}
	}
	for _, f := range fields {
		pad(f.offset)
		at = f.offset + f.size
		fieldName := name + "-" + strings.ToUpper(f.name)
		if f.fields != nil {
			book += group(level+5, fieldName, f.fields, f.offset, at, values)
			continue
		}
		picture, value := clauses(f)
		if values {
			book += item(level+5, fieldName, picture, value)
		} else {
			book += item(level+5, fieldName, picture)
		}
	}
	pad(end)
	return book
}

func clauses(f field) (picture, value string) {
	elements := f.elements()
	switch first := elements[0]; first.Kind() {
	case reflect.Uint64:
		return "POINTER", "VALUE NULL"
	case reflect.Uint8:
		var text []byte
		for _, element := range elements {
			text = append(text, byte(element.Uint()))
		}
		if strings.HasPrefix(f.typeName, "MQCHAR") {
			text = []byte(strings.TrimRight(string(text), "\x00"))
		}
		return fmt.Sprintf("PIC X(%d)", f.size), textValue(string(text))
	default:
		picture, number := "PIC S9(9) BINARY", first.Int()
		if first.Kind() == reflect.Int64 {
			picture = "PIC S9(18) BINARY"
		}
		if f.count > 0 {
			picture += fmt.Sprint(" OCCURS ", f.count)
		}
		if strings.HasSuffix(f.name, "Encoding") && number != 0 {
			number = bigEndian
		}
		return picture, fmt.Sprint("VALUE ", number)
	}
}
