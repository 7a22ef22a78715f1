package client

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

func TestEveryExportedReasonHasAName(t *testing.T) {
	declaration, found := regexp.MustCompile(`(Err\w+) +Reason = (\d+)`), 0
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			found++
			if code, _ := strconv.Atoi(match[2]); Reason(code).String() == "MQRC_"+match[2] {
				t.Errorf("%s has no name in internal/mq", match[1])
			}
		}
	}
	if found == 0 {
		t.Fatal("no reason was found")
	}
}
