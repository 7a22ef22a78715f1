package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/version"
	"github.com/troika-mq/troika/tests/rig"
)

// newerRelease builds a program that reads one format level more.
func newerRelease(t *testing.T) string {
	dir := t.TempDir()
	must(t, rig.Build(dir, "-tags=nextformat"))
	return filepath.Join(dir, "troika")
}

// installation returns the path of a program, and a function that puts a release there.
func installation(t *testing.T) (installed string, install func(binary string)) {
	installed = filepath.Join(t.TempDir(), "troika")
	return installed, func(binary string) {
		_ = os.Remove(installed)
		must(t, os.Symlink(binary, installed))
	}
}

func TestANewGroupHasTheLevelThatAllItsFoundersRead(t *testing.T) {
	t.Parallel()
	older, newer := rig.Binary(t), newerRelease(t)
	for level, founders := range map[string][]string{"2": {newer, newer, older}, "3": {newer, newer, newer}} {
		installed, install := installation(t)
		install(newer)
		g := rig.Create(t, rig.Options{Binary: installed, CreateFlags: smallLog})
		for n, i := range g.Instances {
			install(founders[n])
			i.Start()
		}
		g.WaitQuorum(3)
		g.MQSC("DEFINE QLOCAL(FIRST) REPLACE")
		await(t, g.Instances[0], "format QM1", 0, "is at format level "+level)
	}
}

func TestARollingUpgradeCanBeRolledBackUntilTheLevelIsRaised(t *testing.T) {
	t.Parallel()
	older, newer := rig.Binary(t), newerRelease(t)
	installed, install := installation(t)
	install(older)
	g := rig.Start(t, rig.Options{Binary: installed, CreateFlags: smallLog})
	restart := func(i *rig.Instance, binary string) {
		i.Stop()
		install(binary)
		i.Start()
		g.WaitQuorum(3)
	}
	g.MQSC("DEFINE QLOCAL(KEPT) REPLACE")
	alpha, beta, gamma := g.Instances[0], g.Instances[1], g.Instances[2]
	for _, i := range g.Instances {
		restart(i, newer)
	}
	await(t, alpha, "format QM1", 0, "is at format level 2",
		"'gamma' runs release "+version.Number+", which reads up to level 3")

	restart(gamma, older)
	for _, i := range g.Instances {
		await(t, i, "format QM1 --raise", 77,
			`instance "gamma" runs release `+version.Number+`, which reads format level 2 and not 3`)
	}
	await(t, gamma, "ha switch --to gamma QM1", 0)
	gamma.Stop()
	await(t, beta, "format QM1 --raise", 77, `instance "gamma" must say which level it reads`)
	await(t, beta, "format QM1", 0, "is at format level 2", "'gamma' cannot be asked")

	install(newer)
	gamma.Start()
	await(t, g.Settled()[1], "format QM1 --raise --json", 0, `{"level":3,`)
	await(t, beta, "format QM1 --raise", 0, "is at format level 3")

	for _, i := range g.Instances {
		rig.Eventually(t, i.Name+" has noted the level for the packages",
			func() bool { return installer.RecordedLevel(i.Paths) == 3 })
	}

	// The older release ends, by name, and leaves the log as the newer can use it.
	g.WaitQuorum(3)
	gamma.Stop()
	install(older)
	output, code := try(t, gamma, "run QM1")
	if code != 71 || !strings.Contains(output, "format level 3 is unknown to this release, which reads format level 2") {
		t.Errorf("the older release exits %d:\n%s", code, output)
	}
	install(newer)
	gamma.Start()
	await(t, gamma, "ha switch --to gamma QM1", 0)
	await(t, gamma, "format QM1", 0, "is at format level 3")
	g.MQSC("DISPLAY QLOCAL(KEPT)")
	if aside, _ := filepath.Glob(filepath.Join(gamma.Paths.LogDir, "*damaged*")); len(aside) > 0 {
		t.Errorf("the raised log was taken for damaged: %s", aside)
	}
}
