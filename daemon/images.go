package daemon

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/internal/mqsc"
)

const (
	// imageCheckInterval is how often an instance looks whether a media image is due.
	imageCheckInterval = time.Second
	// leastImageOperations keeps IMGINTVL from imaging a queue manager that is nearly idle.
	leastImageOperations = 100
	maxImageLogLength    = 999_999_999
)

// imageDue returns the attribute by which a media image, which is a checkpoint of the log, is due.
// It returns "" if none is.
func imageDue(qmgr *catalog.Object, status ha.Status, now time.Time) string {
	if qmgr == nil || qmgr.Text("IMGSCHED") != "AUTO" || uint64(status.LSN) <= status.Log.CheckpointLSN {
		return ""
	}
	// OFF reads as zero.
	minutes, megabytes := int64(qmgr.Int("IMGINTVL")), int64(qmgr.Int("IMGLOGLN"))
	operations := uint64(status.LSN) - status.Log.CheckpointLSN
	switch {
	case megabytes > 0 && status.Log.RestartBytes >= megabytes<<20:
		return "IMGLOGLN"
	case minutes > 0 && int64(now.Sub(status.Log.CheckpointTime)/time.Minute) >= minutes &&
		operations >= leastImageOperations:
		return "IMGINTVL"
	}
	return ""
}

// withImageSchedule gives a new queue manager automatic media images, with IMGLOGLN at a quarter of
// the space that is free for its log.
func withImageSchedule(qmgr *catalog.Object, logDir string) *catalog.Object {
	qmgr = qmgr.With("IMGSCHED", "AUTO")
	free, err := disk.OS{}.Free(logDir)
	if err != nil {
		return qmgr
	}
	return qmgr.With("IMGLOGLN", strconv.FormatInt(min(max(free/4>>20, 1), maxImageLogLength), 10))
}

// scheduleImages takes this instance's media images, whatever its role, until it ends.
func (i *instance) scheduleImages(node *ha.Node) {
	ticker := time.NewTicker(imageCheckInterval)
	defer ticker.Stop()
	for sealed := installer.RecordedLevel(i.paths); ; {
		select {
		case <-node.Done():
			return
		case now := <-ticker.C:
			sealed = i.checkpointFormat(node, sealed)
			// The log reports its own failures, and the image is still due at the next look.
			cause := imageDue(i.definition(), node.Status(), now)
			if cause == "" {
				continue
			}
			if err := node.Checkpoint(context.Background()); err == nil {
				i.logger.Info("A media image has been recorded.", "cause", cause)
			}
		}
	}
}

// recordImage is rcdmqimg. One image covers every object.
func (c *controlServer) recordImage(ctx context.Context, node *ha.Node, user string, job control.Job) *control.Refusal {
	if job.Type != "" && !c.hasObject(catalog.Type(job.Type), job.Name) {
		return refuse(control.NoMatch, "no object of that type matches %.80q", job.Name)
	}
	if err := node.Checkpoint(ctx); err != nil {
		return failure(err)
	}
	c.logger.Info("A media image has been recorded.", "cause", "rcdmqimg", "user", user)
	return nil
}

// hasObject takes a type, or the name of a whole family.
func (c *controlServer) hasObject(t catalog.Type, pattern string) bool {
	lock := c.store.Mutex()
	lock.Lock()
	defer lock.Unlock()
	return slices.ContainsFunc(c.store.Objects(t.Family()), func(o *catalog.Object) bool {
		return (o.Type() == t || t.Family() == catalog.Family(t)) && mqsc.Matches(pattern, o.Name())
	})
}
