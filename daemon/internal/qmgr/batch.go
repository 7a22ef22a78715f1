package qmgr

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// transfers is the state of messages between queue managers.
type transfers struct {
	channels map[store.ChannelKey]store.Channel // as last appended
	doubts   map[string][]taken                 // by sender; a zero one was not persistent, and is gone

	remoteQueues   sync.Map // of *catalog.Object, by name
	channelChanges atomic.Uint64
	demand         chan struct{}
	steered        atomic.Pointer[func(queue string) bool] // nil until Steer
}

// beginTransfers holds the messages that are in doubt, before anything else can see them.
func (m *QueueManager) beginTransfers() {
	m.channels, m.doubts = map[store.ChannelKey]store.Channel{}, map[string][]taken{}
	for _, o := range m.store.Objects(catalog.Queues) {
		m.refreshRemote(o.Name(), o)
	}
	for _, state := range m.store.Channels() {
		m.channels[state.ChannelKey] = state
		for _, lsn := range state.Messages {
			var t taken
			if ref, messages := m.store.Persistent(lsn); lsn != 0 && ref != 0 {
				t = m.take(m.queueOf(messages), ref, m.store.Entry(ref))
			}
			m.doubts[state.Name] = append(m.doubts[state.Name], t)
		}
	}
}

// refreshTransfers is told of every change to a definition, which is nil once deleted.
func (m *QueueManager) refreshTransfers(key catalog.Key, o *catalog.Object) {
	if key.Family == catalog.Queues {
		m.refreshRemote(key.Name, o)
	}
	if key.Family == catalog.Channels {
		m.channelChanges.Add(1)
	}
	signal(m.demand)
}

// Demand has a token after a message has reached a transmission queue or a definition has changed.
// It is for one receiver.
func (m *QueueManager) Demand() <-chan struct{} { return m.demand }

// ChannelChanges counts the changes to channel definitions.
func (m *QueueManager) ChannelChanges() uint64 { return m.channelChanges.Load() }

// Waiting reports whether a transmission queue has a message to send: for that cluster sender, if
// one is named.
func (m *QueueManager) Waiting(xmitq, clusterSender string) bool {
	m.lock()
	defer m.unlock()
	messages := m.store.Queue(xmitq)
	return m.stopped == nil && messages != nil && messages.First(store.MatchIDs(mq.ID{}, correlationOf(clusterSender))) != 0
}

func correlationOf(clusterSender string) mq.ID {
	if clusterSender == "" {
		return mq.ID{}
	}
	return ChannelID(clusterSender)
}

// Channel returns a channel's state, which may be blank. Its record may still be on its way.
func (m *QueueManager) Channel(key store.ChannelKey) store.Channel {
	m.lock()
	defer m.unlock()
	return m.channel(key)
}

func (m *QueueManager) channel(key store.ChannelKey) store.Channel {
	state := m.channels[key]
	state.ChannelKey = key
	return state
}

// Channels returns the states that are not blank, in order.
func (m *QueueManager) Channels() []store.Channel {
	m.lock()
	all := slices.Collect(maps.Values(m.channels))
	m.unlock()
	slices.SortFunc(all, func(a, b store.Channel) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Partner, b.Partner))
	})
	return all
}

// CommittedChannels is Channels, but returns only when no failure can undo those states.
func (m *QueueManager) CommittedChannels() ([]store.Channel, error) {
	all := m.Channels()
	m.lock()
	if err := m.stopped; err != nil || m.appended <= m.applied {
		m.unlock()
		return all, err
	}
	return all, m.unlockAndAwait(func() {})
}

// channelRecord notes a state, and returns its record for the caller to append.
func (m *QueueManager) channelRecord(state store.Channel, reveal, remove []ha.LSN) []byte {
	if m.channels[state.ChannelKey] = state; state.Blank() {
		delete(m.channels, state.ChannelKey)
	}
	m.scratch = store.AppendChannel(m.scratch[:0], &state, reveal, remove)
	return m.scratch
}

