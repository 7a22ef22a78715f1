package mca

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/wire"
)

// Why a command does not apply to a channel as it is now.
var (
	ErrActive   = errors.New("it is in use")
	ErrInactive = errors.New("it is not active")
	ErrInDoubt  = errors.New("it has a batch in doubt")
	ErrNoDoubt  = errors.New("it has no batch in doubt")
	ErrHeld     = errHeld
	ErrRestored = errors.New(
		"TRK9410W: the channel is held, since a restore has brought back messages for it that may have arrived: " +
			"take those that have off its transmission queue, and use RESET CHANNEL to send the rest")
)

// stopWait is how long a command waits for a stopping channel to end.
const stopWait = 5 * time.Second

// Start is START CHANNEL. A channel that calls then runs again after a failover, and whenever a
// message waits for it. Any other admits calls again.
func (c *Channels) Start(ctx context.Context, o *catalog.Object) error {
	if c.cfg.Held() {
		return ErrHeld
	}
	c.awaitStopping(ctx, o.Name())
	running, flags := c.transferring(o.Name()), store.ChannelStarted
	if !canConnect(o) || o.Type() == catalog.ClusterSender {
		flags = 0
	}
	if err := c.setControl(o.Name(), flags, ""); err != nil || !canConnect(o) {
		return err
	}
	if running {
		return ErrActive
	}
	c.launch(o)
	return nil
}

// A Stop holds the options of STOP CHANNEL.
type Stop struct {
	Force, Disable bool
	// Address and Partner, if given, choose among the instances.
	Address, Partner string
}

// Stop is STOP CHANNEL. Without Force, a batch is finished first.
func (c *Channels) Stop(o *catalog.Object, how Stop) error {
	whole, before := how.Address == "" && how.Partner == "", c.control(o.Name())
	var flags store.ChannelFlags
	state := Inactive
	if how.Disable {
		flags, state = store.ChannelStopped, Stopped
	}
	if whole {
		if err := c.setControl(o.Name(), flags, ""); err != nil {
			return err
		}
	}
	found := whole && before != flags
	for _, a := range c.agentsOf(o.Name()) {
		if s := a.snapshot(); how.Address != "" && !s.isAt(how.Address) || how.Partner != "" && how.Partner != s.Partner {
			continue
		}
		found = true
		if how.Force {
			a.force(errStopped)
		} else {
			a.quiesce(errStopped)
		}
	}
	if cluster := c.senders(); cluster != nil && whole && o.Type() == catalog.ClusterSender {
		cluster.SenderChanged(o.Name(), state, "")
	}
	if !found {
		return ErrInactive
	}
	return nil
}

// awaitStopping waits for a channel that is stopping, so that a command which follows STOP CHANNEL finds it stopped.
func (c *Channels) awaitStopping(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	for _, a := range c.agentsOf(name) {
		if a.quiesceCtx.Err() != nil {
			select {
			case <-a.done:
			case <-ctx.Done():
			}
		}
	}
}

// transferring reports whether an instance of a channel may be in the middle of a batch.
func (c *Channels) transferring(name string) bool {
	for _, a := range c.agentsOf(name) {
		if s := a.snapshot().State; s == Running || s == Paused || s == Stopping {
			return true
		}
	}
	return false
}

// changeWhileIdle changes the state of a channel, unless it is transferring messages. One that is retrying then tries
// at once.
func (c *Channels) changeWhileIdle(ctx context.Context, o *catalog.Object, change func() error) error {
	c.awaitStopping(ctx, o.Name())
	c.positionMu.Lock()
	defer c.positionMu.Unlock()
	if c.transferring(o.Name()) {
		return ErrActive
	}
	err := change()
	if err == nil && !c.idle(o.Name()) {
		c.launch(o)
	}
	return err
}

