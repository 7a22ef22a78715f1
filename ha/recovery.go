package ha

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
	"github.com/troika-mq/troika/internal/disk"
)

// Storage that is set aside goes to a directory with one of these labels. The first kind holds
// nothing that the group lacks, and is deleted once the instance is in sync again.
const (
	damagedLabel    = "damaged"
	supersededLabel = "superseded"
)

var (
	errRemoved    = errors.New("the group has replaced this instance's disk with another")
	errSuperseded = errors.New("the group was forced to go on without this instance")
)

// runUntilStopped runs the instance on its storage, and reopens the storage after each recoverable failure. Its
// arguments are the result of the first opening.
func (n *Node) runUntilStopped(st *storage.Storage, err error) {
	defer close(n.done)
	defer n.network.Close()
	for n.ctx.Err() == nil {
		if st != nil {
			err = n.run(st)
			st = nil
			continue
		}
		if fatal := n.recoverFrom(err); fatal != nil {
			n.stop(fatal)
			return
		}
		st, err = n.openStorage()
	}
	if st != nil {
		_ = st.Close() // nothing has been written to it
	}
}

func (n *Node) repairable(err error) bool { return !n.single() && disk.IsDamage(err) }

// recoverFrom prepares to reopen the storage after a failure. It returns an error if the instance must end.
func (n *Node) recoverFrom(cause error) error {
	label := damagedLabel
	switch {
	case errors.Is(cause, storage.ErrReopen), errors.Is(cause, errStuck), errors.Is(cause, errForced):
		n.config.Logger.Info("Replication is restarting.", "cause", cause)
		return nil
	case errors.Is(cause, errSuperseded):
		label = supersededLabel
		n.change(func() { n.history = nil })
	case storage.LacksRoom(cause) && !disk.IsDamage(cause):
		n.awaitRoom(cause)
		return nil
	case !errors.Is(cause, errRemoved) && !n.repairable(cause):
		return cause
	}
	n.config.Logger.Error("This instance's log cannot be used. "+
		"It takes no part in elections, and will copy the queue manager from the active instance.", "cause", cause)
	n.change(func() { n.state = peer.Damaged })
	// Until the others prove to be a majority, these files may be the best copy that is left.
	for !n.seesActive() {
		n.setWaitReason(fmt.Sprintf("%v, and no other instance is active to repair it from", cause))
		n.pause(n.ctx)
		if n.ctx.Err() != nil {
			return nil
		}
	}
	aside, err := storage.SetAside(n.config.storageOptions(), label)
	if err == nil {
		n.config.Logger.Warn("The old log has been set aside.", "directory", aside)
	}
	return err
}

// awaitRoom waits until it is worth opening the storage again, after a write for which even the
// reserves made no room. A file system's figure of its free space is only a hint.
func (n *Node) awaitRoom(cause error) {
	const shortest, longest, enough = time.Second, 30 * time.Second, 1 << 20
	n.config.Logger.Error("The log's file system is full, and the reserves are spent. Nothing is lost. "+
		"This instance does no work until some space is freed, and then goes on by itself.", "cause", cause)
	for began := time.Now(); time.Since(began) < longest && n.ctx.Err() == nil; {
		n.pause(n.ctx)
		n.setWaitReason("the log's file system is full")
		if free, _ := n.config.fs.Free(n.config.Dir); free >= enough && time.Since(began) > shortest {
			return
		}
	}
}

// openStorage opens the log, or makes a blank one for a Native HA instance that has none.
func (n *Node) openStorage() (*storage.Storage, error) {
	options := n.config.storageOptions()
	options.Laggard, options.Failed = n.laggard, n.storageFailed
	identity, err := storage.ReadIdentity(options)
	if errors.Is(err, storage.ErrBlank) {
		if n.single() {
			return nil, &disk.Damage{
				Path: n.config.Dir, Offset: -1,
				Cause: "the log is missing; put it back, or restore the queue manager from a backup",
			}
		}
		if err = n.config.createBlank(); err == nil {
			identity, err = storage.ReadIdentity(options)
		}
	}
	if err == nil {
		err = n.config.owns(identity)
	}
	if err != nil {
		return nil, err
	}
	n.change(func() { n.state, n.identity = peer.Opening, identity })
	st, err := storage.Open(n.ctx, options, &adapter{machine: n.machine, writer: &n.writer})
	if err != nil {
		return nil, err
	}
	if identity.Instance != n.config.Instance {
		if err := st.ChangeIdentity(func(i *storage.Identity) { i.Instance = n.config.Instance }); err != nil {
			return nil, errors.Join(err, st.Close())
		}
	}
	var history []peer.Election
	_ = json.Unmarshal(st.History(), &history) // absent until the first election
	n.change(func() { n.identity, n.history = st.Identity(), mergeElections(n.history, history) })
	return st, nil
}

