package ha

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/disk"
)

// An owner is an instance on shared storage.
type owner struct {
	*instance
	link  *link
	fence *Fence
	// lapsed makes its lock fail. Unless a test sets it, the lock is no help at all.
	lapsed atomic.Bool
}

func sharedLog(t *testing.T) string {
	config, root := newInstance(t, "").config, filepath.Join(t.TempDir(), "QM")
	config.Dir = FirstEpoch(root)
	must(t, Create(config))
	return root
}

func newOwner(t *testing.T, root string, patience time.Duration) *owner {
	o := &owner{instance: newInstance(t, ""), link: new(link)}
	o.config.Dir, o.keeper = root, &keeper{}
	o.fence = newFence(o.link, func() error {
		if o.lapsed.Load() {
			return errors.New("its lock has lapsed")
		}
		return nil
	}, patience)
	t.Cleanup(o.end)
	return o
}

func (o *owner) take() error {
	config, err := o.fence.Take(o.config)
	if err == nil {
		o.Node, err = Open(config, linkedKeeper{o.keeper, o.link})
	}
	return err
}

func (o *owner) end() {
	o.link.heal()
	o.stop()
	must(o.t, o.fence.Close())
}

// serve returns a group of the owner alone, once that is active.
func (o *owner) serve() *group {
	g := &group{t: o.t, all: []*instance{o.instance}}
	g.activeOf(o.instance)
	g.confirmed = o.keeper.records()
	return g
}

func takeOver(t *testing.T, root string) (*owner, *group) {
	t.Helper()
	o := newOwner(t, root, 0)
	must(t, o.take())
	return o, o.serve()
}

// workRecord is the record of a workload that fills, thins out and empties extents.
func workRecord(lsn LSN) []byte {
	switch {
	case lsn%16 == 1:
		return keep(100, int(lsn))
	case lsn%16 == 2 && lsn > 64 && lsn%64 != 2:
		return binary.BigEndian.AppendUint64([]byte("D"), uint64(lsn-65))
	}
	return bytes.Repeat([]byte("x"), 30000)
}

// keptAfter returns what that workload has kept by a record.
func keptAfter(last LSN) map[LSN]string {
	kept := map[LSN]string{}
	for lsn := LSN(1); lsn <= last; lsn++ {
		if data := workRecord(lsn); data[0] == 'K' {
			kept[lsn] = string(data)
		} else if data[0] == 'D' {
			delete(kept, LSN(binary.BigEndian.Uint64(data[1:])))
		}
	}
	return kept
}

// work runs the workload until the owner's tenure is over, or the result is called.
func (o *owner) work() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var working sync.WaitGroup
	w, err := o.Await(ctx)
	must(o.t, err)
	working.Go(func() {
		for lsn := o.keeper.lsn() + 1; w.waitBelow(ctx, 1) == nil && ctx.Err() == nil; lsn++ {
			_, _ = w.Append(workRecord(lsn)) // The wait fails next.
		}
	})
	stop = func() { cancel(); working.Wait() }
	o.t.Cleanup(stop)
	return stop
}

// SHARED_ROUNDS repeats each case, with the cut and the healing at other calls.
func TestDeposedOwner(t *testing.T) {
	t.Parallel()
	rounds, _ := strconv.Atoi(os.Getenv("SHARED_ROUNDS"))
	for kind, call := range map[string][2]string{
		"append":           {"append", ".LOG"},
		"first append":     {"enter", ".LOG"},
		"new extent":       {"write", "filling.tmp"},
		"naming an extent": {"rename", ".END"},
		"recycling":        {"write", ".LOG"},
		"checkpoint":       {"checkpoint", ""},
		"new kept file":    {"create", ".DAT"},
		"delete":           {"delete", ".LOG"},
		"proof on its way": {"answer", "owner"},
	} {
		for round := range max(rounds, 1) {
			for _, healing := range []string{"during the takeover", "soon", "late"} {
				t.Run(fmt.Sprintf("%s/%s/%d", kind, healing, round), func(t *testing.T) {
					t.Parallel()
					depose(t, nth(1+round%2, call[0], call[1]), healing, 1+(len(kind)+round*7)%24)
				})
			}
		}
	}
}

