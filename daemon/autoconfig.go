package daemon

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/admin"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/config"
)

// followPoll is how often a new replica looks for an active instance.
const followPoll = 10 * time.Millisecond

// autoConfig is the MQSC that an instance read when it started.
type autoConfig struct {
	script *admin.Script // nil without MQSCConfig
	// running is set once this instance has seen the queue manager active, here or elsewhere. From
	// then on, becoming active is a takeover and not a start.
	running atomic.Bool
}

// readAutoConfig reads the MQSC, and caches it and the ini files now that they have been accepted.
func (i *instance) readAutoConfig() error {
	settings := i.settings.AutoConfig
	scripts, err := settings.ReadMQSC()
	if err != nil {
		return err
	}
	if scripts != nil {
		i.auto.script = admin.NewScript(scripts.Files, settings.Inserts, time.Now())
	}
	for _, source := range []*config.Source{settings.Ini, scripts} {
		if source == nil {
			continue
		}
		if err := errors.Join(source.Stale, source.Cache()); err != nil {
			i.settings.Warnings = append(i.settings.Warnings, "AutoConfig: "+err.Error())
		}
	}
	return nil
}

// noticeActive returns when another instance is known to be active, or it no longer matters.
func (i *instance) noticeActive(node *ha.Node) {
	for i.auto.script != nil && !i.auto.running.Load() {
		if active := node.Status().ActiveInstance; active != "" && active != i.name {
			i.auto.running.Store(true)
		}
		select {
		case <-node.Done():
			return
		case <-time.After(followPoll):
		}
	}
}

// applyAutoConfig runs the script for a tenure, and returns when it has ended or ConfigTimeout has
// passed. The result is closed when it has ended.
func (t *tenure) applyAutoConfig(ctx context.Context) <-chan struct{} {
	ended := make(chan struct{})
	if t.instance.auto.script == nil {
		close(ended)
		return ended
	}
	takeover := t.instance.auto.running.Swap(true)
	t.tasks.Go(func() {
		defer close(ended)
		t.executor.Apply(ctx, t.instance.auto.script, takeover, t.logger)
	})
	var overdue <-chan time.Time
	if timeout := t.settings.AutoConfig.Timeout; timeout > 0 {
		overdue = time.After(timeout)
	}
	select {
	case <-ended:
	case <-ctx.Done():
	case <-overdue:
		t.logger.Warn("ConfigTimeout has passed, so applications are admitted while the automatic MQSC configuration " +
			"script goes on.")
	}
	return ended
}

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
				t.logger.Error("TRK9604E: The queue manager cannot join its uniform cluster, and keeps trying.",
					"cluster", auto.Name, "cause", err)
			}
			select {
			case <-time.After(joinRetry):
			case <-t.qm.Done():
			}
		}
	})
}
