package errlog

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func open(t *testing.T, maxSize int64, console io.Writer) (*Log, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "errors", "AMQERR01.LOG")
	log, err := Open(path, "QM1", maxSize, console)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return log, path
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestUsersTextCannotForgeAnEntry(t *testing.T) {
	var console strings.Builder
	log, path := open(t, 1<<20, &console)
	log.Logger().Debug("unseen")
	log.Logger().With("a", 1).WithGroup("g").Warn("é\n"+rule, "user", "x\r\x1b[2J\u202e\xff")

	want := `é\n` + rule + ` a(1) g.user(x\r\x1b[2J\u202e\xff)` + "\n"
	if text := content(t, path); !strings.HasSuffix(text, "Severity(Warning)\n\n"+want+rule+"\n") ||
		strings.Count(text, "QMgr(QM1)") != 1 {
		t.Errorf("the file holds:\n%s", text)
	}
	if text := console.String(); !strings.HasSuffix(text, "Z W "+want) || strings.Count(text, "\n") != 1 {
		t.Errorf("the console shows:\n%s", text)
	}
}

func TestRotationKeepsThreeBoundedFiles(t *testing.T) {
	const maxSize = 4000
	log, path := open(t, maxSize, io.Discard)
	for _, mark := range []string{"a", "b", "c", "d"} {
		log.Logger().Info(strings.Repeat(mark, 10*maxSize))
	}
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	if len(paths) != 3 {
		t.Fatalf("the files are %q", paths)
	}
	for i, mark := range []string{"dddd", "cccc", "bbbb"} {
		if text := content(t, paths[i]); len(text) > maxSize || !strings.Contains(text, mark) {
			t.Errorf("%s has %d bytes, and should hold %s", paths[i], len(text), mark)
		}
	}
}

func TestARemovedLogComesBack(t *testing.T) {
	log, path := open(t, 1<<20, io.Discard)
	if err := os.RemoveAll(filepath.Dir(path)); err != nil {
		t.Fatal(err)
	}
	log.Logger().Info("still here")
	if !strings.Contains(content(t, path), "still here") {
		t.Error("the entry is missing")
	}
}
