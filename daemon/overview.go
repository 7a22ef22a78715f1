package daemon

import (
	"context"
	"io"
	"runtime/pprof"
	"time"

	"github.com/troika-mq/troika/daemon/internal/admin"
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
)

// showWork lets overviews see a tenure, until the result is called.
func (i *instance) showWork(executor *admin.Executor) (end func()) {
	i.executor.Store(executor)
	return func() { i.executor.Store(nil) }
}

func (i *instance) answerOverview() (*overview.Work, error) {
	executor := i.executor.Load()
	if executor == nil {
		return nil, errNoActive
	}
	work := executor.Overview(nil, "")
	work.Fit(maxPeerOverview)
	return work, nil
}

func (i *instance) writeOverview(ctx context.Context, node *ha.Node, out io.Writer) *control.Refusal {
	if executor := i.executor.Load(); executor != nil {
		return writeJSON(out, executor.Overview(nil, ""))
	}
	active := node.Status().ActiveInstance
	if active == "" || active == i.name {
		return refuse(control.NotNow, "no instance is active")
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
func (i *instance) writeDefinitions(out io.Writer) *control.Refusal {
	var objects []*catalog.Object
	i.store.Mutex().Lock()
	for _, family := range diag.Families() {
		objects = append(objects, i.store.Objects(family)...)
	}
	i.store.Mutex().Unlock()
	if _, err := io.WriteString(out, diag.Definitions(objects)); err != nil {
		return refuse(control.Failed, "%v", err)
	}
	return nil
}

func writeStacks(out io.Writer) *control.Refusal {
	if err := pprof.Lookup("goroutine").WriteTo(out, 1); err != nil {
		return refuse(control.Failed, "%v", err)
	}
	return nil
}
