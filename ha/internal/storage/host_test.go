package storage

import (
	"errors"
	"syscall"
	"testing"

	"github.com/troika-mq/troika/internal/disk"
)

func TestLogMovesBetweenDisksOfDifferentBlocks(t *testing.T) {
	h := newHost(t)
	for n, block := range []int{16 << 10, disk.PageSize, 8 << 10, 16 << 10} {
		h.commit(keep(100, uint64(n)))
		want := h.keeper.kept
		h.disk.Block = block
		h = h.restart()
		h.expect(want)
		h.churn(8 * extentSize)
		if _, head := h.log.Bounds(); int(head.Offset)%block != 0 {
			t.Errorf("with blocks of %d the next batch goes at %d", block, head.Offset)
		}
		must(t, h.Scrub(t.Context()))
	}
}

func TestFullDiskThatCopiesOnWriteSpendsItsReserves(t *testing.T) {
	h := newHost(t)
	h.commit(keep(100, 0))
	h.disk.CopyOnWrite, h.disk.Capacity = true, h.disk.Used()
	note := func() error {
		last := h.log.Last()
		err := h.store(packed(last.Index+1, last.Term, h.LSN()+1, keep(10, last.Index)))
		if err == nil {
			h.applyTo(last.Index + 1)
		}
		return err
	}
	for _, spent := range []string{"the reserve", "an empty extent"} {
		if err := note(); err != nil {
			t.Fatalf("with %s to spend: %v", spent, err)
		}
		h.disk.Capacity = h.disk.Used() // something else takes what was freed
	}
	var err error
	for err == nil {
		h.disk.Capacity = h.disk.Used()
		err = note()
	}
	if !LacksRoom(h.failure) || disk.IsDamage(h.failure) {
		t.Fatalf("the write gave %v, and the storage failed with %v", err, h.failure)
	}
	h.disk.Capacity = 1 << 30
	h.restart().expect(h.keeper.kept)
}

func TestGuardUnstoredTerm_TermThatCannotBeStoredStopsVotesAndEntries(t *testing.T) {
	for _, refusal := range []error{syscall.ENOSPC, syscall.EIO} {
		h := newHost(t)
		stable := &StableStore{Storage: h.Storage}
		h.meta.refusal = refusal
		if err := stable.SetUint64([]byte("CurrentTerm"), 7); err != nil || !errors.Is(h.failure, refusal) {
			t.Fatalf("raft, which would panic, was told %v, and the storage failed with %v", err, h.failure)
		}
		h.meta.refusal = nil
		if stable.Set(nil, []byte("athos")) == nil {
			t.Error("a vote was stored without its term")
		}
		if h.store(packed(h.log.Last().Index+1, 7, 1, keep(10, 0))) == nil {
			t.Error("an entry was stored without its term")
		}
	}
}

// unlistable has run out of file descriptors by the time that it is asked for the extents.
type unlistable struct{ disk.FS }

func (u unlistable) List(dir string) ([]string, error) {
	if dir != "/log" {
		return nil, syscall.EMFILE
	}
	return u.FS.List(dir)
}

func TestDirectoryThatCannotBeListedIsNotBlank(t *testing.T) {
	options := newHost(t).settings()
	options.FS, options.Meta = unlistable{options.FS}, &memoryMeta{}
	if _, err := ReadIdentity(options); !errors.Is(err, syscall.EMFILE) {
		t.Errorf("got %v", err)
	}
}

// The log cycles through its extents only if their last records can be copied out, and the room for
// that is less than all of them need.
func TestFullDiskCopiesOutWhatFits(t *testing.T) {
	h := newHost(t)
	h.options.Secondary = 8
	for n := range uint64(18) {
		h.commit(keep(12000, n))
		h.commit(drop(h.commit(keep(12000, 0))))
	}
	const room = extentSize
	h.disk.Capacity = h.logUse() + room
	for n := range uint64(300) {
		if h.commit(drop(h.commit(keep(10, n)))); n%5 == 0 {
			h.commit(keep(10, n)) // Every extent is left with a record.
		}
	}
	if !h.Full() {
		t.Error("the disk was not full")
	}
	h.restart().expect(h.keeper.kept)
}
