package catalog

import (
	"cmp"
	flags "flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flags.Bool("update", false, "rewrite docs/reference/compatibility.md")

const compatibilityPage = "../../docs/reference/compatibility.md"

const compatibilityIntro = `# Compatibility with IBM MQ

This page is generated from the attribute table: change the table, then run
` + "`go test ./internal/catalog -update`" + `. [` + "`troika check`" +
	`](commands.md#troika-check) reports the classes for your own files.

| What | Its classes |
|---|---|
| MQSC attributes | On this page. [MQSC](mqsc.md#commands) lists the commands |
| ini keys | [Configuration](configuration.md#qmini-keys) |
| CCDT fields | [Channel definition tables](../develop/ccdt.md#fields) |
| Command flags | [Commands](commands.md#flags-that-do-not-work) |

Each is in one class. Setting an attribute to its default never draws a warning or a refusal.

| Class | Meaning |
|---|---|
| works | The queue manager acts on it. |
| kept without effect | Stored and displayed, with a warning. Ignoring it is harmless. |
| refused | The command fails and changes nothing, ` +
	`because ignoring the value would weaken security, or change what an application or an auditor receives. |

An object that was stored with a value that is now refused keeps it, without effect,
and ` + "`troika doctor`" + ` names it.

Troika is independent of IBM and has not been tested against IBM's software. Attribute names and
most defaults match users' dumps of MQ 9.3; ranges and some message numbers are unconfirmed.
`

func TestCompatibilityPageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(compatibilityIntro)
	for _, objectType := range Types() {
		if objectType.Inert() == "" {
			describeType(&page, objectType)
		}
	}
	page.WriteString("\n## Types kept without effect\n\n" +
		"These can be defined, altered, displayed and deleted, with a warning. " +
		"All their attributes are\nkept without effect, apart from those that are refused.\n")
	for _, objectType := range Types() {
		if objectType.Inert() != "" {
			describeInertType(&page, objectType)
		}
	}
	if *update {
		if err := os.WriteFile(compatibilityPage, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if current, err := os.ReadFile(compatibilityPage); err != nil || string(current) != page.String() {
		t.Errorf("%s is out of date (%v): run go test ./internal/catalog -update", compatibilityPage, err)
	}
}

func heading(t Type) string {
	switch {
	case t.Family() == Channels || t == ClntConn:
		return "CHANNEL CHLTYPE(" + string(t) + ")"
	case t.Family() == AuthInfos:
		return "AUTHINFO AUTHTYPE(" + string(t) + ")"
	default:
		return string(t)
	}
}

func describeType(page *strings.Builder, t Type) {
	fmt.Fprintf(page, "\n## %s\n\n| Attribute | Values | Default | Class | Why |\n|---|---|---|---|---|\n", heading(t))
	for _, class := range []Class{Works, Refused, Kept} {
		for _, a := range t.Attrs() {
			if a.Class != class || a.ReadOnly {
				continue
			}
			values, why := a.Range(), a.Why
			if a.Items > 0 {
				values += fmt.Sprintf("; a list of up to %d", a.Items)
			}
			fmt.Fprintf(page, "| %s | %s | %s | %s%s | %s |\n",
				a.Name, values, cmp.Or(strings.Join(a.Default, ","), "blank"), class, exceptions(a), why)
		}
	}
	listAttrs(page, t, "\nDisplayed only", func(a *Attr) bool { return a.ReadOnly })
}

func exceptions(a *Attr) string {
	if len(a.Harmless) == 0 {
		return ""
	}
	return " (but `" + strings.Join(a.Harmless, "`, `") + "` is kept)"
}

func describeInertType(page *strings.Builder, t Type) {
	fmt.Fprintf(page, "\n### %s\n\n- Why: %s.\n", heading(t), t.Inert())
	listAttrs(page, t, "- Kept", func(a *Attr) bool { return a.Class != Refused && !a.ReadOnly })
	listAttrs(page, t, "- Refused", func(a *Attr) bool { return a.Class == Refused })
	listAttrs(page, t, "- Displayed only", func(a *Attr) bool { return a.ReadOnly })
}

func listAttrs(page *strings.Builder, t Type, label string, wanted func(*Attr) bool) {
	var names []string
	for _, a := range slices.DeleteFunc(t.Attrs(), func(a *Attr) bool { return !wanted(a) }) {
		names = append(names, a.Name+exceptions(a))
	}
	if len(names) > 0 {
		fmt.Fprintf(page, "%s: %s.\n", label, strings.Join(names, ", "))
	}
}
