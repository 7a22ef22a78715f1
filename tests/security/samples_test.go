//go:build samples

package security

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

func TestTheDeveloperConfiguration(t *testing.T) {
	interfaces, _ := net.Interfaces()
	for _, link := range interfaces {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the sample opens a port, and %s could reach it: run \"make samples\"", link.Name)
		}
	}
	files, _ := filepath.Glob(os.Getenv("TROIKA_SAMPLES") + "/corpus/*/ibm-messaging__mq-dev-samples__mq-dev-config.mqsc")
	if len(files) != 1 {
		t.Fatal("TROIKA_SAMPLES has no developer configuration")
	}
	s := newSite(t, rig.Options{Single: true})
	s.run("", "runmqsc -f "+files[0]+" QM1", 0)
	s.addUser("app")
	s.addUser("admin", "--group", "mqm")
	s.MQSC("DEFINE QLOCAL(PAYROLL)\nDEFINE CHANNEL(OTHER) CHLTYPE(SVRCONN)")
	s.refuses(s.as("app", "DEV.APP.SVRCONN"), "lacks CONNECT")
	s.run("", "setmqaut -m QM1 -t qmgr -p app +connect +inq", 0)
	s.run("", "setmqaut -m QM1 -t queue -n DEV.** -p app +put +get +browse +inq", 0)

	app := s.connect(s.as("app", "DEV.APP.SVRCONN"))
	for queue, allowed := range map[string]string{
		"DEV.QUEUE.1": "put put1 get browse inq", "DEV.DEAD.LETTER.QUEUE": "put put1 get browse inq",
		"PAYROLL": "", "SYSTEM.DEAD.LETTER.QUEUE": "",
	} {
		s.allows(app, "app", queue, allowed)
	}
	s.allows(s.connect(s.as("admin", "DEV.ADMIN.SVRCONN")), "admin", "PAYROLL", anything)
	wrong := s.as("app", "DEV.APP.SVRCONN")
	wrong.Password = passwordOf("admin")
	s.refuses(wrong, "the password is wrong")
	s.refuses(s.as("", "DEV.APP.SVRCONN"), "asks everyone for a password")
	s.refuses(s.as("admin", "DEV.APP.SVRCONN"), "*MQADMIN")
	s.refuses(s.as("", "DEV.ADMIN.SVRCONN"), "NOACCESS")
	s.refuses(s.as("app", "DEV.ADMIN.SVRCONN"), "SET CHLAUTH('DEV.ADMIN.SVRCONN') TYPE(USERMAP) CLNTUSER('app')")
	s.refuses(s.as("app", "OTHER"), "SET CHLAUTH('OTHER')")
}
