package store

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

// A DeliveryWindow says which of a queue's persistent messages an application may have seen. It is
// stored as a channel record with the role Control, under a name that no channel can have and with the
// queue's id as the partner. A release that does not know it keeps it and does nothing with it. The
// record's receiver text is, for each lane:
//
//	+------+-------------+
//	| size | redelivered |
//	+------+-------------+
type DeliveryWindow struct {
	QueueID uint64
	// Size is how many messages at the front of each lane the active instance may have delivered. A
	// message only ever moves toward the front, so one that was inside the window stays there.
	Size [mq.MaxPriority + 1]int
	// Redelivered is, for each lane, the last message that was inside the window of an earlier tenure.
	Redelivered [mq.MaxPriority + 1]ha.LSN
}

const deliveryWindowName = "*DELIVERED"

// Blank reports whether there is nothing to remember.
func (w *DeliveryWindow) Blank() bool { return *w == DeliveryWindow{QueueID: w.QueueID} }

// AppendDeliveryWindow encodes a queue's delivery window. A blank one deletes it.
func AppendDeliveryWindow(b []byte, w *DeliveryWindow) []byte {
	c := Channel{ChannelKey: ChannelKey{Control, deliveryWindowName, strconv.FormatUint(w.QueueID, 10)}}
	if !w.Blank() {
		var lanes []byte
		for lane, size := range w.Size {
			lanes = binary.AppendUvarint(binary.AppendUvarint(lanes, uint64(size)), uint64(w.Redelivered[lane]))
		}
		c.Last.ID, c.Receiver = w.QueueID, string(lanes)
	}
	return AppendChannel(b, &c, nil, nil)
}

func decodeDeliveryWindow(c *Channel) DeliveryWindow {
	w, r := DeliveryWindow{QueueID: c.Last.ID}, reader{rest: []byte(c.Receiver)}
	for lane := range w.Size {
		w.Size[lane], w.Redelivered[lane] = int(r.number(math.MaxInt)), ha.LSN(r.number(math.MaxUint64))
	}
	return w
}

// InheritDeliveryWindows begins a tenure. It marks the messages inside the stored windows as
// redelivered, and returns the windows that are to replace those, whose sizes are zero.
func (s *Store) InheritDeliveryWindows() (windows []DeliveryWindow) {
	for key, c := range s.channels {
		if key.Name != deliveryWindowName {
			continue
		}
		old := decodeDeliveryWindow(&c.Channel)
		w := DeliveryWindow{QueueID: old.QueueID}
		if q := s.queues[w.QueueID]; q != nil {
			for i := range q.lanes {
				l := &q.lanes[i]
				l.redelivered = max(old.Redelivered[i], s.nodes.lastWithin(l, old.Size[i]))
				w.Redelivered[i] = l.redelivered
			}
		}
		windows = append(windows, w)
	}
	return windows
}

// lastWithin returns the LSN of the last of a lane's first so many messages, or zero.
func (s *slab) lastWithin(l *lane, size int) ha.LSN {
	if size == 0 || l.length == 0 {
		return 0
	}
	ref := l.tail
	if size < l.length {
		ref = l.head
		for range size - 1 {
			ref = s.at(ref).next
		}
	}
	return ha.LSN(s.at(ref).lsn)
}

// ForgetRedelivered takes out of a window what no longer applies to any message.
func (s *Store) ForgetRedelivered(w *DeliveryWindow) {
	q := s.queues[w.QueueID]
	for lane, last := range w.Redelivered {
		if last != 0 && (q == nil || q.lanes[lane].length == 0 || s.nodes.lastWithin(&q.lanes[lane], 1) > last) {
			w.Redelivered[lane] = 0
		}
	}
}

// maxCounted bounds the messages that Position steps over.
const maxCounted = 1024

// Position returns an available message's lane and its place there, from 1. It may overstate the place
// if that is deep in the lane, or if the answer still lies within the window.
func (s *Store) Position(ref Ref, w *DeliveryWindow) (lane, place int) {
	n := s.nodes.at(ref)
	lane = int(n.lane)
	l := &s.slots[n.slot].lanes[lane]
	place = l.length
	for counted := 1; counted <= maxCounted; counted++ {
		if ref == l.first { // whatever is ahead of this one is unavailable
			place = min(place, counted+l.length-l.available)
		}
		ref = s.nodes.at(ref).prev
		if ref == 0 {
			return lane, counted
		}
		if place <= w.Size[lane] {
			break
		}
	}
	return lane, place
}

// MarkRedelivered marks a message and leaves its backout count, ahead of the record that makes that
// durable: a backouts record with the count zero.
func (s *Store) MarkRedelivered(ref Ref) { s.raised[ref] = s.Entry(ref).Backouts }
