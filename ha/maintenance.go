package ha

import (
	"context"
	"errors"
	"fmt"

	"github.com/troika-mq/troika/ha/internal/storage"
	"github.com/troika-mq/troika/internal/disk"
)

var errLogClosed = errors.New("the instance's log is not open: it is starting, stopping or being repaired")

// withStorage runs a job on the open storage. The job's context ends when the storage must close.
func (n *Node) withStorage(ctx context.Context, job func(context.Context, *storage.Storage) error) error {
	n.mu.Lock()
	st, run := n.storage, n.runCtx
	if st == nil {
		n.mu.Unlock()
		return errLogClosed
	}
	n.users.Add(1)
	n.mu.Unlock()
	defer n.users.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(run, cancel)()
	return job(ctx, st)
}

// Checkpoint records this instance's state now, and frees the extents that are then not needed.
// The log does so by itself with every extent that it fills.
func (n *Node) Checkpoint(ctx context.Context) error {
	return n.withStorage(ctx, func(_ context.Context, st *storage.Storage) error { return n.checkpoint(st) })
}

func (n *Node) checkpoint(st *storage.Storage) error {
	_, err := st.Checkpoint()
	if err != nil && !disk.IsFull(err) {
		n.storageFailed(err)
	}
	return err
}

// Verify reads back and checks everything that this running instance has stored. Damage has the
// same consequences as when it is found in use: repair, or the end of a single instance.
func (n *Node) Verify(ctx context.Context) error {
	return n.withStorage(ctx, func(ctx context.Context, st *storage.Storage) error { return st.Scrub(ctx) })
}

// Verify checks the log of an instance that is not running, and plays it into the machine. It
// changes nothing. The remark, if any, describes an incomplete last write, which is no damage.
func Verify(ctx context.Context, config Config, machine Machine) (remark string, err error) {
	torn, err := storage.Verify(ctx, config.withDefaults().storageOptions(), &adapter{machine: machine})
	if torn != nil {
		remark = fmt.Sprintf("%s, byte %d: %s", torn.Path, torn.Offset, torn.Cause)
	}
	return remark, config.missingAsDamage(err)
}

func (c Config) missingAsDamage(err error) error {
	if errors.Is(err, storage.ErrBlank) {
		return &disk.Damage{Path: c.Dir, Offset: -1, Cause: "the log is missing"}
	}
	return err
}
