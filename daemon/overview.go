package daemon

import (
	"context"
	"io"
	"runtime/pprof"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/admin"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/diag"
	"github.com/troika-mq/troika/internal/overview"
)

const (
	// askOverview is answered, by the active instance, with an *overview.Work.
	askOverview     = "overview"
	overviewTimeout = 3 * time.Second
	// maxPeerOverview fits in one message of the replication port.
	maxPeerOverview = 60_000
	// ageBudget is how long an overview may go on reading put times from the log. Those that it has read
	// are remembered, so the next overview gets further.
	ageBudget = 100 * time.Millisecond
)

// An overviewer makes the overviews of one tenure.
type overviewer struct {
	qm       *qmgr.QueueManager
	executor *admin.Executor
	growth   overview.Growth
}

// watchGrowth samples the queues until the tenure ends, so that even the first overview knows which are growing.
func (s *overviewer) watchGrowth(ctx context.Context) {
	for ticks := time.Tick(overview.GrowthInterval); ctx.Err() == nil; {
		s.growth.Record(time.Now(), s.qm.NetPuts())
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// work returns all that a caller may see, or an administrator if that is nil, ranked and uncut.
func (s *overviewer) work(caller *access.Caller) *overview.Work {
	w, began := s.executor.Overview(caller), time.Now()
	for n := range w.Queues.Items {
		q := &w.Queues.Items[n]
		if q.Depth > 0 {
			age, _ := s.qm.OldestAge(q.Name, time.Since(began) < ageBudget) // zero if it is unknown
			q.OldestSeconds = int(age / time.Second)
		}
		q.Growth = s.growth.Of(*q)
		q.Assess()
	}
	w.Rank()
	return w
}

// summary is the work that troika status shows.
func (s *overviewer) summary() *overview.Work {
	w := s.work(nil)
	w.Search("")
	return w
}

func (i *instance) answerOverview() (*overview.Work, error) {
	s := i.active.Load()
	if s == nil {
		return nil, errNoActive
	}
	work := s.overviews.summary()
	work.Fit(maxPeerOverview)
	return work, nil
}

func (c *controlServer) writeOverview(ctx context.Context, node *ha.Node, out io.Writer) *control.Refusal {
	if s := c.instance.active.Load(); s != nil {
		return writeJSON(out, s.overviews.summary())
	}
	active := node.Status().ActiveInstance
	if active == "" || active == c.name {
		return errNoActive
	}
	ctx, cancel := context.WithTimeout(ctx, overviewTimeout)
	defer cancel()
	var work overview.Work
	if err := node.Ask(ctx, active, askOverview, &work); err != nil {
		return refuse(control.NotNow, "the active instance, %q, has not answered: %v", active, err)
	}
	return writeJSON(out, work)
}

// writeDefinitions reads the store, so that a replica without a quorum can do it too.
func (c *controlServer) writeDefinitions(out io.Writer) *control.Refusal {
	var objects []*catalog.Object
	c.store.Mutex().Lock()
	for _, family := range diag.Families() {
		objects = append(objects, c.store.Objects(family)...)
	}
	c.store.Mutex().Unlock()
	_, err := io.WriteString(out, diag.Definitions(objects))
	return failure(err)
}

func writeStacks(out io.Writer) *control.Refusal {
	return failure(pprof.Lookup("goroutine").WriteTo(out, 1))
}
