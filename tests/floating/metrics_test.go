//go:build netns

package floating

import (
	"crypto/tls"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestAnotherHostNeedsALoginOrACertificateForTheMetricsOfEachInstance(t *testing.T) {
	const password = "0123456789abcdef"
	g := rig.Create(t, rig.Options{Hosts: buildNetwork(t), CreateFlags: []string{"-lf", "64"}, Web: true,
		Ini: "NativeHALocalInstance:\n KeyRepository=ssl/key\nWeb:\n KeyRepository=ssl/key\n MetricsPeer=CN=prometheus\n"})
	ca := pkitest.New(t, "Ours")
	stem := func(i *rig.Instance) string { return filepath.Join(i.Paths.DataDir, "ssl", "key") }
	for _, i := range g.Instances {
		ca.Write(stem(i), ca.Issue(pki.QueueManagerTemplate(g.Name, i.Name, []string{"qm1"})))
		file := filepath.Join(i.Paths.DataDir, "ssl", "metrics.password")
		if err := os.WriteFile(file, []byte(password), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	g.Start()
	caller := func(config *tls.Config) *http.Client {
		config.ServerName = "qm1"
		return &http.Client{Transport: &http.Transport{TLSClientConfig: config}, Timeout: rig.Patience}
	}
	expect := func(c *http.Client, login, path string, want int) {
		t.Helper()
		for _, i := range g.Instances {
			response, err := c.Get("https://" + login + i.WebAddress() + path)
			if err != nil {
				t.Fatal(err)
			}
			if _ = response.Body.Close(); response.StatusCode != want {
				t.Errorf("%s%s on %s answers %s, want %d", login, path, i.Name, response.Status, want)
			}
		}
	}
	own := ca.Issue(pki.ClientTemplate("prometheus"))
	stranger, prometheus := caller(ca.Config(pki.Personal{})), caller(ca.Config(own))
	expect(stranger, "", "/healthz", http.StatusOK)
	expect(stranger, "", "/metrics", http.StatusUnauthorized)
	expect(stranger, "metrics:wrong@", "/metrics", http.StatusUnauthorized)
	expect(stranger, "metrics:"+password+"@", "/metrics", http.StatusOK)
	expect(prometheus, "", "/metrics", http.StatusOK)
	for _, i := range g.Instances {
		ca.Revoke(stem(i), own.Certificate)
	}
	g.MQSC("REFRESH SECURITY TYPE(SSL)")
	expect(prometheus, "", "/metrics", http.StatusUnauthorized)
	expect(prometheus, "", "/healthz", http.StatusOK)
}
