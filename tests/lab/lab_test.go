//go:build lab

package lab

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/traffic"
)

// handout is where the playbooks leave the applications' files.
const handout = labDir + "/troika/" + queueManager

// A lab is the hosts, and the inventory that describes them.
type lab struct {
	t *testing.T
	// group is the hosts in the inventory. The spare runs HAProxy, and later replaces one of them.
	group     []*host
	spare     *host
	variables map[string]any
	// members is the inventory's groups, where the hosts make more than one queue manager.
	members map[string]any
	traffic *traffic.Traffic
	// ansibles are the programs that take turns to run the playbooks.
	ansibles []string
	plays    int
}

// newLab boots four hosts. Their files outlive the test, so each test gives them other names.
func newLab(t *testing.T, names [4]string) *lab {
	l := &lab{t: t}
	var hosts []*host
	hostsFile := ""
	for n, name := range names {
		h := &host{t: t, name: name, number: 11 + n, instance: name, replication: name}
		hostsFile += h.hostsLines()
		h.powerOn()
		t.Cleanup(h.finish)
		hosts = append(hosts, h)
	}
	for _, h := range hosts {
		h.awaitBoot()
		h.forgetAnsible()
		h.prepare(hostsFile)
	}
	l.must(os.WriteFile(labDir+"/hosts", []byte(l.read(labDir+"/hosts")+hostsFile), 0o644))
	l.group, l.spare = hosts[:3:3], hosts[3]
	for _, h := range l.group {
		h.raiseFirewall()
	}
	run(t, l.read("testdata/haproxy.cfg"), l.spare.ssh("cat >/etc/haproxy/haproxy.cfg; systemctl start haproxy")...)
	l.installCollection()
	l.variables = map[string]any{
		"ansible_user":               "deploy",
		"ansible_python_interpreter": "/usr/bin/python3",
		"troika_package_manager":     map[string]string{"deb": "apt", "rpm": "dnf"}[format],
		"troika_repository_url":      l.serveRepository(),
		"troika_repository_key":      repository + "/troika.asc",
		"troika_version":             older,
		"troika_floating_ip":         floatingIP + "/24",
		"troika_clients":             []string{"app"},
		"troika_client_queues":       []string{"**"},
		"troika_mqsc_files":          []string{l.absolute("testdata/orders.mqsc")},
		"troika_backup_schedule":     "2099-01-01",
		"troika_backup_keep":         2,
		"troika_timeout":             120,
		// Ansible takes all the processors that the hosts share.
		"troika_heartbeat_timeout": 3000,
	}
	return l
}

func (l *lab) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *lab) read(path string) string {
	l.t.Helper()
	content, err := os.ReadFile(path)
	l.must(err)
	return string(content)
}

func (l *lab) absolute(path string) string {
	l.t.Helper()
	path, err := filepath.Abs(path)
	l.must(err)
	return path
}

func (l *lab) serveRepository() (url string) {
	listener, err := net.Listen("tcp", "192.0.2.1:0")
	l.must(err)
	server := &http.Server{Handler: http.FileServer(http.Dir(repository))}
	go func() { _ = server.Serve(listener) }() // until Close
	l.t.Cleanup(func() { _ = server.Close() })
	return "http://" + listener.Addr().String()
}

func (l *lab) installCollection() {
	for name, value := range map[string]string{
		"ANSIBLE_HOME":             labDir + "/ansible",
		"ANSIBLE_COLLECTIONS_PATH": labDir + "/collections",
		"ANSIBLE_SSH_ARGS": "-F " + labDir +
			"/ssh_config -o ControlMaster=auto -o ControlPersist=5m -o ServerAliveInterval=10",
		"ANSIBLE_SSH_CONTROL_PATH_DIR":  labDir + "/control",
		"ANSIBLE_SSH_CONTROL_PATH":      "%(directory)s/%%h",
		"ANSIBLE_PIPELINING":            "true",
		"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false",
		"ANSIBLE_NOCOLOR":               "true",
		"ANSIBLE_TIMEOUT":               "60",
		"LC_ALL":                        "C.UTF-8",
	} {
		l.t.Setenv(name, value)
	}
	run(l.t, "", "ansible-galaxy", "collection", "install", l.absolute("../../ansible"))
	oldest, newest := "ansible-playbook", os.Getenv("LAB_NEWEST_ANSIBLE")+"/bin/ansible-playbook"
	l.ansibles = map[string][]string{"": {newest, oldest}, "oldest": {oldest},
		"newest": {newest}}[os.Getenv("LAB_ANSIBLE")]
	if l.ansibles == nil {
		l.t.Fatal("LAB_ANSIBLE must be oldest or newest")
	}
	for _, program := range l.ansibles {
		l.t.Log(regexp.MustCompile(`ansible-playbook \[.*`).FindString(run(l.t, "", program, "--version")))
	}
}

