package rest

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

type mux struct{ *http.ServeMux }

func (m mux) Handle(pattern string, _ int64, handler http.Handler) {
	m.ServeMux.Handle(pattern, handler)
}

func (mux) Keep(*http.Request) bool { return true }

// The requests are made in memory, so their addresses are only labels.
func TestPasswordsNeedTLSExceptFromThisHost(t *testing.T) {
	routes := mux{http.NewServeMux()}
	New(routes, Config{
		Name: "QM1", Status: func() control.Status { return control.Status{State: control.Replica} },
		Active: func(context.Context) (string, string) { return "", "" },
	})
	for _, c := range []struct {
		from   string
		secure bool
		want   string
	}{
		{"192.0.2.1:5000", false, idNoTLS}, {"[2001:db8::1]:5000", false, idNoTLS}, {"", false, idNoTLS},
		{"192.0.2.1:5000", true, idNotActive}, {"127.0.0.1:5000", false, idNotActive}, {"[::1]:5000", false, idNotActive},
	} {
		for _, method := range []string{"GET", "POST"} {
			r := httptest.NewRequest(method, root+"v2/login", strings.NewReader(`{"username":"admin","password":"x"}`))
			r.Header.Set("Content-Type", "application/json")
			r.Header.Set("X-Forwarded-For", "127.0.0.1")
			if r.RemoteAddr = c.from; c.secure {
				r.TLS = &tls.ConnectionState{}
			}
			w := httptest.NewRecorder()
			if routes.ServeHTTP(w, r); !strings.Contains(w.Body.String(), c.want) {
				t.Errorf("%s %+v: %s", method, c, w.Body)
			}
		}
	}
}

func TestAPublicationThatNobodyHasReceivedCanBeRepeated(t *testing.T) {
	if status := explain(mq.PublicationFailure).Status; status != http.StatusServiceUnavailable {
		t.Fatalf("a full subscription gives status %d", status)
	}
}

func TestSessionsAreBounded(t *testing.T) {
	now := time.Now()
	s := newSessions(func() time.Time { return now })
	open := func(token string) bool { _, ok := s.find(token); return ok }
	first := s.begin(access.Pass{})
	now = now.Add(time.Second)
	second := s.begin(access.Pass{})
	now = now.Add(sessionLife - 2*time.Second)
	if !open(first) || open("") || open(first+"x") {
		t.Fatal("only the token itself opens a session")
	}
	for range maxSessionsOfUser - 1 {
		s.begin(access.Pass{})
	}
	if open(first) || !open(second) || len(s.open) != maxSessionsOfUser {
		t.Fatalf("with %d sessions, the oldest alone should have gone", len(s.open))
	}
	if now = now.Add(2 * time.Second); open(second) {
		t.Fatal("a session has outlived its time")
	}
}

func FuzzProperties(f *testing.F) {
	f.Add(`colour;"r,\"d";string,size;3;int, ripe;true;boolean,weight;1e3;double,x;é,key;00ff;bytes,none;;null`)
	f.Fuzz(func(t *testing.T, text string) {
		properties, err := readProperties([]string{text})
		if err != nil {
			return
		}
		write := func(properties header.Properties) []string {
			lines, _ := writeProperties(properties, math.MaxInt)
			return lines[propertyHeader] //nolint:staticcheck // scripts look for it in lower case
		}
		written := write(properties)
		again, err := readProperties(written)
		if err != nil || len(again) != len(properties) || !slices.Equal(write(again), written) {
			t.Fatalf("%q is written as %q, which reads as %v, %v", text, written, again, err)
		}
	})
}

// Whatever a JSON command's strings hold stays within their own attributes.
func FuzzCommand(f *testing.F) {
	f.Add("Q", "') PUT(DISABLED) DESCR('")
	f.Add("Q) PUT(DISABLED", "a;\nDELETE QLOCAL(Q) +")
	f.Add("Q ", "blanks pad a name")
	plain, _ := mqsc.Parse("ALTER QLOCAL(Q) DESCR('x')")
	f.Fuzz(func(t *testing.T, name, description string) {
		body, _ := json.Marshal(object{"type": jsonForm, "command": "alter", "qualifier": "qlocal", "name": name,
			"parameters": object{"descr": description}})
		var request commandRequest
		if err := decodeJSON(body, &request); err != nil {
			t.Fatal(err)
		}
		text, refused := request.text()
		if refused != nil {
			return
		}
		command, err := mqsc.Parse(text)
		if err != nil {
			return
		}
		if _, ok := command.Attrs["DESCR"]; !ok || len(command.Attrs) != 1 ||
			command.Name != strings.TrimRight(request.Name, " ") || !reflect.DeepEqual(command.Options, plain.Options) {
			t.Fatalf("%s became %s", body, text)
		}
	})
}
