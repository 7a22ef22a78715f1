//go:build openssl

package tls

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
)

// OpenSSL plays a company's two-level authority, makes a client's PKCS#12 file, and connects.
func TestWithOpenSSL(t *testing.T) {
	g := rig.Start(t, rig.Options{Single: true})
	i := g.Instances[0]
	troikaTLS(t, "help")
	t.Chdir(t.TempDir())
	t.Setenv("MQKEYRPWD", "sésame")
	openssl := func(line string) string { return execute(t, "openssl", strings.Fields(line)...) }
	openssl("req -x509 -newkey rsa:2048 -nodes -subj /O=Example/CN=Root -keyout root.key -out root.crt")
	openssl("req -x509 -newkey rsa:2048 -nodes -subj /O=Example/CN=Issuing -keyout issuing.key -out issuing.crt -CA " +
		"root.crt -CAkey root.key")
	const sign = "x509 -req -CA issuing.crt -CAkey issuing.key -copy_extensions copy"

	check(t, os.WriteFile("qm.csr",
		[]byte(troikaTLS(t, "request", repository(i), "--qmgr", g.Name, "--host", "127.0.0.1", "--rsa")), 0o600))
	openssl(sign + " -in qm.csr -out qm.crt")
	troikaTLS(t, "import", repository(i), "qm.crt", "issuing.crt", "root.crt")
	contains(t, openssl("x509 -noout -subject -in "+repository(i)+".pem"), g.Name)

	openssl("req -newkey ec -pkeyopt ec_paramgen_curve:P-384 -nodes -subj /O=Example/OU=Large/OU=Small/CN=app -keyout " +
		"app.key -out app.csr")
	openssl(sign + " -in app.csr -out app.crt")
	openssl("pkcs12 -export -in app.crt -inkey app.key -certfile root.crt -name mine -passout env:MQKEYRPWD -out app.p12")
	openssl("pkcs12 -in app.p12 -nodes -passin env:MQKEYRPWD -out converted.pem")

	for spec, cipher := range map[string]string{"ECDHE_RSA_AES_256_GCM_SHA384": "ECDHE-RSA-AES256-GCM-SHA384",
		"TLS_CHACHA20_POLY1305_SHA256": "TLS_CHACHA20_POLY1305_SHA256"} {
		g.MQSC("ALTER CHANNEL(" + rig.Channel +
			") CHLTYPE(SVRCONN) SSLPEER('CN=app,OU=Large,OU=Small') SSLCIPH(" + spec + ")")
		contains(t,
			openssl(
				fmt.Sprintf("s_client -connect 127.0.0.1:%d -servername %s -CAfile root.crt -verify_return_error -verify_ip "+
					"127.0.0.1 -cert app.crt -key app.key",
					i.Port, pki.ServerName(rig.Channel))), "Cipher is "+cipher, "Verify return code: 0")
		for _, stem := range []string{"app", "converted"} {
			_, err := connect(t, g,
				client.Options{Channel: rig.Channel, KeyRepository: client.KeyRepository{Path: stem, Label: "mine"}})
			check(t, err)
			contains(t, troikaTLS(t, "show", "--days", "1", stem), "label     mine")
		}
	}
	output, err := exec.Command("openssl", "s_client", "-connect", fmt.Sprint("127.0.0.1:", i.Port), "-tls1_1", "-cipher",
		"DEFAULT@SECLEVEL=0").CombinedOutput()
	if contains(t, string(output), "alert protocol version"); err == nil {
		t.Error("TLS 1.1 is spoken")
	}
}
