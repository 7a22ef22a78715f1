//go:build nextformat

package store

// FormatLevel is one more than the release's, in a build for testing upgrades.
const FormatLevel = 3
