package operations

import (
	"path/filepath"
	"testing"
)

const keepNonPersistent = "ALTER QLOCAL(" + queue + ") DEFPSIST(NO) NPMCLASS(HIGH)"

func TestNPMClassHighOutlastsAnOrderlyEndAndNoCrash(t *testing.T) {
	g := startSingle(t)
	g.MQSC(keepNonPersistent)
	host, sent := g.Instances[0], payments(3, 400_000)
	put(t, remote(g), sent...)
	for _, end := range []string{"endmqm -w QM1", "endmqm -i QM1"} {
		run(t, host, end, 0)
		must(t, host.Wait(patient(t)))
		host.Start()
		g.Active()
	}
	host.Stop()
	file := filepath.Join(t.TempDir(), "backup")
	run(t, host, "backup QM1 "+file, 0)
	restoreOnto(t, host, file)
	host.Start()
	run(t, g.Active(), "release QM1", 0)
	contains(t, g.MQSC("DISPLAY QLOCAL("+queue+") CURDEPTH"), "CURDEPTH(3)")

	host.Kill()
	host.Start()
	g.Active()
	holds(t, remote(g))
}

func TestNPMClassHighOutlastsASwitch(t *testing.T) {
	g := startGroup(t)
	g.MQSC(keepNonPersistent)
	sent := payments(100, 5000)
	put(t, remote(g), sent...)
	run(t, g.Settled()[1], "ha switch QM1", 0)
	run(t, g.Settled()[0], "endmqm -s -w QM1", 0)
	g.Active()
	holds(t, remote(g), sent...)
}
