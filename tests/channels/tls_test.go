package channels

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestEachEndChecksTheOthersCertificate(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "")
	ca, foreign := pkitest.New(t, "Ours"), pkitest.New(t, "Theirs")
	certify := func(s *site, by *pkitest.Authority) {
		own := by.Issue(pki.QueueManagerTemplate(s.Name, "", nil))
		own.Label = "ibmwebspheremq" + strings.ToLower(s.Name)
		by.Write(filepath.Join(s.Instances[0].Paths.DataDir, "ssl", "key"), own)
		s.do("REFRESH SECURITY TYPE(SSL)")
	}
	certify(a, ca)
	certify(b, foreign)
	b.do("ALTER CHANNEL(A.B) CHLTYPE(RCVR) SSLCIPH(ANY_TLS13) SSLPEER('CN=OTHER')")
	ping := func(want string) {
		t.Helper()
		contains(t, a.says("PING CHANNEL(A.B)"), want)
	}
	ping("AMQ9631E")
	a.do("ALTER CHANNEL(A.B) CHLTYPE(SDR) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLPEER('CN=OTHER')")
	ping("AMQ9633E")
	certify(b, ca)
	ping("the channel has SSLPEER('CN=OTHER')")
	a.do("ALTER CHANNEL(A.B) CHLTYPE(SDR) SSLPEER('CN=B')")
	ping("does not match the other end's SSLPEER")
	b.do("ALTER CHANNEL(A.B) CHLTYPE(RCVR) SSLPEER('CN=A')")
	a.do("START CHANNEL(A.B)")
	a.put("OUT", "secret")
	b.expect("IN", "secret")
	a.status("A.B", "SECPROT(TLSV13)", "CN=B)")
	b.status("A.B", "SECPROT(TLSV13)", "CN=A)")
}
