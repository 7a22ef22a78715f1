//go:build lab

package lab

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheOnlyLintErrorIsTheStaticProgram(t *testing.T) {
	files, err := filepath.Glob(repository + "/troika-*" + older + "*." + format)
	if err != nil || len(files) != 3 {
		t.Fatalf("the packages are %v: %v", files, err)
	}
	if format == "rpm" {
		t.Setenv("HOME", t.TempDir()) // Debian's rpm keeps its keys there.
		run(t, "", "rpm", "--import", repository+"/troika.asc")
	}
	linter := map[string][]string{"deb": {"lintian", "--allow-root", "--no-override"},
		"rpm": {"rpmlint", "--rpmlintrc", "../../packaging/rpmlintrc"}}[format]
	output, _ := try("", append(linter, files...)...) // It fails for the static programs.
	t.Log(output)
	faults := regexp.MustCompile(`(?m)^.*\bE: .*$`).FindAllString(output, -1)
	if len(faults) != 3 || strings.Count(strings.Join(faults, "\n"), "statically-linked-binary") != 3 {
		t.Errorf("want one error a package, for its static program:\n%s", strings.Join(faults, "\n"))
	}
	run(t, "", "env", "-C", repository, "sha256sum", "--check", "SHA256SUMS")
}

func TestDemoRunsFromGoInstallInAClone(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	// The repository is made of the files as they are, so the checkout needs no history of its own.
	run(t, `export GIT_CONFIG_GLOBAL=/dev/null GIT_DIR=origin
		git init --quiet --bare
		git --work-tree="$1" add --all
		git --work-tree="$1" -c user.name=lab -c user.email=lab@localhost commit --quiet --message Lab
		unset GIT_DIR
		git clone --quiet "file://$PWD/origin" clone`, "env", "-C", dir, "sh", "-es", checkout)
	run(t, "", "env", "-C", dir+"/clone", "GOBIN="+dir, "CGO_ENABLED=0", "go", "install", "-trimpath", "./cmd/troika")
	if err := os.RemoveAll(dir + "/clone"); err != nil {
		t.Fatal(err)
	}
	t.Log(run(t, "", "env", "-C", dir, dir+"/troika", "demo"))
}
