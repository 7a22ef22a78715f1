package host

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestAReloadTakesUpAGoodCertificateAndFailsOnABadOne(t *testing.T) {
	t.Parallel()
	g := rig.Create(t, rig.Options{CreateFlags: smallLog, Ini: "NativeHALocalInstance:\n KeyRepository=key\n"})
	ca, alpha := pkitest.New(t, "CA"), g.Instances[0]
	issue := func(i *rig.Instance, days int) pki.Personal {
		p := ca.IssueUntil(pki.QueueManagerTemplate("QM1", i.Name, []string{"127.0.0.1"}), time.Now().AddDate(0, 0, days))
		ca.Write(filepath.Join(i.Paths.DataDir, "key"), p)
		return p
	}
	for _, i := range g.Instances {
		issue(i, 100)
	}
	url := strings.Replace(openWeb(t, alpha), "http:", "https:", 1)
	appendIni(t, alpha, " KeyRepository=key\n")
	g.Start()
	awaitFaults(t, alpha)
	presents := func(p pki.Personal) {
		t.Helper()
		config := &tls.Config{RootCAs: ca.Config(p).RootCAs, MinVersion: tls.VersionTLS12}
		var seen *x509.Certificate
		rig.Eventually(t, "HTTPS answers", func() bool {
			response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Get(
				url + "/healthz")
			if err == nil {
				seen, err = response.TLS.PeerCertificates[0], response.Body.Close()
			}
			return err == nil
		})
		if !seen.Equal(p.Certificate) {
			t.Error("the port presents another certificate")
		}
	}

	ending := issue(alpha, 10)
	await(t, alpha, "run --reload QM1", 0)
	presents(ending)
	awaitFaults(t, g.Instances[1], "alpha NativeHALocalInstance KeyRepository")

	must(t, os.WriteFile(filepath.Join(alpha.Paths.DataDir, "key.pem"), []byte("spoilt"), 0o600))
	await(t, alpha, "run --reload QM1", 71, "has not read its keys again", "KeyRepository cannot be used")
	presents(ending)
	awaitFaults(t, g.Instances[1], "alpha NativeHALocalInstance KeyRepository", "alpha Web KeyRepository")
}