// owns checks that a log is this instance's. A blank one may still change its name.
func (c Config) owns(identity storage.Identity) error {
	switch {
	case identity.QueueManager != c.QueueManager:
		return fmt.Errorf("%s holds the log of queue manager %q, not of %q: put this instance's own log back", c.Dir,
			identity.QueueManager, c.QueueManager)
	case identity.ExtentPages != c.ExtentPages:
		return &MismatchError{Member: c.Instance, ExtentPages: true, Cause: fmt.Sprintf(
			"the log was created with %d pages in an extent, and that cannot change: set LogFilePages=%[1]d",
			identity.ExtentPages)}
	case identity.Instance == c.Instance:
		return nil
	case identity.Instance == "":
		return &MismatchError{
			Member: c.Instance, Cause: "the log is that of a single instance: " +
				"remove the Native HA stanzas, or back the queue manager up and restore it as a Native HA instance",
		}
	case identity.Group != "" || c.Instance == "":
		return &MismatchError{
			Member: c.Instance, Cause: fmt.Sprintf("the log is that of Native HA instance %q: "+
				"set Name=%[1]s in NativeHALocalInstance", identity.Instance),
		}
	}
	return nil
}

// run takes part in the group until it is stopped or fails, and closes the storage.
func (n *Node) run(st *storage.Storage) error {
	ctx, end := context.WithCancelCause(n.ctx)
	n.change(func() { n.storage, n.runCtx, n.endRun = st, ctx, end })
	n.users.Go(func() { st.Run(ctx, n.network.Announce) })
	err := n.joinGroup(ctx, st)
	if err == nil && ctx.Err() == nil {
		err = n.runRaft(ctx, st)
	}
	end(err)
	n.change(func() { n.state, n.storage = peer.Opening, nil })
	n.users.Wait()
	var force *forceRequest
	if errors.As(context.Cause(ctx), &force) {
		if err := st.Force(force.epoch); err != nil {
			return errors.Join(err, st.Close())
		}
		n.forced.Store(true)
	}
	return errors.Join(context.Cause(ctx), st.Close())
}

// storageFailed ends the run. It is called from any goroutine, raft's too, and must not block.
func (n *Node) storageFailed(err error) {
	n.writer.Load().end()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.endRun != nil {
		n.endRun(err)
	}
}

// discardDamaged deletes the logs that this instance set aside as damaged, once two instances are in sync. It has
// its own goroutine, since deleting a large log takes long.
func (n *Node) discardDamaged(ctx context.Context) {
	if n.single() {
		return
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for !hasInSyncPeer(n.report(), n.groupPeers()) {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
	switch gone, err := storage.DiscardAside(n.config.storageOptions(), damagedLabel); {
	case err != nil:
		n.config.Logger.Warn("This instance is in sync, but cannot delete its old log.", "directories", gone, "error", err)
	case len(gone) > 0:
		n.config.Logger.Info("This instance is repaired and in sync, and has deleted its old log.", "directories", gone)
	}
}

// hasInSyncPeer reports that this instance is in sync with the active one, or is active and has a replica
// in sync.
func hasInSyncPeer(self peer.Report, groupPeers map[string]peer.Peer) bool {
	if !self.Active {
		active, _ := activeAmong(groupPeers)
		return active.Replicas[self.ID].InSync
	}
	for _, replica := range self.Replicas {
		if replica.InSync {
			return true
		}
	}
	return false
}
