package keystore

import (
	"crypto/sha1"
	"crypto/subtle"
	"slices"

	"golang.org/x/crypto/cryptobyte"
)

// A JKS file, in which numbers are big-endian, and each text and block follows its length:
//
//	file:         magic, version u32, count u32, entries, SHA-1 of the password, jksSalt and all before
//	entry:        1 u32, alias, date u64, key block, count u32, certificates
//	          or  2 u32, alias, date u64, certificate
//	certificate:  type text (only in version 2), block
const (
	jksMagic   = "\xfe\xed\xfe\xed"
	jceksMagic = "\xce\xce\xce\xce"
	jksSalt    = "Mighty Aphrodite"

	jksKeyEntry     = 1
	jksTrustedEntry = 2
)

type jksReader struct {
	cryptobyte.String
	version  uint32
	password []byte
}

func readJKS(data []byte, password string) ([]Entry, error) {
	end := len(data) - sha1.Size
	if end < len(jksMagic) {
		return nil, errDamaged
	}
	r := jksReader{String: data[len(jksMagic):end], password: toUTF16(password)}
	var count uint32
	ok := r.ReadUint32(&r.version) && r.ReadUint32(&count)
	var entries []Entry
	for ; ok && count > 0; count-- {
		entries, ok = r.appendEntry(entries)
	}
	if !ok || !r.Empty() {
		return nil, errDamaged
	}
	if !digestIs(data[end:], r.password, []byte(jksSalt), data[:end]) {
		return nil, ErrPassword
	}
	for i, entry := range entries {
		if entry.Key == nil {
			continue
		}
		var err error
		if entries[i].Key, err = r.unprotect(entry.Key); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func digestIs(want []byte, parts ...[]byte) bool {
	sum := sha1.Sum(slices.Concat(parts...))
	return subtle.ConstantTimeCompare(sum[:], want) == 1
}

// appendEntry leaves a key protected.
func (r *jksReader) appendEntry(entries []Entry) (_ []Entry, ok bool) {
	var kind uint32
	var alias cryptobyte.String
	ok = r.ReadUint32(&kind) && r.ReadUint16LengthPrefixed(&alias) && r.Skip(8)
	certificates := uint32(1)
	if kind == jksKeyEntry {
		key := Entry{Label: string(alias)}
		ok = ok && r.readBlock(&key.Key) && r.ReadUint32(&certificates)
		entries = append(entries, key)
	} else if kind != jksTrustedEntry {
		return nil, false
	}
	for ; ok && certificates > 0; certificates-- {
		c := Entry{Label: string(alias), Trusted: kind == jksTrustedEntry}
		var format cryptobyte.String
		ok = (r.version == 1 || r.ReadUint16LengthPrefixed(&format)) && r.readBlock(&c.Certificate)
		entries, alias = append(entries, c), nil // The rest of a chain has no label.
	}
	return entries, ok
}

func (r *jksReader) readBlock(block *[]byte) bool {
	var length uint32
	return r.ReadUint32(&length) && r.ReadBytes(block, int(length))
}

// unprotect reads {algorithm, octets}. The octets are a salt, the key XORed with a chain of
// digests that starts from the salt, and a digest of the key.
func (r *jksReader) unprotect(protected []byte) ([]byte, error) {
	v, err := parse(protected)
	data := v.at(1).bytes()
	if err != nil || len(data) < 2*sha1.Size {
		return nil, errDamaged
	}
	pad, key := [sha1.Size]byte(data), slices.Clone(data[sha1.Size:len(data)-sha1.Size])
	for part := range slices.Chunk(key, sha1.Size) {
		pad = sha1.Sum(slices.Concat(r.password, pad[:]))
		subtle.XORBytes(part, part, pad[:])
	}
	if !digestIs(data[len(data)-sha1.Size:], r.password, key) {
		return nil, errKeyPassword
	}
	return key, nil
}
