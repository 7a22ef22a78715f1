package qmgr

import (
	"errors"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
)

// envelopeLength covers the longest transmission header.
const envelopeLength = 1024

// HoldSenders follows a restore. A message that the backup has on a transmission queue may have arrived
// since, also by another channel, which no sequence number would show. So each sender for which one
// waits or is in doubt is given store.ChannelRestored. Each RESET that was pending is dropped, since
// that would overrule the receiver.
func (m *QueueManager) HoldSenders() error {
	flags := map[string]store.ChannelFlags{}
	for _, state := range m.channels.All() {
		if state.Role == store.Sending && state.Flags&store.ChannelReset != 0 {
			flags[state.Name] = 0
		}
	}
	for _, o := range m.Objects(catalog.Channels) {
		if o.Type() != catalog.Sender && o.Type() != catalog.Server {
			continue
		}
		if status, _ := m.QueueStatus(o.Text("XMITQ")); status.Depth+status.Uncommitted > 0 {
			flags[o.Name()] = store.ChannelRestored
		}
	}
	for _, entry := range append(m.entries(ClusterTransmitQueue), m.channels.doubtedEntries(ClusterTransmitQueue)...) {
		var msg Message
		if err := m.read(entry, envelopeLength, &msg); errors.Is(err, ha.ErrNotKept) { // it has expired
			continue
		} else if err != nil {
			return err
		}
		if t, err := unwrap(&msg); err == nil && t.Queue == ClusterCommandQueue {
			continue // A repository ignores a record that it has had.
		}
		flags[strings.TrimRight(string(msg.Descriptor.CorrelID[:]), " ")] = store.ChannelRestored
	}
	for name, flag := range flags {
		if _, err := m.channels.Update(SenderKey(name), func(state *store.Channel) { state.Flags = flag }); err != nil {
			return err
		}
	}
	return nil
}

// HeldSenders names the channels that have store.ChannelRestored, in order.
func (m *QueueManager) HeldSenders() (names []string) {
	for _, state := range m.channels.All() {
		if state.Flags&store.ChannelRestored != 0 {
			names = append(names, state.Name)
		}
	}
	return names
}

// doubtedEntries lists a queue's messages that are in doubt.
func (cs *ChannelStates) doubtedEntries(queue string) (all []store.Entry) {
	cs.lock()
	defer cs.unlock()
	for _, t := range cs.messagesInDoubt() {
		if t.Ref != 0 && t.Queue.Messages.Name() == queue {
			all = append(all, cs.store.Entry(t.Ref))
		}
	}
	return all
}

// entries lists a queue's available messages, also if it has GET(DISABLED).
func (m *QueueManager) entries(queue string) (all []store.Entry) {
	m.lock()
	defer m.unlock()
	messages := m.store.Queue(queue)
	if messages == nil {
		return nil
	}
	cursor := store.NewCursor(messages)
	defer cursor.Rewind()
	for ref := cursor.Next(store.Match{}); ref != 0; ref = cursor.Next(store.Match{}) {
		cursor.Move(ref)
		all = append(all, m.store.Entry(ref))
	}
	return all
}
