package security

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

// operations returns all that a client can do with a queue, by name.
func (s *site) operations(conn *client.Conn, queue string) map[string]func() error {
	open := func(options client.OpenOptions) func() error {
		return func() error { return s.open(conn, queue, options) }
	}
	command := func(text string) func() error {
		return func() error { return s.command(conn, strings.ReplaceAll(text, "?", queue)) }
	}
	return map[string]func() error{
		"put": open(client.OpenOptions{Output: true}), "get": open(client.OpenOptions{Input: true}),
		"browse": open(client.OpenOptions{Browse: true}), "inq": open(client.OpenOptions{Inquire: true}),
		"set":    open(client.OpenOptions{Set: true}),
		"setall": open(client.OpenOptions{Output: true, Context: client.SetAllContext}),
		"altusr": open(client.OpenOptions{Output: true, AlternateUser: "mqm"}),
		"put1":   func() error { return s.put(conn, queue, &client.Message{}) },
		"setall1": func() error {
			_, err := conn.Put1(s.ctx, queue, "", &client.Message{}, client.PutOptions{Context: client.SetAllContext})
			return err
		},
		"dsp": command("DISPLAY QLOCAL(?)"), "chg": command("ALTER QLOCAL(?) DESCR('x')"), "clr": command("CLEAR QLOCAL(?)"),
		"crt":   command("DEFINE QLOCAL(?.NEW) REPLACE"),
		"grant": command("SET AUTHREC OBJTYPE(QUEUE) PROFILE(?) GROUP('nobody') AUTHADD(INQ)"),
	}
}

const anything = "put get browse inq set setall altusr put1 setall1 dsp chg clr crt grant"

// allows tries every operation on a queue, and wants exactly these to succeed.
func (s *site) allows(conn *client.Conn, who, queue, allowed string) {
	s.Helper()
	for name, operation := range s.operations(conn, queue) {
		if err, want := operation(), slices.Contains(strings.Fields(allowed), name); want && err != nil ||
			!want && !errors.Is(err, client.ErrNotAuthorized) {
			s.Errorf("%s: %s on %s: allowed is %v, and the outcome %v", who, name, queue, want, err)
		}
	}
}

func TestUserByChannelByRuleByOperation(t *testing.T) {
	s := newSite(t, rig.Options{Single: true})
	s.addUser("app", "--group", "apps")
	s.addUser("ops")
	s.addUser("boss", "--group", "mqm")
	s.addUser("idle")
	s.MQSC(quickRefusals + `DEFINE QLOCAL(APP.IN)
DEFINE QLOCAL(PAYROLL)
DEFINE CHANNEL(PLAIN) CHLTYPE(SVRCONN)
DEFINE CHANNEL(FIXED) CHLTYPE(SVRCONN) MCAUSER('reader')
DEFINE CHANNEL(MAPPED) CHLTYPE(SVRCONN)
DEFINE CHANNEL(ADMIN) CHLTYPE(SVRCONN)
DEFINE CHANNEL(CLOSED) CHLTYPE(SVRCONN)
SET CHLAUTH(MAPPED) TYPE(ADDRESSMAP) ADDRESS('127.*') MCAUSER('reader') CHCKCLNT(REQUIRED)
SET CHLAUTH(MAPPED) TYPE(USERMAP) CLNTUSER('ops') USERSRC(NOACCESS)
SET CHLAUTH(ADMIN) TYPE(BLOCKUSER) USERLIST('app')
SET CHLAUTH('CL*') TYPE(ADDRESSMAP) ADDRESS('127.0.0.1-9') USERSRC(NOACCESS)
SET AUTHREC OBJTYPE(QMGR) GROUP('apps') PRINCIPAL('ops','reader') AUTHADD(CONNECT)
SET AUTHREC OBJTYPE(QUEUE) PROFILE('APP.**') GROUP('apps') AUTHADD(PUT,GET,INQ,SETALL)
SET AUTHREC OBJTYPE(QUEUE) PROFILE('**') PRINCIPAL('reader') AUTHADD(BROWSE)
SET AUTHREC OBJTYPE(QUEUE) PROFILE(PAYROLL) PRINCIPAL('reader') AUTHADD(NONE)
SET AUTHREC OBJTYPE(QUEUE) PROFILE('APP.**') PRINCIPAL('ops') AUTHADD(ALLADM,CRT)`)
	// Without a password the client asserts the user who runs this test, and so owns the data root.
	for _, c := range []struct{ user, channel, refusal, onApp, onPayroll string }{
		{"", "SYSTEM.DEF.SVRCONN", "CHLAUTH('SYSTEM.*') TYPE(ADDRESSMAP)", "", ""},
		{"", "PLAIN", "lists '*MQADMIN'", "", ""},
		{"", "ADMIN", "is an administrator", "", ""},
		{"", "MAPPED", "CHCKCLNT of CHLAUTH('MAPPED')", "", ""},
		{"", "FIXED", "", "browse", ""},
		{"app", "PLAIN", "", "put put1 get inq", ""},
		{"app", "FIXED", "", "put put1 get inq", ""},
		{"app", "MAPPED", "", "browse", ""},
		{"app", "ADMIN", "lists 'app'", "", ""},
		{"app", "CLOSED",
			"SET CHLAUTH('CLOSED') TYPE(USERMAP) CLNTUSER('app') ADDRESS('127.0.0.1') USERSRC(CHANNEL)", "", ""},
		{"ops", "PLAIN", "", "dsp chg clr crt", ""},
		{"ops", "MAPPED", "CLNTUSER('ops') has USERSRC(NOACCESS)", "", ""},
		{"idle", "PLAIN", "SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('idle') AUTHADD(CONNECT)", "", ""},
		{"ghost", "PLAIN", "troika user add QM1 ghost", "", ""},
		{"boss", "PLAIN", "the user is 'boss'", "", ""},
		{"boss", "MAPPED", "", "browse", ""},
		{"boss", "ADMIN", "", anything, anything},
	} {
		if c.refusal != "" {
			s.refuses(s.as(c.user, c.channel), c.refusal)
			continue
		}
		conn := s.connect(s.as(c.user, c.channel))
		s.allows(conn, c.user+" on "+c.channel, "APP.IN", c.onApp)
		s.allows(conn, c.user+" on "+c.channel, "PAYROLL", c.onPayroll)
	}
	s.logged("SET AUTHREC PROFILE('PAYROLL') OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT)")
	s.logged("user(ops) address(127.0.0.1) channel(PLAIN) command(CLEAR QLOCAL('APP.IN'))")

	const check = "DISPLAY CHLAUTH(MAPPED) MATCH(RUNCHECK) ADDRESS('127.0.0.1') "
	s.run(check+"CLNTUSER('app')", "runmqsc QM1", 0, "ADDRESS(127.*)", "Channel will run using MCAUSER('reader')")
	s.run(check+"CLNTUSER('ops')", "runmqsc QM1", 0, "USERSRC(NOACCESS)", "would be blocked")

	s.MQSC("SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('127.*')")
	if _, err := s.try(s.as("boss", "ADMIN")); err == nil {
		t.Error("a blocked address was admitted")
	}
	s.logged("TYPE(BLOCKADDR) ADDRLIST('127.*') ACTION(REMOVE)")
}
