//go:build samples

package admin

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/mqsc"
)

// The rig has no sockets and starts no programs, so the hosts that the dumps name are only text.
func TestUsersDumpsApply(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("TROIKA_SAMPLES"), "corpus", "mqsc", "*__QM[46].mqsc"))
	if len(paths) == 0 {
		t.Fatal("no dumps in $TROIKA_SAMPLES/corpus/mqsc")
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		r, script := newRig(t), mqsc.NewScript(mqsc.NewLineReader(strings.NewReader(string(content))))
		for {
			statement, err := script.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			r.succeeds(statement.Text)
		}
	}
}
