package config

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the list of keys in docs/reference/configuration.md")

func TestEachKeyHasOneClass(t *testing.T) {
	for _, r := range rules {
		for key := range strings.FieldsSeq(r.keys) {
			if found, _ := ruleFor(r.stanza, key); found != r {
				t.Errorf("%s in %s is classed twice", key, r.stanza)
			}
		}
	}
}

func TestDocsListTheKeys(t *testing.T) {
	const path, marker = "../../docs/reference/configuration.md", "<!-- Generated: go test ./internal/config -update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, listed, _ := strings.Cut(string(page), marker)
	if *update {
		if err := os.WriteFile(path, []byte(prose+marker+keyTables()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if listed != keyTables() {
		t.Errorf("%s is out of date: run go test ./internal/config -update", path)
	}
}

func keyTables() string {
	var text strings.Builder
	for _, table := range []struct {
		class class
		head  string
	}{
		{works, "### Keys that work\n\n| Stanza | Key | Meaning |\n|---|---|---|"},
		{kept, "### Keys kept without effect\n\n| Stanza | Key | Why | No warning for |\n|---|---|---|---|"},
		{refused, "### Keys that are refused\n\n| Stanza | Key | Why | Allowed |\n|---|---|---|---|"},
	} {
		fmt.Fprintf(&text, "\n%s\n", table.head)
		words := strings.NewReplacer(" ", ", ", anyKey, "any")
		for _, r := range rules {
			if r.class != table.class {
				continue
			}
			fmt.Fprintf(&text, "| %s | %s | %s |", r.stanza, words.Replace(r.keys), r.note)
			if r.class != works {
				fmt.Fprintf(&text, " %s |", words.Replace(r.harmless))
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}
