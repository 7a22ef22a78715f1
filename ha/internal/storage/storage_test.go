package storage

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/ha/internal/meta"
	"github.com/troika-mq/troika/ha/internal/record"
	"github.com/troika-mq/troika/internal/disk"
)

const extentSize = testPages * disk.PageSize

func (h *host) restart() *host {
	h.t.Helper()
	after := h.crash(rand.New(rand.NewPCG(1, 1)))
	must(h.t, after.open())
	after.applyTo(after.log.Last().Index)
	return after
}

// logUse leaves out the reserve, which is large beside the tests' extents.
func (h *host) logUse() int64 { return h.disk.Used() - h.reserveSize() }

func TestGuardOwnCompaction_OldRecordsPinNoExtents(t *testing.T) {
	h := newHost(t)
	for i := range uint64(60) {
		h.commit(keep(100, i))
		h.churn(extentSize)
		if use := h.logUse(); use > 7*extentSize {
			t.Fatalf("after %d extents the files take %d extents", i, use/extentSize)
		}
	}
	if names, _ := h.disk.List("/log/kept"); len(names) != 1 {
		t.Errorf("the stragglers lie in %d files", len(names))
	}
	h.restart().expect(h.keeper.kept)
}

func TestDrainingFreesTheDisk(t *testing.T) {
	h := newHost(t)
	var drops [][]byte
	for i := range uint64(200) {
		drops = append(drops, drop(h.commit(keep(12000, i))))
	}
	if names, _ := h.disk.List("/log/kept"); len(names) > 0 {
		t.Errorf("well filled extents were copied to %v", names)
	}
	deep := h.logUse()
	h.commit(drops...)
	if use := h.logUse(); deep < 35*extentSize || use > 7*extentSize {
		t.Errorf("the files went from %d to %d extents", deep/extentSize, use/extentSize)
	}
}

func TestCheckpointStoresOnlyWhatChanged(t *testing.T) {
	h := newHost(t)
	for i := range uint64(200) {
		h.commit(keep(12000, i))
	}
	_, err := h.Checkpoint()
	must(t, err)
	before := h.current()
	h.commit(drop(7))
	_, err = h.Checkpoint()
	must(t, err)
	if values := h.current().values(before.views); len(before.views) < 35 || len(values) != 2 {
		t.Errorf("one drop among %d files changed %d values", len(before.views), len(values))
	}
}

func TestALargeStateIsWrittenLessOften(t *testing.T) {
	h := newHost(t)
	h.keeper.padding = extentSize / 2
	h.commit(keep(100, 1))
	h.churn(50 * extentSize)
	if use := h.logUse(); h.keeper.states < 5 || h.keeper.states > 20 || use > 12*extentSize {
		t.Errorf("%d checkpoints, and the files take %d extents", h.keeper.states, use/extentSize)
	}
	h.restart().expect(h.keeper.kept)
}

func TestGuardUnknownOutcome_EntriesOfAnEndedWriterArePassedOver(t *testing.T) {
	h := newHost(t)
	h.commit(keep(10, 1))
	want := maps.Clone(h.keeper.kept)
	index := h.log.Last().Index
	late := packed(index+1, 1, 2, keep(10, 2))
	late.Term = 3 // logged after its writer's term had ended
	afterGap := packed(index+2, 3, 3, keep(10, 3))
	must(t, h.store(late, afterGap))
	h.applyTo(index + 2)
	h.expect(want)

	want[2], want[3] = string(keep(10, 4)), string(keep(10, 5))
	h.commit(keep(10, 4), keep(10, 5))
	stale := packed(index+4, 1, 2, keep(10, 6))
	stale.Term = 3
	must(t, h.store(stale))
	h.applyTo(index + 4)
	_, err := h.Checkpoint()
	must(t, err)
	h.restart().expect(want)
}

