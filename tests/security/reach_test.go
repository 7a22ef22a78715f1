package security

import (
	"errors"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

// appSite has the channel APP, on which the users app and peer may use APP.** and not PAYROLL.
func appSite(t *testing.T, options rig.Options) *site {
	s := newSite(t, options)
	s.addUser("app", "--group", "apps")
	s.addUser("peer", "--group", "apps")
	s.MQSC(quickRefusals + `DEFINE QLOCAL(APP.IN) DEFPSIST(YES)
DEFINE QLOCAL(PAYROLL)
DEFINE CHANNEL(APP) CHLTYPE(SVRCONN)
SET AUTHREC OBJTYPE(QMGR) GROUP('apps') AUTHADD(CONNECT)
SET AUTHREC OBJTYPE(QUEUE) PROFILE('APP.**') GROUP('apps') AUTHADD(PUT,GET,INQ)`)
	return s
}

func TestNoSideDoorLeadsToAQueueThatWasNotGranted(t *testing.T) {
	s := appSite(t, rig.Options{Single: true})
	s.MQSC(`DEFINE QALIAS(APP.NEAR) TARGET(APP.IN)
DEFINE QALIAS(APP.FAR) TARGET(PAYROLL)
DEFINE QALIAS(OUTSIDE) TARGET(APP.IN)
DEFINE QMODEL(APP.MODEL) DEFTYPE(PERMDYN)`)
	app, peer, empty := s.connect(s.as("app", "APP")), s.connect(s.as("peer", "APP")), &client.Message{}

	s.ok(s.put(app, "APP.NEAR", empty))
	s.refused(s.put(app, "OUTSIDE", empty), "lacks PUT on QUEUE 'OUTSIDE'")
	s.refused(s.put(app, "APP.FAR", empty), "lacks authority on its target 'PAYROLL'")
	s.run("", "setmqaut -m QM1 -t queue -n APP.FAR -p app +put", 0)
	s.ok(s.put(app, "APP.FAR", empty))
	s.refused(s.open(app, "APP.FAR", client.OpenOptions{Input: true}))

	s.refused(s.open(app, "SYSTEM.DEFAULT.MODEL.QUEUE", client.OpenOptions{Input: true, DynamicName: "APP.*"}))
	s.refused(s.open(app, "APP.MODEL", client.OpenOptions{Input: true, DynamicName: "PAYROLL.NEXT"}),
		"the dynamic queue that it would make")
	s.run("DISPLAY QLOCAL(PAYROLL.NEXT)", "runmqsc QM1", 10)
	replies, err := app.Open(s.ctx, "APP.MODEL", client.OpenOptions{Input: true})
	s.ok(err)
	s.refused(s.open(peer, replies.Name(), client.OpenOptions{Input: true}))

	report := func(to string) *client.Message {
		return &client.Message{Report: client.ReportArrival, ReplyToQueue: to}
	}
	s.ok(s.put(app, "APP.IN", report(replies.Name())))
	s.refused(s.put(app, "APP.IN", report("PAYROLL")), "asks for reports")
	s.refused(s.put(peer, "APP.IN", report("APP.FAR")))
	s.ok(s.put(app, "APP.IN", &client.Message{ReplyToQueue: "PAYROLL"}))
	s.run("DISPLAY QLOCAL(PAYROLL) CURDEPTH", "runmqsc QM1", 0, "CURDEPTH(1)")

	s.ok(s.open(app, "APP.MODEL", client.OpenOptions{Input: true, DynamicName: "APP.MINE"}))
	for _, conn := range []*client.Conn{peer, app} {
		q, err := conn.Open(s.ctx, "APP.MINE", client.OpenOptions{Input: true, Shared: true})
		s.ok(err)
		if err = q.Delete(s.ctx, client.DeleteOptions{}); conn == app {
			s.ok(err)
		} else {
			s.refused(err, "'peer' lacks DLT")
			s.ok(q.Close(s.ctx))
		}
	}
}

func TestNoLesserAuthorityLeadsToAGreater(t *testing.T) {
	s := appSite(t, rig.Options{Single: true})
	script := "DEFINE SERVICE(S) STARTCMD('/bin/true')\nDEFINE PROCESS(P)\nDEFINE QALIAS(APP.ALIAS) TARGET(APP.IN)\n" +
		"SET AUTHREC OBJTYPE(QUEUE) PROFILE('APP.**') PRINCIPAL('app') AUTHADD(ALL,CRT)\n" +
		"SET AUTHREC OBJTYPE(QUEUE) PROFILE('SYSTEM.**') PRINCIPAL('app') AUTHADD(ALLADM)\n"
	for _, kind := range strings.Fields("QMGR CHANNEL SERVICE PROCESS AUTHINFO") {
		script += "SET AUTHREC OBJTYPE(" + kind + ") PROFILE('**') PRINCIPAL('app') AUTHADD(ALL,CRT)\n"
	}
	s.MQSC(script)
	app := s.connect(s.as("app", "APP"))
	for command := range strings.Lines(`ALTER QMGR CHLAUTH(DISABLED)
ALTER QMGR CONNAUTH(' ')
ALTER QMGR DEADQ(APP.IN)
REFRESH SECURITY
ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) CHCKCLNT(NONE)
SET CHLAUTH(APP) TYPE(BLOCKUSER) USERLIST('nobody')
DISPLAY CHLAUTH(*)
SET AUTHREC OBJTYPE(QUEUE) PROFILE(PAYROLL) PRINCIPAL('app') AUTHADD(ALL)
DELETE AUTHREC OBJTYPE(QMGR) GROUP('apps')
ALTER CHANNEL(APP) CHLTYPE(SVRCONN) MCAUSER('peer')
DEFINE CHANNEL(NEW) CHLTYPE(SVRCONN)
DEFINE SERVICE(NEW) STARTCMD('/bin/true')
START SERVICE(S)
ALTER PROCESS(P) APPLICID('/bin/true')
ALTER QLOCAL(APP.IN) PROCESS(P)
ALTER QLOCAL(APP.IN) BOQNAME(PAYROLL)
ALTER QALIAS(APP.ALIAS) TARGET(PAYROLL)
DEFINE QALIAS(APP.DOOR) TARGET(PAYROLL)
DEFINE QLOCAL(APP.COPY) LIKE(PAYROLL)
DEFINE QLOCAL(PAYROLL) REPLACE
DEFINE QLOCAL(ELSEWHERE)
DELETE QLOCAL(PAYROLL)
ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) BOQNAME(APP.IN)
DISPLAY QSTATUS(PAYROLL)
STOP LISTENER(SYSTEM.LISTENER.TCP.1)
STOP CONN(1)`) {
		if err := s.command(app, strings.TrimSpace(command)); !errors.Is(err, client.ErrNotAuthorized) {
			t.Errorf("%s: %v", strings.TrimSpace(command), err)
		}
	}
	s.refused(s.open(app, "PAYROLL", client.OpenOptions{Input: true, AlternateUser: "mqm"}))
	for _, command := range []string{"ALTER QMGR MAXHANDS(300)", "ALTER CHANNEL(APP) CHLTYPE(SVRCONN) HBINT(30)",
		"START CHANNEL(APP)",
		"DEFINE QALIAS(APP.OWN) TARGET(APP.IN)", "DELETE QALIAS(APP.OWN)", "DISPLAY CHSTATUS(APP)", "DISPLAY QMSTATUS",
		"PING QMGR"} {
		s.ok(s.command(app, command))
	}
	for _, display := range []string{"DISPLAY QUEUE(*)", "DISPLAY QSTATUS(*)"} {
		result, err := app.MQSC(s.ctx, display)
		if shown := strings.Join(result.Lines, ""); err != nil || !strings.Contains(shown, "APP.IN") ||
			strings.Contains(shown, "PAYROLL") {
			t.Errorf("%s: %v: %s", display, err, shown)
		}
	}
}

func TestDisplayAuthorityShowsAuthInfoAndServices(t *testing.T) {
	s := appSite(t, rig.Options{Single: true})
	s.MQSC(`DEFINE SERVICE(APP.S)
DEFINE SERVICE(OTHER)
DEFINE AUTHINFO(APP.A) AUTHTYPE(IDPWOS)
DEFINE AUTHINFO(OTHER) AUTHTYPE(IDPWOS)
SET AUTHREC OBJTYPE(SERVICE) PROFILE('APP.**') GROUP('apps') AUTHADD(ALL)
SET AUTHREC OBJTYPE(AUTHINFO) PROFILE('APP.**') GROUP('apps') AUTHADD(ALL)`)
	app := s.connect(s.as("app", "APP"))
	for _, kind := range []string{"SERVICE", "AUTHINFO"} {
		result, err := app.MQSC(s.ctx, "DISPLAY "+kind+"(*)")
		if shown := strings.Join(result.Lines, ""); err != nil || !strings.Contains(shown, "(APP.") ||
			strings.Contains(shown, "OTHER") {
			t.Errorf("%s: %v: %s", kind, err, shown)
		}
		s.refused(s.command(app, "DISPLAY "+kind+"(OTHER)"), "lacks DSP on "+kind)
	}
	s.refused(s.command(app, "DELETE AUTHINFO(APP.A)"), "DELETE AUTHINFO is for administrators")
}
