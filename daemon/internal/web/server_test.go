package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/control"
)

func newServer(stuck error, status control.Status) *Server {
	s := New(Config{Logger: slog.New(slog.DiscardHandler)})
	Health(s, func() error { return stuck }, func() control.Status { return status })
	return s
}

func TestHealth(t *testing.T) {
	group := make([]control.Member, 3)
	for name, c := range map[string]struct {
		stuck  error
		status control.Status
		want   [3]int
	}{
		"single":  {nil, control.Status{State: control.Running}, [3]int{200, 200, 200}},
		"replica": {nil, control.Status{State: control.Replica, Members: group, InSync: true}, [3]int{200, 503, 200}},
		"behind":  {nil, control.Status{State: control.Replica, Members: group}, [3]int{200, 503, 503}},
		"ending":  {nil, control.Status{State: control.Quiescing, Members: group, InSync: true}, [3]int{200, 503, 503}},
		"held": {nil, control.Status{State: control.Running, Restored: control.Restoration{Held: true}},
			[3]int{200, 503, 200}},
		"stuck": {errors.New("stuck"), control.Status{State: control.Running}, [3]int{503, 503, 503}},
	} {
		for n, path := range []string{"/healthz", "/readyz", "/syncz"} {
			for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodOptions} {
				w := httptest.NewRecorder()
				if newServer(c.stuck, c.status).answer(w, httptest.NewRequest(method, path, nil)); w.Code != c.want[n] {
					t.Errorf("%s: %s %s gives %d", name, method, path, w.Code)
				}
			}
		}
	}
}

func TestALargeBodyIsRefused(t *testing.T) {
	w := httptest.NewRecorder()
	newServer(nil, control.Status{}).answer(w,
		httptest.NewRequest(http.MethodGet, "/healthz", strings.NewReader(strings.Repeat("x", MaxBody+1))))
	if w.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("got %d", w.Code)
	}
}

type closable struct {
	net.Conn
	closed bool
}

func (c *closable) Close() error { c.closed = true; return nil }

func TestTheOldestConnectionThatIsNotKeptGivesWay(t *testing.T) {
	s := newServer(nil, control.Status{})
	keep := func(conn net.Conn) bool {
		return s.Keep(
			httptest.NewRequestWithContext(context.WithValue(t.Context(), connKey{}, conn), http.MethodGet, "/", nil))
	}
	conns := make([]closable, maxConnections+1)
	for n := range conns {
		s.track(&conns[n], http.StateNew)
		if s.track(&conns[n], http.StateActive); keep(&conns[n]) != (n < maxKept) {
			t.Fatalf("connection %d of %d that may be kept", n, maxKept)
		}
	}
	for n := range conns {
		if conns[n].closed != (n == maxKept) {
			t.Errorf("connection %d: closed is %v", n, conns[n].closed)
		}
	}
	if s.track(&conns[0], http.StateIdle); keep(&conns[maxKept]) || !keep(&conns[maxKept+1]) {
		t.Error("a finished request's place must go to a connection that is still open")
	}
}

func TestSlowRequestsDoNotKeepACheckOut(t *testing.T) {
	s, begun := newServer(nil, control.Status{State: control.Running}), make(chan struct{})
	s.http.ReadTimeout, s.http.ReadHeaderTimeout = 0, 0
	s.Handle("POST /login", MaxBody, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		begun <- struct{}{}
		_, _ = io.Copy(io.Discard, r.Body)
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = s.Serve(listener) }()
	defer s.Close()
	for range maxConnections {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprint(conn, "POST /login HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n")
		<-begun
	}
	for _, path := range []string{"/healthz", "/readyz", "/syncz"} {
		response, err := http.Get("http://" + listener.Addr().String() + path)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Errorf("%s gives %d", path, response.StatusCode)
		}
	}
}
