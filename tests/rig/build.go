package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/troika-mq/troika"

// binDir is set by Main.
var binDir string

// Main runs a package's tests and then removes the binaries. Call it from TestMain:
//
//	func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }
func Main(m interface{ Run() int }) int {
	dir, err := os.MkdirTemp("", "troika-bin-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binDir = dir
	// A shell's background job ignores SIGINT, and so would the programs that the tests interrupt.
	// A signal that is caught is not handed down.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	return m.Run()
}

// BinDir builds the programs once, and returns the directory that holds every command by its own
// name. Under "go test -race" they have the race detector too.
func BinDir(t testing.TB) string {
	t.Helper()
	check(t, buildOnce())
	check(t, noteSourcesOnce())
	return binDir
}

// Binary returns the path of the troika program.
func Binary(t testing.TB) string {
	t.Helper()
	return filepath.Join(BinDir(t), "troika")
}

// Build builds the troika program into dir, with further flags for "go build".
func Build(dir string, flags ...string) error {
	args := append([]string{"build", "-buildvcs=false", "-ldflags=-w", "-o", dir}, flags...)
	if Race() {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, module+"/cmd/troika")...).CombinedOutput(); err != nil {
		return fmt.Errorf("building troika: %w\n%s", err, output)
	}
	return nil
}

var buildOnce = sync.OnceValue(func() error {
	if binDir == "" {
		return errors.New("the package's TestMain must call rig.Main")
	}
	if err := Build(binDir); err != nil {
		return err
	}
	programs, err := exec.Command(filepath.Join(binDir, "troika"), "programs").Output()
	if err != nil {
		return err
	}
	for name := range strings.FieldsSeq(string(programs)) {
		if err := os.Symlink("troika", filepath.Join(binDir, name)); err != nil {
			return err
		}
	}
	return nil
})

// BinaryForMain is Binary for a TestMain, inside Main.
func BinaryForMain() (string, error) { return filepath.Join(binDir, "troika"), buildOnce() }

// The go command sees only what is opened while the tests run, so this is apart from the build.
var noteSourcesOnce = sync.OnceValue(noteSources)

// noteSources reads the program's source directories. The go command caches a test's result by the
// files that the test itself opens, and would otherwise miss a change to the program under test.
func noteSources() error {
	dirs, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-f",
		"{{if and .Module .Module.Main}}{{.Dir}}\n{{end}}", module+"/cmd/troika").Output()
	if err != nil {
		return fmt.Errorf("listing troika's packages: %w", err)
	}
	for dir := range strings.Lines(string(dirs)) {
		if _, err := os.ReadDir(strings.TrimSuffix(dir, "\n")); err != nil {
			return err
		}
	}
	return nil
}

// Race reports whether the tests, and so the programs, run under the race detector.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
