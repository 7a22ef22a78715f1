package daemon

import (
	"context"
	"time"
)

// joinRetry is how often a member that could not join its uniform cluster looks whether it now can.
const joinRetry = 2 * time.Second

// joinUniform carries out the AutoCluster stanza once the AutoConfig script has ended. An instance
// that takes over does so too, since the last active one may not have come that far.
func (t *tenure) joinUniform(ctx context.Context, configured <-chan struct{}) {
	auto := t.settings.AutoCluster
	if auto == nil {
		return
	}
	t.tasks.Go(func() {
		<-configured
		for told := ""; ; {
			err := t.executor.JoinUniform(ctx, auto)
			if err == nil || ctx.Err() != nil || closed(t.qm.Done()) {
				return
			}
			if err.Error() != told {
				told = err.Error()
				t.logger.Error("TRK9604E: The queue manager cannot join its uniform cluster, and keeps trying.", "cluster", auto.Name, "cause", err)
			}
			select {
			case <-time.After(joinRetry):
			case <-t.qm.Done():
			}
		}
	})
}