func TestTrimmedEntriesAreNotFound(t *testing.T) {
	h := newHost(t)
	h.churn(8 * extentSize)
	start, _ := h.log.Bounds()
	if _, err := (RaftStore{h.Storage}).Entry(start.Base.Index - 1); !errors.Is(err, extent.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if e := h.entry(start.Base.Index); e.Term != start.Base.Term {
		t.Errorf("the entry before the log has term %d", e.Term)
	}
	h.raftSnapshot.Store(start.Base.Index - 1)
	if _, err := (RaftStore{h.Storage}).Entry(start.Base.Index); !errors.Is(err, extent.ErrNotFound) {
		t.Errorf("raft could send the stand-in as an entry: %v", err)
	}
}

func TestLogHeldForALaggardIsBounded(t *testing.T) {
	h := newHost(t)
	for i := range uint64(50) {
		h.commit(keep(12000, i))
	}
	h.laggard = h.log.Last().Index
	h.churn(6 * extentSize)
	if start, _ := h.log.Bounds(); start.Base.Index > h.laggard {
		t.Fatal("the log was trimmed although it is cheaper to send than a checkpoint")
	}
	h.churn(12 * extentSize)
	if start, head := h.log.Bounds(); start.Base.Index <= h.laggard || head.Extent-start.Extent >= 3 {
		t.Errorf("the log still runs from extent %d to %d", start.Extent, head.Extent)
	}
}

func TestGuardStreamedSnapshot_TransferKeepsItsFilesAndTheLogAfterIt(t *testing.T) {
	h := newHost(t)
	var drops [][]byte
	for i := range uint64(30) {
		drops = append(drops, drop(h.commit(keep(12000, i))))
	}
	_, err := h.Checkpoint()
	must(t, err)
	want, export := maps.Clone(h.keeper.kept), h.Export()
	h.commit(drops...)
	h.churn(20 * extentSize)

	var stream bytes.Buffer
	_, err = export.WriteTo(&stream)
	must(t, err)
	h.entry(export.checkpoint.Applied.Index + 1)
	other := newHost(t)
	must(t, other.Import(&stream, "other"))
	other.expect(want)

	must(t, export.Close())
	h.tend()
	if use := h.logUse(); use > 7*extentSize {
		t.Errorf("%d extents are left after the transfer", use/extentSize)
	}
}

func TestGuardRestartAfterTruncation_InstallOverALongerLogAsksForRaftAnew(t *testing.T) {
	leader, deposed := newHost(t), newHost(t)
	leader.commit(keep(10, 1))
	_, err := leader.Checkpoint()
	must(t, err)
	must(t, deposed.store(packed(3, 1, 1, keep(10, 2)), packed(4, 1, 2, keep(10, 3))))
	if err := deposed.take(leader); !errors.Is(err, ErrReopen) {
		t.Fatalf("got %v", err)
	}
	deposed.restart().expect(leader.keeper.kept)
}

func TestFullDiskStillDrains(t *testing.T) {
	h := newHost(t)
	h.disk.Capacity = 6 << 20
	var held []uint64
	for i := uint64(0); !h.Full(); i++ {
		held = append(held, h.commit(keep(12000, i)))
	}
	h.disk.Capacity = h.disk.Used() // something else takes the rest
	for range 100 {
		h.commit([]byte("a record that frees nothing"))
	}
	for _, lsn := range held {
		h.commit(drop(lsn))
	}
	h.disk.Capacity = 6 << 20
	if h.tend(); h.Full() {
		t.Error("the disk still counts as full")
	}
	h.restart().expect(map[uint64]string{})
}

func TestLogWithoutRoomRefusesAndIsUnharmed(t *testing.T) {
	h := newHost(t)
	h.disk.Capacity = h.disk.Used()
	var err error
	for i := uint64(0); err == nil; i++ {
		err = h.store(packed(h.log.Last().Index+1, 1, i+1, keep(12000, i)))
	}
	if !errors.Is(err, extent.ErrFull) || h.failure != nil {
		t.Fatalf("got %v, and the storage failed with %v", err, h.failure)
	}
	h.disk.Capacity = 1 << 30
	h.applyTo(h.log.Last().Index)
	h.commit(keep(10, 0))
	h.restart().expect(h.keeper.kept)
}

func TestReplacementThatRunsOutOfRoomAsksForRaftAnew(t *testing.T) {
	h := newHost(t)
	h.disk.Capacity = h.disk.Used()
	first := h.log.Last().Index + 1
	var deposed, replacements []extent.Entry
	for i := range uint64(40) {
		deposed = append(deposed, packed(first+i, 1, i+1, keep(10, i)))
		replacements = append(replacements, packed(first+i, 2, i+1, keep(12000, i)))
	}
	must(t, h.store(deposed...))
	if err := h.store(replacements...); err == nil || !errors.Is(h.failure, ErrReopen) {
		t.Fatalf("got %v, and the storage failed with %v", err, h.failure)
	}
}

// varied returns a sealed host with records in the log, in old extents and in a kept file.
func varied(t *testing.T) *host {
	h := newHost(t)
	h.commit(keep(3000, 1))
	h.churn(2 * extentSize)
	for i := range uint64(32) {
		h.commit(keep(11000, i))
	}
	must(t, h.log.Seal())
	return h
}

func (h *host) paths() (paths []string) {
	for _, dir := range []string{"/log/active", "/log/kept"} {
		names, _ := h.disk.List(dir)
		for _, name := range names {
			paths = append(paths, dir+"/"+name)
		}
	}
	return paths
}

func TestHarmIsNamedOrHarmless(t *testing.T) {
	h, random := varied(t), rand.New(rand.NewPCG(3, 4))
	harms := map[string]func([]byte) []byte{
		"flip":     func(b []byte) []byte { b[random.IntN(len(b))] ^= 1 << random.IntN(8); return b },
		"truncate": func(b []byte) []byte { return b[:random.IntN(len(b))] },
		"marker":   func(b []byte) []byte { b[random.IntN(len(b))&^4095+random.IntN(48)] ^= 1; return b },
		"lose page": func(b []byte) []byte {
			page := b[random.IntN(len(b))&^4095:]
			clear(page[:min(len(page), 4096)])
			return b
		},
	}
	for _, path := range h.paths() {
		named := 0
		for round := range 41 {
			after := h.crash(random)
			switch name := []string{"flip", "truncate", "marker", "lose page"}[round%4]; {
			case round == 40:
				must(t, after.disk.Remove(path))
			case strings.HasSuffix(path, ".END"):
				continue
			default:
				after.disk.Harm(path, harms[name])
			}
			before := after.disk.Used()
			if err := after.open(); disk.IsDamage(err) {
				if named++; after.disk.Used() != before {
					t.Fatalf("%v, and files were changed", err)
				}
			} else {
				must(t, err)
				after.applyTo(after.log.Last().Index)
				after.expect(h.keeper.kept)
			}
		}
		if named == 0 {
			t.Errorf("no harm to %s was noticed", path)
		}
	}
}

func TestDamageToTheLastBatchLeavesDoubt(t *testing.T) {
	for name, offset := range map[string]int{"marker": 3, "entry": 60, "record": 2000} {
		h := newHost(t)
		h.commit(keep(10, 1))
		_, head := h.log.Bounds()
		h.commit(keep(3000, 2))
		last := h.log.Last()
		h.disk.Harm(h.files.Path(head.Extent), func(b []byte) []byte { b[int(head.Offset)+offset] ^= 4; return b })
		after := h.restart()
		after.commit(keep(10, 3))
		if doubt := after.restart().Identity().Doubt; doubt == nil || *doubt != last {
			t.Errorf("damage to the %s left the doubt %v instead of %v", name, doubt, last)
		}
	}
}

func TestDamageWhileRunningIsReported(t *testing.T) {
	flip := func(b []byte) []byte { b[len(b)/16+100] ^= 1; return b }
	for name, notice := range map[string]func(*host) error{
		"read":   func(h *host) error { _, err := h.Read(1); return err },
		"scrub":  func(h *host) error { return h.Scrub(t.Context()) },
		"export": func(h *host) error { _, err := h.Export().WriteTo(io.Discard); return err },
	} {
		h := varied(t)
		must(t, notice(h))
		at, _ := h.index.Find(1)
		h.disk.Harm(h.path(at.File), flip)
		if err := notice(h); !disk.IsDamage(err) || !disk.IsDamage(h.failure) {
			t.Errorf("%s gave %v, and reported %v", name, err, h.failure)
		}
	}
	h := varied(t)
	_, head := h.log.Bounds()
	must(t, h.disk.Remove(h.files.Path(head.Extent)))
	if err := h.checkPresence(); !disk.IsDamage(err) {
		t.Errorf("deleting the extent being written gave %v", err)
	}
}

func TestLaterFormatsAreRefusedByName(t *testing.T) {
	h := newHost(t)
	must(t, h.meta.Update(meta.Values{formatKey: []byte("2")}))
	if err := h.open(); err == nil || disk.IsDamage(err) || !strings.Contains(err.Error(), `format "2"`) {
		t.Errorf("got %v", err)
	}
	_, err := readStream(bytes.NewReader(record.Append(nil, 0, []byte(`{"Format":2}`))), nil)
	if err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func FuzzReadStream(f *testing.F) {
	prelude, _ := (&checkpoint{progress: progress{LSN: 5}, State: []byte("state")}).prelude()
	f.Add(prelude)
	f.Add(record.Append(record.Append(nil, 0, []byte(`{"Format":1,"LSN":3,"RecordBytes":17}`)), 2, []byte("K")))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var last uint64
		c, err := readStream(bytes.NewReader(stream), func(frame record.Frame) error {
			if frame.LSN() <= last {
				t.Fatal("records out of order")
			}
			last = frame.LSN()
			return nil
		})
		if err == nil && last > c.LSN {
			t.Fatal("a record beyond the checkpoint")
		}
	})
}
