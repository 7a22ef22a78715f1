package console

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestTheConsoleOpensOverHTTPS(t *testing.T) {
	t.Parallel()
	g := rig.Create(t, rig.Options{Web: true, Single: true, Ini: "Web:\n KeyRepository=key\n"})
	i, ca, trusted := g.Instances[0], pkitest.New(t, "CA"), x509.NewCertPool()
	ca.Write(filepath.Join(i.Paths.DataDir, "key"),
		ca.Issue(pki.QueueManagerTemplate(g.Name, i.Name, []string{"127.0.0.1"})))
	trusted.AddCert(ca.Certificate)
	g.Start()
	addUser(g, "admin", "--group", "mqm")
	jar, err := cookiejar.New(nil)
	check(t, err)
	browser := &http.Client{Jar: jar, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	defer browser.CloseIdleConnections()
	for _, c := range []struct {
		method, path, body string
		status             int
		want               string
	}{
		{"GET", "/", "", 200, "<!doctype"},
		{"GET", "/console/api/overview", "", 401, "MQWB0104E"},
		{"POST", "/ibmmq/rest/v3/login", `{"username": "admin", "password": "adminadmin"}`, 204, "; Secure"},
		{"GET", "/console/api/overview", "", 200, `"user":"admin"`},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, "https://"+i.WebAddress()+c.path,
			strings.NewReader(c.body))
		check(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := browser.Do(request)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, err)
		check(t, response.Body.Close())
		if got := response.Header.Get("Set-Cookie") + string(body); response.StatusCode != c.status ||
			!strings.Contains(got, c.want) {
			t.Errorf("%s %s gives %d: %.600s", c.method, c.path, response.StatusCode, got)
		}
	}
}
