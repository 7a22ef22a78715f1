package config

import (
	"regexp"
	"strings"
)

const variableName = `[A-Za-z][A-Za-z0-9_]{0,47}`

var (
	insertPattern   = regexp.MustCompile(`\+` + variableName + `\+`)
	variablePattern = regexp.MustCompile(`^` + variableName + `$`)
)

// Expand replaces each insert such as +QMNAME+ whose name, in upper case, is in values. It leaves
// the others, and returns the first of them. A value is not searched for inserts.
func Expand(text string, values map[string]string) (expanded, unknown string) {
	expanded = insertPattern.ReplaceAllStringFunc(text, func(insert string) string {
		value, known := values[strings.ToUpper(strings.Trim(insert, "+"))]
		if known {
			return value
		}
		if unknown == "" {
			unknown = insert
		}
		return insert
	})
	return expanded, unknown
}
