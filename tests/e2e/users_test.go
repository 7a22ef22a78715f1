//go:build multiuser

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

// The users need no accounts.
const owner, stranger = 61001, 61002

func TestOtherUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Fatal("this test acts as several users, so it needs root")
	}
	dir := t.TempDir()
	root := filepath.Join(dir, "alpha")
	for _, err := range []error{os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(rig.BinDir(t), 0o755), os.Mkdir(root, 0o755),
		os.Chown(root, owner, owner)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	instance := rig.Start(t, rig.Options{Dir: dir, Single: true, CreateFlags: []string{"-lf", "64"}}).Instances[0]

	// What root has created and run belongs to the owner of the data root.
	err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != instance.OutputFile() && info.Sys().(*syscall.Stat_t).Uid != owner {
			t.Errorf("%s is not the owner's", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct {
		user    uint32
		command string
		code    int
		want    string
	}{
		{stranger, "dspmq", 0, "STATUS(Running)"},
		{stranger, "endmqm -i QM1", 119, "not an administrator"},
		{stranger, "runmqsc QM1", 20, "AMQ8135E"},
		{stranger, "crtmqm QM2", 119, "AMQ7077E"},
		{owner, "endmqm -i QM1", 0, "ended"},
		{stranger, "dspmq", 0, "STATUS(Ended immediately)"},
		{stranger, "strmqm QM1", 119, "AMQ7077E"},
		{stranger, "dltmqm QM1", 119, "AMQ7077E"},
		{owner, "dltmqm QM1", 0, "deleted"},
	} {
		cmd := instance.Command(t.Context(), strings.Fields(c.command)...)
		cmd.Dir, cmd.SysProcAttr.Credential = dir, &syscall.Credential{Uid: c.user, Gid: c.user}
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.code || !strings.Contains(string(output), c.want) {
			t.Errorf("%s as user %d: got %v and %q, want %d and %q", c.command, c.user, err, output, c.code, c.want)
		}
	}
}
