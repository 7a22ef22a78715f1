package pki

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
)

// A CipherSpec is the protocol versions and cipher suites that one of MQ's names allows.
type CipherSpec struct {
	Name        string
	least, most uint16
	suite       uint16 // 0 for any
}

// AnyCipher allows all that Troika speaks, apart from the suites that have a Weakness.
var AnyCipher = CipherSpec{"ANY_TLS12_OR_HIGHER", tls.VersionTLS12, tls.VersionTLS13, 0}

var cipherSpecs = []CipherSpec{
	AnyCipher,
	{"ANY", tls.VersionTLS12, tls.VersionTLS13, 0},
	{"ANY_TLS12", tls.VersionTLS12, tls.VersionTLS12, 0},
	{"ANY_TLS13", tls.VersionTLS13, tls.VersionTLS13, 0},
	{"ANY_TLS13_OR_HIGHER", tls.VersionTLS13, tls.VersionTLS13, 0},
	{"TLS_AES_128_GCM_SHA256", tls.VersionTLS13, tls.VersionTLS13, tls.TLS_AES_128_GCM_SHA256},
	{"TLS_AES_256_GCM_SHA384", tls.VersionTLS13, tls.VersionTLS13, tls.TLS_AES_256_GCM_SHA384},
	{"TLS_CHACHA20_POLY1305_SHA256", tls.VersionTLS13, tls.VersionTLS13, tls.TLS_CHACHA20_POLY1305_SHA256},
	{"ECDHE_ECDSA_AES_128_GCM_SHA256", tls.VersionTLS12, tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256},
	{"ECDHE_ECDSA_AES_256_GCM_SHA384", tls.VersionTLS12, tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384},
	{"ECDHE_RSA_AES_128_GCM_SHA256", tls.VersionTLS12, tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256},
	{"ECDHE_RSA_AES_256_GCM_SHA384", tls.VersionTLS12, tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384},
	{"ECDHE_ECDSA_AES_128_CBC_SHA256", tls.VersionTLS12, tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256},
	{"ECDHE_RSA_AES_128_CBC_SHA256", tls.VersionTLS12, tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256},
	{"TLS_RSA_WITH_AES_128_CBC_SHA256", tls.VersionTLS12, tls.VersionTLS12, tls.TLS_RSA_WITH_AES_128_CBC_SHA256},
	{"TLS_RSA_WITH_AES_128_GCM_SHA256", tls.VersionTLS12, tls.VersionTLS12, tls.TLS_RSA_WITH_AES_128_GCM_SHA256},
	{"TLS_RSA_WITH_AES_256_GCM_SHA384", tls.VersionTLS12, tls.VersionTLS12, tls.TLS_RSA_WITH_AES_256_GCM_SHA384},
}

// flaws says, by a part of its name, what is wrong with one of MQ's CipherSpecs.
var flaws = []struct{ part, why string }{
	{"NULL", "encrypts nothing"},
	{"RC4", "uses a broken cipher"},
	{"RC2", "uses a broken cipher"},
	{"DES_", "uses a broken cipher"},
	{"_SHA_US", "belongs to SSL 3.0"},
	{"TLS_RSA_WITH_", "has no forward secrecy"},
	{"_CBC_", "uses CBC, which is open to timing attacks"},
	{"_CCM_", "is not implemented"},
}

// ParseCipherSpec returns the CipherSpec of a name, in any case.
func ParseCipherSpec(name string) (CipherSpec, error) {
	name = strings.ToUpper(strings.TrimSpace(name))
	var names []string
	for _, spec := range cipherSpecs {
		if spec.Name == name {
			return spec, nil
		}
		if spec.Weakness() == nil {
			names = append(names, spec.Name)
		}
	}
	if err := (CipherSpec{Name: name}).Weakness(); err != nil {
		return CipherSpec{}, err
	}
	return CipherSpec{}, fmt.Errorf("%.64q is not a CipherSpec: use one of %s", name, strings.Join(names, ", "))
}

