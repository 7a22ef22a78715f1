package access

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

var rules = []string{
	"SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('203.0.113.*','2001:db8:bad:*')",
	"SET CHLAUTH('*') TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(NOACCESS)",
	"SET CHLAUTH('A*') TYPE(SSLPEERMAP) SSLPEER('CN=*') MCAUSER('wide')",
	"SET CHLAUTH('APP') TYPE(ADDRESSMAP) ADDRESS('10.*') MCAUSER('ten')",
	"SET CHLAUTH('APP') TYPE(ADDRESSMAP) ADDRESS('10.0.0.1-9') MCAUSER('range')",
	"SET CHLAUTH('APP') TYPE(ADDRESSMAP) ADDRESS('10.0.0.5') MCAUSER('five')",
	"SET CHLAUTH('APP') TYPE(ADDRESSMAP) ADDRESS('10.0.0.6') USERSRC(NOACCESS) WARN(YES)",
	"SET CHLAUTH('APP') TYPE(USERMAP) CLNTUSER('ann') MCAUSER('mapped')",
	"SET CHLAUTH('APP') TYPE(USERMAP) CLNTUSER('ann') ADDRESS('10.9.*') USERSRC(NOACCESS)",
	"SET CHLAUTH('APP') TYPE(USERMAP) CLNTUSER('boss') MCAUSER('mqm')",
	"SET CHLAUTH('APP') TYPE(SSLPEERMAP) SSLPEER('O=Us') MCAUSER('us')",
	"SET CHLAUTH('APP') TYPE(SSLPEERMAP) SSLPEER('CN=pay,O=Us') MCAUSER('pay')",
	"SET CHLAUTH('APP') TYPE(SSLPEERMAP) SSLPEER('CN=far,O=Us') SSLCERTI('CN=Their CA') MCAUSER('far')",
	"SET CHLAUTH('APP') TYPE(QMGRMAP) QMNAME('QM*') MCAUSER('anyqm')",
	"SET CHLAUTH('APP') TYPE(QMGRMAP) QMNAME('QM2') MCAUSER('qm2')",
	"SET CHLAUTH('*.OPEN') TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL)",
	"SET CHLAUTH('ADMIN.OPEN') TYPE(BLOCKUSER) USERLIST('eve')",
	"SET CHLAUTH('WARY.OPEN') TYPE(BLOCKUSER) USERLIST('eve') WARN(YES)",
}

