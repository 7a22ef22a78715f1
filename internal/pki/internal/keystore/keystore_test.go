package keystore

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"testing"

	"software.sslmate.com/src/go-pkcs12"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// written returns a file from an independent encoder, and the certificate and key in it.
func written(encoder *pkcs12.Encoder, password string) (file, certificate, key []byte) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	certificate = must(
		x509.CreateCertificate(rand.Reader, new(x509.Certificate), new(x509.Certificate), private.Public(), private))
	file = must(encoder.WithIterations(2).Encode(private, must(x509.ParseCertificate(certificate)), nil, password))
	return file, certificate, must(x509.MarshalPKCS8PrivateKey(private))
}

// indefinite encodes v as a streaming tool does, with no lengths and with octets in pieces.
func indefinite(v value) []byte {
	const tagOctets = 4
	out := []byte{v.tag | constructed, 0x80}
	switch {
	case v.raw[0] == tagOctets:
		for piece := range slices.Chunk(v.content, 100) {
			out = append(append(out, tagOctets, byte(len(piece))), piece...)
		}
	case v.children == nil:
		return v.raw
	}
	for _, child := range v.children {
		out = append(out, indefinite(child)...)
	}
	return append(out, 0, 0)
}

func TestPKCS12InEachProtection(t *testing.T) {
	for name, encoder := range map[string]*pkcs12.Encoder{
		"RC2": pkcs12.LegacyRC2, "3DES": pkcs12.LegacyDES, "AES": pkcs12.Modern2023, "PBMAC1": pkcs12.Modern2026,
	} {
		for _, password := range []string{"", "sésame"} {
			file, certificate, key := written(encoder, password)
			for _, data := range [][]byte{file, indefinite(must(parse(file)))} {
				got, err := Read(data, password)
				if err != nil || len(got) != 2 || !bytes.Equal(got[0].Certificate, certificate) || !bytes.Equal(got[1].Key, key) {
					t.Errorf("%s with %q: %d entries, %v", name, password, len(got), err)
				}
			}
			if _, err := Read(file, "other"); !errors.Is(err, ErrPassword) {
				t.Errorf("%s with a wrong password: %v", name, err)
			}
		}
	}
}

func TestNoDamageGoesUnseen(t *testing.T) {
	file, certificate, key := written(pkcs12.LegacyRC2, "pw")
	for n := range file {
		if _, err := Read(file[:n], "pw"); err == nil {
			t.Fatalf("a file that is cut at %d is read", n)
		}
		changed := slices.Clone(file)
		changed[n] ^= 1
		got, err := Read(changed, "pw")
		if err == nil && (len(got) != 2 || !bytes.Equal(got[0].Certificate, certificate) || !bytes.Equal(got[1].Key, key)) {
			t.Fatalf("a change at %d gives other entries", n)
		}
	}
}

func TestLimits(t *testing.T) {
	if _, err := parse(append(bytes.Repeat([]byte{0x30, 0x80}, 100), make([]byte, 200)...)); err == nil {
		t.Error("100 levels are read")
	}
	// {{3DES, {a salt, 2^30 iterations}}, no data}
	slow := must(hex.DecodeString("301b3017060a2a864886f70d010c010330090401000204400000000400"))
	if _, err := Read(slow, "pw"); err == nil || !strings.Contains(err.Error(), "iterations") {
		t.Error(err)
	}
	if err := newSecret("pw").spend(maxKeyIterations+1, 32, 32); err == nil {
		t.Error("one key may take the iterations of a whole file")
	}
	if s := newSecret("pw"); s.spend(maxKeyIterations, 64, 20) != nil || s.spend(maxKeyIterations, 32, 20) == nil {
		t.Error("a key of several digests does not count for each")
	}
}

func FuzzRead(f *testing.F) {
	file, _, _ := written(pkcs12.Passwordless, "")
	f.Add(file)
	file, _, _ = written(pkcs12.Modern2023, "")
	f.Add(indefinite(must(parse(file))))
	f.Add([]byte(jksMagic + "\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x01" + strings.Repeat("\x00", 38)))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := Read(data, "")
		for _, entry := range entries {
			if entry.Certificate != nil && entry.Key != nil {
				t.Error("an entry is both a certificate and a key")
			}
		}
	})
}
