//go:build samples

package ccdt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/config"
)

func TestUsersTablesAreReadAndClassed(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("TROIKA_SAMPLES"), "corpus", "ccdt", "*.json"))
	if len(paths) == 0 {
		t.Fatal("no tables in $TROIKA_SAMPLES/corpus/ccdt")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		channels, findings := Parse(path, data)
		for _, c := range channels {
			if c.Refusal != nil || len(Order(Select(channels, c.QueueManager), 1, 1)) == 0 {
				t.Errorf("%s:%d: no client could use this entry: %v", path, c.Line, c.Refusal)
			}
		}
		for _, f := range findings {
			if f.Severity == config.Faulty || strings.Contains(f.Message, "is not known") {
				t.Errorf("%s:%d: %s", path, f.Line, f.Message)
			}
		}
	}
}