// Reset is RESET CHANNEL: the next message has this sequence number. A sender tells its receiver, and
// sends what a restore has brought back.
func (c *Channels) Reset(ctx context.Context, o *catalog.Object, next uint32) error {
	if wrap := o.Int("SEQWRAP"); int(next) > wrap {
		return fmt.Errorf("SEQNUM is above its SEQWRAP of %d", wrap)
	}
	return c.changeWhileIdle(ctx, o, func() error {
		keys, flags := []store.ChannelKey{qmgr.SenderKey(o.Name())}, store.ChannelReset
		if !sends(o.Type()) {
			keys, flags = nil, 0
			for _, state := range c.states(o.Name()) {
				if state.Role == store.Receiving {
					keys = append(keys, state.ChannelKey)
				}
			}
		}
		switch {
		case c.inDoubt(o.Name()):
			return ErrInDoubt
		case len(keys) == 0 && next != 1:
			return errors.New("no sender has called it yet: reset the sender, or let that try once")
		}
		for _, key := range keys {
			if _, err := c.qm.ChannelStates().Update(key,
				func(state *store.Channel) { state.Flags, state.Last.Sequence = flags, next-1 }); err != nil {
				return err
			}
		}
		return nil
	})
}

// Resolve is RESOLVE CHANNEL: the batch in doubt is removed as arrived, or is sent again.
func (c *Channels) Resolve(ctx context.Context, o *catalog.Object, commit bool) error {
	return c.changeWhileIdle(ctx, o, func() error {
		state := c.qm.ChannelStates().Get(qmgr.SenderKey(o.Name()))
		if !state.InDoubt() {
			return ErrNoDoubt
		}
		if !commit {
			state.Doubted = store.Batch{}
		}
		if err := c.qm.ChannelStates().Settle(o.Name(), state.Doubted); err != nil {
			return err
		}
		_, err := c.qm.ChannelStates().Update(state.ChannelKey, func(*store.Channel) {}) // which waits for the log
		return err
	})
}

// Delete removes a channel's definition by calling remove, and then its states. Those of a cluster
// channel stay, since the cluster may go on using it. So do the ids of the batches that a receiver
// last committed: a sender that is in doubt of one would otherwise be told to send it again.
func (c *Channels) Delete(ctx context.Context, o *catalog.Object, remove func() error) error {
	name := o.Name()
	if o.Type() == catalog.ClusterSender || o.Type() == catalog.ClusterReceiver {
		if err := remove(); err != nil {
			return err
		}
		c.awaitStopping(ctx, name)
		stopped := c.stopped(name)
		err := c.setControl(name, 0, "")
		if cluster := c.senders(); cluster != nil && stopped {
			cluster.SenderChanged(name, Inactive, "")
		}
		return err
	}
	return c.changeWhileIdle(ctx, o, func() error {
		switch {
		case len(c.agentsOf(name)) > 0:
			return ErrActive
		case c.inDoubt(name):
			return ErrInDoubt
		case c.restored(name):
			return ErrRestored
		}
		if err := remove(); err != nil {
			return err
		}
		states := c.states(name)
		for _, state := range states {
			left := store.Channel{ChannelKey: state.ChannelKey}
			if state.Role == store.Receiving && state.Last.Count > 0 && len(states) <= maxPartners {
				left.Last = store.Batch{ID: state.Last.ID, Count: state.Last.Count}
			}
			if _, err := c.qm.ChannelStates().Update(state.ChannelKey, func(s *store.Channel) { *s = left }); err != nil {
				return err
			}
		}
		return nil
	})
}

// Ping is PING CHANNEL: it binds, and has so many bytes sent back. The channel may be running.
func (c *Channels) Ping(ctx context.Context, o *catalog.Object, length int) error {
	if !sends(o.Type()) || !canConnect(o) {
		return errors.New("only a sender, or a server with a CONNAME, can ping")
	}
	l, err := c.call(ctx, o, wire.ToPing)
	if err != nil {
		return err
	}
	defer l.close(errFinished)
	defer context.AfterFunc(ctx, l.out.Close)()
	data := make([]byte, length)
	_, _ = rand.Read(data) // never fails
	l.send(wire.TypeEcho, nil, data)
	back, err := l.expect(wire.TypeEcho, nil)
	if err == nil && !bytes.Equal(back, data) {
		return protocolError("other bytes have come back")
	}
	return err
}