func TestWhichRuleDecides(t *testing.T) {
	for _, c := range []struct{ channel, address, user, subject, queueManager, want string }{
		{"APP", "203.0.113.9", "ann", "CN=pay,O=Us", "", "!BLOCKADDR"},
		{"APP", "2001:db8:bad::1", "ann", "", "", "!BLOCKADDR"},
		{"APP", "192.0.2.1", "bob", "", "", "!CHLAUTH('*') TYPE(ADDRESSMAP)"},
		{"APP", "192.0.2.1", "o'hara') ACTION(\x1b", "", "", "!NOACCESS"},
		{"APP", "10.1.1.1", "bob", "", "", "ten"},
		{"APP", "10.0.0.4", "bob", "", "", "range"},
		{"APP", "10.0.0.5", "bob", "", "", "five"},
		{"APP", "10.0.0.6", "bob", "", "", "range"},
		{"APP", "10.0.0.5", "ann", "", "", "mapped"},
		{"APP", "10.0.0.5", "ANN", "", "", "five"},
		{"APP", "10.9.0.5", "ann", "", "", "!CLNTUSER('ann') ADDRESS('10.9.*')"},
		{"APP", "10.0.0.5", "boss", "", "", "!*MQADMIN"},
		{"APP", "10.0.0.5", "mqm", "", "", "five"},
		{"APP", "10.9.0.5", "ann", "CN=pay,O=Us", "", "pay"},
		{"APP", "10.0.0.5", "ann", "CN=far,O=Us", "", "us"},
		{"APP", "10.0.0.5", "bob", "CN=x,O=Them", "", "five"},
		{"APP", "192.0.2.1", "bob", "CN=x,O=Them", "", "wide"},
		{"APP", "10.0.0.5", "", "", "QM2", "qm2"},
		{"APP", "10.0.0.5", "", "", "QM3", "anyqm"},
		{"APP", "10.0.0.5", "", "", "OTHER", "five"},
		{"X.OPEN", "192.0.2.1", "eve", "", "", "eve"},
		{"X.OPEN", "192.0.2.1", "mqm", "", "", "!*MQADMIN"},
		{"X.OPEN", "192.0.2.1", "root", "", "", "!*MQADMIN"},
		{"X.OPEN", "192.0.2.1", "admin", "", "", "!*MQADMIN"},
		{"ADMIN.OPEN", "192.0.2.1", "mqm", "", "", "mqm"},
		{"ADMIN.OPEN", "192.0.2.1", "eve", "", "", "!lists 'eve'"},
		{"WARY.OPEN", "192.0.2.1", "eve", "", "", "eve"},
		{"WARY.OPEN", "192.0.2.1", "mqm", "", "", "!*MQADMIN"},
		{"OTHER", "192.0.2.1", "bob", "CN=x,O=Them", "", "!NOACCESS"},
		{"OTHER", "192.0.2.1", "", "", "QM2", "!NOACCESS"},
		{"SYSTEM.OPEN", "192.0.2.1", "bob", "", "", "!CHLAUTH('SYSTEM.*')"},
		{"SYSTEM.ADMIN.SVRCONN", "192.0.2.1", "bob", "", "", "bob"},
	} {
		s, p := newSite(t, rules...), partner(c.channel, c.address, c.user, c.subject)
		if p.QueueManager = c.queueManager; c.user == "" {
			p.MCAUser = "mca"
		}
		got := s.RunCheck(p)
		cause, refused := strings.CutPrefix(c.want, "!")
		if refused != (got.Refusal != nil) || refused && !strings.Contains(got.Refusal.Cause, cause) ||
			!refused && got.User != c.want {
			t.Errorf("%+v: user %q, refusal %+v", c, got.User, got.Refusal)
		} else if refused {
			if s.run(got.Refusal.Remedy); s.RunCheck(p).Refusal != nil {
				t.Errorf("%+v: %s does not help", c, got.Refusal.Remedy)
			}
		}
		s = newSite(t, append(rules[:len(rules):len(rules)], "ALTER QMGR CHLAUTH(DISABLED)")...)
		if s.RunCheck(p).Refusal != nil {
			t.Errorf("%+v: refused by rules that are disabled", c)
		}
	}
}

func TestAWarningRuleOnlyLogs(t *testing.T) {
	s := newSite(t, "SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('10.*') WARN(YES)")
	if err := s.Screen(netip.MustParseAddr("10.0.0.1"), s.report); err != nil || !s.logged("AMQ9787W") {
		t.Fatal(err, s.log)
	}
}

