package amqp

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/amqp/convert"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	// linkCredit is the most messages that a link may have unconfirmed.
	linkCredit = qmgr.ResendWindow
	// encodingOverhead is how much larger than the channel's MAXMSGL a message may be in AMQP's encoding.
	encodingOverhead = 4096
	// partialMessages is how many of the largest messages a connection may have begun and not ended.
	partialMessages = 4
	// maxTag is AMQP's limit on a delivery-tag.
	maxTag = 32
)

// An incoming link carries messages, or the requests of transactions, from the client.
type incoming struct {
	link
	coordinator bool
	sender      *qmgr.Deduplicator
	anonymous   bool
	mayReject   bool            // the client's source supports the outcome rejected
	missing     convert.Address // the target, if that did not exist at the attach
	last        convert.Address // what has been opened for a message
	options     convert.Options // of its address
	unanswered  int

	arriving bool
	current  request
	tag      []byte // of the current message
	payload  []byte
}

func (s *session) attachIncoming(a *attach) error {
	l := &incoming{link: link{session: s, handle: a.handle, count: a.count, limit: a.count}}
	t, err := readTerminus(a.target)
	if err != nil {
		return err
	}
	source, err := readTerminus(a.source)
	if err != nil {
		return err
	}
	// Most clients list no outcomes, and understand them all.
	l.mayReject = source.outcomes.Has("amqp:rejected:list") || !source.outcomes.Has("amqp:accepted:list")
	s.links[a.handle] = l
	var target any
	l.coordinator, l.anonymous = t.kind == codec.Coordinator, t.address == "" && !t.dynamic
	switch {
	case l.coordinator:
		target = codec.Composite(codec.Coordinator, codec.Symbols{"amqp:local-transactions"})
	case !l.anonymous:
		if l.options, err = convert.ParseOptions(t.destination().Options); err == nil {
			l.queue, err = l.openQueue(&t, mq.OpenOutput, "")
		}
		if errors.Is(err, mq.UnknownObjectName) && !t.dynamic && s.mayBeDeletedTempQueue(&t) {
			l.missing, err = t.destination(), nil
		}
	}
	if err == nil && !l.coordinator {
		target = codec.Composite(codec.Target, codec.Optional(t.address), nil, t.expiry, nil, t.dynamic, nil, t.capabilities)
		s.mu.Unlock()
		l.sender = s.conn.Deduplicate(streamName(s.container, a.name, &t))
		s.mu.Lock()
	}
	if fatal(err) {
		return err
	}
	s.send(codec.Attach, a.name, a.handle, asReceiver, uint8(a.sendMode), uint8(settleFirst), a.source, target,
		nil, nil, nil, uint64(s.maxMessage+encodingOverhead))
	if err != nil {
		fail(l, err)
	}
	l.grantCredit()
	return nil
}

// streamName identifies a link across reconnections, so that a resent message can be recognised.
func streamName(container, link string, target *terminus) string {
	return fmt.Sprintf("%q %q %q %t", container, link, target.address, target.destination().Topic)
}

// grantCredit tops the credit up once a quarter of it is spent and answered.
func (l *incoming) grantCredit() {
	window := linkCredit
	if l.sender != nil { // It must not be able to resend more than would be known again.
		window = l.sender.Window()
	}
	if !l.detached && l.credit()+l.unanswered <= window*3/4 {
		l.limit = l.count + uint32(window-l.unanswered)
		l.sendFlow(l.handle, l.count, uint32(l.credit()))
	}
}

func (l *incoming) flow(f flow) {
	if f.counted && !l.arriving {
		l.count = f.count
	}
	l.grantCredit()
	if f.echo {
		l.sendFlow(l.handle, l.count, uint32(l.credit()))
	}
}

func (l *incoming) release(orderly bool) {
	if l.detached {
		return
	}
	l.detached = true
	l.dropPayload()
	l.closeQueue()
	if l.sender != nil {
		l.sender.Close(orderly)
	}
	if l.coordinator {
		l.abandonTransaction()
	}
}

func (l *incoming) dropPayload() {
	l.partial -= len(l.payload)
	l.payload = nil
}

