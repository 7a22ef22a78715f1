package ha

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"sync"
	"time"

	"github.com/troika-mq/troika/ha/internal/epoch"
	"github.com/troika-mq/troika/ha/internal/storage"
	"github.com/troika-mq/troika/internal/disk"
)

const (
	// checkInterval is how often a Fence asks the storage whether it still holds.
	checkInterval = 200 * time.Millisecond
	// checkValidity is how long after a check no other instance can have the lock. No NFS server
	// grants a lease of less than 10 s.
	checkValidity = 3 * time.Second
)

// ErrDeposed is wrapped by the error of an instance that has lost its hold on shared storage.
var ErrDeposed = epoch.ErrLost

// errSilent keeps a tenure from beginning.
var errSilent = errors.New("the shared storage does not answer")

// A Fence makes a single instance the one owner of a log on shared storage. Nothing that a former
// owner still writes, creates, renames or deletes reaches it, and once it has a successor itself, it
// confirms nothing more.
type Fence struct {
	owner     *epoch.Owner
	leaseTime time.Duration
	checking  sync.WaitGroup
}

// NewFence is for a caller that holds the active instance's lock. held asks the storage whether it
// still does. A tenure ends when the storage has been silent for leaseTime, after which another
// instance may have the lock; zero means that the lock cannot lapse.
func NewFence(held func() error, leaseTime time.Duration) *Fence {
	return newFence(disk.OS{}, held, leaseTime)
}

func newFence(fs disk.FS, held func() error, leaseTime time.Duration) *Fence {
	f := &Fence{owner: epoch.New(fs, held), leaseTime: leaseTime}
	f.checking.Go(func() {
		for f.owner.Check() == nil {
			select {
			case <-f.owner.Lost():
			case <-time.After(checkInterval):
			}
		}
	})
	return f
}

// Take takes over the shared log in config.Dir, and returns the Config with which to Open it.
func (f *Fence) Take(config Config) (Config, error) {
	dir, err := f.owner.Take(config.Dir, storage.Inheritance)
	config.Dir, config.fence = dir, f
	return config, err
}

// Silence returns for how long the storage has left a call unanswered. It never blocks.
func (f *Fence) Silence() time.Duration { return f.owner.Silence() }

// Err is nil while the fence holds, and then wraps ErrDeposed.
func (f *Fence) Err() error { return f.owner.Err() }

// Abandon ends the instance as if it had been deposed. It never blocks.
func (f *Fence) Abandon(cause error) { f.owner.Abandon(cause) }

// Close gives the log up. The Node must be closed.
func (f *Fence) Close() error {
	err := f.owner.Close()
	f.checking.Wait()
	return err
}

// mayHaveLapsed reports that the storage has been silent for so long that another instance may have taken over.
func (f *Fence) mayHaveLapsed() bool { return f != nil && f.leaseTime > 0 && f.Silence() > f.leaseTime }

// watchFence ends the instance when it is deposed, and its tenure when it may have been.
func (n *Node) watchFence(f *Fence) {
	for {
		select {
		case <-n.ctx.Done():
			return
		case <-f.owner.Lost():
			n.stop(f.Err())
			n.writer.Load().end()
			return
		case <-time.After(checkInterval):
			if w := n.writer.Load(); w.serving() && f.mayHaveLapsed() {
				w.end()
				n.config.Logger.Warn("The shared storage has not answered for as long as its lease lasts, so the standby may "+
					"have taken over. This instance sends its applications away, and serves again if it turns out to "+
					"hold its lock.", "lease", f.leaseTime)
			}
		}
	}
}

// FirstEpoch returns the Dir in which to Create or Restore a log that is to be shared as root.
func FirstEpoch(root string) string { return epoch.Dir(root, 1) }

// LatestEpoch returns the Dir in which to Verify a shared log.
func LatestEpoch(root string) (string, error) {
	number, err := epoch.Latest(root)
	return epoch.Dir(root, number), err
}

// RemoveShared deletes a shared log, and its directory unless that holds anything else.
func RemoveShared(root string) error {
	err := epoch.RemoveUpTo(root, math.MaxUint64)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	_ = os.Remove(root)
	return err
}
