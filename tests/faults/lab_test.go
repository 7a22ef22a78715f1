//go:build faults

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/traffic"
	"github.com/troika-mq/troika/tests/traffic/mix"
	"github.com/troika-mq/troika/tools/localgroup"
)

// smallLog has extents of 1 MB, so that one is recycled and a checkpoint taken during most faults.
var smallLog = []string{"-lf", "256", "-lp", "3", "-ls", "2"}

// maxParked keeps the parked messages to a tenth of a disk, however long the run.
const maxParked = 100

// A lab is a group under load, each instance with its own network and disk.
type lab struct {
	t       *testing.T
	group   *rig.Group
	traffic *traffic.Traffic
	keeper  *traffic.Keeper
	// mix is nil until startMix.
	mix *mix.Mix
	// output follows what the instances log.
	output map[*rig.Instance]*output
	// cuts counts the partitions.
	cuts int
	// random makes the choices of the fault in progress.
	random *rand.Rand
	// logs receives the journal and the instances' output, and is kept if the test fails.
	logs    string
	journal *os.File
}

func startLab(t *testing.T, binary string, seed uint64) *lab {
	l := &lab{t: t, output: map[*rig.Instance]*output{}, random: rand.New(rand.NewPCG(seed, 0))}
	l.openJournal(seed)
	l.must(buildNetwork())
	options := rig.Options{Binary: binary, Dir: labDir, CreateFlags: smallLog}
	for place, name := range localgroup.InstanceNames {
		d := newDisk(name)
		l.must(d.format())
		t.Cleanup(func() { l.putAway(name, d) })
		options.Hosts = append(options.Hosts,
			localgroup.Host{Address: address(place), Enter: enter(name), OutputFile: filepath.Join(l.logs, name+".log")})
	}
	l.group = rig.Start(t, options)
	l.traffic = traffic.Start(t, l.group, seed, traffic.Light)
	l.keeper = l.traffic.Keeper()
	return l
}

func (l *lab) startMix(binary string, seed uint64) {
	l.mix = mix.Start(l.t, l.traffic, mix.Options{Group: l.group, Binary: binary, Address: bridgeAddress, Seed: seed})
}

// stir has the applications of the mix in mid-call when it returns.
func (l *lab) stir() {
	if l.mix != nil {
		l.mix.Stir()
		time.Sleep(time.Duration(l.random.IntN(30_000)) * time.Microsecond)
	}
}

func (l *lab) openJournal(seed uint64) {
	var err error
	l.logs, err = os.MkdirTemp(os.Getenv(logsVariable), fmt.Sprintf("troika-faults-seed%d-", seed))
	l.must(err)
	l.journal, err = os.Create(filepath.Join(l.logs, "journal"))
	l.must(err)
	l.t.Cleanup(func() {
		l.must(l.journal.Close())
		if l.t.Failed() {
			l.t.Logf("SEED=%d failed: the journal, the logs and the instances' files are in %s", seed, l.logs)
		} else {
			l.must(os.RemoveAll(l.logs))
		}
	})
}

// putAway unmounts a disk, after keeping its log if the test has failed.
func (l *lab) putAway(name string, d disk) {
	if l.t.Failed() {
		if err := run("", "cp", "-a", filepath.Join(d.root.dir, "log"), filepath.Join(l.logs, name)); err != nil {
			l.t.Log(err)
		}
	}
	l.must(d.unmount())
}

func (l *lab) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// note adds a line to the journal, with a time to compare with those in the instances' logs.
func (l *lab) note(format string, args ...any) {
	l.t.Helper()
	line := time.Now().UTC().Format("15:04:05.000 ") + fmt.Sprintf(format, args...)
	l.t.Log(line)
	_, err := fmt.Fprintln(l.journal, line)
	l.must(err)
}

// parkOldMessages leaves messages in dense extents, which stay, and in sparse ones, from which they
// move to kept files.
func (l *lab) parkOldMessages() {
	for range 40 {
		l.keeper.Park(60_000)
	}
	for range 20 {
		l.keeper.Park(2000)
		l.traffic.AwaitWork(0)
	}
}

// verify runs "troika verify" on an instance, running or not.
func (l *lab) verify(i *rig.Instance) error {
	ctx, cancel := context.WithTimeout(l.t.Context(), rig.Patience)
	defer cancel()
	_, err := i.Instance.Run(ctx, "", "verify", l.group.Name)
	return err
}

// run runs a tool with the given input.
func run(input string, line ...string) error {
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(line, " "), err, output)
	}
	return nil
}