func depose(t *testing.T, cutAt func(string) bool, healing string, takeoverCall int) {
	root := sharedLog(t)
	old, _ := takeOver(t, root)
	old.link.cutWhen(cutAt)
	old.work()
	eventually(t, "the old owner is cut off", old.link.isCut)

	next := newOwner(t, root, 0)
	if healing == "during the takeover" {
		// The count begins when the old owner has been marked.
		marked, now := false, nth(takeoverCall, "", "")
		next.link.cutWhen(func(call string) bool {
			if marked = marked || call == "open instance.db"; marked && now(call) {
				old.link.heal()
				<-old.Done()
				marked, now = false, func(string) bool { return false }
			}
			return false
		})
	}
	must(t, next.take())
	g := next.serve()
	inherited := next.keeper.lsn()
	if !maps.Equal(g.confirmed, keptAfter(inherited)) {
		t.Fatalf("the successor has not inherited what was kept after record %d", inherited)
	}
	for n := range 5 {
		g.commit(keep(50000, n))
	}
	if healing == "late" {
		g.churn(8)
	}

	old.link.heal()
	eventually(t, "the old owner has ended", func() bool { return old.Err() != nil })
	if !errors.Is(old.Err(), ErrDeposed) {
		t.Errorf("the old owner ended with: %v", old.Err())
	}
	old.end()
	if confirmed := old.keeper.lsn(); confirmed > inherited {
		t.Errorf("the old owner confirmed record %d, and its successor has them up to %d", confirmed, inherited)
	}
	must(t, next.Verify(t.Context()))
	g.commit(keep(100, 0))
	next.end()

	_, third := takeOver(t, root)
	if !maps.Equal(third.confirmed, g.confirmed) {
		t.Errorf("%d records are left of %d, or others", len(third.confirmed), len(g.confirmed))
	}
	third.settle()
}

// A taker that is cut off at any call, and overtaken twice, either takes over in turn or fails.
func TestDeposedDuringItsOwnTakeover(t *testing.T) {
	t.Parallel()
	for _, call := range [][2]string{{"write", "owner"}, {"list", "active"}, {"create", "instance.db"},
		{"rename epoch", ""}, {"sync", "QM"}, {"rename", ".END"}, {"delete", ".LOG"}, {"rename", "filling.tmp"}} {
		t.Run(call[0]+" "+call[1], func(t *testing.T) {
			t.Parallel()
			root := sharedLog(t)
			slow := newOwner(t, root, 0)
			slow.link.cutWhen(nth(1, call[0], call[1]))
			taken := make(chan error, 1)
			go func() { taken <- slow.take() }()
			eventually(t, "the taker is cut off", slow.link.isCut)
			// Its draft escapes the others' tidying up, as one on NFS may.
			drafts, _ := filepath.Glob(root + "/epoch-*.*")
			for _, draft := range drafts {
				must(t, os.Rename(draft, root+".draft"))
			}
			var confirmed map[LSN]string
			for n := range 2 {
				quick, g := takeOver(t, root)
				g.commit(keep(100, n))
				quick.end()
				confirmed = g.confirmed
			}
			for _, draft := range drafts {
				must(t, os.Rename(root+".draft", draft))
			}
			slow.link.heal()
			if <-taken == nil {
				g := slow.serve()
				if !maps.Equal(g.confirmed, confirmed) {
					t.Fatal("it serves from an epoch that is out of date")
				}
				g.commit(keep(100, 2))
				confirmed = g.confirmed
			}
			slow.end()
			if _, g := takeOver(t, root); !maps.Equal(g.confirmed, confirmed) {
				t.Error("confirmed records are gone")
			}
			if names, _ := (disk.OS{}).List(root); len(names) != 1 {
				t.Errorf("the takeover has left %v", names)
			}
		})
	}
}

func TestLapsedLockEndsAnIdleOwner(t *testing.T) {
	t.Parallel()
	o, g := takeOver(t, sharedLog(t))
	_, w := g.activeOf(o.instance)
	o.lapsed.Store(true)
	eventually(t, "it has ended", func() bool { return errors.Is(o.Err(), ErrDeposed) && w.over() })
}

func TestSilentStorageSuspendsTheTenure(t *testing.T) {
	t.Parallel()
	o := newOwner(t, sharedLog(t), time.Second)
	must(t, o.take())
	g := o.serve()
	g.commit(keep(100, 0))
	_, w := g.activeOf(o.instance)
	o.link.cutWhen(nth(1, "", ""))
	eventually(t, "the tenure has ended", w.over)
	o.link.heal()
	g.commit(keep(100, 1))
	g.settle()
}

// A browse logs nothing, so only the age of the last check keeps it from being stale.
func TestSilentStorageHoldsAnswersBack(t *testing.T) {
	t.Parallel()
	o, g := takeOver(t, sharedLog(t))
	_, w := g.activeOf(o.instance)
	must(t, w.Confirm())
	o.link.cutWhen(nth(1, "", ""))
	eventually(t, "the last check is too old", func() bool { return o.link.isCut() && !w.renewLease() })
	o.link.heal()
	must(t, w.Confirm())
}

// Damage to the first batch of the last extent must not pass for an extent that is still empty.
func TestTakeoverNoticesDamage(t *testing.T) {
	t.Parallel()
	root := sharedLog(t)
	o, g := takeOver(t, root)
	for n := range 3 {
		g.commit(keep(100, n))
	}
	head := o.Status().Log.CurrentExtent
	o.end()
	dir, err := LatestEpoch(root)
	must(t, err)
	file, err := os.OpenFile(fmt.Sprintf("%s/active/S%07d.LOG", dir, head), os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt(make([]byte, disk.PageSize), disk.PageSize)
	must(t, errors.Join(err, file.Close()))
	if err := newOwner(t, root, 0).take(); !disk.IsDamage(err) {
		t.Errorf("the takeover gave: %v", err)
	}
}
