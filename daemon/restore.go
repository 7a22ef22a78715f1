package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uptime"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mq"
)

// RestoreOptions describe the instance that a backup becomes.
type RestoreOptions struct {
	installer.Options
	// BackupTime is when the backup was taken.
	BackupTime time.Time
	// DefinitionsOnly empties every queue.
	DefinitionsOnly bool
}

// A Depth is the number of messages that a backup holds for a queue.
type Depth struct {
	Queue    string
	Messages int
}

// Contents is what a backup holds besides definitions.
type Contents struct {
	Depths  []Depth // those that are not zero
	InDoubt int     // the number of prepared XA branches
}

// Restore creates an instance from what follows a backup's description, and holds it against remote
// applications. If it fails, nothing of it is left.
func Restore(
	ctx context.Context, paths layout.QueueManager, options RestoreOptions, backup io.Reader,
) (contents Contents, err error) {
	options.MakeLog = func(config ha.Config) error {
		st := store.New()
		if err := ha.Restore(ctx, config, st, backup); err != nil {
			return err
		}
		// config lists no members, so even the seed of a group takes records here. The hold is
		// thus in the log before any other instance can copy it.
		node, err := ha.Open(config, st)
		if err != nil {
			return err
		}
		if contents, err = prepareRestored(ctx, node, st, paths.Name, options); err == nil {
			err = node.Checkpoint(ctx)
		}
		return errors.Join(err, node.Close())
	}
	err = installer.Create(paths, options.Options)
	return contents, err
}

// prepareRestored runs a restored queue manager without applications. That backs out the units of work that
// were open when the backup was taken.
func prepareRestored(
	ctx context.Context, node *ha.Node, st *store.Store, name string, options RestoreOptions,
) (Contents, error) {
	writer, err := node.Await(ctx)
	if err != nil {
		return Contents{}, err
	}
	qm, err := qmgr.New(ctx, st, writer, qmgr.Options{Name: name, ID: node.Status().ID, Clock: new(uptime.Clock)})
	if err != nil {
		return Contents{}, err
	}
	defer qm.Stop()
	contents := Contents{Depths: depthsOf(qm)}
	contents.InDoubt, _ = qm.InDoubt()
	if options.DefinitionsOnly {
		if err := emptyQueues(ctx, qm); err != nil {
			return Contents{}, err
		}
	}
	if err := qm.HoldSenders(); err != nil {
		return Contents{}, fmt.Errorf("marking the channels as restored: %w", err)
	}
	restoration := control.Restoration{Time: time.Now(), BackupTime: options.BackupTime, Held: true}
	// The backup of a queue manager that was still held is as old as the one before it.
	if earlier := restorationOf(qm.Object(catalog.QMgr.Key(name))); earlier.Held {
		restoration.BackupTime = earlier.BackupTime
	}
	if err := recordRestoration(ctx, qm, restoration); err != nil {
		return Contents{}, err
	}
	if _, err := qm.SaveMessages(ctx); err != nil {
		return Contents{}, fmt.Errorf("saving the non-persistent messages: %w", err)
	}
	return contents, nil
}

func depthsOf(qm *qmgr.QueueManager) (depths []Depth) {
	for _, queue := range qm.Objects(catalog.Queues) {
		if status, _ := qm.QueueStatus(queue.Name()); status.Depth > 0 { // Only a local queue has one.
			depths = append(depths, Depth{queue.Name(), status.Depth})
		}
	}
	return depths
}

// emptyQueues repeats until all are empty, because a message that expires meanwhile may send a report.
func emptyQueues(ctx context.Context, qm *qmgr.QueueManager) error {
	if err := discardBranches(qm); err != nil {
		return fmt.Errorf("discarding the XA branches: %w", err)
	}
	if _, err := qm.ClearRetained(ctx, "", true); err != nil {
		return fmt.Errorf("removing the retained publications: %w", err)
	}
	for _, channel := range qm.ChannelStates().All() {
		if !channel.InDoubt() {
			continue
		}
		if err := qm.ChannelStates().Settle(channel.Name, channel.Doubted); err != nil { // which removes its messages
			return fmt.Errorf("emptying channel %q: %w", channel.Name, err)
		}
	}
	for left := depthsOf(qm); len(left) > 0; left = depthsOf(qm) {
		for _, depth := range left {
			if err := qm.Clear(ctx, depth.Queue); err != nil && !errors.Is(err, mq.ObjectInUse) {
				return fmt.Errorf("emptying queue %q: %w", depth.Queue, err)
			}
		}
	}
	return nil
}

// discardBranches backs out and forgets every XA branch. A prepared one would keep its queues from being cleared.
func discardBranches(qm *qmgr.QueueManager) error {
	branches, err := qm.Branches()
	if err != nil {
		return err
	}
	for _, b := range branches {
		if b.State == store.Prepared {
			if _, err := qm.Resolve(uint64(b.Number), store.HeuristicallyRolledBack); err != nil {
				return err
			}
		}
		if _, err := qm.Resolve(uint64(b.Number), store.Forgotten); err != nil {
			return err
		}
	}
	return nil
}
