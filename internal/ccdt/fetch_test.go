package ccdt

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

func TestPrecedence(t *testing.T) {
	root := t.TempDir()
	ini := &config.Client{}
	for _, name := range []string{"MQSERVER", "MQCCDTURL", "MQCHLLIB", "MQCHLTAB"} {
		t.Setenv(name, "")
	}
	for _, step := range []struct {
		set  func()
		want string
	}{
		{func() {}, ""},
		{func() { _ = os.WriteFile(filepath.Join(root, defaultFile), nil, 0o600) }, root + "/AMQCLCHL.TAB"},
		{func() { ini.TableDir = "/ini/" }, "/ini/AMQCLCHL.TAB"},
		{func() { ini.Server = "INI/TCP/h" }, "INI/TCP/h"},
		{func() { t.Setenv("MQCHLTAB", "t.json\r") }, "/ini/t.json"},
		{func() { t.Setenv("MQCHLLIB", "file:///lib") }, "file:///lib/t.json"},
		{func() { t.Setenv("MQCCDTURL", `"/url"`) }, "/url"},
		{func() { t.Setenv("MQSERVER", "ENV/TCP/h") }, "ENV/TCP/h"},
	} {
		step.set()
		if got := Locate(config.Process{}, ini, layout.Root(root)); got.Server+got.Table != step.want {
			t.Errorf("got %+v, want %s", got, step.want)
		}
	}
}

func TestFetch(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b.json")
	if err := os.WriteFile(path, []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	plain, secure := httptest.NewServer(mux), httptest.NewTLSServer(mux)
	defer plain.Close()
	defer secure.Close()
	mux.HandleFunc("/t", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, table) })
	mux.Handle("/down", http.RedirectHandler(plain.URL+"/t", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	if _, err := Fetch(t.Context(), secure.URL+"/t"); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an unknown authority gives %v", err)
	}
	defer func(own http.RoundTripper) { web.Transport = own }(web.Transport)
	web.Transport = secure.Client().Transport
	withSecrets := strings.Replace(plain.URL, "//", "//me:secret@", 1)
	for location, want := range map[string]string{
		path: table, "file:" + path: table, "FILE://localhost" + path: table,
		"file://" + strings.ReplaceAll(path, " ", "%20"): table,
		plain.URL + "/t": table, secure.URL + "/t": table, plain.URL + "/down": table,
		secure.URL + "/down":           "from https to http",
		plain.URL + "/loop":            "more than 5 times",
		withSecrets + "/none?k=secret": "404 Not Found",
		"ftp://127.0.0.1/t":            "ftp is not supported",
		filepath.Dir(path):             "not a regular file",
	} {
		data, err := Fetch(t.Context(), location)
		if got := fmt.Sprint(string(data), err); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s gives %s, want %s", location, got, want)
		}
	}
}

func TestTheLastGoodTableStandsIn(t *testing.T) {
	var body atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if body.Load() == "" {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, body.Load())
	}))
	defer server.Close()
	cache := &Cache{location: server.URL}
	// load waits for the reading itself, so that a slow machine does not pass for a slow server.
	load := func(text string) error {
		body.Store(text)
		r := cache.read()
		<-r.done
		return r.err
	}
	body.Store("")
	if _, err := cache.Load(t.Context()); err == nil {
		t.Fatal("there is a table though the server has never given one")
	}
	if err := load(table); err != nil {
		t.Fatal(err)
	}
	first := cache.last()
	if err := load(strings.Replace(table, "APP", "NEW", 1)); err != nil || cache.last().Channels[0].Name != "NEW" ||
		first.Channels[0].Name != "APP" {
		t.Fatal("a change is not taken up: ", err)
	}
	second := cache.last()
	if err := load(table[:50]); err == nil || cache.Refresh() != second {
		t.Errorf("half a table gives %v", err)
	}
	server.Close()
	<-cache.read().done
	if got, err := cache.Load(t.Context()); err != nil || got != second {
		t.Errorf("with the server down: %v, %v", got, err)
	}
}
