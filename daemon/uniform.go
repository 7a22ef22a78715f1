package daemon

import (
	"context"
	"time"

	"github.com/troika-mq/troika/daemon/internal/admin"
	"github.com/troika-mq/troika/daemon/internal/balance"
	"github.com/troika-mq/troika/daemon/internal/cluster"
	"github.com/troika-mq/troika/daemon/internal/mca"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/control"
)

// joinRetry is how often a member that could not join its uniform cluster looks whether it now can.
const joinRetry = 2 * time.Second

// newBalancer returns one tenure's balancer, which the caller opens. end also stops the queue manager.
func (i *instance) newBalancer(qm *qmgr.QueueManager, clusters *cluster.Manager, channels *mca.Channels) (_ *balance.Balancer, end func()) {
	b := balance.New(qm, balance.Options{
		Registry: balance.NewRegistry(), Clusters: clusters, Uniform: i.settings.AutoCluster, Hasten: channels.Hasten, Logger: i.logger,
	})
	i.server.SetRegistry(b.Registry)
	return b, func() {
		qm.Stop()
		b.Close()
	}
}

// joinUniform carries out the AutoCluster stanza once the AutoConfig script has ended. An instance
// that takes over does so too, since the last active one may not have come that far.
func (i *instance) joinUniform(ctx context.Context, qm *qmgr.QueueManager, executor *admin.Executor, configured <-chan struct{}) {
	auto := i.settings.AutoCluster
	if auto == nil {
		return
	}
	i.tasks.Go(func() {
		<-configured
		for told := ""; ; {
			err := executor.JoinUniform(ctx, auto)
			if err == nil || ctx.Err() != nil || closed(qm.Done()) {
				return
			}
			if err.Error() != told {
				told = err.Error()
				i.logger.Error("TRK9604E: The queue manager cannot join its uniform cluster, and keeps trying.", "cluster", auto.Name, "cause", err)
			}
			select {
			case <-time.After(joinRetry):
			case <-qm.Done():
			}
		}
	})
}

// giveInstancesAway precedes the end of a queue manager, unless another instance is to carry it on.
func (i *instance) giveInstancesAway(b *balance.Balancer) {
	if i.name == "" && !closed(i.stop.switchOver.Done()) {
		b.Drain(i.stop.reached(control.Immediate))
	}
}