// Weakness says what is wrong with a CipherSpec, or returns nil. No alias includes such a suite: it
// is spoken only on a channel that names it.
func (s CipherSpec) Weakness() error {
	for _, flaw := range flaws {
		if strings.Contains(s.Name, flaw.part) {
			return fmt.Errorf("%.64q %s: use %s", s.Name, flaw.why, AnyCipher.Name)
		}
	}
	return nil
}

// Allows reports whether a handshake has come out as the CipherSpec asks.
func (s CipherSpec) Allows(state tls.ConnectionState) bool {
	agreed := func(other CipherSpec) bool { return other.suite == state.CipherSuite && s.includes(other) }
	return s.least <= state.Version && state.Version <= s.most && slices.ContainsFunc(cipherSpecs, agreed)
}

// includes reports whether the one suite of other is among those of s, whatever their versions.
func (s CipherSpec) includes(other CipherSpec) bool {
	return other.suite != 0 && (s.suite == other.suite || s.suite == 0 && other.Weakness() == nil)
}

// Config returns settings that allow no more than the CipherSpec. Sessions are never resumed, so
// each connection is checked against the repository as it is then.
func (s CipherSpec) Config() *tls.Config {
	config := &tls.Config{MinVersion: s.least, MaxVersion: s.most, SessionTicketsDisabled: true}
	for _, other := range cipherSpecs {
		if other.most == tls.VersionTLS12 && s.includes(other) {
			config.CipherSuites = append(config.CipherSuites, other.suite)
		}
	}
	return config
}

// ClientConfig is Config for the calling end. As in MQ, the host's name is not checked: verify alone judges
// the other end. The zero CipherSpec offers every suite, so that the channel's SSLCIPH can choose.
func (s CipherSpec) ClientConfig(own func() *tls.Certificate, verify func(tls.ConnectionState) error) *tls.Config {
	config := s.Config()
	if s == (CipherSpec{}) {
		config = AnyCipher.Config()
		for _, spec := range cipherSpecs {
			if spec.Weakness() != nil {
				config.CipherSuites = append(config.CipherSuites, spec.suite)
			}
		}
	}
	config.InsecureSkipVerify, config.VerifyConnection = true, verify
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own(), nil }
	return config
}

// ServerConfig is Config for the answer to one hello.
//
// crypto/tls has no setting for the suites of TLS 1.3, and chooses among those in the hello. So if the
// client offers the one that the CipherSpec names, this removes the others from the parsed hello. The
// handshake's transcript is not affected, and the caller still checks the result with Allows.
func (s CipherSpec) ServerConfig(hello *tls.ClientHelloInfo) *tls.Config {
	if s.least == tls.VersionTLS13 && s.suite != 0 && slices.Contains(hello.CipherSuites, s.suite) {
		for i, offered := range hello.CipherSuites {
			if tls.TLS_AES_128_GCM_SHA256 <= offered && offered <= tls.TLS_CHACHA20_POLY1305_SHA256 {
				hello.CipherSuites[i] = s.suite
			}
		}
	}
	return s.Config()
}

// Security describes a connection's TLS in MQ's terms. It is empty without TLS.
type Security struct {
	Protocol, CipherSpec string
	Subject, Issuer      string // of the other end's certificate, if it has sent one
}

// SecurityOf describes what a handshake has agreed.
func SecurityOf(state tls.ConnectionState) Security {
	s := Security{Protocol: "TLSV12", CipherSpec: tls.CipherSuiteName(state.CipherSuite)}
	if state.Version == tls.VersionTLS13 {
		s.Protocol = "TLSV13"
	}
	for _, spec := range cipherSpecs {
		if spec.suite == state.CipherSuite {
			s.CipherSpec = spec.Name
		}
	}
	if chain := state.PeerCertificates; len(chain) > 0 {
		s.Subject, s.Issuer = Subject(chain[0]).String(), Issuer(chain[0]).String()
	}
	return s
}
