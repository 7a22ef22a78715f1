//go:build samples

package mqsc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mistakes are the commands among the samples that are really malformed.
var mistakes = []string{
	"tsoyroma__321__create_objects_dmz.mqsc:32", // ALTER CHL without the channel's name
}

func TestUsersScriptsPassVerification(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("TROIKA_SAMPLES"), "corpus", "mqsc", "*.mqsc"))
	if len(paths) == 0 {
		t.Fatal("no scripts in $TROIKA_SAMPLES/corpus/mqsc")
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		script := NewScript(NewLineReader(strings.NewReader(string(content))))
		for {
			statement, err := script.Next()
			if errors.Is(err, io.EOF) || statement.Ends() {
				break
			} else if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			where := fmt.Sprintf("%s:%d", filepath.Base(path), statement.Line)
			if result := Verify(statement.Text); (result.Outcome == Malformed) != slices.Contains(mistakes, where) {
				t.Errorf("%s: outcome %d\n%s", where, result.Outcome, strings.Join(result.Lines(), "\n"))
			}
		}
	}
}
