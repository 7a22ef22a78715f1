//go:build !nextformat

package store

// FormatLevel is the highest level of the record formats that this release reads.
const FormatLevel = 2
