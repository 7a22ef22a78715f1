package ccdt

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
)

const table = `{"channel": [{
	"name": "APP", "type": "clientConnection",
	"general": {"description": "a \",]\" \\"},
	"clientConnection": {
		"queueManager": "*ANY",
		"connection": [{"host": "athos", "port": 1415}, {"host": "::1"}]
	}
}]}`

func TestTablesReadAsPeopleSaveThem(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(table)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := []Channel{{Position: config.Position{Path: "t", Line: 1}, Name: "APP", QueueManager: "*ANY",
		Addresses: []string{"athos:1415", "[::1]:1414"}}}
	for _, text := range []string{table, string(wide), "\ufeff" + strings.ReplaceAll(table, "\n", "\r\n"),
		strings.NewReplacer("1415", `"1415.0"`, "queueManager", "QueueManager", `"::1"`, `"::1", "port": null`).Replace(
			table)} {
		if channels, findings := Parse("t", []byte(text)); !reflect.DeepEqual(channels, want) || len(findings) > 0 {
			t.Errorf("%q reads as %v, %v", text, channels, findings)
		}
	}
}

func TestFindingsNameTheirLine(t *testing.T) {
	const general = `"general": {"description": "a \",]\" \\"}`
	for _, c := range []struct{ old, changed, want string }{
		{`"::1"}]`, `"::1"},]`, "6 note JSON allows no comma"},
		{`"*ANY",`, `"*ANY"`, "6 error this is not JSON"},
		{"}]}", "", "7 error this is not JSON"},
		{"1415", "70000", "6 error clientConnection.connection[].port is"},
		{`"athos"`, `"athos(1)"`, "6 error host is"},
		{`"name": "APP",`, "", "1 error this channel has no name"},
		{`"APP"`, `"APP", "name": "B"`, `2 error "name" is given twice`},
		{general, `"general": []`, "3 error general takes an object"},
		{general, `"colour": 1`, `3 no effect "colour" is not known`},
		{general, `"connectionManagement": {"clientWeight": 1, "sharingConversations": 1}`,
			"3 no effect connectionManagement.sharing"},
		{general, `"transmissionSecurity": {"cipherSpecification": "NULL_SHA"}`,
			"3 refused transmissionSecurity.cipherSpecification"},
		{general, `"transmissionSecurity": {"cipherSpecification": "ANY", "certificatePeerName": "QM1"}`,
			"3 error transmissionSecurity.certificatePeerName"},
		{general, `"transmissionSecurity": {"cipherSpec": "ANY"}`, `3 error "transmissionSecurity.cipherSpec" is not known`},
		{general, `"a": ` + strings.Repeat("[", 99) + strings.Repeat("]", 99), "3 error values are nested"},
		{table, "{}", "1 error the table has no channels"},
		{table, "AMQR\x00\x00", "0 refused this is a binary channel table"},
		{table, table + strings.Repeat(" ", MaxSize), "0 error the file is larger"},
	} {
		_, findings := Parse("t", []byte(strings.Replace(table, c.old, c.changed, 1)))
		if len(findings) != 1 ||
			!strings.HasPrefix(fmt.Sprint(findings[0].Line, " ", findings[0].Severity, " ", findings[0].Message), c.want) {
			t.Errorf("want %s, got %v", c.want, findings)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(table))
	f.Fuzz(func(t *testing.T, data []byte) {
		if channels, findings := Parse("t", data); len(channels)+len(findings) == 0 {
			t.Error("there is neither a channel nor a complaint")
		}
	})
}

var update = flag.Bool("update", false, "rewrite the list of fields in docs/develop/ccdt.md")

func TestDocsListTheFields(t *testing.T) {
	const path, marker = "../../docs/develop/ccdt.md", "<!-- Generated: go test ./internal/ccdt -update -->\n"
	want := "\n| Field | Values | Class | Meaning, or why |\n|---|---|---|---|\n"
	for _, f := range fields {
		class := f.class.String()
		if f.class == catalog.Kept && f.harmless != "" {
			class += " (no warning for " + strings.ToLower(f.harmless) + ")"
		}
		want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", f.path, strings.ToLower(f.rule.Range()), class, f.note)
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, listed, _ := strings.Cut(string(page), marker)
	if *update {
		if err := os.WriteFile(path, []byte(prose+marker+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if listed != want {
		t.Errorf("%s is out of date: run go test ./internal/ccdt -update", path)
	}
}
