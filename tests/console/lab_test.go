//go:build console && lab

package console

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

const floatingName, floatingIP = "qm1.example.test", "192.0.2.100"

// A host is a systemd container in the lab that lab.sh enters. Its instance has the same name.
type host struct {
	t      *testing.T
	name   string
	number int
}

func (h host) address() string { return fmt.Sprint("192.0.2.", h.number) }
func (h host) dnsName() string { return h.name + ".example.test" }
func (h host) console() string { return "https://" + h.dnsName() + ":9443/console/" }

func (h host) try(input []byte, script string) (string, error) {
	cmd := exec.Command("ssh", "-F", "/run/lab/ssh_config", "-o", "ConnectTimeout=10", h.address(),
		"set -e; PATH=$PATH:/opt/mqm/bin\n"+script)
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (h host) run(input []byte, script string) string {
	h.t.Helper()
	output, err := h.try(input, script)
	if err != nil {
		h.t.Fatalf("%s on %s: %v\n%s", script, h.name, err, output)
	}
	return output
}

func (h host) boot() {
	nspawn := exec.Command("../lab/boot.sh", os.Getenv("LAB_IMAGE"), h.name, fmt.Sprint(h.number))
	nspawn.Stdout, nspawn.Stderr = os.Stdout, os.Stderr
	check(h.t, nspawn.Start())
	h.t.Cleanup(func() {
		if h.t.Failed() {
			journal, _ := h.try(nil, "journalctl --no-pager --lines 40 --unit 'troika*'") // an error is in it too
			h.t.Logf("the journal of %s ends:\n%s", h.name, journal)
		}
		check(h.t, os.WriteFile("/sys/fs/cgroup/"+h.name+"/cgroup.kill", []byte("1"), 0))
		_ = nspawn.Wait() // it was killed
	})
}

func (h host) copy(from, to, mode string) {
	h.t.Helper()
	content, err := os.ReadFile(from)
	check(h.t, err)
	h.run(content, fmt.Sprintf("mkdir -p $(dirname %s); cat >%[1]s; chmod %s %[1]s", to, mode))
}

// install starts an instance under the unit that the packages ship.
func (h host) install(group []host, keys string) {
	rig.Eventually(h.t, h.name+" has booted", func() bool {
		state, _ := h.try(nil, "systemctl is-system-running") // it fails until then
		return state == "running" || state == "degraded"
	})
	var names, ini bytes.Buffer
	for _, member := range group {
		fmt.Fprintln(&names, member.address(), member.dnsName())
		fmt.Fprintf(&ini, "NativeHAInstance:\n Name=%s\n ReplicationAddress=%s(9414)\n", member.name, member.dnsName())
	}
	// The timeout is long, since an election that a busy machine caused would end the session.
	fmt.Fprintf(&ini,
		"NativeHALocalInstance:\n HeartbeatTimeout=10000\n CipherSpec=NULL\nWeb:\n Address=(9443)\n KeyRepository=key\n"+
			"FloatingIP:\n Address=%s/24\n", floatingIP)
	h.run(names.Bytes(), "cat >>/etc/hosts; useradd --system --user-group mqm; chown mqm: /var/mqm")
	h.copy(os.Getenv("LAB_PROGRAM"), "/opt/mqm/bin/troika", "755")
	h.copy("../../systemd/troika@.service", "/etc/systemd/system/troika@.service", "644")
	h.run(ini.Bytes(),
		"runuser -u mqm -- troika crtmqm -lr "+h.name+" -lf 64 QM1 </dev/null; cat >>/var/mqm/qmgrs/QM1/qm.ini")
	h.copy(keys+".pem", "/var/mqm/qmgrs/QM1/key.pem", "600")
	h.run(nil, "chown mqm: /var/mqm/qmgrs/QM1/key.pem; systemctl daemon-reload; systemctl start troika@QM1")
}

// activeOf waits until all are in sync, and one of them has the floating IP.
func activeOf(t *testing.T, group []host) (active host) {
	t.Helper()
	rig.Eventually(t, "the group is healthy", func() bool {
		for _, active = range group {
			if _, err := active.try(nil, "ip -brief address | grep -q "+floatingIP+"/; troika status QM1"); err == nil {
				return true
			}
		}
		return false
	})
	return active
}

// crash kills the instance, which systemd then starts again, and returns the next active one.
func (h host) crash(group []host) host {
	h.t.Helper()
	const restarts = "systemctl show --value --property NRestarts troika@QM1"
	before := h.run(nil, restarts+"; systemctl kill --kill-whom=main --signal=KILL troika@QM1")
	rig.Eventually(h.t, "systemd has restarted "+h.name, func() bool { return h.run(nil, restarts) != before })
	return activeOf(h.t, group)
}

func TestOnSystemdHosts(t *testing.T) {
	if os.Getenv("LAB_PROGRAM") == "" {
		t.Fatal(`this test needs a lab: run "make lab-console"`)
	}
	group, ca := []host{{t, "athos", 11}, {t, "porthos", 12}, {t, "aramis", 13}}, pkitest.New(t, "CA")
	for _, h := range group {
		h.boot()
	}
	rules, trusted := []string{"MAP " + floatingName + " " + floatingIP}, []string{}
	for _, h := range group {
		personal := ca.Issue(pki.QueueManagerTemplate("QM1", h.name, []string{h.dnsName(), floatingName}))
		h.install(group, ca.Write("", personal))
		key := sha256.Sum256(personal.Certificate.RawSubjectPublicKeyInfo)
		rules, trusted = append(rules, "MAP "+h.dnsName()+" "+h.address()),
			append(trusted, base64.StdEncoding.EncodeToString(key[:]))
	}
	first := activeOf(t, group)
	first.run([]byte("adminadmin\n"),
		"troika user add --group mqm QM1 admin; echo 'DEFINE QLOCAL(ORDERS)' | troika runmqsc QM1")
	b := openBrowser(t, chromedp.Flag("host-resolver-rules", strings.Join(append(rules, "MAP * ~NOTFOUND"), ", ")),
		chromedp.Flag("ignore-certificate-errors-spki-list", strings.Join(trusted, ",")),
		chromedp.Flag("no-proxy-server", true))

	t.Log("a kill and a restart, with the console open on the instance's own name")
	b.visit(first.console() + "#/queues/ORDERS")
	b.logIn("admin")
	b.putText("kept")
	b.see(".message", "kept")
	second := first.crash(group)
	story := fmt.Sprintf(
		`%s last answered this page at .*was started again at .* %s became the active instance at [\d:]+, because the process of %[1]s ended`, first.name, second.name)
	b.see("main", story)
	b.awaitLooks(2)
	b.see("main", story)
	b.shoot("systemd-restarted")
	b.activate("main a")
	b.await("location.href", "^"+second.console()+"#/queues/ORDERS$")
	b.see("main", "^QM1 on "+second.name+" .*the process of "+first.name+" ended")
	b.logIn("admin")
	b.see(".message", "kept")

	t.Log("a stop, after which the page asks the other hosts which is active")
	b.awaitPeers()
	second.run(nil, "systemctl stop troika@QM1")
	b.see("#banner", "is the active instance now")
	second.run(nil, "systemctl start troika@QM1")
	third := activeOf(t, group)
	b.see("main a", "^Continue on "+third.name+"$")

	t.Log("a kill and a restart behind the floating IP, and a put whose answer is lost with it")
	b.visit("https://" + floatingName + ":9443/console/#/queues/ORDERS")
	b.logIn("admin")
	b.see(".who", "on "+third.name)
	b.holdPut("answer")
	b.putText("in doubt")
	b.awaitHold()
	fourth := third.crash(group)
	b.evaluate("window.release()")
	b.see("main", "this address leads to "+fourth.name+" now.*because the process of "+third.name+" ended")
	b.see("#notices", "not known whether the test message was put on ORDERS")
	b.shoot("systemd-floating")
	b.logIn("admin")
	b.see("#notices", "The test message was put on ORDERS")
	b.see(".message", "^1 [^ ]+ kept 4 B 2 [^ ]+ in doubt 8 B$")
}
