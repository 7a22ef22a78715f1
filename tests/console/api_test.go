package console

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

// viewerScript lets the user "viewer" connect, and display one queue of two.
const viewerScript = `DEFINE QLOCAL(OPEN)
DEFINE QLOCAL(PAYROLL)
SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('viewer') AUTHADD(CONNECT)
SET AUTHREC PROFILE(OPEN) OBJTYPE(QUEUE) PRINCIPAL('viewer') AUTHADD(DSP)
`

func startSingle(t *testing.T, script string) *rig.Group {
	return furnish(rig.Start(t, rig.Options{Web: true, Single: true}), script)
}

// startGroup has a long timeout, since an election that a busy machine caused would end the session.
func startGroup(t *testing.T, script string) *rig.Group {
	return furnish(rig.Start(t, rig.Options{Web: true, Ini: "NativeHALocalInstance:\n   HeartbeatTimeout=10000\n"}),
		script)
}

func furnish(g *rig.Group, script string) *rig.Group {
	addUser(g, "admin", "--group", "mqm")
	addUser(g, "viewer")
	g.MQSC(script)
	return g
}

func TestResourcesObeyLoginsAuthorityAndLimits(t *testing.T) {
	t.Parallel()
	var script strings.Builder
	for n := range 201 {
		fmt.Fprintf(&script, "DEFINE QLOCAL(A%d.Z)\n", n)
	}
	g := startSingle(t, viewerScript+script.String()+"DEFINE QLOCAL(Z)\n")
	put(t, connect(t, g, "payroll"), "OPEN", text("first"), text(strings.Repeat("long", 50_000)))
	const forged = "POST, from another site"
	for _, c := range []struct {
		user, method, path, body string
		status                   int
		want, unwanted           string
	}{
		{"", "GET", "", "", 200, `(?s)default-src 'none'.*<!doctype`, "unsafe"},
		{"", "GET", "main.js", "", 200, "text/javascript", ""},
		{"", "GET", "parts", "", 404, "", ""},
		{"", "GET", "api/overview", "", 401, "MQWB0104E", "QM1"},
		{"", "GET", "api/peers", "", 401, "MQWB0104E", ""},
		{"", "GET", "api/messages?queue=OPEN", "", 401, "MQWB0104E", ""},
		{"viewer", "GET", "api/overview", "", 200, `"limited":true.*"OPEN"`, "PAYROLL|payroll|SVRCONN"},
		{"viewer", "GET", "api/messages?queue=OPEN", "", 403, "2035", "first"},
		{"viewer", "POST", "api/switch", "{}", 403, "2035", ""},
		{"admin", forged, "api/switch", "{}", 403, "MQWB0100E", ""},
		{"admin", "POST", "api/switch", "{}", 409, "The switch has failed", ""},
		{"admin", "POST", "api/switch", `{"to": 1}`, 400, "not the JSON object", ""},
		{"admin", "GET", "api/overview?search=Z", "", 200, `"queues":\{"items":\[\{"name":"Z".*"more":2\b`, "PAYROLL"},
		{"admin", "GET", "api/overview?search=" + strings.Repeat("Z", 49), "", 400, "longer than any name", ""},
		{"admin", "GET", "api/messages?queue=OPEN&skip=1", "", 200, `"length":200000,"shown":4096,.*"more":false`, "first"},
		{"admin", "GET", "api/messages?queue=OPEN&skip=-1", "", 400, "skip takes", ""},
		{"admin", "GET", "api/messages?queue=OPEN&id=" + strings.Repeat("z", 25), "", 400, "48 hexadecimal digits", ""},
		{"", "GET", "api/instance", "", 200, `"queueManager":"QM1"`, "Allow-Origin|OPEN"},
		{"", "GET", "api/active", "", 204, "Allow-Origin", "QM1"},
		{"", "POST", "api/ticket", "", 401, "MQWB0104E", ""},
		{"admin", forged, "api/ticket", "", 403, "MQWB0100E", ""},
		{"admin", "POST", "api/put", `{"queue": "OPEN"}`, 400, "no ticket", ""},
		{"admin", "POST", "api/put", `{"queue": "OPEN", "ticket": "invented"}`, 502, "no longer valid", ""},
		{"admin", "POST", "api/outcome", `{"ticket": "another"}`, 200, `"done":false,"forgotten":true`, ""},
		{"viewer", "POST", "api/handles", `{"queue": "PAYROLL"}`, 403, "2035", ""},
		{"viewer", "POST", "api/handles", `{"queue": "OPEN"}`, 200, `"application":"payroll"`, ""},
		{"viewer", "GET", "api/overview?queue=PAYROLL", "", 200, `"local":null,"other":null,"mayPut":false`, ""},
		{"admin", "GET", "api/messages?queue=NONE", "", 404, "2085", ""},
		{"admin", "GET", "api/messages", "", 400, "names no queue", ""},
	} {
		method, _, _ := strings.Cut(c.method, ",")
		request, err := http.NewRequestWithContext(t.Context(), method, g.Active().WebURL()+"/console/"+c.path,
			strings.NewReader(c.body))
		check(t, err)
		if c.user != "" {
			request.SetBasicAuth(c.user, c.user+c.user)
		}
		if c.method != forged {
			request.Header.Set("ibm-mq-rest-csrf-token", "x")
		}
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, err)
		check(t, response.Body.Close())
		got := fmt.Sprint(response.Header, string(body))
		if response.StatusCode != c.status || !regexp.MustCompile(c.want).MatchString(got) ||
			c.unwanted != "" && regexp.MustCompile(c.unwanted).MatchString(got) {
			t.Errorf("%s %s as %q gives %d: %.600s", c.method, c.path, c.user, response.StatusCode, got)
		}
	}
}

func TestABlockedAddressLearnsNothingOfAPassword(t *testing.T) {
	t.Parallel()
	g := startSingle(t, "")
	visitor{t, g.Active(), "viewer"}.want("overview", nil, 401, "The password is right")
	visitor{t, g.Active(), "nobody"}.want("overview", nil, 401, "Check the name and password")
	g.MQSC("ALTER QMGR CHLAUTH(ENABLED)\nSET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('127.0.0.1')\n")
	refusal := visitor{t, g.Active(), "nobody"}.want("overview", nil, 401, "admits nobody from this address")
	for _, user := range []string{"admin", "viewer"} {
		visitor{t, g.Active(), user}.want("overview", nil, 401, "^"+regexp.QuoteMeta(refusal)+"$")
	}
}