// UpdateChannel logs what change makes of a state, and returns that once it is committed. change
// runs under the lock, and must leave a batch that is in doubt as it is.
func (m *QueueManager) UpdateChannel(key store.ChannelKey, change func(*store.Channel)) (store.Channel, error) {
	m.lock()
	if err := m.stopped; err != nil {
		m.unlock()
		return store.Channel{}, err
	}
	state := m.channel(key)
	change(&state)
	m.append(m.channelRecord(state, nil, nil), nil)
	return state, m.unlockAndAwait(func() {})
}

// SenderKey returns the key of a sender's state.
func SenderKey(channel string) store.ChannelKey {
	return store.ChannelKey{Role: store.Sending, Name: channel}
}

// Settle ends a sender's doubt: the first done.Count messages of the batch are removed, and the rest
// can be sent again. done becomes the last batch, unless it has no messages. Settle does not wait
// for the log: if its record is lost, the batch is in doubt again and is settled the same way.
func (m *QueueManager) Settle(channel string, done store.Batch) error {
	m.lock()
	defer m.unlock()
	state, held := m.channel(SenderKey(channel)), m.doubts[channel]
	switch {
	case m.stopped != nil:
		return m.stopped
	case int(done.Count) > len(held):
		return mq.Errorf(mq.UnexpectedError, "%d messages cannot be committed of the %d that are in doubt", done.Count, len(held))
	case done.Count > 0:
		state.Last = done
	}
	state.Doubted, state.Messages = store.Batch{}, nil
	delete(m.doubts, channel)
	gone := func(t taken) bool { return t.ref == 0 }
	sent, unsent := slices.DeleteFunc(held[:done.Count:done.Count], gone), slices.DeleteFunc(held[done.Count:], gone)
	m.append(m.channelRecord(state, nil, persistentLSNs(sent)), nil)
	m.forget(sent)
	m.putBack(unsent)
	return nil
}

// BatchLimit returns the most messages that a batch can have.
func (m *QueueManager) BatchLimit() int {
	return max(min(m.limits.Load().maxUncommitted, m.lsnsPerRecord()/4), 1)
}

// Prepare logs the messages that the sender has taken as in doubt. They then stay held, also in
// later tenures, until Settle.
func (o *Outbound) Prepare(ctx context.Context, receiver string, batch store.Batch) error {
	c, m := o.h.c, o.h.c.m
	m.lock()
	state, gets := m.channel(SenderKey(o.channel)), c.unit.gets
	err := cmp.Or(c.usable(false), ctx.Err())
	if err == nil && (state.InDoubt() || len(gets) != int(batch.Count)) {
		err = mq.Errorf(mq.UnexpectedError, "channel %s has taken %d messages for a batch of %d, with %d in doubt",
			o.channel, len(gets), batch.Count, state.Doubted.Count)
	}
	if err != nil {
		m.unlock()
		return err
	}
	state.Receiver, state.Doubted, state.Messages = receiver, batch, make([]ha.LSN, len(gets))
	for i, t := range gets {
		state.Messages[i] = t.lsn
	}
	m.doubts[o.channel], c.unit = gets, &unit{}
	m.append(m.channelRecord(state, nil, nil), nil)
	return m.unlockAndAwait(func() {})
}

// Shorten makes the first batch.Count messages of the prepared batch the whole of it, and waits for the
// log. The others can be sent again. The receiver must not have been asked to commit them.
func (o *Outbound) Shorten(batch store.Batch) error {
	m := o.h.c.m
	m.lock()
	if err := m.stopped; err != nil {
		m.unlock()
		return err
	}
	state, held := m.channel(SenderKey(o.channel)), m.doubts[o.channel]
	state.Doubted, state.Messages = batch, state.Messages[:batch.Count]
	m.doubts[o.channel] = held[:batch.Count:batch.Count]
	m.append(m.channelRecord(state, nil, nil), nil)
	m.putBack(held[batch.Count:])
	return m.unlockAndAwait(func() {})
}

// Commit commits the messages that have been delivered, and in the same record the batch that they are.
func (in *Inbound) Commit(ctx context.Context, batch store.Batch) error {
	c := in.h.c
	return c.endUnit(ctx, func() error {
		u, state := c.unit, c.m.channel(in.key)
		state.Last = batch
		c.stage(u)
		c.append(c.m.channelRecord(state, u.staged, nil), nil)
		u.staged, c.unit = nil, &unit{}
		c.finish(u, store.CallID{}) // which has nothing left to log
		return nil
	})
}