func TestIdentityAndPasswords(t *testing.T) {
	const (
		info     = "ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) "
		rule     = "SET CHLAUTH(APP) TYPE(ADDRESSMAP) ADDRESS('*') "
		noBlock  = "SET CHLAUTH(APP) TYPE(BLOCKUSER) USERLIST('nobody')"
		byName   = "SET CHLAUTH(APP) TYPE(USERMAP) CLNTUSER('app') "
		unproven = "!has not given that user's password"
		noChecks = "ALTER QMGR CONNAUTH(' ')"
	)
	for _, c := range []struct{ commands, asserted, mcaUser, login, password, want string }{
		{"", "bob", "", "", "", unproven},
		{"", "app", "", "", "", unproven},
		{"ALTER QMGR CHLAUTH(DISABLED)", "app", "", "", "", unproven},
		{rule + "USERSRC(CHANNEL)", "app", "", "", "", unproven},
		{rule + "MCAUSER('mapped')", "app", "", "", "", "mapped"},
		{byName + "MCAUSER('mapped')", "app", "", "", "", unproven},
		{byName + "USERSRC(CHANNEL)", "app", "mca", "", "", unproven},
		{byName + "MCAUSER('mapped') CHCKCLNT(REQDADM)", "app", "", "", "", "mapped"},
		{rule + "USERSRC(CHANNEL) CHCKCLNT(REQDADM)", "bob", "", "", "", "bob"},
		{rule + "USERSRC(CHANNEL) CHCKCLNT(REQDADM)", "stranger", "", "", "", "!lacks CONNECT"},
		{info + "CHCKCLNT(OPTIONAL)", "bob", "", "", "", "bob"},
		{"", "", "", "", "", "!*MQADMIN"},
		{"", "mqm", "mca", "", "", "mca"},
		{"", "mqm", "mca", "app", "right", "app"},
		{"", "bob", "", "app", "wrong", "!the password is wrong"},
		{"", "bob", "", "ghost", "right", "!troika user add QM1 ghost"},
		{"", "bob", "", "$(reboot)", "right", "!is not a name"},
		{"", "bob", "", "admin", "right", "!*MQADMIN"},
		{noBlock, "mqm", "", "", "", "!is an administrator"},
		{noBlock, "bob", "mqm", "", "", "!is an administrator"},
		{noBlock, "bob", "", "admin", "right", "admin"},
		{rule + "MCAUSER('mapped')", "bob", "mca", "app", "right", "mapped"},
		{"SET CHLAUTH(APP) TYPE(USERMAP) CLNTUSER('app') MCAUSER('mapped')", "bob", "", "app", "right", "mapped"},
		{"SET CHLAUTH(APP) TYPE(USERMAP) CLNTUSER('bob') MCAUSER('mapped')", "bob", "", "app", "right", "app"},
		{rule + "USERSRC(CHANNEL) CHCKCLNT(REQUIRED)", "bob", "", "", "", "!CHCKCLNT of CHLAUTH('APP')"},
		{rule + "USERSRC(CHANNEL) CHCKCLNT(REQDADM);" + info + "CHCKCLNT(REQUIRED)", "bob", "", "", "",
			"!CHCKCLNT of AUTHINFO"},
		{rule + "USERSRC(CHANNEL) CHCKCLNT(REQUIRED);" + noChecks, "bob", "", "app", "wrong", "!the password is wrong"},
		{rule + "USERSRC(CHANNEL) CHCKCLNT(REQUIRED);" + noChecks, "bob", "", "app", "right", "app"},
		{info + "ADOPTCTX(NO)", "bob", "mca", "app", "right", "mca"},
		{info + "ADOPTCTX(NO)", "bob", "", "app", "right", unproven},
		{info + "ADOPTCTX(NO)", "app", "", "app", "right", "app"},
		{info + "ADOPTCTX(NO)", "bob", "", "admin", "right", "bob"},
		{info + "ADOPTCTX(NO);" + noBlock, "mqm", "", "app", "right", "!is an administrator"},
		{info + "ADOPTCTX(NO);" + noBlock, "mqm", "", "admin", "right", "mqm"},
		{info + "CHCKCLNT(OPTIONAL);" + noBlock, "mqm", "", "", "", "mqm"},
		{info + "CHCKCLNT(NONE)", "bob", "", "app", "wrong", "bob"},
		{noChecks, "bob", "", "admin", "wrong", "bob"},
		{"ALTER QMGR CHLAUTH(DISABLED) CONNAUTH(' ')", "root", "", "", "", "root"},
	} {
		s := newSite(t, strings.FieldsFunc(c.commands, func(r rune) bool { return r == ';' })...)
		for _, user := range strings.Fields("bob mca app mapped") {
			s.run("SET AUTHREC OBJTYPE(QMGR) AUTHADD(CONNECT) PRINCIPAL('" + user + "')")
		}
		p := partner("APP", "192.0.2.1", c.asserted, "")
		p.MCAUser = c.mcaUser
		caller, delay, err := s.Admit(t.Context(),
			Attempt{Partner: p, Credentials: Credentials{c.login, c.password}, Report: s.report})
		if cause, refused := strings.CutPrefix(c.want, "!"); refused {
			if !errors.Is(err, mq.NotAuthorized) || err.Error() != mq.NotAuthorized.Error() || !s.logged(cause) ||
				(delay == time.Second) != (c.login != "") {
				t.Errorf("%+v: %v after %v, and the log has %q", c, err, delay, s.log)
			}
		} else if err != nil || caller.User() != c.want {
			t.Errorf("%+v: %+v, %q", c, caller, s.log)
		}
	}
}

