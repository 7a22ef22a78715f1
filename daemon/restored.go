package daemon

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/mq"
)

// A restoration is stored with the queue manager's own definition, so that it fails over. The names
// are in lower case, which keeps MQSC from setting or showing them. Times are in RFC 3339.
const (
	restoredAttr = "restored"
	backedUpAttr = "backedup"
	heldAttr     = "held"
)

func recordRestoration(ctx context.Context, qm *qmgr.QueueManager, r control.Restoration) error {
	values := map[string]catalog.Value{
		restoredAttr: {r.Time.UTC().Format(time.RFC3339)},
		backedUpAttr: {r.BackupTime.UTC().Format(time.RFC3339)},
		heldAttr:     nil,
	}
	if r.Held {
		values[heldAttr] = catalog.Value{"YES"}
	}
	return qm.Update(ctx, catalog.QMgr.Key(qm.Name()), func(old *catalog.Object) (*catalog.Object, error) {
		return old.WithAll(values), nil
	})
}

// definition returns the queue manager's own definition as this instance has applied it, or nil.
func (i *instance) definition() *catalog.Object {
	lock := i.store.Mutex()
	lock.Lock()
	defer lock.Unlock()
	return i.store.Object(catalog.QMgr.Key(i.paths.Name))
}

// restoration is zero unless the queue manager was restored from a backup.
func (i *instance) restoration() control.Restoration { return restorationOf(i.definition()) }

func restorationOf(o *catalog.Object) control.Restoration {
	if o == nil || o.Text(restoredAttr) == "" {
		return control.Restoration{}
	}
	r := control.Restoration{Held: o.Bool(heldAttr)}
	r.Time, _ = time.Parse(time.RFC3339, o.Text(restoredAttr)) // recordRestoration wrote both.
	r.BackupTime, _ = time.Parse(time.RFC3339, o.Text(backedUpAttr))
	return r
}

// holdNotice says how old a held queue manager is, and is empty for any other.
func (i *instance) holdNotice() string {
	r := i.restoration()
	if !r.Held {
		return ""
	}
	return fmt.Sprintf("Queue manager '%s' was restored at %s from a backup of %s, which was then %s old. "+
		"Remote applications are refused until \"troika release %[1]s\" has been run",
		i.paths.Name, r.Time.Format(time.RFC3339), r.BackupTime.Format(time.RFC3339), r.Age())
}

// admitRemote refuses with a reason at which a reconnecting client goes on trying.
func (i *instance) admitRemote() error {
	if i.restoration().Held {
		return mq.Errorf(mq.QMgrNotAvailable, "the queue manager was restored from a backup, and is held until an "+
			"administrator runs troika release")
	}
	return nil
}

// release ends the hold, and writes a line for each channel that stays held.
func (c *controlServer) release(ctx context.Context, node *ha.Node, user string, out io.Writer) *control.Refusal {
	qm, refusal := c.instance.activeQueueManager(node)
	if refusal != nil {
		return refusal
	}
	for _, channel := range qm.HeldSenders() {
		// A caller that has gone ends ctx.
		_, _ = fmt.Fprintf(out, "Channel '%s' stays held: the backup has messages for it that may have arrived since. "+
			"Take those that have off its transmission queue, and use RESET CHANNEL to send the rest.\n", channel)
	}
	r := c.instance.restoration()
	if !r.Held {
		return nil
	}
	r.Held = false
	if err := recordRestoration(ctx, qm, r); err != nil {
		return refuse(control.Failed, "%v; troika ha status shows whether it is still held", err)
	}
	c.logger.Info("An administrator has released the restored queue manager to remote applications.", "user", user)
	select {
	case c.instance.released <- struct{}{}:
	default:
	}
	return nil
}
