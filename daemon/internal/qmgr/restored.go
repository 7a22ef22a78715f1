package qmgr

import (
	"errors"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
)

// SuspectSenders follows a restore, after which the messages on a transmission queue may be ones that
// have arrived. It gives store.ChannelRestored to the cluster senders for which any wait, and drops
// each RESET that was pending, since that would overrule the receiver.
func (m *QueueManager) SuspectSenders() error {
	flags := map[string]store.ChannelFlags{}
	for _, state := range m.Channels() {
		if state.Role == store.Sending && state.Flags&store.ChannelReset != 0 {
			flags[state.Name] = 0
		}
	}
	var msg Message
	for _, entry := range m.entries(ClusterTransmitQueue) {
		if err := m.read(entry, 0, &msg); errors.Is(err, ha.ErrNotKept) { // it has expired
			continue
		} else if err != nil {
			return err
		}
		flags[strings.TrimRight(string(msg.Descriptor.CorrelID[:]), " ")] = store.ChannelRestored
	}
	delete(flags, UnresolvedChannel) // which has no receiver to agree with
	for name, flag := range flags {
		if _, err := m.UpdateChannel(SenderKey(name), func(state *store.Channel) { state.Flags = flag }); err != nil {
			return err
		}
	}
	return nil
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
	defer m.store.Rewind(cursor)
	for ref := m.store.Next(cursor, store.Match{}); ref != 0; ref = m.store.Next(cursor, store.Match{}) {
		m.store.Move(cursor, ref)
		all = append(all, m.store.Entry(ref))
	}
	return all
}
