package rest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

const succeeded = `"overallCompletionCode":0,"overallReasonCode":0`

func TestSingleInstance(t *testing.T) {
	t.Parallel()
	s := start(t, rig.Options{Single: true})
	for _, test := range []struct {
		name string
		run  func(*site)
	}{
		{"sessions", sessions}, {"authority", authority}, {"commands", commands}, {"bad requests", badRequests},
		{"delivery delay", deliveryDelay},
		{"messages", messages}, {"bad messages", badMessages}, {"waiting", waiting}, {"an abandoned get", abandonedGet},
		{"publishing", publishing}, {"long properties", longProperties}, {"own correlation ids", ownCorrelationIDs},
		{"a blocked address", blockedAddress},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(s.in(t)) })
	}
}

func sessions(s *site) {
	s.do("", "GET", "/v1/admin/qmgr", "").is(401, "MQWB0104E").has("WWW-Authenticate",
		`Basic realm="Troika", charset="UTF-8"`)
	s.do("", "GET", "/v1/admin/qmgr", "", "Sec-Fetch-Mode: cors").is(401).has("WWW-Authenticate", "")
	s.do("nobody", "GET", "/v1/admin/qmgr", "").is(401, "MQWB0105E")
	s.do("", "POST", "/v2/login", `{"username":"admin","password":"wrong"}`).is(401).has("Set-Cookie", "")
	s.do("", "POST", "/v2/login", `{"username":"admin","password":"`+password+`"}`, csrf+":",
		"Content-Type: text/plain").is(415)

	cookie := s.logIn("admin")
	s.do("", "GET", "/v3/login", "", cookie).is(200, `"name":"admin"`, "MQWebAdmin")
	s.do("", "GET", "/v1/admin/qmgr/QM1?status=*", "", cookie).is(200, `"state":"running"`, `"connectionCount":`)
	s.do("", "GET", "/v1/admin/installation", "", cookie).is(200, `"platform":"unix"`)
	s.do("", "POST", mqscPath, `{"type":"runCommand","parameters":{"command":"PING QMGR"}}`, cookie, csrf+":").is(403,
		"MQWB0100E")
	s.do("", "DELETE", "/v2/login", "", cookie, csrf+":").is(403)
	s.do("", "DELETE", "/v2/login", "", cookie).is(204)
	s.do("", "GET", "/v2/login", "", cookie).is(401)

	s.addUser("leaver", "--group", "mqm")
	cookie = s.logIn("leaver")
	s.Active().Run("another password altogether\n", "user", "passwd", "QM1", "leaver")
	s.do("", "GET", "/v2/login", "", cookie).is(401)
}

func authority(s *site) {
	s.addUser("app")
	s.MQSC("DEFINE QLOCAL(OWN)\nDEFINE QLOCAL(SECRET)")
	s.do("app", "GET", "/v2/login", "").is(401)
	s.MQSC("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT)\nSET AUTHREC PROFILE(OWN) OBJTYPE(QUEUE) " +
		"PRINCIPAL('app') AUTHADD(PUT,BROWSE)")
	cookie := s.logIn("app")
	s.do("", "POST", message("OWN"), "mine", cookie).is(201)
	s.do("", "GET", message("OWN"), "", cookie).is(200, "mine")
	s.do("", "DELETE", message("OWN"), "", cookie).is(403, `"reasonCode":2035`)
	s.do("", "POST", message("SECRET"), "x", cookie).is(403)
	s.do("", "GET", message("SECRET")+"list", "", cookie).is(403)
	s.command("app", `"command":"delete","qualifier":"qlocal","name":"SECRET"`).is(200, `"reasonCode":2035`,
		`"overallReasonCode":3008`)
	s.MQSC("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHRMV(CONNECT)")
	s.do("", "GET", message("OWN"), "", cookie).is(401)
}

