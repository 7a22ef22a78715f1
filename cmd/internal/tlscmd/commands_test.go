package tlscmd

import (
	"bytes"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// run runs a command line, and checks its exit code and a part of its output.
func run(t *testing.T, line, input string, code int, want string) string {
	t.Helper()
	var out bytes.Buffer
	args, commands := strings.Fields(line), Commands()
	command := commands[slices.IndexFunc(commands, func(c cli.Command) bool { return c.Name == args[0] })]
	got := command.Execute(t.Context(),
		&cli.Call{Args: args[1:], Stdin: strings.NewReader(input), Stdout: &out, Stderr: &out})
	if got != code || !strings.Contains(out.String(), want) {
		t.Fatalf("%s: exit code %d, want %d and %q in:\n%s", line, got, code, want, &out)
	}
	return out.String()
}

func save(t *testing.T, name string, content []byte) {
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func alpha() *x509.Certificate {
	return must(pki.Load(pki.Settings{Path: "ssl/key", Owner: "QM1", Instance: "alpha"})).Own().Leaf
}

func TestIssueRenewAndChangeTheAuthority(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "ca old", "", 0, "Keep old.pem secret")
	run(t, "issue ssl/key --ca old --qmgr QM1 --instance alpha --host a.example,::1 --days 5", "", 0, "CN=alpha,OU=QM1")
	run(t, "show ssl/key", "", exitExpiring, "SOON")
	first := alpha()
	run(t, "ca new --subject CN=New,O=Example", "", 0, "CN=New,O=Example")
	run(t, "import ssl/key new.crt", "", 0, "trusted     CN=New,O=Example")
	run(t, "remove ssl/key --trusted old.crt", "", 1, "renew that with the new authority first")
	run(t, "renew ssl/key --ca new", "", 0, "valid until")
	run(t, "remove ssl/key --trusted old.crt", "", 0, "issuer    CN=New")
	if out := run(t, "show ssl/key", "", 0, "urn:troika:instance:QM1:alpha, a.example, ::1"); strings.Contains(out,
		"Troika CA") {
		t.Errorf("the old authority is still there:\n%s", out)
	}
	if bytes.Equal(first.RawSubjectPublicKeyInfo, alpha().RawSubjectPublicKeyInfo) {
		t.Error("the renewed certificate has the old key")
	}
	for _, name := range []string{"old.pem", "ssl", "ssl/key.pem"} {
		if mode := must(os.Stat(name)).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}

func TestAMistakeChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "ca ca", "", 0, "")
	run(t, "issue key --ca ca --qmgr QM1", "", 0, "")
	other := pkitest.New(t, "Other")
	stray, expired := other.Issue(pki.ClientTemplate("stray")),
		other.IssueUntil(pki.ClientTemplate("old"), time.Now().Add(-time.Hour))
	save(t, "stray.der", stray.Certificate.Raw)
	save(t, "expired.pem", must(pki.Encode(expired.Items())))
	save(t, "wrong.key", must(pki.Encode(expired.Items()[1:])))
	save(t, "ibm.kdb", []byte("7H"))
	save(t, "ibm2.p12", must(pkcs12.Modern.Encode(stray.Key, stray.Certificate, nil, "secret")))
	files := func() string { return string(must(os.ReadFile("ca.pem"))) + string(must(os.ReadFile("key.pem"))) }
	before, entries := files(), len(must(os.ReadDir(".")))
	for _, test := range []struct {
		line string
		code int
		want string
	}{
		{"ca ca", 1, "never overwritten"},
		{"ca key", 1, "never overwritten"},
		{"issue key --qmgr QM1", 2, "--ca is missing"},
		{"issue key --ca ca", 2, "either --qmgr or --client"},
		{"issue key --ca ca --qmgr QM1 --host a(1414)", 2, "leave out any port"},
		{"issue key --ca ca --qmgr QM1 --days 0", 2, "use 1 to"},
		{"issue key --ca ca.crt --client a", 1, "name the .pem file"},
		{"issue new --ca key --client a", 1, "is not an authority"},
		{"issue ca --ca ca --client a", 1, "is an authority, not a key repository"},
		{"issue new.p12 --ca ca --client a", 1, "only PEM"},
		{"issue ibm2 --ca ca --client a", 1, "would hide ibm2.p12"},
		{"issue no/such/key --ca ca --client a", 1, "there is no directory"},
		{"renew absent --ca ca", 1, "there is no key repository"},
		{"import key ca.pem", 1, "must stay out of key repositories"},
		{"import key stray.der", 1, "matches no private key"},
		{"import key stray.der wrong.key", 1, "does not match any certificate"},
		{"import key expired.pem", 1, "expired on"},
		{"import key ibm.kdb", 1, "runmqakm"},
		{"import key ibm2.p12", 1, "MQKEYRPWD"},
		{"remove key --label absent", 1, "no such certificate"},
	} {
		if run(t, test.line, "", test.code, test.want); files() != before || len(must(os.ReadDir("."))) != entries {
			t.Fatalf("%s has changed the files", test.line)
		}
	}
	run(t, "import ibm2 ibm2.p12", "secret\r\n", 0, "personal    CN=stray")
}

func TestARequestIsAnsweredByAnotherAuthority(t *testing.T) {
	t.Chdir(t.TempDir())
	company := pkitest.New(t, "Company")
	save(t, "company.der", company.Certificate.Raw)
	answer := func(output string) {
		block, _ := pem.Decode([]byte(output))
		r := must(x509.ParseCertificateRequest(block.Bytes))
		template := &x509.Certificate{RawSubject: r.RawSubject, ExtraExtensions: r.Extensions,
			NotAfter: time.Now().AddDate(1, 0, 0)}
		save(t, "answer.der",
			must(x509.CreateCertificate(rand.Reader, template, company.Certificate, r.PublicKey, company.Key)))
	}
	answer(run(t, "request ssl/key --qmgr QM1 --instance alpha --subject CN=a.example,O=Example", "", 0,
		"ssl/key.pending"))
	run(t, "import ssl/key answer.der company.der", "", 0, "ibmwebspheremqqm1")
	first := alpha()

	answer(run(t, "request ssl/key", "", 0, ""))
	if !alpha().Equal(first) || must(os.Stat("ssl/key.pending")).Mode() != private {
		t.Error("a request has changed the repository, or left its key open")
	}
	run(t, "import ssl/key answer.der", "", 0, "CN=a.example,O=Example")
	if alpha().Equal(first) || len(must(os.ReadDir("ssl"))) != 1 {
		t.Error("the answer has not taken the place of the certificate and the pending key")
	}
}
