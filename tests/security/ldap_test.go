//go:build ldap

package security

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"
	"golang.org/x/sync/errgroup"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

const (
	loopback    = "127.0.0.1"
	unavailable = client.Reason(mq.QMgrNotAvailable)
)

// staff is the users that enforcesThePolicy needs, and more members of apps.
func staff(more ...string) (entries []string) {
	var members []string
	for _, name := range append(more, "app", "peer") {
		entries, members = append(entries, person(name)), append(members, "member: "+userDN(name))
	}
	return append(entries, person("idle"), team("apps", members...))
}

func directorySite(t *testing.T, options rig.Options, entries ...string) (*site, *slapd) {
	isolate(t)
	d, s := startSlapd(t, loopback, entries...), waysSite(t, options)
	s.names(s.MQSC("DISPLAY QMSTATUS LDAPCONN"), "LDAPCONN(INACTIVE)")
	s.MQSC(`DEFINE AUTHINFO(STAFF) AUTHTYPE(IDPWLDAP) CONNAME('127.0.0.1') FAILDLAY(0) +
  LDAPUSER('` + reader + `') LDAPPWD('reader''s secret') BASEDNU('` + people + `') SHORTUSR('uid') +
  AUTHORMD(SEARCHGRP) BASEDNG('` + teams + `') GRPFIELD('cn') FINDGRP('member')
ALTER QMGR CONNAUTH(STAFF)
REFRESH SECURITY TYPE(CONNAUTH)`)
	s.awaitDirectory("CONNECTED")
	return s, d
}

// alter changes the AUTHINFO object, and returns what the refresh says.
func (s *site) alter(attributes string) string {
	s.Helper()
	return s.MQSC("ALTER AUTHINFO(STAFF) AUTHTYPE(IDPWLDAP) " + attributes + "\nREFRESH SECURITY TYPE(CONNAUTH)")
}

func (s *site) awaitDirectory(state string) {
	s.Helper()
	rig.Eventually(s.T, "LDAPCONN is "+state,
		func() bool { return strings.Contains(s.MQSC("DISPLAY QMSTATUS LDAPCONN"), "LDAPCONN("+state+")") })
}

func (s *site) with(user, password string) client.Options {
	options := s.as(user, "APP")
	options.Password = password
	return options
}

func (s *site) mustRetry(user string) {
	s.Helper()
	if _, err := s.try(s.as(user, "APP")); !errors.Is(err, unavailable) {
		s.Fatalf("%s: got %v, want reason 2059", user, err)
	}
}

func TestDirectoryUsersMeetThePolicyOnEveryWayIn(t *testing.T) {
	s, _ := directorySite(t, rig.Options{Single: true}, staff()...)
	s.enforcesThePolicy()
	if log := s.errorLog(); strings.Contains(log, "sesame") || strings.Contains(log, "s secret") {
		t.Errorf("the error log has a password:\n%s", log)
	}
}

