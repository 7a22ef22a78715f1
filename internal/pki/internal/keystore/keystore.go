// Package keystore takes certificates and keys out of the binary files that other tools write:
// PKCS#12, PKCS#7, encrypted PKCS#8 and Java's JKS. It only reads, and leaves the certificates and
// keys themselves to crypto/x509.
//
// No Go library can do this. In go-pkcs12, DecodeChain takes one key, and neither it nor
// DecodeTrustStore returns labels. ToPEM does, but it is deprecated and wants exactly two safes. All
// three take only strict DER, which IBM's tools do not write. Its key derivation and its RC2 are not
// exported, and x/crypto/pkcs12 is an older, frozen copy of it. The tests read what go-pkcs12 writes.
package keystore

import (
	"bytes"
	"errors"
)

// ErrPassword says that a file needs another password.
var ErrPassword = errors.New("the password is missing or wrong")

// ErrUnknown says that data is of no kind that Read knows.
var ErrUnknown = errors.New("it is neither PEM nor PKCS#12, PKCS#7, JKS or DER: put a whole copy back")

// An Entry is a certificate in DER or a private key in PKCS#8.
type Entry struct {
	Label            string
	Certificate, Key []byte
	Trusted          bool // the file marks the certificate as one to trust
}

// The content types of PKCS#7.
const (
	oidData          = "1.2.840.113549.1.7.1"
	oidSignedData    = "1.2.840.113549.1.7.2"
	oidEncryptedData = "1.2.840.113549.1.7.6"
)

// Read returns the entries of a file.
func Read(data []byte, password string) ([]Entry, error) {
	switch {
	case bytes.HasPrefix(data, []byte(jksMagic)):
		return readJKS(data, password)
	case bytes.HasPrefix(data, []byte(jceksMagic)):
		return nil, errors.New("it is a JCEKS file: convert it with `keytool -importkeystore -deststoretype pkcs12`")
	case len(data) == 0 || data[0] != tagSequence|constructed:
		return nil, ErrUnknown
	}
	file, err := parse(data)
	switch {
	case err != nil:
		return nil, err
	case file.at(0).oid() == oidSignedData:
		return readPKCS7(file), nil
	case file.at(0).tag == tagInteger && file.at(1, 0).oid() == oidData:
		return readPKCS12(file, password)
	case file.at(0, 0).oid() != "" && len(file.children) == 2:
		key, err := decrypt(file.at(0), file.at(1).bytes(), newSecret(password))
		return []Entry{{Key: key.raw}}, err
	}
	return nil, ErrUnknown
}

// readPKCS7 returns the certificates of a SignedData, which is how authorities hand out a chain.
//
//	ContentInfo: type, [0] {version, digests, content, [0] certificates, [1] revocation lists, signers}
func readPKCS7(file value) (entries []Entry) {
	if certificates := file.at(1, 0, 3); certificates.tag == tagExplicit {
		for _, c := range certificates.children {
			entries = append(entries, Entry{Certificate: c.raw})
		}
	}
	return entries
}