func TestTheRemedyBelievesAName(t *testing.T) {
	for _, rule := range []string{
		"SET CHLAUTH('OTHER') TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(NOACCESS)",
		"SET CHLAUTH('*') TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(NOACCESS)",
		"SET CHLAUTH('APP') TYPE(ADDRESSMAP) ADDRESS('192.0.2.1') USERSRC(CHANNEL)",
		"SET CHLAUTH('A*') TYPE(USERMAP) CLNTUSER('app') MCAUSER('app')",
	} {
		s := newSite(t, rule, "SET AUTHREC OBJTYPE(QMGR) GROUP('apps') AUTHADD(CONNECT)")
		try := func(user string) error {
			_, _, err := s.Admit(t.Context(), Attempt{Partner: partner("APP", "192.0.2.1", user, ""), Report: s.report})
			return err
		}
		if try("app") == nil {
			t.Fatalf("%s: the name was believed", rule)
		}
		_, remedy, _ := strings.Cut(s.log[0], " remedy ")
		s.store(catalog.New(catalog.User, "other").WithGroups([]string{"apps"}))
		if s.run(strings.TrimSpace(remedy)); try("app") != nil || try("other") == nil {
			t.Errorf("%s: after %s the log has %q", rule, remedy, s.log)
		}
	}
}

func TestLocalUsers(t *testing.T) {
	for _, c := range []struct {
		check string
		host  User
		login string
		want  string // "" for a refusal
	}{
		{"OPTIONAL", User{Name: "root", Administrator: true}, "", "root"},
		{"OPTIONAL", User{Name: "bob", Groups: []string{"staff"}}, "", "bob"},
		{"OPTIONAL", User{Name: "bob"}, "", ""},
		{"OPTIONAL", User{Name: "admin"}, "", ""},
		{"OPTIONAL", User{Name: "bob"}, "admin", "admin"},
		{"NONE", User{Name: "bob"}, "admin", ""},
		{"REQDADM", User{Name: "root", Administrator: true}, "", ""},
		{"REQDADM", User{Name: "bob", Groups: []string{"staff"}}, "", "bob"},
		{"REQUIRED", User{Name: "bob", Groups: []string{"staff"}}, "", ""},
	} {
		s := newSite(t, "SET AUTHREC OBJTYPE(QMGR) GROUP('staff') AUTHADD(CONNECT)",
			"SET AUTHREC OBJTYPE(QMGR) GROUP('mqm') AUTHADD(CONNECT)",
			"ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) CHCKLOCL("+c.check+")")
		caller, _, err := s.Admit(t.Context(),
			Attempt{Host: &c.host, Credentials: Credentials{c.login, "right"}, Report: s.report})
		if (err != nil) != (c.want == "") || err == nil && caller.User() != c.want {
			t.Errorf("%+v: %+v, %q", c, caller, s.log)
		}
	}
}

func TestConnAuthWaitsForARefresh(t *testing.T) {
	s := newSite(t, "SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('bob') AUTHADD(CONNECT)",
		"SET CHLAUTH(APP) TYPE(ADDRESSMAP) ADDRESS('*') MCAUSER('bob')")
	admits := func(g *Guard) bool {
		_, _, err := g.Admit(t.Context(), Attempt{Partner: partner("APP", "::1", "bob", ""), Report: s.report})
		return err == nil
	}
	if s.run("ALTER QMGR CONNAUTH(" + catalog.IDPWLDAP.Template() + ")"); s.Refresh() == nil || !admits(s.Guard) {
		t.Error("an object that names no server was taken up")
	}
	if admits(NewGuard(s.objects, "")) {
		t.Error("a tenure that cannot check passwords admits a client")
	}
	s.store(catalog.New(catalog.IDPWOS, "STRICT").With("CHCKCLNT", "REQUIRED"))
	if s.run("ALTER QMGR CONNAUTH(STRICT)"); !admits(s.Guard) {
		t.Error("CONNAUTH was taken up without a refresh")
	}
	if s.Refresh() != nil || admits(s.Guard) {
		t.Error("CONNAUTH was not taken up")
	}
}