func TestDirectoryLogins(t *testing.T) {
	const odd = `a*(b)\c,d`
	s, d := directorySite(t, rig.Options{Single: true}, append(staff(odd, "mqm", "stored", "twin", "boss"),
		entry("cn=twin,"+people, "objectClass: inetOrgPerson", "cn: twin", "sn: twin", "uid: twin"),
		entry("ou=far,"+people, "objectClass: referral", "objectClass: extensibleObject", "ou: far",
			"ref: ldap://127.0.0.2/"+people),
		team("MQM", "member: "+userDN("boss")))...)
	referred := startSlapd(t, "127.0.0.2", person("far"))
	s.Active().Run("its own\n", "user", "add", "QM1", "stored", "--group", "apps")
	s.MQSC("SET AUTHREC OBJTYPE(QUEUE) PROFILE(PAYROLL) GROUP('mqm') AUTHADD(ALL)")

	for _, spelling := range []string{"app", "APP", "uid=app", userDN("app"), "UID=App, OU=People, " + suffix} {
		s.allows(s.connect(s.with(spelling, passwordOf("app"))), spelling, "APP.IN", "put put1 get browse inq")
	}
	if shown := s.MQSC("DISPLAY CONN(*) USERID WHERE(CHANNEL EQ APP)"); strings.Count(shown, "USERID(app)") != 5 {
		t.Errorf("the short name is not every connection's user:\n%s", shown)
	}
	s.connect(s.as(odd, "APP"))
	s.connect(s.with("stored", "its own"))
	s.allows(s.connect(s.as("boss", "APP")), "a member of the directory's mqm", "PAYROLL", "")

	binds := d.userBinds()
	s.refuses(s.with("app", ""), "a password has 1 to")
	for _, name := range []string{"*", "ap*", "app)(uid=*", "*)(|(uid=app", `\61pp`, "uid=*", "far", "uid=far,ou=far",
		reader} {
		s.refuses(s.with(name, passwordOf("app")), "no such user")
	}
	s.refuses(s.as("twin", "APP"), "more than one user matches")
	s.refuses(s.with(userDN("twin"), passwordOf("twin")))
	if more, followed := d.userBinds()-binds, referred.count(" BIND "); more+followed != 0 {
		t.Errorf("%d of those passwords went to the directory, and %d to another", more, followed)
	}
	s.refuses(s.as("mqm", "APP"), "or of an administrator")
	s.refuses(s.as("stored", "APP"), "the password is wrong")
	s.refuses(s.with("STORED", passwordOf("stored")), "has the name of a stored user")
	s.MQSC("SET CHLAUTH(APP) TYPE(BLOCKUSER) USERLIST('peer')\n" +
		"SET CHLAUTH(APP) TYPE(USERMAP) CLNTUSER('boss') MCAUSER('mqm') CHCKCLNT(REQUIRED)")
	s.allows(s.connect(s.as("boss", "APP")), "a mapped administrator", "PAYROLL", anything)
	s.refuses(s.with("PEER", passwordOf("peer")), "lists 'peer'")

	s.alter("USRFIELD('mail')")
	s.refuses(s.as("idle", "APP"))
	for _, principal := range []string{"idle", "IDLE", "idle@example.com", "mail=idle@example.com", userDN("idle")} {
		grant := "setmqaut -m QM1 -t qmgr -p " + principal
		s.run("", grant+" +connect", 0)
		s.connect(s.with("idle@example.com", passwordOf("idle")))
		s.run("", "dspmqaut -m QM1 -t qmgr -p idle@example.com", 0, "connect")
		s.run("", grant+" -remove", 0)
		s.refuses(s.with("idle@example.com", passwordOf("idle")), "'idle' lacks CONNECT")
	}
}

func TestDirectoryGroups(t *testing.T) {
	entries := []string{
		person("app", "memberOf: "+groupDN("inner"), "memberOf: cn=apps,"+people), person("daemon"), person("many"),
		person("most"), entry("cn=apps,"+people, "objectClass: groupOfNames", "cn: apps", "member: "+userDN("app")),
		team("inner", "member: "+userDN("app"), "member: "+groupDN("outer"), "memberOf: "+groupDN("middle (a)")),
		team("middle (a)", "member: "+groupDN("inner"), "memberOf: "+groupDN("outer")),
		team("outer", "member: "+groupDN("middle (a)"), "memberOf: "+groupDN("inner")), // a loop
		entry(groupDN("posix"), "objectClass: posixGroup", "cn: posix", "gidNumber: 9000", "memberUid: app"),
	}
	for n := range 1400 { // many is in more than one answer holds, and most in more than the server will send
		members := []string{"member: " + userDN("most"), "member: " + userDN("many")}
		entries = append(entries, team(fmt.Sprint("g", n), members[:2-n/1200]...))
	}
	s, d := directorySite(t, rig.Options{Single: true}, entries...)
	s.MQSC("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app','daemon','many','most') AUTHADD(CONNECT)")
	groups := map[string]string{"INNER": "INNER", "OUTER": groupDN("outer"), "POSIX": "cn=posix", "HOST": "daemon",
		"LAST": "g1199", "APP.IN": "apps"}
	for queue, group := range groups {
		s.MQSC(fmt.Sprintf("DEFINE QLOCAL(%s) REPLACE\nSET AUTHREC OBJTYPE(QUEUE) PROFILE(%[1]s) GROUP('%s') AUTHADD(PUT)",
			queue, group))
	}
	reaches := func(conn *client.Conn, when, queues string) {
		t.Helper()
		for queue := range groups {
			if err := s.put(conn, queue, &client.Message{}); (err == nil) != strings.Contains(queues, queue) {
				t.Errorf("%s, a put to %s: %v", when, queue, err)
			}
		}
	}
	for _, c := range []struct{ attributes, user, queues string }{
		{"NESTGRP(NO)", "app", "INNER"},
		{"NESTGRP(YES)", "app", "INNER OUTER"},
		{"NESTGRP(NO)", "many", "LAST"},
		{"AUTHORMD(SEARCHUSR) FINDGRP('memberOf')", "app", "INNER"},
		{"NESTGRP(YES)", "app", "INNER OUTER"},
		{"AUTHORMD(SRCHGRPSN) FINDGRP('memberUid') CLASSGRP('posixGroup')", "app", "POSIX"},
		{"AUTHORMD(OS)", "daemon", "HOST"},
		{"AUTHORMD(OS)", "app", ""},
		{"AUTHORMD(SEARCHGRP) FINDGRP('member') CLASSGRP(' ')", "app", "INNER OUTER"},
	} {
		s.alter(c.attributes)
		reaches(s.connect(s.as(c.user, "APP")), c.attributes, c.queues)
	}
	s.refuses(s.as("most", "APP"), "has cut the list of groups short")
	s.names(s.MQSC("DISPLAY AUTHREC PRINCIPAL('app') MATCH(MEMBERSHIP)"), "ENTITY(INNER)", "PROFILE(OUTER)")

	s.alter("CHCKCLNT(REQDADM)")
	s.MQSC("DEFINE CHANNEL(FIXED) CHLTYPE(SVRCONN) MCAUSER('app')")
	app, fixed, admin := s.connect(s.as("app", "APP")), s.connect(s.as("", "FIXED")), d.manage()
	reaches(fixed, "as MCAUSER", "INNER OUTER")
	s.ok(admin.Del(ldap.NewDelRequest(groupDN("middle (a)"), nil)))
	s.MQSC("REFRESH SECURITY")
	reaches(app, "after a refresh", "INNER")
	reaches(fixed, "after a refresh, as MCAUSER", "INNER")
	s.ok(admin.Del(ldap.NewDelRequest(userDN("app"), nil)))
	s.MQSC("REFRESH SECURITY TYPE(AUTHSERV)")
	s.refused(s.put(app, "INNER", &client.Message{}), "user 'app' has been removed")
	s.refuses(s.as("app", "APP"), "no such user")
}

