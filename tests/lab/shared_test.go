//go:build lab

package lab

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// TestMultiInstance has the playbooks keep two hosts that share a disk. "make lab-nfs" has a real NFS server.
func TestMultiInstance(t *testing.T) {
	if os.Getenv("LAB_ALL") == "" {
		t.Skip("it runs with LAB_ALL=1")
	}
	run(t, "mkdir share; mkfs.ext4 -q share.img 1G; mount -o loop share.img share; chown 909:909 share", "env", "-C",
		labDir, "sh", "-e")
	l := newLab(t, [4]string{"castor", "pollux", "helen", "leda"})
	l.group = l.group[:2]
	l.variables["troika_mode"], l.variables["troika_uid"] = "multi_instance", 909
	l.variables["troika_state_dir"] = labDir + "/shared-state"
	rolls := func(playbook string) {
		t.Helper()
		before := l.processes()
		l.play(true, playbook)
		if slices.ContainsFunc(l.processes(), func(id string) bool { return slices.Contains(before, id) }) {
			t.Fatalf("%s has not restarted both instances", playbook)
		}
		eventually(t, "one instance is active and the other stands by", func() bool {
			states := strings.Join(l.each("dspmq"), "\n")
			return strings.Contains(states, "STATUS(Running)") && strings.Contains(states, "STATUS(Running as standby)")
		})
	}
	rolls("site")
	l.play(false, "site")
	l.with(map[string]any{"troika_shared_dir": "/mnt/other"},
		func() { l.refused("queue_manager", "was created with '/mnt/troika'") })
	l.variables["troika_metrics"] = false
	rolls("queue_manager")
	l.variables["troika_version"] = newer
	rolls("upgrade")
}
