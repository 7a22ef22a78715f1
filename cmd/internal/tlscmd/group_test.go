package tlscmd

import (
	"errors"
	"os"
	"testing"

	"github.com/troika-mq/troika/internal/pki"
)

func TestMakeAGroupAndRevokeItsInstances(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "group QM1 a b a", "", 2, "written twice")
	run(t, "group QM1 a b ca", "", 2, "written twice")
	run(t, "group QM1 a b c=mq3(1414)", "", 2, "leave out any port")
	if files := must(os.ReadDir(".")); len(files) > 0 {
		t.Fatal("refused commands have written", files)
	}
	run(t, "group QM1 a=mq1,192.0.2.1 b c", "", 0, "CN=c,OU=QM1")
	run(t, "show a", "", 0, "urn:troika:instance:QM1:a, mq1, 192.0.2.1")
	run(t, "group QM1 a b c", "", 1, "a.pem exists")
	run(t, "group QM2 d e f", "", 0, "CN=d,OU=QM2")
	run(t, "ca other", "", 0, "")
	run(t, "revoke --ca other a", "", 1, "not from this authority")
	run(t, "revoke --ca ca ca.crt", "", 1, "holds 0 certificates")
	run(t, "revoke --ca ca a", "", 0, "Copy ca.crl")
	run(t, "revoke --ca ca b.pem", "", 0, "CN=b,OU=QM1")
	run(t, "show b", "", 0, "is revoked by ca.crl")
	for instance, want := range map[string]error{"a": pki.ErrRevoked, "b": pki.ErrRevoked, "c": nil} {
		if _, err := pki.Load(pki.Settings{Path: instance, Owner: "QM1", Instance: instance}); !errors.Is(err, want) {
			t.Errorf("%s: %v", instance, err)
		}
	}
}
