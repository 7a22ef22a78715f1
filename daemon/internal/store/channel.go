package store

import (
	"encoding/binary"
	"math"

	"github.com/troika-mq/troika/ha"
)

// A ChannelRole says which of a channel's states a record holds.
type ChannelRole byte

// The roles.
const (
	Sending   ChannelRole = 1 + iota
	Receiving             // one for each sending queue manager
	Control               // what an administrator last asked of the channel
)

// A ChannelKey names one state of a channel. Only Receiving has a Partner.
type ChannelKey struct {
	Role          ChannelRole
	Name, Partner string
}

// A Batch is the first Count messages of the batch with this ID. Sequence is the last one's number.
type Batch struct {
	ID              uint64
	Sequence, Count uint32
}

// ChannelFlags are the switches of a Channel.
type ChannelFlags byte

// The flags.
const (
	ChannelStarted  ChannelFlags = 1 << iota // Control
	ChannelStopped                           // Control
	ChannelReset                             // Sending: the receiver is to take over Last.Sequence
	ChannelRestored                          // Sending: a backup had messages for it, so it waits for a reset
)

// A Channel is what a channel between queue managers must not forget.
//
//	+------+------+---------+-------+----------+------+---------+-------------------+--------+--------+
//	| role | name | partner | flags | receiver | last | doubted | an LSN or 0 for   | reveal | remove |
//	|      |      |         |       |          |      |         | each doubted one  |        |        |
//	+------+------+---------+-------+----------+------+---------+-------------------+--------+--------+
//
// A batch is its id, sequence number and count. The record is also a commit of the last two lists.
// It is kept until the next with its key, unless it holds nothing but the key.
type Channel struct {
	ChannelKey
	Flags ChannelFlags
	Last  Batch // committed

	// These concern Sending. The Doubted batch went to Receiver. It has a Count only while in doubt.
	Receiver string
	Doubted  Batch
	Messages []ha.LSN // its own, in the order of sending; zero for a non-persistent one
}

// InDoubt reports whether a batch may or may not have been committed by the receiver.
func (c *Channel) InDoubt() bool { return c.Doubted.Count > 0 }

// Blank reports whether there is nothing to remember.
func (c *Channel) Blank() bool { return c.Flags == 0 && c.Last == Batch{} && !c.InDoubt() }

type keptChannel struct {
	Channel
	lsn ha.LSN
}

// AppendChannel encodes a channel's state, and a commit that happens with it. Both lists must ascend.
func AppendChannel(b []byte, c *Channel, reveal, remove []ha.LSN) []byte {
	b = append(appendPrefix(b, typeChannel, 0, CallID{}), byte(c.Role))
	b = appendText(append(appendText(appendText(b, c.Name), c.Partner), byte(c.Flags)), c.Receiver)
	for _, batch := range [...]Batch{c.Last, c.Doubted} {
		b = binary.AppendUvarint(b, batch.ID)
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(batch.Sequence)), uint64(batch.Count))
	}
	for _, lsn := range c.Messages {
		b = binary.AppendUvarint(b, uint64(lsn))
	}
	return appendLSNs(appendLSNs(b, reveal), remove)
}

func (rec *record) decodeChannel(r *reader) {
	c := &Channel{ChannelKey: ChannelKey{ChannelRole(r.number(uint64(Control))), string(r.text()), string(r.text())}}
	c.Flags, c.Receiver = ChannelFlags(r.number(uint64(ChannelRestored<<1-1))), string(r.text())
	for _, batch := range [...]*Batch{&c.Last, &c.Doubted} {
		*batch = Batch{r.number(math.MaxUint64), uint32(r.number(math.MaxUint32)), uint32(r.number(math.MaxUint32))}
	}
	for n := c.Doubted.Count; n > 0 && !r.damaged; n-- {
		c.Messages = append(c.Messages, ha.LSN(r.number(math.MaxUint64)))
	}
	rec.channel = c
	rec.reveal = r.lsns(rec.reveal)
	rec.remove = r.lsns(rec.remove)
}

func (a applier) saveChannel(lsn ha.LSN, rec *record) error {
	key := rec.channel.ChannelKey
	if old, ok := a.channels[key]; ok {
		a.retention.Drop(old.lsn)
		delete(a.channels, key)
	}
	if !rec.channel.Blank() {
		a.channels[key] = keptChannel{*rec.channel, lsn}
		a.retention.Keep(lsn)
	}
	return a.commit(lsn, rec)
}

// Channels returns every channel state, in no order.
func (s *Store) Channels() []Channel {
	all := make([]Channel, 0, len(s.channels))
	for _, c := range s.channels {
		if c.Name != deliveryWindowName {
			all = append(all, c.Channel)
		}
	}
	return all
}

// Persistent returns the message whose record has this LSN and its queue, or zero if there is none.
func (s *Store) Persistent(lsn ha.LSN) (Ref, *Queue) {
	ref, err := s.message(lsn, 0)
	if err != nil {
		return 0, nil
	}
	return ref, s.slots[s.nodes.at(ref).slot]
}
