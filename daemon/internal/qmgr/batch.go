package qmgr

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// ChannelStates keeps what channels between queue managers must not forget, and holds the batches that are in doubt.
type ChannelStates struct {
	*core
	queues *queueTable

	states  map[store.ChannelKey]store.Channel // as last appended
	inDoubt map[string]*uow.Unit               // by sender; each has outlived the connection that prepared it
	changes atomic.Uint64
	demand  chan struct{}
}

// ChannelStates returns the state of the channels to other queue managers.
func (m *QueueManager) ChannelStates() *ChannelStates { return &m.channels }

// begin holds the messages that are in doubt, before anything else can see them.
func (cs *ChannelStates) begin() {
	cs.states, cs.inDoubt = map[store.ChannelKey]store.Channel{}, map[string]*uow.Unit{}
	for _, state := range cs.store.Channels() {
		cs.states[state.ChannelKey] = state
		batch := cs.stream.Begin()
		for _, lsn := range state.Messages {
			var t uow.Taken // It stays zero for a non-persistent message, which is gone.
			if ref, messages := cs.store.Persistent(lsn); lsn != 0 && ref != 0 {
				t = cs.queues.of(messages).Take(ref)
			}
			batch.Get(t)
			cs.inDoubt[state.Name] = batch
		}
	}
}

// noteDefinition is told of every change to a definition.
func (cs *ChannelStates) noteDefinition(key catalog.Key) {
	if key.Family == catalog.Channels {
		cs.changes.Add(1)
	}
	signal(cs.demand)
}

func (cs *ChannelStates) messagesInDoubt() (all []uow.Taken) {
	for _, batch := range cs.inDoubt {
		all = append(all, batch.Gets()...)
	}
	return all
}

// Demand has a token after a message has reached a transmission queue or a definition has changed.
// It is for one receiver.
func (cs *ChannelStates) Demand() <-chan struct{} { return cs.demand }

// DefinitionChanges counts the changes to channel definitions.
func (cs *ChannelStates) DefinitionChanges() uint64 { return cs.changes.Load() }

// Waiting reports whether a transmission queue has a message to send: for that cluster sender, if
// one is named.
func (m *QueueManager) Waiting(xmitq, clusterSender string) bool {
	m.lock()
	defer m.unlock()
	messages := m.store.Queue(xmitq)
	return m.stopped() == nil && messages != nil && messages.First(store.MatchIDs(mq.ID{}, correlationOf(clusterSender))) != 0
}

func correlationOf(clusterSender string) mq.ID {
	if clusterSender == "" {
		return mq.ID{}
	}
	return ChannelID(clusterSender)
}

// Get returns a channel's state, which may be blank. Its record may still be on its way.
func (cs *ChannelStates) Get(key store.ChannelKey) store.Channel {
	cs.lock()
	defer cs.unlock()
	return cs.get(key)
}

func (cs *ChannelStates) get(key store.ChannelKey) store.Channel {
	state := cs.states[key]
	state.ChannelKey = key
	return state
}

// All returns the states that are not blank, in order.
func (cs *ChannelStates) All() []store.Channel {
	cs.lock()
	all := slices.Collect(maps.Values(cs.states))
	cs.unlock()
	slices.SortFunc(all, func(a, b store.Channel) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Partner, b.Partner))
	})
	return all
}

// Committed is All, but returns only when no failure can undo those states.
func (cs *ChannelStates) Committed() ([]store.Channel, error) {
	all := cs.All()
	cs.lock()
	defer cs.unlock()
	if err := cs.stopped(); err != nil {
		return all, err
	}
	return all, cs.journal.AwaitUnlocking()
}

// commit logs a channel's state, in one record with the commit of a batch.
func (cs *ChannelStates) commit(state store.Channel, batch *uow.Unit) {
	cs.states[state.ChannelKey] = state
	if state.Blank() {
		delete(cs.states, state.ChannelKey)
	}
	batch.CommitBatch(&state)
}

// saveUnlocking logs a channel's state by itself, and waits for the log.
func (cs *ChannelStates) saveUnlocking(state store.Channel) error {
	cs.commit(state, cs.stream.Begin())
	return cs.journal.AwaitUnlocking()
}

// Update logs what change makes of a state, and returns that once it is committed. change
// runs under the lock, and must leave a batch that is in doubt as it is.
func (cs *ChannelStates) Update(key store.ChannelKey, change func(*store.Channel)) (store.Channel, error) {
	cs.lock()
	defer cs.unlock()
	if err := cs.stopped(); err != nil {
		return store.Channel{}, err
	}
	state := cs.get(key)
	change(&state)
	return state, cs.saveUnlocking(state)
}

// SenderKey returns the key of a sender's state.
func SenderKey(channel string) store.ChannelKey {
	return store.ChannelKey{Role: store.Sending, Name: channel}
}

// Settle ends a sender's doubt: the first done.Count messages of the batch are removed, and the rest
// can be sent again. done becomes the last batch, unless it has no messages. Settle does not wait
// for the log: if its record is lost, the batch is in doubt again and is settled the same way.
func (cs *ChannelStates) Settle(channel string, done store.Batch) error {
	cs.lock()
	defer cs.unlock()
	state, batch := cs.get(SenderKey(channel)), cmp.Or(cs.inDoubt[channel], cs.stream.Begin())
	switch {
	case cs.stopped() != nil:
		return cs.stopped()
	case int(done.Count) > batch.Size():
		return mq.Errorf(mq.UnexpectedError, "%d messages cannot be committed of the %d that are in doubt", done.Count, batch.Size())
	case done.Count > 0:
		state.Last = done
	}
	state.Doubted, state.Messages = store.Batch{}, nil
	delete(cs.inDoubt, channel)
	cs.stream.Release(batch.KeepGets(int(done.Count))...)
	cs.commit(state, batch)
	return nil
}

// holdUnlocking takes over a sender's unit, and logs its messages as the batch that is in doubt.
func (cs *ChannelStates) holdUnlocking(state store.Channel, batch store.Batch, u *uow.Unit) error {
	state.Doubted, state.Messages = batch, make([]ha.LSN, u.Size())
	for i, t := range u.Gets() {
		state.Messages[i] = t.LSN
	}
	u.MoveTo(cs.stream)
	cs.inDoubt[state.Name] = u
	return cs.saveUnlocking(state)
}

// BatchLimit returns the most messages that a batch can have.
func (m *QueueManager) BatchLimit() int {
	return max(min(m.limits.Load().maxUncommitted, m.journal.LSNsPerRecord()/4), 1)
}
