package mca

import (
	"context"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/wire"
)

// Hasten has a cluster sender that is waiting to retry do so now.
func (c *Channels) Hasten(name string) {
	if o := c.Definition(name); o != nil && !c.idle(name) {
		c.launch(o)
	}
}

// Dismiss ends the retries of a cluster sender that has nothing to send or settle.
func (c *Channels) Dismiss(name string) {
	if c.qm.Waiting(qmgr.ClusterTransmitQueue, name) || c.inDoubt(name) {
		return
	}
	for _, a := range c.agentsOf(name) {
		a.quiesce(errStopped)
	}
}

// StoppedChannels names the channels that wait for START CHANNEL.
func (c *Channels) StoppedChannels() (names []string) {
	for _, state := range c.qm.ChannelStates().All() {
		if state.Role == store.Control && state.Flags&store.ChannelStopped != 0 {
			names = append(names, state.Name)
		}
	}
	return names
}

// PartnerName pings a sender's CONNAME, and returns the name of the queue manager that answers.
func (c *Channels) PartnerName(ctx context.Context, o *catalog.Object) (string, error) {
	l, err := c.call(ctx, o, wire.ToPing)
	if err != nil {
		return "", err
	}
	l.close(errFinished)
	return l.partner, nil
}
