package layout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNamesStayInsideTheRoot(t *testing.T) {
	for name, want := range map[string]string{"QM1": "QM1", ".": "!", "..": "!!", "../../x": "!!&!!&x", "/": "&",
		"a_%": "a_%"} {
		qm, err := Root("/r").QueueManager(name)
		if err != nil || qm.DataDir != "/r/qmgrs/"+want || qm.LogDir != "/r/log/"+want || qm.RunDir != "/r/sockets/"+want {
			t.Errorf("%q: got %+v, %v", name, qm, err)
		}
	}
	for _, name := range []string{"", "a b", "a!", "a&", "a-b", "é", "a\n", strings.Repeat("Q", 49)} {
		if _, err := Root("/r").QueueManager(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestSocketsUnderALongPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("d", 200))
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "control")
	for range 2 { // The second round replaces the socket that the first left behind.
		listener, err := Listen(path)
		if err != nil {
			t.Fatal(err)
		}
		conn, err := Dial(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		conn.Close()
		listener.Close()
		if _, err := Dial(t.Context(), path); err == nil {
			t.Fatal("a closed socket took a connection")
		}
	}
}
