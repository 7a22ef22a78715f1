package pki

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/troika-mq/troika/internal/pki/internal/keystore"
)

// A PEM repository is certificates and keys in any order. As in the output of
// `openssl pkcs12`, a line before a block gives its label. Other text between blocks is ignored.
//
//	friendlyName: ibmwebspheremqqm1
//	-----BEGIN CERTIFICATE-----
const (
	labelKey  = "friendlyName"
	beginMark = "-----BEGIN "
	endMark   = "-----END "
)

// derSequence is how a certificate begins.
const derSequence = 0x30

// ErrPassword says that a file needs another password.
var ErrPassword = keystore.ErrPassword

func decode(data []byte, password string) (items []Item, err error) {
	// PEM is ASCII, so this is all that UTF-16 and byte order marks need.
	text := strings.NewReplacer("\x00", "", "\xff\xfe", "", "\xfe\xff", "", "\xef\xbb\xbf", "").Replace(string(data))
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if strings.Contains(text, beginMark) {
		items, err = decodePEM(text, password)
	} else {
		items, err = decodeBinary(data, password)
	}
	switch {
	case errors.Is(err, ErrPassword) && strings.HasPrefix(password, "<MQ"):
		return nil, fmt.Errorf("%w: it is encrypted by IBM's runmqicred, so give the password itself", err)
	case errors.Is(err, ErrPassword):
		return nil, fmt.Errorf("%w (a .sth file is not read)", err)
	case err == nil && len(items) == 0:
		return nil, errors.New("it holds no certificate and no private key")
	}
	return items, err
}

// decodeBinary reads one certificate or key, or a file that holds several.
func decodeBinary(data []byte, password string) ([]Item, error) {
	c, certificateErr := x509.ParseCertificate(data)
	if certificateErr == nil {
		return []Item{{Certificate: c}}, nil
	}
	if key, err := parseKey(data); err == nil {
		return []Item{{Key: key}}, nil
	}
	entries, err := keystore.Read(data, password)
	if errors.Is(err, keystore.ErrUnknown) && bytes.HasPrefix(data, []byte{derSequence}) {
		return nil, fmt.Errorf("it is no certificate that can be read: %w", certificateErr)
	}
	if err != nil {
		return nil, err
	}
	items := make([]Item, len(entries))
	for i, entry := range entries {
		items[i] = Item{Label: entry.Label, Trusted: entry.Trusted}
		if entry.Key != nil {
			items[i].Key, err = parseKey(entry.Key)
		} else {
			items[i].Certificate, err = x509.ParseCertificate(entry.Certificate)
		}
		if err != nil {
			return nil, fmt.Errorf("entry %d, labelled %.80q: %w", i+1, entry.Label, err)
		}
	}
	return items, nil
}

// decodePEM fails on a damaged block, which pem.Decode would pass over.
func decodePEM(text, password string) (items []Item, err error) {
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
		block = append(append(block, line...), '\n')
		if !strings.HasPrefix(line, endMark) {
			continue
		}
		decoded, _ := pem.Decode(block)
		if decoded == nil || bytes.Count(block, []byte(beginMark)) > 1 {
			break
		}
		if items, err = appendBlock(items, decoded, label, password); err != nil {
			return nil, fmt.Errorf("line %d: %w", begun, err)
		}
		block, label = nil, ""
	}
	if block != nil {
		return nil, fmt.Errorf("line %d: the PEM block is damaged or cut short: put a whole copy back", begun)
	}
	return items, nil
}

func appendBlock(items []Item, block *pem.Block, label, password string) ([]Item, error) {
	var more []Item
	var err error
	switch block.Type {
	case "CERTIFICATE", "X509 CERTIFICATE", "PKCS7", "PKCS #7 SIGNED DATA", "CMS", "ENCRYPTED PRIVATE KEY":
		more, err = decodeBinary(block.Bytes, password) // Microsoft's authorities call a PKCS#7 chain a CERTIFICATE.
	case "TRUSTED CERTIFICATE":
		more, err = decodeTrusted(block.Bytes)
	case "X509 CRL":
		err = errors.New("it is a revocation list: put it in a file NAME.crl beside the key repository")
	default: // such as EC PARAMETERS, which is passed over
		if strings.HasSuffix(block.Type, "PRIVATE KEY") {
			more = make([]Item, 1)
			more[0].Key, err = decodeKey(block, password)
		}
	}
	if len(more) == 1 {
		more[0].Label = label
	}
	return append(items, more...), err
}

// decodeTrusted reads OpenSSL's certificate with trust settings. One that is marked as rejected for
// any use is passed over, since a repository trusts a certificate for all.
func decodeTrusted(data []byte) ([]Item, error) {
	var certificate asn1.RawValue
	var settings struct {
		Trusted  []asn1.ObjectIdentifier `asn1:"optional"`
		Rejected []asn1.ObjectIdentifier `asn1:"optional,tag:0"`
	}
	rest, err := asn1.Unmarshal(data, &certificate)
	if err == nil && len(rest) > 0 {
		_, err = asn1.Unmarshal(rest, &settings)
	}
	if err != nil || len(settings.Rejected) > 0 {
		return nil, err
	}
	c, err := x509.ParseCertificate(certificate.FullBytes)
	return []Item{{Certificate: c}}, err
}

func decodeKey(block *pem.Block, password string) (crypto.Signer, error) {
	if block.Headers["DEK-Info"] == "" {
		return parseKey(block.Bytes)
	}
	//nolint:staticcheck // Its weakness is the file's, and OpenSSL still writes these.
	der, err := x509.DecryptPEMBlock(block, []byte(password))
	if err != nil && !errors.Is(err, x509.IncorrectPasswordError) {
		return nil, err
	}
	key, err := parseKey(der)
	if err != nil {
		return nil, ErrPassword
	}
	return key, nil
}

func parseKey(der []byte) (crypto.Signer, error) {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	key, _ := x509.ParsePKCS8PrivateKey(der) // nil is no signer either
	if s, ok := key.(crypto.Signer); ok {
		return s, nil
	}
	return nil, errors.New("the private key is damaged, or is not RSA, ECDSA or Ed25519")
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
	hasControl := strings.ContainsFunc(text, func(c rune) bool { return c < ' ' })
	if text == "" || len(text) > 256 || text != strings.TrimSpace(text) || hasControl {
		return fmt.Errorf("%.80q cannot be a label: use up to 256 printable characters, with no blank at either end", text)
	}
	return nil
}
