package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
)

// longestNamingPause bounds the pause between attempts to learn a repository's name.
const longestNamingPause = 30 * time.Second

// nameSenders renames each CLUSSDR that has +QMNAME+ in its name, once its repository has answered.
func (c *Manager) nameSenders(ctx context.Context) {
	for wait := tickInterval; ; wait = min(2*wait, longestNamingPause) {
		var retry <-chan time.Time
		for _, o := range c.unnamedSenders() {
			if err := c.nameSender(ctx, o); err != nil {
				retry = time.After(wait)
				c.warnUnlessEnding(ctx, "TRK9411W: A cluster sender has yet to learn its repository's name. It keeps trying.",
					fmt.Errorf("channel %s: %w", o.Name(), err))
			}
		}
		select {
		case <-retry:
		case <-c.unnamed:
			wait = tickInterval / 2
		case <-ctx.Done():
			return
		}
	}
}

func (c *Manager) unnamedSenders() (senders []*catalog.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range c.objects {
		if o.AwaitsName() {
			senders = append(senders, o)
		}
	}
	return senders
}

// nameSender defines before it deletes, so that the next active instance can finish the work.
func (c *Manager) nameSender(ctx context.Context, o *catalog.Object) error {
	partner, err := c.opts.Channels.PartnerName(ctx, o)
	if err != nil {
		return err
	}
	if c.qm.Object(o.Key()) != o { // It has been altered or deleted meanwhile.
		return nil
	}
	clustersNamed := o.Named(catalog.SenderName(o.Name(), partner))
	if partner != c.qm.Name() { // One script may serve every member, the repository included.
		err = c.qm.Update(ctx, clustersNamed.Key(), func(old *catalog.Object) (*catalog.Object, error) {
			if old != nil && old.Type() != catalog.ClusterSender {
				return nil, fmt.Errorf("channel %s has type %s: delete one of the two", old.Name(), old.Type())
			}
			return clustersNamed, nil
		})
	}
	if err != nil {
		return err
	}
	c.opts.Logger.Info("TRK9412I: A cluster sender has learnt its repository's name.", "channel",
		o.Name(), "qmgr", partner)
	return c.qm.Delete(ctx, o.Key(), false)
}
