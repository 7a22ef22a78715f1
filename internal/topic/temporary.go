package topic

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"regexp"
	"strings"
)

// A temporary topic's string is TEMP/, then random characters, then a mark of the user who made it. So its owner is
// known with nothing stored, after a failover too. A client that makes its own does not know which user it runs as, so
// its string is TEMP/ and the digest of a random key, which it gives when it subscribes.
const randomLength, markLength, lockLength = 26, 16, sha256.Size

// private matches such a string, also below the topic root of a channel.
var private = regexp.MustCompile(`(^|/)TEMP/([A-Z2-7]{26})([A-Z2-7]{16}|[A-Z2-7]{6})?$`)

// Locked returns the string of the temporary topic that only those who have a key may subscribe to.
func Locked(key string) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	lock := sha256.Sum256([]byte(key))
	for i, b := range lock {
		lock[i] = alphabet[int(b)%len(alphabet)]
	}
	return "TEMP/" + string(lock[:])
}

// CutKey takes the key off a string that is Locked(key) + key. It returns any other string as it is.
func CutKey(s string) (_ string, found bool) {
	if end := len("TEMP/") + lockLength; len(s) == end+randomLength && s[:end] == Locked(s[end:]) {
		return s[:end], true
	}
	return s, false
}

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

// IsOwnedBy reports whether a temporary topic's string has this user's mark, and whether it has any mark or lock.
func IsOwnedBy(s, user string) (owned, marked bool) {
	parts := private.FindStringSubmatch(s)
	if parts == nil || parts[3] == "" {
		return false, false
	}
	return parts[3] == mark(parts[2], user), true
}
