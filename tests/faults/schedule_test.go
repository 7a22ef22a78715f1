//go:build faults

package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/troika-mq/troika/tests/rig"
)

// A kind is one sort of fault. strike deals it and takes it away again.
type kind struct {
	name    string
	weight  int
	victims victims
	strike  func(*lab, scene)
}

// victims are the places, as Settled gives them, from which a victim is drawn.
type victims []int

var anyone, theActive, aReplica = victims{0, 0, 1, 2}, victims{0}, victims{1, 2}

func allKinds() []kind {
	kinds := []kind{
		{"partition-full", 5, anyone, (*lab).partitionFully},
		{"partition-one-way", 5, anyone, (*lab).partitionOneWay},
		{"partition-one-pair", 4, anyone, (*lab).partitionOnePair},
		{"partition-all", 2, theActive, (*lab).partitionAll},
		{"freeze", 5, anyone, (*lab).freeze},
		{"kill", 5, anyone, (*lab).kill},
		{"power-one", 5, anyone, (*lab).cutPowerToOne},
		{"power-all", 8, anyone, (*lab).cutPowerToAll},
		{"power-ahead-one", 3, theActive, (*lab).cutPowerAheadToOne},
		{"power-ahead-all", 3, theActive, (*lab).cutPowerAheadToAll},
		{"wipe-one", 2, anyone, (*lab).wipeOne},
		{"wipe-interrupted", 3, anyone, (*lab).wipeAndInterrupt},
		{"wipe-two", 2, anyone, (*lab).wipeTwo},
		{"full-active", 1, theActive, (*lab).fillActive},
		{"full-replica", 2, aReplica, (*lab).fillReplica},
		{"full-replicas", 1, anyone, (*lab).fillReplicas},
		{"full-all", 1, anyone, (*lab).fillAll},
		{"full-power", 1, anyone, (*lab).fillAndCutPower},
		{"stall-active", 2, theActive, (*lab).stallDisk},
		{"stall-replica", 1, aReplica, (*lab).stallDisk},
		{"switch", 4, anyone, (*lab).switchOver},
		{"overlap-one", 8, anyone, (*lab).overlapOnOne},
		{"overlap-successor", 8, theActive, (*lab).overlapOnSuccessor},
		{"overlap-two", 8, anyone, (*lab).overlapOnTwo},
		{"overlap-all", 6, anyone, (*lab).overlapOnAll},
		{"overlap-full", 2, anyone, (*lab).overlapOnFullDisks},
	}
	for _, h := range harms {
		for _, file := range fileKinds {
			kinds = append(kinds,
				kind{h.name + "-" + file.name + "-stopped", 1, anyone, func(l *lab, s scene) { l.damageStopped(s, file, h) }},
				kind{h.name + "-" + file.name + "-running", 1, anyone, func(l *lab, s scene) { l.damageRunning(s, file, h) }})
		}
	}
	return kinds
}

// schedule returns n faults: each kind once, and then as their weights say.
func schedule(kinds []kind, n int, random *rand.Rand) (faults []kind) {
	var urn []kind
	for _, place := range random.Perm(len(kinds)) {
		faults = append(faults, kinds[place])
		urn = append(urn, slices.Repeat(kinds[place:place+1], kinds[place].weight)...)
	}
	for len(faults) < n {
		faults = append(faults, urn[random.IntN(len(urn))])
	}
	return faults[:n]
}

func setting(name string, fallback uint64) (uint64, error) {
	text := os.Getenv(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s is %q: give a whole number below 2147483648", name, text)
	}
	return n, nil
}

func mustSetting(t *testing.T, name string, fallback uint64) uint64 {
	n, err := setting(name, fallback)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func chosenKinds(t *testing.T) []kind {
	pattern, err := regexp.Compile(os.Getenv("KINDS"))
	if err != nil {
		t.Fatalf("KINDS: %v", err)
	}
	kinds := slices.DeleteFunc(allKinds(), func(k kind) bool { return !pattern.MatchString(k.name) })
	if len(kinds) == 0 {
		t.Fatalf("KINDS is %q, which matches no kind of fault: see docs/internals/testing.md", pattern)
	}
	return kinds
}

// settleEvery is after how many faults all that is on its way in the mix must have arrived.
const settleEvery = 25

func TestGroupSurvivesFaults(t *testing.T) {
	kinds, seed := chosenKinds(t), mustSetting(t, "SEED", 1)
	faults := schedule(kinds, int(mustSetting(t, "FAULTS", uint64(len(kinds)))), rand.New(rand.NewPCG(seed, 0)))
	l := startLab(t, rig.Binary(t), seed)
	l.startMix(rig.Binary(t), seed)
	l.parkOldMessages()
	h, results := l.startHistory(seed), summary{}
	defer func() {
		t.Logf("SEED=%d\n%sporcupine checked %d calls\n%v", seed, results, h.checked, l.mix)
	}()
	for n, k := range faults {
		l.random = rand.New(rand.NewPCG(seed, uint64(1+n)))
		s, start, repairs := l.cast(k.victims), time.Now(), l.repairs()
		l.note("fault %d: %s, victim %s, active %s", 1+n, k.name, s.victim.Name, s.active.Name)
		k.strike(l, s)
		mended := time.Now()
		l.recover()
		l.mix.AwaitWork()
		l.note("  lasted %v, and all was well %v later",
			mended.Sub(start).Round(time.Millisecond), time.Since(mended).Round(time.Millisecond))
		l.keeper.Browse()
		l.keeper.Trim(maxParked)
		h.check()
		if n%settleEvery == settleEvery-1 {
			l.traffic.Paused(l.mix.Settle)
		}
		results.add(k.name, time.Since(start), l.repairs()-repairs)
	}
	l.traffic.Check()
	l.mix.Settle()
	for _, i := range l.group.Settled() {
		l.must(l.verify(i))
	}
	for _, i := range l.group.Instances {
		i.Stop()
		l.must(l.verify(i))
	}
}

func (l *lab) cast(from victims) scene {
	instances := l.group.Settled()
	s := scene{active: instances[0], victim: instances[from[l.random.IntN(len(from))]]}
	if s.others = l.group.Others(s.victim); l.random.IntN(2) == 0 {
		slices.Reverse(s.others)
	}
	return s
}

// recover waits until all three instances are in sync and rid of damaged logs, and every application
// works again.
func (l *lab) recover() {
	for _, i := range l.group.Settled() {
		rig.Eventually(l.t, i.Name+" has deleted its damaged logs", func() bool {
			old, _ := filepath.Glob(filepath.Join(i.Paths.LogDir, "damaged-*")) // The pattern is well formed.
			return len(old) == 0
		})
	}
	l.traffic.AwaitWork(0)
}

// A summary has a row for each kind of fault.
type summary map[string]row

type row struct {
	faults, repairs int
	total, longest  time.Duration
}

func (s summary) add(name string, took time.Duration, repairs int) {
	for _, key := range []string{name, "(all)"} {
		r := s[key]
		s[key] = row{r.faults + 1, r.repairs + repairs, r.total + took, max(r.longest, took)}
	}
}

func (s summary) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "kind\tfaults\trepairs\tmean\tlongest")
	for _, name := range slices.Sorted(maps.Keys(s)) {
		r := s[name]
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1fs\t%.1fs\n",
			name, r.faults, r.repairs, r.total.Seconds()/float64(r.faults), r.longest.Seconds())
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return text.String()
}
