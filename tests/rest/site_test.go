// Package rest tests the REST API of real instances.
package rest

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

const (
	password = "three horses abreast"
	csrf     = "ibm-mq-rest-csrf-token"
	mqscPath = "/v2/admin/action/qmgr/QM1/mqsc"
)

// A site is a queue manager with an administrator, admin.
type site struct {
	*rig.Group
	t    *testing.T
	base string
}

func start(t *testing.T, options rig.Options) *site {
	t.Helper()
	options.Web = true
	s := &site{Group: rig.Start(t, options), t: t}
	s.base = s.Active().WebURL() + "/ibmmq/rest"
	s.addUser("admin", "--group", "mqm")
	s.MQSC("ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) FAILDLAY(0)\nREFRESH SECURITY TYPE(CONNAUTH)")
	return s
}

// in returns the site for a subtest.
func (s site) in(t *testing.T) *site {
	s.t = t
	return &s
}

func (s *site) addUser(name string, flags ...string) {
	s.Active().Run(password+"\n", append([]string{"user", "add", "QM1", name}, flags...)...)
}

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// send makes a request with basic authentication, unless user is empty. Headers are "name: value",
// and "name:" removes one.
func (s *site) send(user, method, path, body string, headers ...string) (answer, error) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.base+path, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	if request.Header.Set(csrf, "x"); user != "" {
		request.SetBasicAuth(user, password)
	}
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ":")
		if request.Header.Del(name); value != "" {
			request.Header.Set(name, strings.TrimSpace(value))
		}
	}
	response, err := (&http.Client{Timeout: 2 * rig.Patience}).Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return answer{s.t, response.StatusCode, response.Header, string(data)}, err
}

func (s *site) do(user, method, path, body string, headers ...string) answer {
	s.t.Helper()
	a, err := s.send(user, method, path, body, headers...)
	if err != nil {
		s.t.Fatal(err)
	}
	return a
}

// is checks the status, that a refusal has IBM's shape, and that the body has each part.
func (a answer) is(status int, parts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("got %d, not %d: %.500s", a.status, status, a.body)
	}
	if status >= http.StatusBadRequest {
		var body struct {
			Error []struct{ Type, MsgID, Message, Explanation, Action string }
		}
		if err := json.Unmarshal([]byte(a.body), &body); err != nil || len(body.Error) != 1 {
			a.t.Fatalf("not an error in IBM's shape: %s", a.body)
		}
		if e := body.Error[0]; e.Type != "rest" || !strings.HasPrefix(e.Message, e.MsgID+": ") || e.Explanation == "" ||
			e.Action == "" {
			a.t.Fatalf("an incomplete error: %s", a.body)
		}
	}
	for _, part := range parts {
		if !strings.Contains(a.body, part) {
			a.t.Fatalf("%s is not in %.3000s", part, a.body)
		}
	}
	return a
}

func (a answer) has(name, value string) answer {
	a.t.Helper()
	if got := a.header.Get(name); got != value {
		a.t.Fatalf("%s is %q, not %q", name, got, value)
	}
	return a
}

func (s *site) logIn(user string) (cookie string) {
	s.t.Helper()
	a := s.do("", "POST", "/v2/login", `{"username":"`+user+`","password":"`+password+`"}`, csrf+":",
		"Content-Type: application/json").is(204)
	cookie, attributes, _ := strings.Cut(a.header.Get("Set-Cookie"), ";")
	if !strings.HasPrefix(cookie, "LtpaToken2=") || !strings.Contains(attributes, "HttpOnly") ||
		!strings.Contains(attributes, "SameSite=Strict") {
		s.t.Fatalf("the cookie is %s;%s", cookie, attributes)
	}
	return "Cookie: " + cookie
}

// command runs a command in the JSON form, given the members that follow its type.
func (s *site) command(user, members string) answer {
	s.t.Helper()
	return s.do(user, "POST", mqscPath, `{"type":"runCommandJSON",`+members+`}`)
}

func message(queue string) string { return "/v2/messaging/qmgr/QM1/queue/" + queue + "/message" }