func TestDirectoryOverTLS(t *testing.T) {
	s, _ := directorySite(t, rig.Options{Single: true}, staff()...)
	d := startSlapd(t, elsewhere, staff()...)
	fails := func(attributes, why string) {
		t.Helper()
		s.names(s.alter(attributes), "AMQ5530W", why)
		s.mustRetry("app")
	}
	trust := func(stem string) { s.MQSC("ALTER QMGR SSLKEYR('" + stem + "')\nREFRESH SECURITY TYPE(SSL)") }
	fails("CONNAME('"+elsewhere+"')", "PasswordProtection=optional")
	fails("SECCOMM(ANON)", "needs the directory's authority")
	trust(pkitest.New(t, "Another CA").Write(""))
	fails("SECCOMM(ANON)", "not a trusted authority")
	if d.count(" BIND ") != 0 {
		t.Errorf("a password was sent:\n%s", d.log())
	}
	trust(d.authority.Write(""))
	for _, port := range []string{"389", "636"} {
		s.alter("CONNAME('" + elsewhere + "(" + port + ")')")
		s.connect(s.as("app", "APP"))
	}
	trust(d.authority.Write("", d.authority.Issue(&x509.Certificate{Subject: pkix.Name{CommonName: "QM1"}})))
	s.alter("SECCOMM(YES)")
	s.connect(s.as("app", "APP"))
	if d.count("mech=SIMPLE") == 0 || d.count(" ssf=0") != 0 {
		t.Errorf("a bind had no TLS:\n%s", d.log())
	}
	fails("BASEDNG('ou=taems,"+suffix+"')", "searching BASEDNG")
	fails("LDAPPWD('wrong')", "binding with LDAPUSER and LDAPPWD")

	named := startSlapd(t, "127.0.0.3", staff()...)
	named.stop()
	named.host = "127.0.0.4" // which its certificate does not name
	named.start()
	trust(named.authority.Write("", named.authority.Issue(&x509.Certificate{Subject: pkix.Name{CommonName: "QM1"}})))
	fails("CONNAME('127.0.0.4(636)')", "not 127.0.0.4")
}

func TestADeadDirectoryStopsNoApplicationAndNoAdministrator(t *testing.T) {
	s, d := directorySite(t, rig.Options{Single: true}, staff("new0", "new1", "new2")...)
	s.addUser("stored", "--group", "apps")
	s.alter("CHCKLOCL(REQUIRED)")
	running := s.connect(s.as("app", "APP"))
	for n, outage := range []struct{ begin, end func() }{{d.stop, d.start}, {d.freeze, d.thaw}} {
		newcomer := fmt.Sprint("new", n)
		outage.begin()
		s.mustRetry(newcomer)
		s.awaitDirectory("ERROR")
		s.works(running)
		s.enforces(rule{"a recent user", nil, right("app"), "APP.IN", nil, ""},
			rule{"a stored user", nil, right("stored"), "APP.IN", nil, ""},
			rule{"a newcomer", nil, right(newcomer), "APP.IN", everyWay, "AMQ5530E"})
		s.names(s.read("REST", right(newcomer), "APP.IN"), "503")
		if _, err := s.try(s.with("app", "wrong")); err == nil {
			t.Error("any password does while the directory is down")
		}
		s.run("", "doctor QM1", 1, "no LDAP server can be used")
		outage.end()
		s.awaitDirectory("CONNECTED")
		s.connect(s.as(newcomer, "APP"))
	}

	second := startSlapd(t, "127.0.0.2", staff("new2")...)
	s.alter("CONNAME('127.0.0.9, 127.0.0.1(389), 127.0.0.2')")
	d.freeze()
	s.connect(s.as("new2", "APP"))
	if s.awaitDirectory("CONNECTED"); second.userBinds() != 1 {
		t.Errorf("the last server has checked %d passwords", second.userBinds())
	}
}

