package security

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestUsersFailOver(t *testing.T) {
	s := appSite(t, rig.Options{})
	s.addUser("leaver", "--group", "apps")
	leaver, clients := s.connect(s.as("leaver", "APP")), make([]*client.Conn, 100)
	for n := range clients {
		clients[n] = s.connect(s.as("app", "APP"))
	}
	s.run("", "user remove QM1 leaver", 0)
	s.run("changed\n", "user passwd QM1 peer", 0)
	s.refused(s.put(leaver, "APP.IN", &client.Message{}), "'leaver' has been removed")
	s.expect(s.Others(s.Active())[0].Command(s.ctx, "user", "list", "QM1"), 77, "is the active one")

	s.Active().Kill()
	s.WaitQuorum(2)
	var all sync.WaitGroup
	for _, conn := range clients {
		all.Go(func() {
			if err := s.open(conn, "APP.IN", client.OpenOptions{Output: true}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	s.refuses(s.as("leaver", "APP"), "has no user 'leaver'")
	s.refused(s.open(leaver, "APP.IN", client.OpenOptions{Output: true}))
	peer := s.as("peer", "APP")
	s.refuses(peer, "the password is wrong")
	peer.Password = "changed"
	s.allows(s.connect(peer), "peer", "APP.IN", "put put1 get inq")
}

func TestTheCommands(t *testing.T) {
	s := appSite(t, rig.Options{Single: true})
	server := "MQSERVER=APP/TCP/" + s.ConnName() + " "
	password := passwordOf("app") + "\n"

	s.run("\uFEFF"+passwordOf("app")+"\r\nhello\r\n", server+"MQSAMP_USER_ID=app amqsputc APP.IN QM1", 0)
	if dump := s.run(password, server+"MQSAMP_USER_ID=peer amqsputc APP.IN QM1", 2035%256,
		"reason code 2035"); strings.Contains(dump, "wrong") {
		t.Error(dump)
	}
	s.run("", "setmqaut -m QM1 -t q -n APP.** -g apps -get +browse +dsp", 0, "completed successfully")
	s.run("", "dspmqaut -m QM1 -t q -n APP.IN -p app", 0, "for object APP.IN:\n\tbrowse\n\tput\n\tinq\n\tdsp\n")
	const display = "DISPLAY AUTHREC OBJTYPE(QUEUE) PROFILE(APP.IN) "
	s.run(display+"PRINCIPAL('app') MATCH(MEMBERSHIP)", "runmqsc QM1", 0, "PROFILE(APP.**)", "ENTITY(apps)")
	s.run(display+"PRINCIPAL('app')", "runmqsc QM1", 10)
	s.run(display+"MATCH(EXACT)", "runmqsc QM1", 10)
	s.run(password, server+"MQSAMP_USER_ID=app amqsbcgc APP.IN QM1", 0, "'app         '", "hello")
	s.run(password+"DISPLAY QLOCAL(APP.IN) CURDEPTH\n", server+"runmqsc -c -u app QM1", 0, "CURDEPTH(1)")
	s.run(password+"CLEAR QLOCAL(APP.IN)\n", "runmqsc -u app QM1", 10, "AMQ8135E")
	s.run(password, "setmqaut -u app -m QM1 -t qmgr -p app +all", 119)
	s.run("", "setmqaut -m QM1 -t qmgr -p app +all -setall -ctrl", 0)
	if shown := s.run("", "dspmqaut -m QM1 -t qmgr -p app", 0, "\tconnect\n",
		"\tsetid\n"); strings.Contains(shown, "setall") {
		t.Error(shown)
	}
	s.run("", "setmqaut -m QM1 -t qmgr -p app -remove", 0)
	for line, code := range map[string]int{
		"-t qmgr -p app -remove": 133, "-t q -p app +put": 146, "-p app +put": 147, "-t cue -p app +put": 148,
		"-t qmgr +put": 149, "-t qmgr -p app": 150, "-t qmgr -p app +fly": 151,
	} {
		s.run("", "setmqaut -m QM1 "+line, code)
	}

	s.MQSC("ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) FAILDLAY(1)\nREFRESH SECURITY TYPE(CONNAUTH)")
	for _, user := range []string{"peer", "ghost"} {
		began := time.Now()
		if s.run(password, "runmqsc -u "+user+" QM1", 20, "AMQ8135E"); time.Since(began) < time.Second {
			t.Errorf("%s was refused before FAILDLAY had passed", user)
		}
	}

	s.run("", "user groups QM1 peer --add mqm --remove apps", 0)
	s.run("", "user list QM1", 0, "GROUPS(apps) ADMIN(no)", "GROUPS(mqm) ADMIN(yes)")
	s.run(password, "user add QM1 app", 77, "already")
	s.run(password, "user add QM1 a;b", 39, "is not a name")
	s.run("\n", "user add QM1 blank", 39, "no password")
	s.run("", "user add QM1 new sesame-typed", 39, "never one")
	s.run("", "user remove QM1 ghost", 128, "no user")
	s.logged("TRK8102I: An administrator has changed a user's groups.")

	s.MQSC("DEFINE CHANNEL(OUT) CHLTYPE(SDR) CONNAME('localhost') XMITQ(X) PASSWORD('sesame-channel')\n" +
		"DEFINE AUTHINFO(L) AUTHTYPE(IDPWLDAP) LDAPPWD('sesame-ldap')")
	s.logged("PASSWORD('********')")
	shown := s.errorLog() + s.run("", "dmpmqcfg -a -m QM1",
		0) + s.MQSC("DISPLAY CHANNEL(OUT)\nDISPLAY AUTHINFO(L)") + s.run("", "user list --json QM1", 0)
	if strings.Contains(shown, "sesame") || strings.Contains(shown, "argon") {
		t.Error("a password or a hash is shown")
	}
	s.checkFiles(passwordOf("app"))
}

// checkFiles wants the queue manager's data and log closed to other users, and without a password.
func (s *site) checkFiles(password string) {
	for _, dir := range []string{s.Active().Paths.DataDir, s.Active().Paths.LogDir} {
		s.ok(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if errors.Is(err, fs.ErrNotExist) && path != dir {
				return nil // The running instance has renamed it.
			} else if err != nil {
				return err
			}
			if info.Mode().Perm()&0o007 != 0 {
				s.Errorf("%s has mode %v", path, info.Mode())
			}
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(password)) {
				s.Errorf("%s holds a password", path)
			}
			return nil
		}))
	}
}
