package access

import (
	"regexp"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/catalog"
)

var loggedRemedy = regexp.MustCompile(`remedy (SET .*)`)

func TestAQueueManagerGetsInOnlyIfSomethingAdmitsIt(t *testing.T) {
	const (
		rule    = "SET CHLAUTH('TO.*') "
		connect = "SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('mca') AUTHADD(CONNECT)"
		get     = "SET AUTHREC PROFILE(XQ) OBJTYPE(QUEUE) PRINCIPAL('mca') AUTHADD(GET)"
	)
	types := []catalog.Type{catalog.Receiver, catalog.ClusterReceiver, catalog.Requester, catalog.Sender, catalog.Server}
	for _, c := range []struct{ commands, attrs, subject, refusal, ofServer string }{
		{refusal: "no CHLAUTH rule admits queue manager 'QM2'"},
		{commands: "ALTER QMGR CHLAUTH(DISABLED)"},
		{commands: rule + "TYPE(QMGRMAP) QMNAME('*') ADDRESS('10.*') USERSRC(CHANNEL)"},
		{commands: rule + "TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL)"},
		{commands: rule + "TYPE(QMGRMAP) QMNAME(QM3) USERSRC(CHANNEL)", refusal: "no CHLAUTH rule"},
		{commands: rule + "TYPE(ADDRESSMAP) ADDRESS('11.*') USERSRC(CHANNEL)", refusal: "no CHLAUTH rule"},
		{commands: rule + "TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(NOACCESS) WARN(YES)", refusal: "no CHLAUTH rule"},
		{commands: rule + "TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL) CHCKCLNT(REQUIRED)", refusal: "a password"},
		{commands: rule + "TYPE(SSLPEERMAP) SSLPEER('CN=QM2') USERSRC(CHANNEL)", attrs: "SSLCIPH=ANY", subject: "CN=QM2"},
		{attrs: "SSLCIPH=ANY SSLPEER=CN=QM2", subject: "CN=QM2"},
		{attrs: "SSLCIPH=ANY", subject: "CN=app", refusal: "no SSLPEER"},
		{attrs: "SSLPEER=CN=QM2", refusal: "no CHLAUTH rule"},
		{attrs: "MCAUSER=mca", refusal: "lacks CONNECT"},
		{commands: connect, attrs: "MCAUSER=mca", ofServer: "lacks GET on QUEUE 'XQ'"},
		{commands: connect + ";" + rule + "TYPE(QMGRMAP) QMNAME(QM2) MCAUSER('mca')", ofServer: "lacks GET"},
		{commands: connect + ";" + get, attrs: "MCAUSER=mca"},
	} {
		for _, kind := range types {
			s := newSite(t, strings.FieldsFunc(c.commands, func(r rune) bool { return r == ';' })...)
			channel, want := catalog.New(kind, "TO.QM1"), c.refusal
			if kind == catalog.Server {
				channel, want = channel.With("XMITQ", "XQ"), c.refusal+c.ofServer
			}
			for attr := range strings.FieldsSeq(c.attrs) {
				name, value, _ := strings.Cut(attr, "=")
				channel = channel.With(name, value)
			}
			p := partner("TO.QM1", "10.0.0.2", "", c.subject)
			p.QueueManager, p.MCAUser = "QM2", channel.Text("MCAUSER")
			_, err := s.AdmitQueueManager(p, channel, s.report)
			if (err == nil) != (want == "") || !s.logged(want) {
				t.Errorf("%s with %+v: %v, %q", kind, c, err, s.log)
			}
			for tries := 0; err != nil && tries < 2; tries++ { // a server's user may lack two authorities
				s.run(loggedRemedy.FindStringSubmatch(s.log[len(s.log)-1])[1])
				_, err = s.AdmitQueueManager(p, channel, s.report)
			}
			if err != nil {
				t.Errorf("%s with %+v: the remedy does not help: %q", kind, c, s.log)
			}
		}
	}
}