func (s *session) transfer(in *codec.Fields, payload []byte) error {
	s.nextIncoming++
	handle, numbered := in.Required("handle"), in.Present()
	id := in.Uint("delivery-id", 0)
	tagged, tag := in.Present(), in.Bytes("delivery-tag")
	format, settled, more := in.Uint("message-format", 0), in.Bool("settled"), in.Bool("more")
	settleMode := in.Uint("rcv-settle-mode", settleFirst)
	kind, state := in.Next().Composite()
	in.Skip(1)
	aborted := in.Bool("aborted")
	e, err := s.link(handle)
	l, ok := e.(*incoming)
	switch {
	case in.Err() != nil:
		return in.Err()
	case state.Err() != nil:
		return state.Err()
	case err != nil:
		return err
	case !ok:
		return codec.Errorf(codec.IllegalState, "a transfer came on link %d, on which the client receives", handle)
	case !l.arriving && !numbered, l.arriving && numbered && id != l.current.id:
		return codec.Errorf(codec.InvalidField,
			"a transfer lacks its delivery-id, or has another than the message that it continues")
	case !l.arriving && !tagged, l.arriving && tagged && !bytes.Equal(tag, l.tag), len(tag) > maxTag:
		return codec.Errorf(codec.InvalidField,
			"a transfer's delivery-tag is missing, has more than %d bytes, or changes within a message", maxTag)
	case settleMode != settleFirst:
		return codec.Errorf(codec.InvalidField, "a transfer has rcv-settle-mode %d, and its link has first", settleMode)
	case !l.arriving:
		l.current, l.tag = request{link: l, id: id}, append(l.tag[:0], tag...)
		if l.anonymous {
			l.current.tag = bytes.Clone(tag)
		}
	}
	first := !l.arriving
	l.arriving, l.current.settled = more && !aborted, l.current.settled || settled
	if kind == codec.TransactionalState {
		l.current.transaction, l.current.unknownTxn = s.enlist(state.Bytes("txn-id"))
	}
	switch size := len(l.payload) + len(payload); {
	case l.detached:
		l.current.transaction.fail(codec.Errorf(codec.IllegalState, "a message was sent on a link that had ended"))
	case first && l.credit() == 0:
		l.refuse(codec.Errorf(codec.TransferLimitExceeded, "a message was sent without credit"))
	case format != 0:
		l.refuse(codec.Errorf(codec.NotImplemented, "message-format %d is not AMQP's own", format))
	case size > s.maxMessage+encodingOverhead:
		l.refuse(mq.Errorf(mq.MsgTooBigForChannel,
			"a message has more than the %d bytes of the channel's MAXMSGL", s.maxMessage))
	case s.partial > partialMessages*(s.maxMessage+encodingOverhead):
		return codec.Errorf(codec.ResourceLimitExceeded,
			"unfinished messages take more than %d times the channel's MAXMSGL", partialMessages)
	case l.arriving:
		l.payload, s.partial = append(l.payload, payload...), s.partial+len(payload)
	case size == 0 && !aborted:
		l.refuse(codec.Errorf(codec.NotImplemented, "a transfer holds no message"))
	default:
		return l.complete(payload, aborted)
	}
	return nil
}

// refuse ends the link because of its current message.
func (l *incoming) refuse(cause error) {
	l.current.transaction.fail(cause)
	l.drain() // so that the client hears of the messages before it
	fail(l, l.current.describe(cause))
}

func (l *incoming) complete(payload []byte, aborted bool) error {
	if l.payload != nil {
		payload = append(l.payload, payload...)
		l.dropPayload()
	}
	l.count++
	if aborted {
		l.grantCredit()
		return nil
	}
	m, err := convert.Parse(payload)
	switch {
	case err != nil:
	case l.coordinator:
		err = l.coordinate(m.Value())
	default:
		err = l.put(&m)
	}
	if err == nil || fatal(err) {
		return err
	}
	l.current.transaction.fail(err)
	if l.current.endsLink() {
		l.refuse(err)
	} else {
		l.reject(&l.current, err)
		l.grantCredit()
	}
	return nil
}

// put hands a message to the queue manager, and does not wait for its confirm. An error is a refusal.
func (l *incoming) put(m *convert.Message) error {
	r := l.current
	if r.unknownTxn || r.transaction != nil && r.transaction != l.transaction { // it may have ended since the first frame
		return errUnknownTransaction
	}
	options, err := l.optionsFor(m)
	if err != nil {
		return err
	}
	var md mq.Descriptor
	data, err := m.ToMQ(&md, options)
	resendable := r.transaction == nil && !r.settled && m.Unique()
	if err == nil && (l.anonymous || l.missing.Name != "") {
		to := l.missing
		if l.anonymous {
			to = m.To()
		}
		err = l.relayTo(to)
		if err != nil && resendable {
			l.sender.Refused(&md, m.Digest)
		}
	}
	switch {
	case err != nil || l.ignoresInput || l.detached:
		return err
	case len(data) > l.maxMessage:
		return mq.Errorf(mq.MsgTooBigForChannel,
			"the message has %d bytes and the channel's MAXMSGL is %d", len(data), l.maxMessage)
	case l.queue.Temporary(): // JMS replies are persistent unless the application says otherwise
		md.Persistence = mq.NotPersistent
	}
	l.received++
	l.awaited.add(md.ReplyToQ, 1)
	queue, opts := l.queue, m.PutOptions()
	return l.submit(r, func() error {
		switch {
		case r.transaction != nil:
			return queue.PutAsync(l.ctx, 0, &md, opts|mq.PutSyncpoint, data)
		case resendable:
			return l.sender.PutAsync(l.ctx, queue, 0, &md, opts|mq.PutNoSyncpoint, data, m.Digest)
		default:
			return queue.PutAsync(l.ctx, 0, &md, opts|mq.PutNoSyncpoint, data)
		}
	})
}

func (l *incoming) optionsFor(m *convert.Message) (convert.Options, error) {
	if l.anonymous {
		return convert.ParseOptions(m.To().Options)
	}
	return l.options, nil
}

// relayTo opens a message's own address, and keeps it open for the next.
func (l *incoming) relayTo(to convert.Address) (err error) {
	if l.queue != nil && l.last == to {
		return nil
	}
	l.closeQueue()
	l.last, l.queue = to, nil
	queue, err := l.openAddress(to, mq.OpenOutput, "")
	l.queue = queue
	if l.detached {
		l.closeQueue()
	}
	return err
}
