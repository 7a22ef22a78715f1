//go:build restclients

package rest

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A secureSite is a group whose HTTP ports have TLS, and the environment in which clients trust it.
type secureSite struct {
	*site
	env []string
}

func startSecure(t *testing.T) secureSite {
	g := rig.Create(t,
		rig.Options{Web: true, Ini: "Web:\n KeyRepository=key\nNativeHALocalInstance:\n HeartbeatTimeout=10000\n"})
	ca, trusted := pkitest.New(t, "CA"), filepath.Join(t.TempDir(), "ca.crt")
	for _, i := range g.Instances {
		ca.Write(filepath.Join(i.Paths.DataDir, "key"),
			ca.Issue(pki.QueueManagerTemplate(g.Name, i.Name, []string{"127.0.0.1"})))
	}
	check(t, os.WriteFile(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Certificate.Raw}), 0o600))
	g.Start()
	s := secureSite{&site{Group: g, t: t},
		[]string{"CURL_CA_BUNDLE=" + trusted, "REQUESTS_CA_BUNDLE=" + trusted, "no_proxy=*"}}
	s.addUser("admin", "--group", "mqm")
	return s
}

func run(t *testing.T, env []string, line ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	var complaints strings.Builder
	cmd.Env, cmd.Stderr, cmd.Dir = append(os.Environ(), env...), &complaints, t.TempDir()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", line[0], err, output, &complaints)
	}
	return string(output)
}

func TestPymqrest(t *testing.T) {
	t.Parallel()
	python := cmp.Or(os.Getenv("PYTHON"), "python3")
	run(t, nil, python, "-c",
		"import sys; sys.version_info >= (3, 12) or sys.exit('pymqrest needs Python 3.12 or later: set PYTHON')")
	venv := t.TempDir()
	data, err := filepath.Abs("testdata")
	check(t, err)
	run(t, nil, python, "-m", "venv", venv)
	run(t, nil, venv+"/bin/pip", "install", "-q", "-r", data+"/requirements.txt")
	s := startSecure(t)
	run(t, s.env, venv+"/bin/python", data+"/administer.py", "https://"+s.Active().WebAddress()+"/ibmmq/rest/v2",
		"admin", password)
}

// TestCurl runs the function that docs/develop/rest.md gives for a group, while two active instances are killed.
func TestCurl(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/develop/rest.md")
	check(t, err)
	function := regexp.MustCompile(`(?ms)^mq\(\) \{$.*?^\}$`).Find(manual)
	s := startSecure(t)
	s.MQSC("DEFINE QLOCAL(ORDERS) DEFPSIST(YES)")
	var hosts []string
	for _, i := range s.Instances {
		hosts = append(hosts, i.WebAddress())
	}
	mq := func(method, body string) string {
		env := append([]string{"hosts=" + strings.Join(hosts, " "), "login=admin:" + password}, s.env...)
		return run(t, env, "bash", "-c", string(function)+"\n"+`mq "$@"`, "-", method, "queue/ORDERS/message",
			"--data-binary", body)
	}
	next := 0
	get := func() {
		if got, want := mq("DELETE", ""), fmt.Sprint("payment ", next); got != want {
			t.Fatalf("got %q, not %q", got, want)
		}
		next++
	}
	const count = 12
	var killed *rig.Instance
	for n := range count {
		if mq("POST", fmt.Sprint("payment ", n)); n%2 == 1 {
			get()
		}
		switch n {
		case 3, 9: // the next request meets the election
			killed = s.Active()
			killed.Kill()
		case 6:
			killed.Start()
			s.WaitQuorum(3)
		}
	}
	for next < count {
		get()
	}
	if got := mq("DELETE", ""); got != "" {
		t.Fatalf("got %q from an empty queue", got)
	}
}
