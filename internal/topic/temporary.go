package topic

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"strings"
)

// A temporary topic's string is TEMP/, then random characters, then a mark of the user who made it. So its owner is
// known with nothing stored, after a failover too. One that a JMS client has made has no mark.
const randomLength, markLength = 26, 16

// private matches such a string, also below the topic root of a channel.
var private = regexp.MustCompile(`(^|/)TEMP/([A-Z2-7]{26})([A-Z2-7]{16})?$`)

// NewTemporary returns a topic string that nobody can guess, and to which only owner may subscribe.
func NewTemporary(owner string) string {
	random := rand.Text()[:randomLength]
	return "TEMP/" + random + mark(random, owner)
}

func mark(random, owner string) string {
	digest := sha256.Sum256([]byte(random + owner))
	return base32.StdEncoding.EncodeToString(digest[:])[:markLength]
}

// IsPrivate reports whether a string is a temporary topic's. No wildcard matches such a topic.
func IsPrivate(s string) bool { return strings.Contains(s, "TEMP/") && private.MatchString(s) }

// IsOwnedBy reports whether a temporary topic's string has this user's mark, and whether it has any.
func IsOwnedBy(s, user string) (owned, marked bool) {
	parts := private.FindStringSubmatch(s)
	if parts == nil || parts[3] == "" {
		return false, false
	}
	return parts[3] == mark(parts[2], user), true
}
