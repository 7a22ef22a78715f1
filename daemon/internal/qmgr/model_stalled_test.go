package qmgr

import (
	"bytes"
	"encoding/binary"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A subscriber that stops reading while several times the queue manager's memory is published to it.
// It may miss publications. Nobody else may notice: neither the subscriber beside it, which keeps up,
// nor the other features, whose model has no limit on memory.

type modelStall struct {
	*model
	durable         bool
	stalled, prompt *Handle
	published       uint64 // numbers the publications
	read            uint64 // how many there had been when the stalled subscriber last caught up
}

func (x *model) addStalledSubscriber() {
	s := &modelStall{model: x, durable: x.oneIn(2)}
	s.subscribe()
	x.addStep(15, s.floodStep)
	x.addStep(1, s.catchUpStep)
	x.onFailover = append(x.onFailover, s.subscribe)
	x.onEnd = append(x.onEnd, func() {
		for _, h := range []*Handle{s.stalled, s.prompt} {
			x.ok(h.Close(mq.CloseRemoveSub))
			x.forget(x.queue(h.Name()))
		}
	})
}

func (s *modelStall) subscribe() {
	s.stalled = s.rig.subscribe(s.observer, Subscription{Topic: "flood", Name: "STALLED", Durable: s.durable})
	s.prompt = s.rig.subscribe(s.observer, Subscription{Topic: "flood"})
	s.read = s.published
	if s.queue(s.stalled.Name()) == nil {
		s.track(modelQueue{name: s.stalled.Name(), use: unmodelled, managed: true, temporary: !s.durable})
	}
	s.track(modelQueue{name: s.prompt.Name(), use: unmodelled, managed: true, temporary: true})
}

func (s *modelStall) floodStep(app *modelApp) bool {
	s.published++
	body := binary.BigEndian.AppendUint64(nil, s.published)
	body = append(body, make([]byte, modelMemory/oneOf(s.model, 8, 8, 16, 64, 1024))...)
	md := descriptor(mq.NotPersistent)
	// The copies of a persistent one are in memory too, if no subscription is durable.
	if !s.durable && !s.diskFull && s.queue(s.deadLetterQueue) == nil && s.oneIn(2) {
		md.Persistence = mq.Persistent
	}
	s.note("%s publishes number %d, of %d bytes, to the stalled subscriber's topic", app.name, s.published, len(body))
	s.ok(app.conn.Put1(s.Context(), Target{Type: mq.ObjectTopic, Topic: "flood"}, md, 0, body))
	if got, err := s.tryGet(s.prompt, mq.GetNoProperties); err != nil || !bytes.Equal(got.Body, body) {
		s.Fatalf("the subscriber that keeps up has not had confirmed publication %d: %v", s.published, err)
	}
	if q := s.queue(s.deadLetterQueue); q != nil {
		s.takeNotices(q, func(msg *Message) bool {
			letter, _, err := header.TakeDeadLetter(&msg.Descriptor, msg.Body)
			return err == nil && letter.DestQ == s.stalled.Name()
		})
	}
	return true
}

// catchUpStep has the stalled subscriber read. It must have the first publication since it last did, and
// any others once and in order.
func (s *modelStall) catchUpStep(*modelApp) bool {
	if s.read == s.published || !s.oneIn(3) {
		return false
	}
	s.note("the stalled subscriber catches up")
	for last := s.read; ; {
		got, err := s.tryGet(s.stalled, mq.GetNoProperties)
		if err != nil && last > s.read {
			s.fails(err, mq.NoMsgAvailable)
			break
		}
		s.ok(err)
		number := binary.BigEndian.Uint64(got.Body)
		if number <= last || number > s.published || last == s.read && number != last+1 {
			s.Fatalf("the stalled subscriber has publication %d after %d", number, last)
		}
		last = number
	}
	s.read = s.published
	return true
}