func blockedAddress(s *site) {
	cookie := s.logIn("admin")
	s.MQSC("ALTER QMGR CHLAUTH(ENABLED)\nSET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('127.0.0.1')")
	defer s.MQSC("SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('127.0.0.1') ACTION(REMOVE)")
	s.do("admin", "GET", "/v2/login", "").is(401)
	s.do("", "GET", "/v2/login", "", cookie).is(401)
}

func commands(s *site) {
	const queue = `"qualifier":"qlocal","name":"lower.Case"`
	s.command("admin", `"command":"define",`+queue+
		`,"parameters":{"maxdepth":7,"descr":"') PUT(DISABLED) <b>","share":"no","replace":"no"}`).is(200, succeeded)
	s.command("admin", `"command":"display",`+queue+`,"responseParameters":["all"]`).
		is(200, `"queue":"lower.Case"`, `"maxdepth":7`, `"curdepth":0`, `"share":"NO"`, `"put":"ENABLED"`,
			`"descr":"') PUT(DISABLED) \u003cb\u003e"`)
	s.command("admin", `"command":"define",`+queue).is(200, `"reasonCode":4001`, "AMQ8150E", `"overallCompletionCode":2`)
	s.command("admin", `"command":"alter",`+queue+`,"parameters":{"descr":"12"}`).is(200, succeeded)
	s.command("admin",
		`"command":"display","qualifier":"queue","parameters":{"where":"maxdepth eq 7"},"responseParameters":["descr"]`).
		is(200, `[{"completionCode":0,"reasonCode":0,"parameters":{"descr":"12","maxdepth":7,"queue":"lower.Case","type":"QLOCAL"}}]`)
	s.command("admin", `"command":"delete",`+queue+`,"parameters":{"purge":"yes"}`).is(200, succeeded)
	s.command("admin", `"command":"display",`+queue).is(200, `"reasonCode":2085`)
	s.command("admin", `"command":"define","qualifier":"namelist","name":"N","parameters":{"names":["a"]}`).is(200,
		succeeded)
	s.command("admin", `"command":"display","qualifier":"namelist","name":"N"`).is(200, `"names":["a"]`)
	s.do("admin", "POST", mqscPath, "\ufeff"+`{"type":"runCommand","parameters":{"command":"dis qmgr maxmsgl"}}`+"\r\n").
		is(200, `"text":["AMQ8408I`, "MAXMSGL(4194304)", succeeded)
	s.do("admin", "POST", mqscPath, `{"type":"runCommand","parameters":{"command":"dis qmgrr"}}`).is(200, "AMQ8405I",
		`"overallReasonCode":3008`)
}

func badRequests(s *site) {
	for _, body := range []string{
		"", "[]", "{", `{"type":"run"}`, `{"type":"runCommand"}`, `{"type":"runCommandJSON","command":"display"}`,
		`{"typo":1}`,
		`{"type":"runCommand","parameters":{"command":"PING QMGR"}} {}`, strings.Repeat("[", 100_000),
		`{"type":"runCommandJSON","command":"alter","qualifier":"qmgr","parameters":{"descr('x') deadq":"Q"}}`,
		`{"type":"runCommandJSON","command":"alter","qualifier":"qmgr","parameters":{"descr":{}}}`,
	} {
		s.do("admin", "POST", mqscPath, body).is(400, `"overallCompletionCode":2`)
	}
	s.do("", "POST", "/v2/login", strings.Repeat(" ", 20_000)).is(413)
	s.do("admin", "POST", "/v2/admin/action/qmgr/QM2/mqsc", "{}").is(404, "MQWB0009E")
	s.do("admin", "POST", mqscPath, "{}", "ibm-mq-rest-gateway-qmgr: QM2").is(404)
	s.do("admin", "GET", "/v9/admin/qmgr", "").is(404)
	s.do("admin", "GET", mqscPath, "").is(http.StatusMethodNotAllowed).has("Allow", "POST")
}
