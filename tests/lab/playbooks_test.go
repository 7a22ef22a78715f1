//go:build lab

package lab

import (
	"encoding/json"
	"fmt"
	"os"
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
	want(l.t, formats, "is at format level 2.")
	highest := map[string]string{older: "2", newer: "3"}[version]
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

func (l *lab) changeSettings() {
	l.variables["troika_log_primary_files"] = 4
	// The script that made APP.ORDERS has no REPLACE, so it fails if the new active instance runs it again.
	l.rolling("site")
	want(l.t, l.mqsc("DISPLAY QMSTATUS LOG"), "LOGPRIM(4)")

	l.variables["troika_tls_days"], l.variables["troika_tls_renew_days"] = 500, 400
	before := l.group[1].certificate()
	l.unmoved(func() { l.play(true, "site") })
	eventually(l.t, "the instance presents its new certificate",
		func() bool { return l.group[1].certificate().NotAfter.After(before.NotAfter) })
}

// installByHand returns the output of the host's package manager, and of needrestart after it.
func (h *host) installByHand(version string) (string, error) {
	return h.try(fmt.Sprintf(map[string]string{
		"deb": "DEBIAN_FRONTEND=noninteractive apt-get install --yes --allow-downgrades troika-runtime=%s-1 " +
			"troika-server=%[1]s-1 troika-tls=%[1]s-1",
		"rpm": "dnf --assumeyes install troika-runtime-%s troika-server-%[1]s troika-tls-%[1]s; needrestart",
	}[format], version))
}

// upgradeByHand installs the newer release as unattended upgrades would, with no playbook to guard it.
func (l *lab) upgradeByHand() {
	l.unmoved(func() {
		for _, h := range l.group {
			output, err := h.installByHand(newer)
			if err != nil || !regexp.MustCompile(`restarts being deferred:\s+systemctl restart '?`+unit).MatchString(output) {
				l.t.Fatalf("needrestart did not pass over the instance (%v):\n%s", err, output)
			}
		}
	})
	want(l.t, l.group[0].run("dspmq -o installation; troika doctor QM1 || :"),
		"INSTVER("+newer+") RUNVER("+older+")",
		"on aramis (aramis), installed release: "+newer+" is installed, and the instance runs "+older)
}

func (l *lab) raiseFormat() {
	l.upgradeByHand()
	l.upgrade(newer)
	l.play(true, "raise_format")
	want(l.t, l.settled().run("troika format "+queueManager), "is at format level 3.")

	// The inventory is left with the older version, as after an upgrade with -e.
	l.variables["troika_version"] = older
	l.unmoved(func() {
		l.refused("site", "troika_version is "+older+", and this host has "+newer)
		l.refused("upgrade", "has format level 3, and release "+older+" reads only level 2")
		output, _ := l.group[0].installByHand(older) // The versions below show that it has failed.
		want(l.t, output, "has format level 3, and this release reads only level 2")
	})
	for _, versions := range l.each("troika dspmqver -b -f 2; dspmqver -b -f 2") {
		want(l.t, versions, newer+"\n"+newer)
	}
	l.variables["troika_version"] = newer
	if os.Getenv("LAB_ALL") != "" {
		l.play(false, "upgrade")
		l.play(false, "raise_format")
	}
	l.traffic.AwaitWork(1)
}

// workWithout runs the routine playbooks while a host is down.
func (l *lab) workWithout(dead *host) {
	dead.forgetAnsible()
	limit := []string{"--limit", "!" + dead.name}
	l.variables["troika_mqsc"] = "DEFINE QLOCAL(MEANWHILE) REPLACE"
	l.play(true, "site", limit...)
	want(l.t, l.activeAmong(l.others(dead)).run("echo 'DISPLAY QLOCAL(MEANWHILE)' | runmqsc "+queueManager),
		"QUEUE(MEANWHILE)")
	delete(l.variables, "troika_mqsc")

	l.variables["troika_log_primary_files"] = 5
	l.refused("queue_manager", "a restart would stop the queue manager while "+dead.name+" is down")
	delete(l.variables, "troika_log_primary_files")

	want(l.t, l.play(true, "backup"), dead.name+" does not answer, and is left out")
	l.must(os.RemoveAll(labDir + "/troika/backups"))
}

// readdress moves two instances to other addresses in one run.
func (l *lab) readdress() {
	for n, h := range l.others(l.settled()) {
		h.replication = fmt.Sprintf("198.18.0.%d", h.number+100)
		if n == 0 {
			l.unmoved(func() { l.refused("readdress", "is not an address of this host") })
		}
		h.run("ip address add " + h.replication + "/24 dev eth1")
	}
	l.unmoved(func() { l.refused("site", "run troika.mq.readdress") })
	l.play(true, "readdress")
	for _, h := range l.group {
		want(l.t, l.settled().run("troika ha status "+queueManager), h.replication+"(9414)")
	}
	l.traffic.AwaitWork(1)
}

// replaceHost gives the new host its packages from a directory, where the others had a URL.
func (l *lab) replaceHost() {
	dead := l.settled()
	dead.kill()
	l.activeAmong(l.others(dead))
	survivors := l.others(dead)
	l.spare.instance, l.group = dead.instance, append(survivors[:2:2], l.spare)
	delete(l.variables, "troika_repository_url")
	delete(l.variables, "troika_repository_key") // The directory has it.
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
	restore := "cat >backup; export MQ_OVERRIDE_DATA_PATH=$(mktemp -d); troika restore backup; " +
		"rm -r backup $MQ_OVERRIDE_DATA_PATH"
	want(l.t, run(l.t, l.read(files[0]), l.group[0].ssh(restore)...), "APP.ORDERS")
}

func (l *lab) uninstall() {
	l.play(true, "uninstall")
	l.each("test ! -e /opt/mqm; test ! -e /usr/lib/troika/bin/troika; test ! -e /etc/sudoers.d/troika; " +
		"test -z \"$(pgrep troika)\"; test -s /var/mqm/qmgrs/QM1/qm.ini")
	l.play(true, "install")
	l.each("systemctl start " + unit)
	want(l.t, l.settled().run("amqsbcg APP.ORDERS "+queueManager), "kept")
}

// backUpByTimer starts the timers' service on all hosts together, three times.
func (l *lab) backUpByTimer() {
	const service, list = "troika-backup@" + queueManager, "ls -A /var/backups/troika/QM1"
	active := l.settled()
	var seen []string
	for range 3 {
		l.each("systemctl is-active " + service + ".timer; sleep 1; systemctl start " + service)
		seen = append(seen, strings.Fields(active.run(list))...)
	}
	kept := strings.Fields(strings.Join(l.each(list), " "))
	if len(seen) != 5 || !slices.Equal(kept, seen[3:]) || slices.Contains(kept, seen[0]) {
		l.t.Fatalf("the active instance's host has had the backups %v, and the three hosts have %v", seen, kept)
	}
	want(l.t, l.metrics(active), `troika_backup_last_success_timestamp_seconds{qmgr="QM1"} 1.`)

	active.run("chmod 750 /var/backups/troika/QM1; systemctl start " + service)
	want(l.t, active.run("stat -c %U:%a /var/backups/troika/QM1"), "mqm:750")
	l.traffic.AwaitWork(1)
}

func (l *lab) deleteAndRestore() {
	backup := labDir + "/kept.backup"
	active := l.settled()
	active.run("echo restored | amqsput APP.ORDERS QM1; troika backup QM1 /kept.backup")
	run(l.t, "", "cp", labDir+"/"+active.name+"/root/kept.backup", backup)
	l.variables["troika_restore_file"] = backup
	l.refused("restore", "a restore replaces none")

	l.variables["troika_delete_data"] = true
	l.play(true, "uninstall")
	l.play(false, "uninstall")
	l.each("test ! -e /var/mqm/log/QM1")

	want(l.t, l.play(true, "restore"), "APP.ORDERS", "troika release QM1")
	for _, h := range l.group {
		want(l.t, h.run("troika ha status QM1 || :; dspmq -o nativeha"), "is held", "INSYNC(yes)")
	}
	for _, h := range l.group {
		h.run("troika release QM1 || :") // Only the active one can.
	}
	want(l.t, l.settled().run("amqsbcg APP.ORDERS QM1"), "restored")
	l.play(false, "site")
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
