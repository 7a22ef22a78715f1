package pki

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"software.sslmate.com/src/go-pkcs12"
)

// A PEM repository is certificates and unencrypted keys in any order. As in the output of
// `openssl pkcs12`, a line before a block gives its label. Other text between blocks is ignored.
//
//	friendlyName: ibmwebspheremqqm1
//	-----BEGIN CERTIFICATE-----
const (
	labelKey  = "friendlyName"
	beginMark = "-----BEGIN "
	endMark   = "-----END "
)

// ErrPassword says that a PKCS#12 file needs another password.
var ErrPassword = errors.New("the password is missing or wrong")

func decode(data []byte, password string) ([]Item, error) {
	// PEM is ASCII, so this is all that UTF-16 and byte order marks need.
	text := strings.NewReplacer("\x00", "", "\xff\xfe", "", "\xfe\xff", "", "\xef\xbb\xbf", "").Replace(string(data))
	const sequence = 0x30 // how DER begins
	switch {
	case strings.Contains(text, beginMark):
		return decodePEM(text)
	case len(data) == 0 || data[0] != sequence:
		return nil, errors.New("it is neither PEM nor PKCS#12: put a whole copy back, or convert it with `keytool -importkeystore` if it is a JKS file")
	}
	if c, err := x509.ParseCertificate(data); err == nil {
		return []Item{{Certificate: c}}, nil
	}
	if key, err := parseKey(data); err == nil {
		return []Item{{Key: key}}, nil
	}
	return decodePKCS12(data, password)
}

// decodePEM fails on a damaged block, which pem.Decode would pass over.
func decodePEM(text string) (items []Item, err error) {
	var label string
	var block []byte
	number, begun := 0, 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if block == nil && !strings.HasPrefix(line, beginMark) {
			if value, ok := strings.CutPrefix(line, labelKey+":"); ok {
				label = strings.TrimSpace(value)
			}
			continue
		}
		if block == nil {
			begun = number
		}
		if block = append(append(block, line...), '\n'); !strings.HasPrefix(line, endMark) {
			continue
		}
		decoded, _ := pem.Decode(block)
		if decoded == nil || bytes.Count(block, []byte(beginMark)) > 1 {
			break
		}
		if items, err = appendBlock(items, decoded, label); err != nil {
			return nil, fmt.Errorf("line %d: %w", begun, err)
		}
		block, label = nil, ""
	}
	switch {
	case block != nil:
		return nil, fmt.Errorf("line %d: the PEM block is damaged or cut short: put a whole copy back", begun)
	case len(items) == 0:
		return nil, errors.New("it holds no certificate and no private key")
	}
	return items, nil
}

func appendBlock(items []Item, block *pem.Block, label string) (_ []Item, err error) {
	item := Item{Label: label}
	switch {
	case block.Type == "CERTIFICATE":
		item.Certificate, err = x509.ParseCertificate(block.Bytes)
	case block.Type == "ENCRYPTED PRIVATE KEY", block.Headers["DEK-Info"] != "":
		err = errors.New("the private key is encrypted: decrypt it with `openssl pkey`, or use a PKCS#12 file")
	case strings.HasSuffix(block.Type, "PRIVATE KEY"):
		item.Key, err = parseKey(block.Bytes)
	case block.Type == "PKCS7":
		err = errors.New("it is PKCS#7: convert it with `openssl pkcs7 -print_certs`")
	case block.Type == "X509 CRL":
		err = errors.New("it is a revocation list, and Troika checks none: remove it")
	default: // such as EC PARAMETERS
		return items, nil
	}
	return append(items, item), err
}

func parseKey(der []byte) (crypto.Signer, error) {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	key, _ := x509.ParsePKCS8PrivateKey(der) // nil is no signer either
	return signer(key)
}

func signer(key any) (crypto.Signer, error) {
	if s, ok := key.(crypto.Signer); ok {
		return s, nil
	}
	return nil, errors.New("the private key is damaged, or is not RSA, ECDSA or Ed25519")
}

// decodePKCS12 tries each of the library's readers, since none takes every file.
func decodePKCS12(data []byte, password string) (items []Item, err error) {
	blocks, err := pkcs12.ToPEM(data, password) //nolint:staticcheck // It alone gives labels and several keys, and parseKey takes its raw keys.
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword) && strings.HasPrefix(password, "<MQ"):
		return nil, fmt.Errorf("%w: it is encrypted by IBM's runmqicred, so give the password itself", ErrPassword)
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return nil, fmt.Errorf("%w (a .sth file is not read)", ErrPassword)
	case err == nil && len(blocks) > 0:
		for _, block := range blocks {
			if items, err = appendBlock(items, block, block.Headers[labelKey]); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	key, own, certificates, err := pkcs12.DecodeChain(data, password)
	if err == nil {
		s, err := signer(key)
		if err != nil {
			return nil, err
		}
		items = []Item{{Key: s}, {Certificate: own}}
	} else if certificates, _ = pkcs12.DecodeTrustStore(data, password); len(certificates) == 0 {
		return nil, fmt.Errorf("it cannot be read as PKCS#12 (%v): convert it to PEM with `openssl pkcs12 -nodes`", err)
	}
	for _, c := range certificates {
		items = append(items, Item{Certificate: c})
	}
	return items, nil
}

// Encode returns items as PEM.
func Encode(items []Item) ([]byte, error) {
	var out []byte
	for _, item := range items {
		if item.Label != "" {
			if err := CheckLabel(item.Label); err != nil {
				return nil, err
			}
			out = fmt.Appendf(out, "%s: %s\n", labelKey, item.Label)
		}
		if item.Certificate != nil {
			out = append(out, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: item.Certificate.Raw})...)
			continue
		}
		der, err := x509.MarshalPKCS8PrivateKey(item.Key)
		if err != nil {
			return nil, err
		}
		out = append(out, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})...)
	}
	return out, nil
}

// Items returns the repository's content, the personal certificates first.
func (r *Repository) Items() (items []Item) {
	for _, p := range r.Personal {
		items = append(items, p.Items()...)
	}
	for _, c := range r.Trusted {
		items = append(items, Item{Certificate: c})
	}
	return items
}

// Items returns the certificate and its key.
func (p Personal) Items() []Item {
	return []Item{{Label: p.Label, Certificate: p.Certificate}, {Label: p.Label, Key: p.Key}}
}

// CheckLabel says why text cannot be a label, or returns nil.
func CheckLabel(text string) error {
	if text == "" || len(text) > 256 || text != strings.TrimSpace(text) || strings.ContainsFunc(text, func(c rune) bool { return c < ' ' }) {
		return fmt.Errorf("%.80q cannot be a label: use up to 256 printable characters, with no blank at either end", text)
	}
	return nil
}
