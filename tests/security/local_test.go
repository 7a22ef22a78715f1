//go:build multiuser

package security

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

func TestALocalUserHasItsHostGroups(t *testing.T) {
	const stranger, noGroup, daemonGroup = 61002, 61002, 1
	group, err := user.LookupGroupId("1")
	if os.Geteuid() != 0 || err != nil {
		t.Fatal("this test acts as another user, so it needs root and a group with id 1")
	}
	dir := t.TempDir()
	s := appSite(t, rig.Options{Single: true, Dir: dir})
	s.ok(os.Chmod(filepath.Dir(dir), 0o755))
	s.ok(os.Chmod(rig.BinDir(t), 0o755))
	run := func(gid uint32, input, line string, code int, groups ...uint32) {
		t.Helper()
		cmd := s.Active().Command(s.ctx, strings.Fields(line)...)
		cmd.Dir, cmd.Stdin, cmd.SysProcAttr.Credential = dir, strings.NewReader(input),
			&syscall.Credential{Uid: stranger, Gid: gid, Groups: groups}
		s.expect(cmd, code)
	}
	const refused = 2035 % 256
	run(daemonGroup, "x\n", "amqsput APP.IN QM1", refused)
	s.logged("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('61002') AUTHADD(CONNECT)")
	s.run("", "setmqaut -m QM1 -t qmgr +connect -g "+group.Name, 0)
	s.run("", "setmqaut -m QM1 -t queue -n APP.IN +put -g "+group.Name, 0)
	run(daemonGroup, "x\n", "amqsput APP.IN QM1", 0)
	run(daemonGroup, "x\n", "amqsput PAYROLL QM1", refused)
	run(daemonGroup, "DEFINE QLOCAL(MINE)\n", "runmqsc QM1", 10)
	run(daemonGroup, "x\n", "user add QM1 me --group mqm", 119)
	run(noGroup, "x\n", "amqsput APP.IN QM1", refused)

	// No file lists the user in these groups, and most have no name.
	supplementary := []uint32{daemonGroup}
	for gid := range uint32(100) {
		supplementary = append(supplementary, 62000+gid)
	}
	run(noGroup, "x\n", "amqsput APP.IN QM1", 0, supplementary...)
	s.run("", "setmqaut -m QM1 -t queue -n PAYROLL +put -g 62099", 0)
	run(noGroup, "x\n", "amqsput PAYROLL QM1", 0, supplementary...)
	run(noGroup, "x\n", "amqsput PAYROLL QM1", refused, supplementary[:100]...)
}
