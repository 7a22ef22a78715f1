package main

import (
	"embed"
	"fmt"
	"reflect"
	"strings"
)

// text holds the parts of the headers that are no table: the elementary types and the functions.
//
//go:embed text
var text embed.FS

func part(name string) string {
	content, _ := text.ReadFile("text/" + name + ".h") // most headers have no such part
	return string(content)
}

const notice = "Troika's MQI, under the Apache License 2.0. Generated: do not edit."

func headers(t *table) map[string]string {
	files := map[string]string{"cmqstrc.h": guarded("cmqstrc", nameFunctions(t))}
	for _, name := range []string{"cmqc", "cmqxc", "cmqcfc", "cmqbc", "cmqpsc"} {
		var b strings.Builder
		b.WriteString(part(name + "-types"))
		for _, c := range t.constants {
			if c.header == name {
				b.WriteString(define(c))
			}
		}
		for _, s := range t.structures {
			if s.header == name {
				b.WriteString(declare(s))
			}
		}
		if name == "cmqxc" {
			fmt.Fprintf(&b, "#define MQCD_CLIENT_CONN_DEFAULT %s\n", initializer(t.clientChannel.fields))
		}
		files[name+".h"] = guarded(name, b.String()+part(name+"-calls"))
	}
	return files
}

func guarded(name, body string) string {
	guard := strings.ToUpper(name[1:]) + "_INCLUDED"
	include := "#include <cmqc.h>\n"
	if name == "cmqc" {
		include = "#include <stddef.h>\n"
	}
	return fmt.Sprintf(`/* %s */
#ifndef %s
#define %[2]s
%s
#ifdef __cplusplus
extern "C" {
#endif

%s
#ifdef __cplusplus
}
#endif
#endif
`, notice, guard, include, body)
}

// define writes macros, because bindings choose their features with #if defined.
func define(c constant) string {
	switch value := c.value.(type) {
	case string:
		return fmt.Sprintf("#define %s %s\n#define %[1]s_ARRAY %[3]s\n",
			c.name, strings.ReplaceAll(fmt.Sprintf("%q", value), `\x00`, `\0`), characters([]byte(value)))
	case rune:
		return fmt.Sprintf("#define %s %s\n", c.name, characters([]byte{byte(value)}))
	case int64:
		if value < 0 {
			return fmt.Sprintf("#define %s (%d)\n", c.name, value)
		}
	}
	return fmt.Sprintf("#define %s %d\n", c.name, c.value)
}

func characters(text []byte) string {
	quoted := make([]string, len(text))
	for n, c := range text {
		if quoted[n] = fmt.Sprintf("%q", c); c < ' ' {
			quoted[n] = fmt.Sprintf(`'\%o'`, c)
		}
	}
	return strings.Join(quoted, ",")
}

func declare(s structure) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\ntypedef struct tag%s %[1]s;\ntypedef %[1]s *P%[1]s;\ntypedef P%[1]s *PP%[1]s;\nstruct tag%[1]s {\n",
		s.name)
	for _, f := range s.fields {
		if f.count > 0 {
			fmt.Fprintf(&b, "  %s %s[%d];\n", f.typeName, f.name, f.count)
		} else {
			fmt.Fprintf(&b, "  %s %s;\n", f.typeName, f.name)
		}
	}
	fmt.Fprintf(&b, "};\n#define %s_DEFAULT %s\n", s.name, initializer(s.fields))
	return b.String()
}

// initializer spells text out in characters, because C++ refuses a literal that leaves no room for its null.
func initializer(fields []field) string {
	values := make([]string, len(fields))
	for n, f := range fields {
		switch kind := f.initial.Kind(); {
		case kind == reflect.Struct:
			values[n] = "{" + initializer(f.fields) + "}"
		case kind == reflect.Uint64:
			values[n] = "NULL"
		case kind == reflect.Array && f.initial.IsZero():
			values[n] = "{0}"
		case kind == reflect.Array:
			values[n] = "{" + literals(f.elements()) + "}"
		default:
			values[n] = literals(f.elements())
		}
	}
	return strings.Join(values, ", \\\n  ")
}

func literals(values []reflect.Value) string {
	spelled := make([]string, len(values))
	for n, value := range values {
		if spelled[n] = fmt.Sprint(value); value.Kind() == reflect.Uint8 {
			spelled[n] = characters([]byte{byte(value.Uint())})
		}
	}
	return strings.Join(spelled, ",")
}

// nameFunctions defines a function such as MQRC_STR for each family of numbers. They are weak, so that any number of a
// program's files may include the header.
func nameFunctions(t *table) string {
	var families []string
	cases, named := map[string]string{}, map[string]bool{}
	for _, c := range t.constants {
		family, rest, _ := strings.Cut(c.name, "_")
		number, isNumber := c.value.(int64)
		key := fmt.Sprint(family, " ", number)
		if !isNumber || family == "MQ" || named[key] || describesFamily(family, rest) {
			continue
		}
		if cases[family] == "" {
			families = append(families, family)
		}
		named[key] = true
		cases[family] += fmt.Sprintf("  case %d: return (char *)%q;\n", number, c.name)
	}
	var b strings.Builder
	for _, family := range families {
		fmt.Fprintf(&b, "char *%s_STR(MQLONG value);\n__attribute__((weak)) char *%[1]s_STR(MQLONG value) {\n"+
			"  switch (value) {\n%s  default: return (char *)\"\";\n  }\n}\n", family, cases[family])
	}
	return b.String()
}

// describesFamily reports whether a constant is a bound of its family, or a structure's length or version.
func describesFamily(family, rest string) bool {
	switch rest {
	case "FIRST", "LAST", "LAST_USED":
		return family != "MQCFC"
	case "CURRENT_LENGTH", "CURRENT_VERSION":
		return true
	}
	return strings.HasPrefix(rest, "LENGTH_") || strings.HasPrefix(rest, "VERSION_")
}

// layouts lists, for the library, each structure's lengths by version, and the offset and size of each of its numbers.
func layouts(t *table) string {
	var b strings.Builder
	fmt.Fprintf(&b, "/* %s */\n", notice)
	for _, s := range t.structures {
		fmt.Fprintf(&b, "#define %s_LENGTHS", s.name)
		for _, length := range t.lengths(s.name) {
			fmt.Fprintf(&b, " %d,", length)
		}
		fmt.Fprintf(&b, "\n#define %s_NUMBERS%s\n", s.name, numberPlaces(s.fields))
	}
	return b.String()
}

func numberPlaces(fields []field) (places string) {
	for _, f := range fields {
		places += numberPlaces(f.fields)
		for n, value := range f.elements() {
			if size := int(value.Type().Size()); value.CanInt() {
				places += fmt.Sprintf(" {%d, %d},", f.offset+n*size, size)
			}
		}
	}
	return places
}