func TestAChannelsMessagesWaitForItsUsersGroups(t *testing.T) {
	s, d := directorySite(t, rig.Options{Single: true}, staff()...)
	d.stop()
	s.MQSC(`ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)
DEFINE CHANNEL(IN) CHLTYPE(RCVR) MCAUSER('app')
SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT,SETALL)
SET AUTHREC OBJTYPE(QUEUE) PROFILE(SYSTEM.DEAD.LETTER.QUEUE) PRINCIPAL('app') AUTHADD(PUT,SETALL)
SET AUTHREC OBJTYPE(QUEUE) PROFILE('APP.**') GROUP('apps') AUTHADD(SETALL)`)
	sender := rig.Start(t, rig.Options{Single: true, Name: "QM2", CreateFlags: smallLog})
	sender.MQSC(`DEFINE QLOCAL(QM1) USAGE(XMITQ)
DEFINE QREMOTE(OUT) RNAME(APP.IN) RQMNAME(QM1) DEFPSIST(YES)
DEFINE CHANNEL(IN) CHLTYPE(SDR) XMITQ(QM1) SHORTTMR(1) SHORTRTY(1000) CONNAME('` + s.ConnName() + `')
START CHANNEL(IN)`)
	sender.Active().Run("a payment\n", "amqsput", "OUT", "QM2")
	s.logged("unless it has that through a group")
	d.start()
	rig.Eventually(t, "the message has arrived",
		func() bool { return strings.Contains(s.MQSC("DISPLAY QLOCAL(APP.IN) CURDEPTH"), "CURDEPTH(1)") })
	s.names(s.MQSC("DISPLAY QLOCAL(SYSTEM.DEAD.LETTER.QUEUE) CURDEPTH"), "CURDEPTH(0)")
}

func TestAThousandDirectoryClientsThroughAFailover(t *testing.T) {
	const clients, users = 1000, 100
	var names []string
	for n := range users {
		names = append(names, fmt.Sprint("user", n))
	}
	s, d := directorySite(t, rig.Options{}, staff(names...)...)
	conns, options := make([]*client.Conn, clients), s.as("", "APP")
	options.WaitForActive = true
	var before int
	all := func(what string, do func(ctx context.Context, n int) error) {
		t.Helper()
		began := time.Now()
		crowd, ctx := errgroup.WithContext(t.Context())
		ctx, cancel := context.WithTimeout(ctx, 2*rig.Patience)
		defer cancel()
		for n := range clients {
			crowd.Go(func() error { return do(ctx, n) })
		}
		s.ok(crowd.Wait())
		binds := d.userBinds() - before
		before += binds
		t.Logf("%s: %d binds in %v", what, binds, time.Since(began))
		if binds < users || binds > 3*users { // a slow one may be tried again
			t.Errorf("%s: %d clients of %d users have caused %d binds", what, clients, users, binds)
		}
	}
	all("connecting", func(ctx context.Context, n int) (err error) {
		options := options
		options.User, options.Password = names[n%users], passwordOf(names[n%users])
		if conns[n], err = client.Connect(ctx, "QM1", options); err == nil {
			t.Cleanup(func() { _ = conns[n].Close() })
		}
		return err
	})
	put := func(ctx context.Context, n int) error {
		_, err := conns[n].Put1(ctx, "APP.IN", "", &client.Message{}, client.PutOptions{})
		return err
	}
	first := s.Active()
	first.Kill()
	all("a failover", put)

	first.Start()
	active := s.WaitQuorum(3)
	d.stop()
	active.Kill()
	s.logged("AMQ5530E: A client must try again")
	d.start()
	all("a failover while the directory is down", put)
	s.names(s.MQSC("DISPLAY QLOCAL(APP.IN) CURDEPTH"), fmt.Sprintf("CURDEPTH(%d)", 2*clients))
}
