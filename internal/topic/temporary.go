package topic

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"regexp"
)

// A temporary topic's string is TEMP/, then random characters, then a mark of the user who made it. So its owner is
// known with nothing stored, after a failover too.
const randomLength, markLength = 26, 16

// private matches such a string, also below the topic root of a channel.
var private = regexp.MustCompile(`(^|/)TEMP/[A-Z2-7]{42}$`)

// NewTemporary returns a topic string that nobody can guess, and to which only owner may subscribe.
func NewTemporary(owner string) string {
	random := rand.Text()[:randomLength]
	return "TEMP/" + random + mark(random, owner)
}

func mark(random, owner string) string {
	digest := sha256.Sum256([]byte(random + owner))
	return base32.StdEncoding.EncodeToString(digest[:])[:markLength]
}

// IsPrivate reports whether NewTemporary has made a string. No wildcard matches such a topic.
func IsPrivate(s string) bool {
	last := len(s) - randomLength - markLength - 1
	return last > 0 && s[last] == '/' && private.MatchString(s)
}

// IsOwnedBy reports whether NewTemporary has made a string for this user.
func IsOwnedBy(s, user string) bool {
	if !IsPrivate(s) {
		return false
	}
	name := s[len(s)-randomLength-markLength:]
	return name[randomLength:] == mark(name[:randomLength], user)
}
