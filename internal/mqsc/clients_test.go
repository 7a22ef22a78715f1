package mqsc

import (
	"fmt"
	"strings"
	"testing"
)

func TestAScriptsFindingsAboutClients(t *testing.T) {
	const (
		plain  = "DEFINE CHANNEL(APP) CHLTYPE(SVRCONN) "
		secure = plain + "SSLCIPH(ANY_TLS13) "
		all    = ";SET CHLAUTH('A*') TYPE(ADDRESSMAP) ADDRESS('*') "
		info   = ";ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) "
	)
	for script, want := range map[string]string{
		secure: "SET CHLAUTH('APP') TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL) " +
			"CHCKCLNT(REQDADM) ACTION(REPLACE)",
		secure + ";ALTER QMGR CHLAUTH(DISABLED)":                                          "CHCKCLNT(OPTIONAL)",
		secure + "MCAUSER('a');SET CHLAUTH(APP) TYPE(USERMAP) CLNTUSER('b') MCAUSER('c')": "CLNTUSER('b') MCAUSER('c') CHCK",
		plain + all + "USERSRC(CHANNEL) CHCKCLNT(REQUIRED)":                               "PasswordProtection=optional",
		"DEFINE CHANNEL(A) CHLTYPE(AMQP) SSLPEER('CN=a')":                                 "refuses every client",
		secure + all + "USERSRC(CHANNEL) CHCKCLNT(REQDADM)":                               "",
		secure + info + "CHCKCLNT(REQUIRED)":                                              "",
		plain + "MCAUSER('a')":                                                            "",
		plain + all + "USERSRC(NOACCESS)":                                                 "",
		plain + ";ALTER QMGR CONNAUTH(' ')":                                               "",
		info + "AUTHENMD(PAM)":                                                            "PAM at 2",
		"DEFINE AUTHINFO(P) AUTHTYPE(IDPWOS) AUTHENMD(PAM)":                               "",
		"DEFINE AUTHINFO(P) AUTHTYPE(IDPWOS) AUTHENMD(PAM);;ALTER QMGR CONNAUTH(P)":       "PAM at 3",
	} {
		var audit SecurityAudit
		for n, command := range strings.Split(script, ";") {
			audit.Add(n+1, command)
		}
		var got string
		for _, f := range audit.Clients()[1] {
			got += f.Cause + f.Remedy
		}
		if o, line := audit.ConnAuth(); o.Text("AUTHENMD") == "PAM" {
			got += fmt.Sprint("PAM at ", line)
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: %q", script, got)
		}
	}
}
