package access

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/crypto/argon2"
)

// A hash is stored in the PHC string format, so each carries its own cost:
//
//	$argon2id$v=19$m=KiB,t=passes,p=1$salt$key
const (
	hashPrefix = "$argon2id$v=19$"
	hashCost   = "m=%d,t=%d,p=1"

	hashMemory, hashPasses = 19 << 10, 2
	mostMemory, mostPasses = 256 << 10, 16
	saltLength, keyLength  = 16, 32
)

var hashEncoding = base64.RawStdEncoding

func formatHash(salt, key []byte) string {
	return hashPrefix + fmt.Sprintf(hashCost, hashMemory,
		hashPasses) + "$" + hashEncoding.EncodeToString(salt) + "$" + hashEncoding.EncodeToString(key)
}

func hashPassword(password string) string {
	salt := make([]byte, saltLength)
	_, _ = rand.Read(salt) // it never fails
	return formatHash(salt, argon2.IDKey([]byte(password), salt, hashPasses, hashMemory, 1, keyLength))
}

// decoyHash fits no password. Checking it takes as long as checking a real one.
var decoyHash = formatHash(make([]byte, saltLength), make([]byte, keyLength))

func fitsHash(password, hash string) bool {
	rest, known := strings.CutPrefix(hash, hashPrefix)
	parts := strings.Split(rest, "$")
	if !known || len(parts) != 3 {
		return false
	}
	var memory, passes uint32
	_, costErr := fmt.Sscanf(parts[0], hashCost, &memory, &passes)
	salt, saltErr := hashEncoding.DecodeString(parts[1])
	key, keyErr := hashEncoding.DecodeString(parts[2])
	if errors.Join(costErr, saltErr, keyErr) != nil || memory > mostMemory || passes < 1 || passes > mostPasses {
		return false
	}
	return subtle.ConstantTimeCompare(key, argon2.IDKey([]byte(password), salt, passes, memory, 1, keyLength)) == 1
}

var accountName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}$`)

// CheckName says why a stored user or group cannot have a name. Those that pass are safe in a shell.
func CheckName(name string) error {
	if !accountName.MatchString(name) {
		return fmt.Errorf("%.80q is not a name of up to 64 of A-Z a-z 0-9 _ . @ - that starts with a letter, a digit or _",
			name)
	}
	return nil
}
