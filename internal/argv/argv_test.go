package argv

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string][]string{
		" \t":                 nil,
		`a  "b c"d '' 'e"f' `: {"a", "b cd", "", `e"f`},
		`> é $HOME a\ b`:      {">", "é", "$HOME", `a\`, "b"},
	} {
		if got, err := Split(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %q, %v", text, got, err)
		}
	}
}

func TestCheck(t *testing.T) {
	for text, want := range map[string]string{`-f "a b`: "not closed", "-f “a b”": "typographic",
		"--name=‘a’": "typographic"} {
		if err := Check(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
	if err := Check(`-t "it’s"`); err != nil {
		t.Error(err)
	}
}

func TestShellSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"job >> log": ">>", "job 2>&1": ">&", "a | b": "|", "a && b": "&&", "a; b": ";", "job < in": "<",
		"$HOME/job": "$", `job "$HOME"`: "$", "job `date`": "`", `my\ job`: `\`, "~/job": "~", "job # note": "#",
		"rm /tmp/*.x": "*",

		`job '> $x' ">" a#b a~`: "", "-n APP.* -c host(1414) http://host/a?b": "", "-m +QMNAME+": "",
		`/bin/sh -c 'exec job "$0" >>log 2>&1'`: "", `-c "echo $HOME"`: "",
	} {
		if got := ShellSyntax(text); got != want {
			t.Errorf("%s: %q, want %q", text, got, want)
		}
	}
}

func TestAwaitsScript(t *testing.T) {
	for text, want := range map[string]bool{
		"/bin/sh -c": true, "nohup bash -lc": true, "ksh -c -x --": true,
		"/bin/sh -c script": false, "/bin/sh -x": false, "/opt/job -c": false, "": false,
	} {
		if AwaitsScript(strings.Fields(text)) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

// FuzzSplit checks that arguments in single quotes split the same again, and hold no shell syntax.
func FuzzSplit(f *testing.F) {
	f.Add(`a "b $c" > d`)
	f.Fuzz(func(t *testing.T, text string) {
		args, _ := Split(text)
		quoted := ""
		for _, arg := range args {
			quoted += " '" + strings.ReplaceAll(arg, "'", `'"'"'`) + "'"
		}
		if again, err := Split(quoted); err != nil || !slices.Equal(again, args) || ShellSyntax(quoted) != "" {
			t.Fatalf("%q became %q: %v", args, again, err)
		}
	})
}