// tryPlay runs one of the collection's playbooks on the inventory as it is now.
func (l *lab) tryPlay(playbook string, flags ...string) (string, error) {
	hosts := map[string]any{}
	for _, h := range l.group {
		hosts[h.name] = map[string]string{"troika_address": h.name + ".apps", "troika_replication_address": h.replication,
			"troika_instance": h.instance}
	}
	inventory, err := json.Marshal(
		map[string]any{"troika": map[string]any{"hosts": hosts, "vars": l.variables, "children": l.members}})
	l.must(errors.Join(err, os.WriteFile(labDir+"/inventory.json", inventory, 0o600)))
	program := l.ansibles[l.plays%len(l.ansibles)]
	l.plays++
	output, err := try("",
		append([]string{program, "-i", labDir + "/inventory.json", "troika.mq." + playbook}, flags...)...)
	return program + "\n" + output, err
}

var recap = regexp.MustCompile(`(?m)^\w+ +: ok=\d+ +changed=(\d+)`)

var warnings = regexp.MustCompile(`\[(DEPRECATION )?WARNING\].*`)

// play runs a playbook that must succeed, and fails the test unless it has changed something, or
// nothing, as expected.
func (l *lab) play(changes bool, playbook string, flags ...string) string {
	l.t.Helper()
	output, err := l.tryPlay(playbook, flags...)
	hosts, changed := recap.FindAllStringSubmatch(output, -1), 0
	for _, line := range hosts {
		n, _ := strconv.Atoi(line[1]) // They are digits.
		changed += n
	}
	if err != nil || len(hosts) != len(l.group) && !slices.Contains(flags, "--limit") || changes != (changed > 0) {
		l.t.Fatalf("%s %v: error %v, %d changes:\n%s", playbook, flags, err, changed, output)
	}
	for _, warning := range warnings.FindAllString(output, -1) {
		// Ansible 2.14 warns of every playbook that is run by its name.
		if !strings.Contains(warning, "running playbook inside collection") {
			l.t.Errorf("%s %v: %s", playbook, flags, warning)
		}
	}
	return output
}

// refused runs a playbook that must fail, and say so in these words.
func (l *lab) refused(playbook string, words ...string) {
	l.t.Helper()
	output, err := l.tryPlay(playbook)
	if err == nil {
		l.t.Fatalf("%s succeeded:\n%s", playbook, output)
	}
	want(l.t, output, words...)
}

// activeAmong waits until one of the hosts is ready for applications, has the floating IP and is
// HAProxy's choice, and no other living host is any of that.
func (l *lab) activeAmong(hosts []*host) (active *host) {
	l.t.Helper()
	eventually(l.t, "the floating IP and HAProxy are with an active instance", func() bool {
		statistics, _ := fetch("http://" + l.spare.address() + ":8404/;csv")
		active = nil
		for _, h := range l.group {
			chosen := regexp.MustCompile(`(?m)^QM1,` + h.name + `,([^,]*,){15}UP`).MatchString(statistics)
			switch {
			case chosen && active == nil && slices.Contains(hosts, h) && h.hasFloatingIP() && h.answers("/readyz"):
				active = h
			case chosen || h.nspawn != nil && h.hasFloatingIP():
				return false
			}
		}
		return active != nil
	})
	return active
}

// settled waits for QUORUM(3/3), and returns the active instance's host.
func (l *lab) settled() (active *host) {
	l.t.Helper()
	eventually(l.t, "QUORUM(3/3)", func() bool {
		if slices.ContainsFunc(l.group, func(h *host) bool { return !h.answers("/syncz") }) {
			return false
		}
		active = l.activeAmong(l.group)
		return strings.Contains(active.run("dspmq -o nativeha -m "+queueManager), "QUORUM(3/3)")
	})
	return active
}

func (l *lab) others(than *host) []*host {
	return slices.DeleteFunc(slices.Clone(l.group), func(h *host) bool { return h == than })
}

// each runs a script on every host of the group, and returns the outputs.
func (l *lab) each(script string) (outputs []string) {
	l.t.Helper()
	for _, h := range l.group {
		outputs = append(outputs, h.run(script))
	}
	return outputs
}

// processes changes whenever an instance is restarted.
func (l *lab) processes() []string {
	l.t.Helper()
	return l.each("systemctl show --value --property InvocationID " + unit)
}

func (l *lab) mqsc(script string) string {
	l.t.Helper()
	return run(l.t, script, l.settled().ssh("runmqsc "+queueManager)...)
}

// clientOptions has the certificate that the playbook has handed out.
func clientOptions(connName string) client.Options {
	return client.Options{
		ConnName: connName, Channel: "APP.SVRCONN", WaitForActive: true,
		KeyRepository: client.KeyRepository{Path: handout + "/app", PeerName: "OU=" + queueManager},
	}
}
