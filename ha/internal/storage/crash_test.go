package storage

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/tests/rig/simdisk"
)

var crashSeeds = flag.Uint64("crash-seeds", 4, "how many seeded runs TestPowerCutAtEveryWrite makes")

// A crashRun drives a host through appends, replaced suffixes, checkpoints, copying, recycling and
// installs. After every change to the disk it cuts the power on a copy, and checks what comes back.
type crashRun struct {
	t      *testing.T
	random *rand.Rand
	host   *host
	// twin holds only committed entries and never crashes. It is the truth, and the source of installs.
	twin *host
	// pending holds the entries that the host has confirmed and that are not committed yet.
	pending []extent.Entry
	// writing holds those that it is storing.
	writing              []extent.Entry
	installing           bool
	term                 uint64
	points, torn, copies int
}

func TestPowerCutAtEveryWrite(t *testing.T) {
	for seed := range *crashSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := &crashRun{t: t, random: rand.New(rand.NewPCG(seed, 1)), twin: newHost(t), term: 1}
			r.use(newHostWithBlock(t, disk.PageSize<<[]int{0, 0, 0, 2}[seed%4]))
			for range 220 {
				r.step()
			}
			_, head := r.host.log.Bounds()
			t.Logf("%d power cuts, %d torn tails, %d extents, %d cuts with kept files", r.points, r.torn, head.Extent, r.copies)
			if r.torn == 0 || r.copies == 0 || head.Extent < 12 {
				t.Error("the run did not reach tearing, copying and recycling")
			}
		})
	}
}

func (r *crashRun) use(h *host) {
	r.host = h
	h.disk.AfterChange, h.meta.afterChange = r.cut, r.cut
}

func (r *crashRun) step() {
	switch n := r.random.IntN(100); {
	case n < 8 && len(r.pending) > 0:
		r.term++
		r.append(r.random.IntN(len(r.pending)))
	case n < 50:
		r.append(len(r.pending))
	case n < 88:
		r.commit()
	case n < 92:
		must(r.t, r.host.log.Seal())
	case n < 94:
		r.install()
	default:
		r.resume()
	}
}

// append stores new entries after so many of the pending ones, replacing the rest.
func (r *crashRun) append(after int) {
	index, lsn := r.twin.log.Last().Index+uint64(after), r.twin.LSN()+uint64(after)*recordsPerEntry
	for range 1 + r.random.IntN(3) {
		r.writing = append(r.writing, packed(index+1, r.term, lsn+1, r.records()...))
		index, lsn = index+1, lsn+recordsPerEntry
	}
	r.pending = r.pending[:after]
	must(r.t, r.host.store(r.writing...))
	r.pending, r.writing = append(r.pending, r.writing...), nil
}

const recordsPerEntry = 3

func (r *crashRun) records() [][]byte {
	live := slices.Sorted(maps.Keys(r.twin.keeper.kept))
	var records [][]byte
	for range recordsPerEntry {
		if r.random.IntN(40) < len(live) {
			records = append(records, drop(live[r.random.IntN(len(live))]))
		} else {
			records = append(records, keep(r.random.IntN(5000), r.random.Uint64()))
		}
	}
	return records
}

func (r *crashRun) commit() {
	count := r.random.IntN(len(r.pending) + 1)
	must(r.t, r.twin.store(r.pending[:count]...))
	r.pending = r.pending[count:]
	for _, h := range []*host{r.twin, r.host} {
		h.applyTo(r.twin.log.Last().Index)
		h.tend()
	}
}

// install lets the twin run ahead under a new leader, and gives the host its checkpoint.
func (r *crashRun) install() {
	r.term++
	for range len(r.pending) + 1 {
		must(r.t, r.twin.store(packed(r.twin.log.Last().Index+1, r.term, r.twin.LSN()+1, r.records()...)))
		r.twin.applyTo(r.twin.log.Last().Index)
	}
	_, err := r.twin.Checkpoint()
	must(r.t, err)
	r.pending, r.installing = nil, true
	must(r.t, r.host.take(r.twin))
	r.installing = false
	r.host.expect(r.twin.keeper.kept)
}

// resume cuts the power in the middle of an append, and goes on from what is left.
func (r *crashRun) resume() {
	var image *host
	r.host.disk.AfterChange = func() {
		if image == nil {
			image = r.host.crash(r.random)
		}
	}
	r.host.meta.afterChange = nil
	confirmed := len(r.pending)
	r.append(confirmed)
	r.writing, r.pending = r.pending[confirmed:], r.pending[:confirmed]
	r.use(image)
	must(r.t, image.open())
	survived := int(image.log.Last().Index-r.twin.log.Last().Index) - confirmed
	r.pending, r.writing = append(r.pending, r.writing[:survived]...), nil
	image.applyTo(r.twin.log.Last().Index)
	r.term++
}

func (r *crashRun) cut() {
	r.points++
	h := r.host.crash(r.random)
	if err := h.open(); err != nil {
		r.t.Fatalf("power cut %d: %v", r.points, err)
	}
	if h.Identity().Doubt != nil && r.host.Storage != nil && !sameDoubt(h, r.host) {
		r.torn++
	}
	if names, _ := h.disk.List("/log/kept"); len(names) > 0 {
		r.copies++
	}
	committed := r.twin.log.Last().Index
	if r.installing && h.appliedIndex() < committed {
		return // the old state is whole, as opening has shown
	}
	for _, want := range r.pending {
		if got := h.entry(want.Index); got.Term != want.Term || !bytes.Equal(got.Data, want.Data) {
			r.t.Fatalf("power cut %d: confirmed entry %d has changed", r.points, want.Index)
		}
	}
	h.applyTo(committed)
	h.expect(r.twin.keeper.kept)
	if h.keeper.applied != r.twin.keeper.applied {
		r.t.Fatalf("power cut %d: %d records were applied instead of %d", r.points, h.keeper.applied, r.twin.keeper.applied)
	}
}

func sameDoubt(a, b *host) bool {
	// The other's lock may be held by the write that is being cut.
	return b.identity.Doubt != nil && *a.identity.Doubt == *b.identity.Doubt
}

func TestPowerCutWhileCreatingLeavesBlankOrWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	h := &host{t: t, disk: simdisk.New(), meta: &memoryMeta{}}
	identity, outcomes := Identity{QueueManager: "QM", ExtentPages: testPages}, map[string]int{}
	cut := func() {
		for range 4 {
			after := h.crash(random)
			err := after.open()
			if errors.Is(err, ErrBlank) {
				outcomes["blank"]++
				must(t, Create(after.settings(), identity))
				err = after.open()
			}
			must(t, err)
			founded := after.Identity().Group != ""
			if founded != (after.log.Last().Index == foundingIndex) {
				t.Fatalf("the identity says founded=%v, but the log ends at %v", founded, after.log.Last())
			}
			outcomes[fmt.Sprint(founded)]++
		}
	}
	h.disk.AfterChange, h.meta.afterChange = cut, cut
	must(t, Create(h.settings(), identity))
	must(t, h.open())
	must(t, h.Found("group", []string{"#a"}))
	if len(outcomes) != 3 {
		t.Errorf("the cuts led only to %v", outcomes)
	}
}
