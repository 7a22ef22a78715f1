package keystore

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"slices"
)

const (
	oidPBES2    = "1.2.840.113549.1.5.13"
	oidPBKDF2   = "1.2.840.113549.1.5.12"
	oidHMACSHA1 = "1.2.840.113549.2.7"

	// These bound the work on one key to a second or two, and on one file to some seconds. Tools use
	// 600,000 iterations for a key at most.
	maxKeyIterations  = 2_000_000
	maxFileIterations = 10_000_000

	maxKeyLength = 64
)

// hashes has each hash under its own identifier and under that of its HMAC.
var hashes = map[string]func() hash.Hash{
	"1.3.14.3.2.26": sha1.New, oidHMACSHA1: sha1.New,
	"2.16.840.1.101.3.4.2.4": sha256.New224, "1.2.840.113549.2.8": sha256.New224,
	"2.16.840.1.101.3.4.2.1": sha256.New, "1.2.840.113549.2.9": sha256.New,
	"2.16.840.1.101.3.4.2.2": sha512.New384, "1.2.840.113549.2.10": sha512.New384,
	"2.16.840.1.101.3.4.2.3": sha512.New, "1.2.840.113549.2.11": sha512.New,
}

// A blockCipher is used in CBC mode.
type blockCipher struct {
	keyLength int
	withKey   func(key []byte) (cipher.Block, error)
}

// pkcs12Ciphers are those whose key and IV come from PKCS#12's own derivation, with SHA-1.
var pkcs12Ciphers = map[string]blockCipher{
	"1.2.840.113549.1.12.1.3": {24, des.NewTripleDESCipher},
	"1.2.840.113549.1.12.1.4": {16, func(key []byte) (cipher.Block, error) {
		return des.NewTripleDESCipher(slices.Concat(key, key[:8]))
	}},
	"1.2.840.113549.1.12.1.5": {16, func(key []byte) (cipher.Block, error) { return newRC2(key), nil }},
	"1.2.840.113549.1.12.1.6": {5, func(key []byte) (cipher.Block, error) { return newRC2(key), nil }},
}

var pbes2Ciphers = map[string]blockCipher{
	"2.16.840.1.101.3.4.1.2":  {16, aes.NewCipher},
	"2.16.840.1.101.3.4.1.22": {24, aes.NewCipher},
	"2.16.840.1.101.3.4.1.42": {32, aes.NewCipher},
	"1.2.840.113549.3.7":      {24, des.NewTripleDESCipher},
}

// A secret is a password, from which keys are derived.
type secret struct {
	text       string
	wide       []byte // as PKCS#12 encodes it
	iterations int    // spent so far
}

func newSecret(password string) *secret {
	return &secret{text: password, wide: toUTF16(password + "\x00")}
}

// spend counts the work for a key of this length, in which each digest takes all the iterations.
func (s *secret) spend(iterations, length, digestSize int) error {
	if iterations < 1 {
		return errDamaged
	}
	if iterations > maxKeyIterations {
		return fmt.Errorf("a key in it takes over %d iterations to derive: export it with fewer", maxKeyIterations)
	}
	s.iterations += iterations * ((length + digestSize - 1) / digestSize)
	if s.iterations > maxFileIterations {
		return fmt.Errorf("its keys take over %d iterations to derive: export it with fewer", maxFileIterations)
	}
	return nil
}

// What derive makes.
const (
	forKey = 1
	forIV  = 2
	forMAC = 3
)

// derive is the key derivation of RFC 7292, appendix B.2.
func (s *secret) derive(newHash func() hash.Hash, purpose byte, salt []byte, iterations, length int) ([]byte, error) {
	h := newHash()
	if err := s.spend(iterations, length, h.Size()); err != nil {
		return nil, err
	}
	size := h.BlockSize()
	input := slices.Concat(fillBlocks(salt, size), fillBlocks(s.wide, size))
	var key []byte
	for len(key) < length {
		sum := append(bytes.Repeat([]byte{purpose}, size), input...)
		for range iterations {
			h.Reset()
			h.Write(sum)
			sum = h.Sum(sum[:0])
		}
		key = append(key, sum...)
		addend := fillBlocks(sum, size)
		for block := range slices.Chunk(input, size) {
			carry := 1
			for i := size - 1; i >= 0; i-- {
				carry += int(block[i]) + int(addend[i])
				block[i], carry = byte(carry), carry>>8
			}
		}
	}
	return key[:length], nil
}

// fillBlocks repeats data up to the next multiple of size.
func fillBlocks(data []byte, size int) []byte {
	filled := make([]byte, (len(data)+size-1)/size*size)
	for i := range filled {
		filled[i] = data[i%len(data)]
	}
	return filled
}

// pbkdf2 derives a key as {PBKDF2, {salt, iterations, key length or nothing, HMAC or nothing}} says.
func (s *secret) pbkdf2(function value, length int) ([]byte, error) {
	if id := function.at(0).oid(); id != oidPBKDF2 {
		return nil, unsupported(id)
	}
	parameters, hashID := function.at(1), oidHMACSHA1
	for _, p := range parameters.children {
		if p.tag == tagSequence {
			hashID = p.at(0).oid()
		}
	}
	if hashes[hashID] == nil {
		return nil, unsupported(hashID)
	}
	if length < 1 || length > maxKeyLength {
		return nil, errDamaged
	}
	iterations := parameters.at(1).integer()
	if err := s.spend(iterations, length, hashes[hashID]().Size()); err != nil {
		return nil, err
	}
	return pbkdf2.Key(hashes[hashID], s.text, parameters.at(0).bytes(), iterations, length)
}

// cipherFor returns the cipher and IV for {algorithm, parameters}.
func (s *secret) cipherFor(algorithm value) (block cipher.Block, iv []byte, err error) {
	id, parameters := algorithm.at(0).oid(), algorithm.at(1)
	var key []byte
	c, known := pkcs12Ciphers[id]
	switch {
	case known:
		salt, iterations := parameters.at(0).bytes(), parameters.at(1).integer()
		if iv, err = s.derive(sha1.New, forIV, salt, iterations, des.BlockSize); err != nil {
			return nil, nil, err
		}
		key, err = s.derive(sha1.New, forKey, salt, iterations, c.keyLength)
	case id == oidPBES2:
		id, iv = parameters.at(1, 0).oid(), parameters.at(1, 1).bytes()
		if c, known = pbes2Ciphers[id]; !known {
			return nil, nil, unsupported(id)
		}
		key, err = s.pbkdf2(parameters.at(0), c.keyLength)
	default:
		err = unsupported(id)
	}
	if err != nil {
		return nil, nil, err
	}
	block, err = c.withKey(key)
	return block, iv, err
}

// decrypt returns the sequence that is encrypted in data. Anything else shows a wrong password.
func decrypt(algorithm value, data []byte, password *secret) (value, error) {
	block, iv, err := password.cipherFor(algorithm)
	if err != nil {
		return value{}, err
	}
	if len(iv) != block.BlockSize() || len(data)%block.BlockSize() != 0 {
		return value{}, errDamaged
	}
	plain := make([]byte, len(data))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, data)
	v, err := parse(plain)
	padding := plain[len(v.raw):]
	wanted := bytes.Repeat([]byte{byte(len(padding))}, len(padding))
	if err != nil || v.tag != tagSequence || !bytes.Equal(padding, wanted) {
		return value{}, ErrPassword
	}
	return v, nil
}
