package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/version"
)

// FormatLevel is the highest that this release reads.
const FormatLevel = store.FormatLevel

func (i *instance) formatLevel() uint64 {
	lock := i.store.Mutex()
	lock.Lock()
	defer lock.Unlock()
	return i.store.Level()
}

func (i *instance) ownFormat() control.Format {
	return control.Format{Instance: i.name, Version: version.Number, Level: i.formatLevel(), Highest: store.FormatLevel}
}

// formats asks every instance. The level only rises, so the highest that any has applied is the group's.
func (i *instance) formats(ctx context.Context, node *ha.Node) control.Formats {
	members := node.Status().Members
	all := control.Formats{Instances: make([]control.Format, max(len(members), 1))}
	all.Instances[0] = i.ownFormat()
	var asking sync.WaitGroup
	for n, member := range members {
		asking.Go(func() {
			format := control.Format{Instance: member.Name}
			if member.Name == i.name {
				format = i.ownFormat()
			} else if err := node.Ask(ctx, member.Name, askFormat, &format); err != nil {
				format.Fault = err.Error()
			}
			all.Instances[n] = format
		})
	}
	asking.Wait()
	for _, format := range all.Instances {
		all.Level = max(all.Level, format.Level)
	}
	return all
}

// A group forms only while all its instances answer, so a founder that cannot be asked is not waited for long.
const (
	foundingTimeout = 5 * time.Second
	foundingRetry   = 50 * time.Millisecond
)

// foundingLevel returns the format level of a new queue manager, which is the highest that every founder reads.
func (i *instance) foundingLevel(ctx context.Context, node *ha.Node) uint64 {
	ctx, cancel := context.WithTimeout(ctx, foundingTimeout)
	defer cancel()
	for {
		// An instance that has not answered has a Highest of zero.
		oldest := slices.MinFunc(i.formats(ctx, node).Instances,
			func(a, b control.Format) int { return cmp.Compare(a.Highest, b.Highest) })
		if oldest.Fault == "" {
			return oldest.Highest
		}
		select {
		case <-time.After(foundingRetry):
		case <-ctx.Done():
			i.logger.Warn("The new queue manager has the first format level, since an instance has not said which it reads. "+
				"Raise it with troika format --raise.", "instance", oldest.Instance, "cause", oldest.Fault)
			return store.FirstLevel
		}
	}
}

// nextLevel returns the highest level that any instance reads, or refuses if another instance cannot read it.
func nextLevel(all control.Formats) (level uint64, refusal *control.Refusal) {
	for _, format := range all.Instances {
		level = max(level, format.Highest)
	}
	for _, format := range all.Instances {
		switch {
		case level <= all.Level:
		case format.Fault != "":
			return 0, refuse(control.NotNow, "instance %q must say which level it reads, and cannot be asked (%s): "+
				"start it, or replace its host", format.Instance, format.Fault)
		case format.Highest < level:
			return 0, refuse(control.NotNow, "instance %q runs release %s, which reads format level %d and not %d: "+
				"upgrade and restart it first",
				format.Instance, format.Version, format.Highest, level)
		}
	}
	return level, nil
}

// format is troika format. A replica passes a raise on to the active instance.
func (c *controlServer) format(
	ctx context.Context, node *ha.Node, user string, raise bool, out io.Writer,
) (refusal *control.Refusal) {
	if raise {
		c.logger.Info("An administrator has asked for the format level to be raised.", "user", user)
		if active := node.Status().ActiveInstance; active == "" || active == c.name {
			refusal = c.instance.raiseFormat(ctx, node)
		} else if err := node.Ask(ctx, active, askRaise, &refusal); err != nil {
			refusal = refuse(control.Failed, "the active instance, %q, has not answered (%v); troika format shows the level",
				active, err)
		}
	}
	if refusal != nil {
		return refusal
	}
	return writeJSON(out, c.instance.formats(ctx, node))
}

func (i *instance) raiseFormat(ctx context.Context, node *ha.Node) *control.Refusal {
	qm, refusal := i.activeQueueManager(node)
	if refusal != nil {
		return refusal
	}
	all := i.formats(ctx, node)
	level, refusal := nextLevel(all)
	if refusal != nil || level <= all.Level {
		return refusal
	}
	if err := qm.RaiseFormat(level); err != nil {
		return refuse(control.Failed, "%v; troika format shows the level", err)
	}
	i.logger.Warn(fmt.Sprintf("The format level has been raised to %d. "+
		"Releases that do not read it can no longer run this queue manager.", level))
	return nil
}

// checkpointFormat takes a checkpoint if the format level has risen above sealed, and returns the level of the
// last checkpoint. An older release then refuses the log as it starts, and not only when it replays the raise.
func (i *instance) checkpointFormat(node *ha.Node, sealed uint64) uint64 {
	level := i.formatLevel()
	if level <= max(sealed, store.FirstLevel) {
		return sealed
	}
	// The record keeps the packages of an older release off the host. What fails is tried again.
	if err := errors.Join(node.Checkpoint(context.Background()), installer.RecordLevel(i.paths, level)); err != nil {
		return sealed
	}
	return level
}

func writeJSON(out io.Writer, value any) *control.Refusal {
	return failure(json.NewEncoder(out).Encode(value))
}
