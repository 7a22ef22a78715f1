package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/rest"
)

type mux struct{ *http.ServeMux }

func (m mux) Handle(pattern string, _ int64, handler http.Handler) {
	m.ServeMux.Handle(pattern, handler)
}

func (mux) Keep(*http.Request) bool { return true }

// The page offers its login only after a 401, and otherwise shows the refusal. The requests are made
// in memory, so their address is only a label.
func TestWithoutTLSAnotherHostGetsThePageAndTheReason(t *testing.T) {
	routes := mux{http.NewServeMux()}
	Add(routes, rest.New(routes, rest.Config{}), Config{})
	for path, c := range map[string]struct {
		status int
		want   string
	}{
		"":               {http.StatusOK, "<!doctype"},
		"pages/login.js": {http.StatusOK, "entrance"},
		"api/overview":   {http.StatusForbidden, "needs TLS"},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, root+path, nil)
		r.RemoteAddr = "192.0.2.1:5000"
		if routes.ServeHTTP(w, r); w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%q gives %d: %.300s", path, w.Code, w.Body)
		}
	}
}
