//go:build lab

package lab

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var restartTask = regexp.MustCompile(`TASK \[troika.mq.service : Hand over and start again\] \**\nchanged: \[(\w+)\]`)

// rolling runs a playbook that must restart each instance once and the active one last, while the
// applications go on.
func (l *lab) rolling(playbook string) {
	l.t.Helper()
	active := l.settled()
	before := active.elections()[0]
	var order []string
	for _, found := range restartTask.FindAllStringSubmatch(l.play(true, playbook), -1) {
		order = append(order, found[1])
	}
	// The active instance hands over once. If there was another election, it is open which of them
	// was active when the playbook looked.
	after := l.settled().elections()
	undisturbed := len(after) > 1 && after[1] == before
	if len(order) != 3 || undisturbed && order[2] != active.name {
		l.t.Fatalf("%s was active, and %s restarted %v", active.name, playbook, order)
	}
	l.traffic.AwaitWork(1)
}

func (l *lab) upgrade(version string) {
	l.variables["troika_version"] = version
	l.rolling("upgrade")
	formats := l.settled().run("troika format " + queueManager)
	want(l.t, formats, "is at format level 1.")
	highest := map[string]string{older: "1", newer: "2"}[version]
	if strings.Count(formats, "runs release "+version+", which reads up to level "+highest) != 3 {
		l.t.Fatal(formats)
	}
}

// unmoved fails the test if work restarts an instance.
func (l *lab) unmoved(work func()) {
	l.t.Helper()
	before := l.processes()
	work()
	if after := l.processes(); !slices.Equal(before, after) {
		l.t.Fatalf("an instance was restarted: the invocations %v are now %v", before, after)
	}
}

func (l *lab) makeMistakes() {
	l.unmoved(func() {
		for _, mistake := range []struct{ playbook, variable, value, words string }{
			{"objects", "troika_queue_manager", "QM 1", "use 1 to 48 of"},
			{"objects", "troika_mqsc", "DEFINE QLOCAL(NEVER)\nDEFINE QLOCAL(Q) MAXDEPT(1)", "MAXDEPT"},
			{"queue_manager", "troika_tls_authority", labDir + "/lost/ca", "There is no " + labDir + "/lost/ca.pem"},
			{"queue_manager", "troika_replication_port", "9500", "run troika.mq.replace"},
			{"queue_manager", "troika_ini", "Log:\n LogPrimaryFiles=many", "failed to validate"},
		} {
			l.variables[mistake.variable] = mistake.value
			l.refused(mistake.playbook, mistake.words)
			delete(l.variables, mistake.variable)
		}
	})
	want(l.t, l.settled().run("echo 'DISPLAY QLOCAL(NEVER)' | runmqsc "+queueManager+" || :"), "AMQ8147E")
}

func (l *lab) changeSettings() {
	l.variables["troika_log_primary_files"] = 4
	// The script that made APP.ORDERS has no REPLACE, so it fails if the new active instance runs it again.
	l.rolling("site")
	want(l.t, l.mqsc("DISPLAY QMSTATUS LOG"), "LOGPRIM(4)")

	l.variables["troika_tls_days"], l.variables["troika_tls_renew_days"] = 500, 400
	before := l.group[1].certificate()
	l.unmoved(func() { l.play(true, "site") })
	eventually(l.t, "the instance presents its new certificate", func() bool { return l.group[1].certificate().NotAfter.After(before.NotAfter) })
}

func (l *lab) raiseFormat() {
	l.variables["troika_version"] = newer
	l.unmoved(func() { l.play(true, "install") })
	l.upgrade(newer)
	l.play(false, "upgrade")
	l.play(true, "raise_format")
	l.play(false, "raise_format")
	want(l.t, l.settled().run("troika format "+queueManager), "is at format level 2.")

	l.variables["troika_version"] = older
	l.refused("upgrade", "troika@QM1")
	l.traffic.AwaitWork(1)
	if versions := l.each("dspmqver -b -f 2"); strings.Count(strings.Join(versions, " "), older) != 1 {
		l.t.Fatalf("a version that cannot start must reach one host, and the hosts have %v", versions)
	}
	l.variables["troika_version"] = newer
	l.play(true, "upgrade")
	l.settled()
}

// replaceHost gives the new host its packages from a directory, where the others had a URL.
func (l *lab) replaceHost() {
	dead := l.settled()
	dead.kill()
	l.activeAmong(l.others(dead))
	survivors := l.others(dead)
	l.spare.instance, l.group = dead.instance, append(survivors[:2:2], l.spare)
	delete(l.variables, "troika_repository_url")
	l.variables["troika_packages_dir"] = repository
	before := l.processes()[:2]
	l.play(true, "replace")
	l.settled().run("troika ha switch --to " + dead.instance + " " + queueManager)
	l.activeAmong([]*host{l.spare})
	l.traffic.AwaitWork(1)
	l.play(false, "replace")
	if !slices.Equal(before, l.processes()[:2]) {
		l.t.Fatal("a survivor was restarted")
	}
}

func (l *lab) backUp() {
	l.play(true, "backup")
	files, err := filepath.Glob(labDir + "/troika/backups/QM1-*.backup")
	if err != nil || len(files) != 1 {
		l.t.Fatalf("the backups are %v: %v", files, err)
	}
	restore := "cat >backup; export MQ_OVERRIDE_DATA_PATH=$(mktemp -d); troika restore backup; rm -r backup $MQ_OVERRIDE_DATA_PATH"
	want(l.t, run(l.t, l.read(files[0]), l.group[0].ssh(restore)...), "APP.ORDERS")
}

func (l *lab) uninstall() {
	l.play(true, "uninstall")
	l.each("test ! -e /opt/mqm; test ! -e /usr/lib/troika/bin/troika; test ! -e /etc/sudoers.d/troika; test -z \"$(pgrep troika)\"; test -s /var/mqm/qmgrs/QM1/qm.ini")
	l.play(true, "install")
	l.each("systemctl start " + unit)
	want(l.t, l.settled().run("amqsbcg APP.ORDERS "+queueManager), "kept")
}

func (l *lab) deleteData() {
	l.variables["troika_delete_data"] = true
	l.play(true, "uninstall")
	l.play(false, "uninstall")
	l.each("test ! -e /var/mqm/log/QM1")
}

type election struct{ Term int }

// elections lists the newest first.
func (h *host) elections() []election {
	h.t.Helper()
	var status struct{ Elections []election }
	output, _ := h.try("troika ha status --json " + queueManager) // Its exit code is the health.
	if err := json.Unmarshal([]byte(output), &status); err != nil || len(status.Elections) == 0 {
		h.t.Fatalf("%s knows of no election: %v\n%s", h.name, err, output)
	}
	return status.Elections
}
