package keystore

import (
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
)

// A PKCS#12 file (RFC 7292):
//
//	PFX:           version, {data, [0] octets of a list of ContentInfo}, MacData or nothing
//	ContentInfo:   data, [0] octets of a list of SafeBag
//	           or  encryptedData, [0] {version, {data, algorithm, [0] the same, encrypted}}
//	SafeBag:       type, [0] value, a set of {attribute, a set of values}
//	MacData:       {{algorithm, parameters}, digest}, salt, iterations
const (
	oidKeyBag         = "1.2.840.113549.1.12.10.1.1"
	oidShroudedKeyBag = "1.2.840.113549.1.12.10.1.2"
	oidCertificateBag = "1.2.840.113549.1.12.10.1.3"
	oidNestedBag      = "1.2.840.113549.1.12.10.1.6"

	oidFriendlyName = "1.2.840.113549.1.9.20"
	oidJavaTrust    = "2.16.840.1.113894.746875.1.1"
	oidPBMAC1       = "1.2.840.113549.1.5.14"
)

var errKeyPassword = errors.New("a private key in it has a password of its own: " +
	"give it the file's, as with `keytool -keypasswd`")

func readPKCS12(file value, password string) ([]Entry, error) {
	content, key := file.at(1, 1, 0).bytes(), newSecret(password)
	mac := file.at(2)
	if mac.raw != nil {
		err := checkMAC(mac, content, key)
		if errors.Is(err, ErrPassword) && password == "" { // Tools differ on how no password is encoded.
			key.wide = nil
			err = checkMAC(mac, content, key)
		}
		if err != nil {
			return nil, err
		}
	}
	safes, err := parse(content)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, safe := range safes.children {
		bags, err := openSafe(safe, key)
		if err == nil {
			entries, err = appendBags(entries, bags, key)
		}
		if errors.Is(err, ErrPassword) && mac.raw != nil {
			return nil, errKeyPassword
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func checkMAC(mac value, content []byte, password *secret) (err error) {
	var key []byte
	algorithm := mac.at(0, 0)
	hashID := algorithm.at(0).oid()
	if hashID == oidPBMAC1 { // RFC 9579
		hashID = algorithm.at(1, 1, 0).oid()
	}
	newHash := hashes[hashID]
	switch {
	case newHash == nil:
		return unsupported(hashID)
	case algorithm.at(0).oid() == oidPBMAC1:
		key, err = password.pbkdf2(algorithm.at(1, 0), algorithm.at(1, 0, 1, 2).integer())
	default:
		key, err = password.derive(newHash, forMAC, mac.at(1).bytes(), max(mac.at(2).integer(), 1), newHash().Size())
	}
	if err != nil {
		return err
	}
	sum := hmac.New(newHash, key)
	sum.Write(content)
	if !hmac.Equal(sum.Sum(nil), mac.at(0, 1).bytes()) {
		return ErrPassword
	}
	return nil
}

func openSafe(safe value, password *secret) (bags value, err error) {
	switch kind := safe.at(0).oid(); kind {
	case oidData:
		return parse(safe.at(1, 0).bytes())
	case oidEncryptedData:
		encrypted := safe.at(1, 0, 1)
		return decrypt(encrypted.at(1), encrypted.at(2).bytes(), password)
	default:
		return value{}, unsupported(kind)
	}
}

// appendBags passes over bags of other kinds, such as Java's secret keys, which TLS has no use for.
func appendBags(entries []Entry, bags value, password *secret) (_ []Entry, err error) {
	for _, bag := range bags.children {
		entry, held := attributesOf(bag), bag.at(1, 0)
		switch bag.at(0).oid() {
		case oidCertificateBag:
			entry.Certificate = held.at(1, 0).bytes()
		case oidKeyBag:
			entry.Key = held.raw
		case oidShroudedKeyBag:
			held, err = decrypt(held.at(0), held.at(1).bytes(), password)
			entry.Key = held.raw
		case oidNestedBag:
			entries, err = appendBags(entries, held, password)
		}
		if err != nil {
			return nil, err
		}
		if entry.Certificate != nil || entry.Key != nil {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

func attributesOf(bag value) (entry Entry) {
	for _, attribute := range bag.at(2).children {
		switch attribute.at(0).oid() {
		case oidFriendlyName:
			entry.Label = strings.TrimRight(fromUTF16(attribute.at(1, 0).bytes()), "\x00")
		case oidJavaTrust:
			entry.Trusted = true
		}
	}
	return entry
}

func fromUTF16(data []byte) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.BigEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

func toUTF16(text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		data = binary.BigEndian.AppendUint16(data, unit)
	}
	return data
}

func unsupported(oid string) error {
	if oid == "" {
		return errDamaged
	}
	return fmt.Errorf("it is protected by the algorithm %.60s, which Troika lacks: "+
		"convert it to PEM with `openssl pkcs12 -nodes` or `openssl pkey`", oid)
}
