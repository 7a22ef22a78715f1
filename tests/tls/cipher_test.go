package tls

import (
	"crypto/tls"
	"errors"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestAWeakCipherSpecWorksOnlyOnAChannelThatNamesIt(t *testing.T) {
	t.Parallel()
	g, ca := rig.Start(t, rig.Options{Single: true}), pkitest.New(t, "CA")
	key, err := pki.NewKey(true)
	check(t, err)
	certificate, err := ca.Authority.Issue(serverTemplate("QM1"), key, time.Now().AddDate(1, 0, 0))
	check(t, err)
	ca.Write(repository(g.Instances[0]), pki.Personal{Certificate: certificate, Key: key})
	app := ca.Issue(pki.ClientTemplate("app"))
	g.MQSC("DEFINE CHANNEL(STRONG) CHLTYPE(SVRCONN) SSLCIPH(ANY)")

	for name, suite := range map[string]uint16{
		"TLS_RSA_WITH_AES_128_CBC_SHA256": tls.TLS_RSA_WITH_AES_128_CBC_SHA256,
		"TLS_RSA_WITH_AES_256_GCM_SHA384": tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		"ECDHE_RSA_AES_128_CBC_SHA256":    tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256,
	} {
		contains(t, g.MQSC("DEFINE CHANNEL(WEAK) CHLTYPE(SVRCONN) REPLACE SSLCIPH("+name+")"), "TRK8007W",
			"ANY_TLS12_OR_HIGHER")
		_, err = connect(t, g, client.Options{Channel: "WEAK", KeyRepository: client.KeyRepository{Path: ca.Write("", app)}})
		check(t, err)
		contains(t, g.MQSC("DISPLAY CHSTATUS(WEAK) SSLCIPH"), name)

		only := ca.Config(app)
		only.MaxVersion, only.CipherSuites = tls.VersionTLS12, []uint16{suite}
		if _, err = connect(t, g, client.Options{Channel: "STRONG", TLS: only}); !errors.Is(err, client.ErrTLS) {
			t.Errorf("%s on a channel with SSLCIPH(ANY): %v", name, err)
		}
	}
}
