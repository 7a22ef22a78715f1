// Package cmqc is the table of the MQI: every constant under its C name, and every structure with its initial values.
// The C headers and COBOL copybooks are generated from it, at command level 940. The MQCD also has the later
// version 13, without which the binding for Node.js does not build.
//
// Each structure has exactly the memory layout that a 64-bit C program gives it, and a constant NAME_LENGTH_n says how
// much of it version n covers. A file named for a header holds that header's constants.
//
// The table holds names, numbers and layouts only. Those facts were taken from two projects under the Apache License
// 2.0, mq-golang (IBM) and libmqm-sys (Warren Spits), and from IBM's public reference.
package cmqc

import (
	"bytes"
	"unsafe"
)

// Bytes returns the memory of one of this package's structures. It is no copy: writing to it fills in the structure.
func Bytes[T any](structure *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(structure)), unsafe.Sizeof(*structure))
}

// Text returns a character field's value, which ends at a null and has no trailing blanks.
func Text(field []byte) string {
	field, _, _ = bytes.Cut(field, []byte{0})
	return string(bytes.TrimRight(field, " "))
}

// SetText fills a character field with as much of the text as fits, and pads it with blanks.
func SetText(field []byte, text string) {
	for n := copy(field, text); n < len(field); n++ {
		field[n] = ' '
	}
}
