//go:build lab

package lab

import (
	"maps"
	"slices"
	"strings"
)

// A mistake is a variable's value that a playbook must refuse in these words.
type mistake struct {
	playbook, variable string
	value              any
	words              string
}

const settingsFiles = "cat /var/mqm/qmgrs/QM1/qm.ini /etc/systemd/system/" + unit + ".service.d/ansible.conf"

// with gives variables other values for the length of work.
func (l *lab) with(values map[string]any, work func()) {
	usual := maps.Clone(l.variables)
	maps.Copy(l.variables, values)
	work()
	l.variables = usual
}

// refuseAll also wants every instance left as it was.
func (l *lab) refuseAll(mistakes []mistake) {
	before := l.each(settingsFiles)
	l.unmoved(func() {
		for _, m := range mistakes {
			l.with(map[string]any{m.variable: m.value}, func() { l.refused(m.playbook, m.words) })
		}
	})
	if after := l.each(settingsFiles); !slices.Equal(before, after) {
		l.t.Fatalf("a mistake has reached the settings:\n%s", after)
	}
	l.traffic.AwaitWork(1)
}

func (l *lab) makeMistakes() {
	l.refuseAll([]mistake{
		{"queue_manager", "troika_floating_ip", "203.0.113.100/24",
			"no interface has an address in the subnet of 203.0.113.100/24"},
		{"queue_manager", "troika_floating_address", floatingIP, "troika_floating_address is not a variable"},
		{"queue_manager", "troika_log_file_pages", 8192, "troika_log_file_pages is '8192', and QM1 was created with '4096'"},
		{"install", "troika_repository_key", "", "set troika_allow_unsigned"},
		{"install", "troika_administrators", []string{"deploy", "depoly"}, "holds 'depoly', and this host has no such user"},
		{"site", "troika_mqsc_files", []string{"lost.mqsc"}, "Could not find or access 'lost.mqsc'"},
		{"uninstall", "troika_queue_manager", "QN1", "There is no queue manager QN1"},
	})
}

func (l *lab) makeMoreMistakes() {
	l.refuseAll([]mistake{
		{"objects", "troika_queue_manager", "QM 1", "use 1 to 48 of"},
		{"objects", "troika_mqsc", "DEFINE QLOCAL(NEVER)\nDEFINE QLOCAL(Q) MAXDEPT(1)", "MAXDEPT"},
		{"queue_manager", "troika_tls", "flase", "use true or false"},
		{"queue_manager", "troika_tls_authority", labDir + "/lost/ca", "There is no " + labDir + "/lost/ca.pem"},
		{"queue_manager", "troika_replication_port", "9500", "run troika.mq.readdress"},
		{"queue_manager", "troika_ini", "Log:\n LogPrimaryFiles=many", "write a whole number"},
		{"queue_manager", "troika_web_port", 22, "another program listens on"},
		{"queue_manager", "troika_floating_ip", l.group[1].backAddress() + "/24", "choose an address that no host has"},
		{"queue_manager", "troika_create_flags", []string{"-u", "DEAD"}, "troika_create_flags is '-u DEAD'"},
		{"queue_manager", "troika_backup_schedule", "now and then", "Failed to parse calendar"},
		{"install", "troika_uid", 4242, "troika_uid is 4242"},
	})
	want(l.t, l.settled().run("echo 'DISPLAY QLOCAL(NEVER)' | runmqsc "+queueManager+" || :"), "AMQ8147E")
}

// addQueueManager tries the default ports for a second one: by Ansible, by crtmqm and in qm.ini. Then it
// uninstalls that one.
func (l *lab) addQueueManager() {
	const taken = "belongs to queue manager 'QM1'"
	l.refuseAll([]mistake{{"queue_manager", "troika_queue_manager", "QM2", "port 1414 " + taken}})
	l.each("test ! -e /var/mqm/qmgrs/QM2; ! systemctl is-enabled troika@QM2")

	h := l.others(l.settled())[0]
	want(l.t, h.run("crtmqm -p 1414 QM2 || echo exit $?"), "is taken by queue manager 'QM1'", "exit 39")
	h.run(`crtmqm -lf 64 QM2; printf 'InstanceListener:\n Port=1414\n' >>/var/mqm/qmgrs/QM2/qm.ini`)
	want(l.t, h.run("systemctl stop "+unit+"; strmqm QM2 || echo exit $?"), taken, "exit 39")
	want(l.t, h.run("systemctl start troika@QM2 || systemctl show --value --property ActiveState troika@QM2"), "\nfailed")
	h.run("systemctl start " + unit + "; systemctl reset-failed troika@QM2")
	l.settled()

	l.with(map[string]any{"troika_queue_manager": "QM2", "troika_delete_data": true}, func() {
		l.unmoved(func() { want(l.t, l.play(true, "uninstall"), "The packages stay, because this host also has QM1") })
	})
	l.each("test ! -e /var/mqm/qmgrs/QM2; test -x /opt/mqm/bin/troika")
}

// putBack gives settings that pass every check, and with which no peer reaches the instance.
func (l *lab) putBack() {
	l.settled()
	settings, before := l.each(settingsFiles), l.processes()
	l.with(map[string]any{"troika_ini": "NativeHALocalInstance:\n LocalAddress=127.0.0.1", "troika_timeout": 15}, func() {
		l.refused("queue_manager", "is still ", "troika doctor finds: On ", "its earlier settings")
	})
	l.settled()
	restarted := slices.DeleteFunc(l.processes(), func(id string) bool { return slices.Contains(before, id) })
	if after := l.each(settingsFiles); len(restarted) != 1 || !slices.Equal(settings, after) {
		l.t.Fatalf("%d instances were restarted, and the settings are:\n%s", len(restarted), strings.Join(after, "\n"))
	}
	l.traffic.AwaitWork(1)
}
