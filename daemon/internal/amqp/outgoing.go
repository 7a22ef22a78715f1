package amqp

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/amqp/convert"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	// transferOverhead is more than a frame's header and a transfer performative take.
	transferOverhead = 64
	// minBufferLimit is how many bytes a connection's links may have read and not sent, however small MAXMSGL is.
	minBufferLimit = 16 << 20
)

// An outgoing link delivers a queue's messages, from a goroutine of its own.
type outgoing struct {
	link
	consumer   *qmgr.Consumer // nil for a browser
	presettled bool
	maxSize    uint64 // the client's max-message-size, or zero
	// onlyPrefetched says that what is unsettled when the client ends the link never reached its application.
	onlyPrefetched bool
	// outlastsDetach says that the client may settle deliveries after it has detached the link without closing it.
	outlastsDetach bool
	defaultOutcome outcome
	prefetch       prefetch

	postponed int // the size of a batch that waits on its queue until the connection may buffer more
	draining  bool
	flows     int
	interrupt context.CancelFunc // ends the goroutine's wait for a message
	wakeUp    chan struct{}      // ends its wait for credit
}

// A delivery is a message that the client has yet to settle.
type delivery struct {
	link *outgoing
	tag  uint64
}

func (s *session) attachOutgoing(a *attach) error {
	l := &outgoing{link: link{session: s, handle: a.handle}, maxSize: a.maxMessage}
	l.interrupt, l.wakeUp = func() {}, make(chan struct{}, 1)
	t, err := readTerminus(a.source)
	if err != nil {
		return err
	}
	s.links[a.handle] = l
	var source any
	f, err := readFilters(t.filters, t.destination().Topic)
	if err == nil {
		err = l.open(a, &t, f)
	}
	if fatal(err) {
		return err
	}
	if err == nil {
		var durability any
		if l.durable != "" {
			durability = t.durability
		}
		source = codec.Composite(codec.Source, t.address, durability, t.expiry, nil, t.dynamic, nil,
			codec.Optional(codec.Symbol(t.mode)), f.inForce, t.defaultOutcome, t.outcomes, t.capabilities)
	}
	l.presettled = a.sendMode == sendSettled || a.sendMode == sendMixed && l.consumer == nil
	l.defaultOutcome = outcome{kind: codec.Modified, failed: true}
	if !t.defaultOutcome.IsNull() {
		l.defaultOutcome = readOutcome(t.defaultOutcome)
	}
	// Qpid JMS settles whatever it has handed over before it detaches, and leaves what it had prefetched.
	l.onlyPrefetched = s.product == qpidJMS || l.defaultOutcome.kind == codec.Released
	l.outlastsDetach = s.product != qpidJMS && l.durable == "" && t.expiry.Text() != "link-detach"
	s.send(codec.Attach, a.name, a.handle, asSender, uint8(a.sendMode), uint8(a.settle), source, a.target, nil, nil,
		l.count)
	if err != nil {
		fail(l, err)
	} else {
		s.goroutines.Go(l.run)
	}
	return nil
}

// filters are those of a source that have an effect. AMQP has a client learn of the others by their
// absence from inForce.
type filters struct {
	selector string
	noLocal  bool
	inForce  any
}

func readFilters(asked codec.Value, topic bool) (f filters, err error) {
	var inForce codec.Map
	for name, filter := range asked.Pairs() {
		switch kind, content := filter.Described(); {
		case kind == codec.NoLocalFilter && topic:
			f.noLocal = true
		case kind != codec.SelectorFilter:
			continue
		case f.selector != "" || content.Bytes() == nil:
			return f, codec.Errorf(codec.InvalidField, "a link takes one selector, which is a string")
		default:
			f.selector = convert.Selector(content.Text())
		}
		inForce = append(inForce, name, filter)
		f.inForce = inForce
	}
	return f, nil
}

func (l *outgoing) open(a *attach, t *terminus, f filters) (err error) {
	if err := l.checkDynamicNode(t); err != nil {
		return err
	}
	switch {
	case t.kind != codec.Source || t.destination().Topic:
		err = l.subscribe(a, t, f)
	case t.mode == "copy":
		l.queue, err = l.openQueue(t, mq.OpenBrowse, f.selector)
		return err
	default:
		l.queue, err = l.openQueue(t, mq.OpenInputAsQueue, f.selector)
	}
	if err == nil {
		l.consumer, err = l.queue.Consume(qmgr.ConsumeRequest{Window: qmgr.MaxWindow})
	}
	return err
}

func (l *outgoing) flow(f flow) {
	l.limit, l.draining = f.count+f.credit, f.drain
	l.flows++
	if l.draining || l.credit() == 0 {
		l.interrupt()
	}
	signal(l.wakeUp)
	if f.echo && !f.drain {
		l.sendState()
	}
}

func (l *outgoing) sendState() { l.sendFlow(l.handle, l.count, uint32(l.credit()), nil, l.draining) }

func (l *outgoing) release(orderly bool) {
	if l.detached {
		return
	}
	l.detached = true
	l.interrupt()
	signal(l.wakeUp)
	l.changed.Broadcast()
	for id, d := range l.unsettled {
		if d.link == l {
			delete(l.unsettled, id)
			l.revokedBelow = l.nextDelivery
		}
	}
	switch {
	case l.consumer == nil || !orderly:
	case l.onlyPrefetched:
		l.consumer.CloseAfter(0)
	default:
		l.consumer.Detach()
	}
	l.closeQueue()
}

func (l *outgoing) canSuspend() bool {
	return l.outlastsDetach && l.consumer != nil && l.prefetch.unsettled > 0 && l.delivering == 0
}

// suspend stops the link's deliveries. Its goroutine releases it once they are settled, or after settleTimeout.
func (l *outgoing) suspend() {
	l.suspended, l.limit, l.draining = true, l.count, false
	l.suspendedLinks = append(l.suspendedLinks, l)
	l.interrupt()
	signal(l.wakeUp)
}

// paused reports whether the connection is quiescing, and so is sent no more messages except its replies.
func (l *outgoing) paused() bool {
	if l.closeCause == nil || l.consumer == nil {
		return false
	}
	_, replies := l.awaited[l.queue.Name()]
	return !replies
}

func (l *outgoing) run() {
	l.mu.Lock()
	defer l.mu.Unlock()
	var batch []qmgr.Delivery
	var wait context.Context
	for !l.detached && !l.closed {
		if l.suspended {
			l.awaitSettlement(nil)
			l.release(true)
			l.advanceQuiesce()
			break
		}
		if l.sendLimit() == 0 || l.paused() {
			l.endDrain()
			l.flush()
			l.mu.Unlock()
			select {
			case <-l.wakeUp:
			case <-l.ctx.Done():
			}
			l.mu.Lock()
			if l.ctx.Err() != nil {
				break
			}
			continue
		}
		if l.postponed > 0 && !l.mayBufferMore() {
			l.await(l.mayBufferMore)
			continue
		}
		if wait == nil || wait.Err() != nil {
			wait, l.interrupt = context.WithCancel(l.ctx)
		}
		most, draining, flows, reserved := l.sendLimit(), l.draining, l.flows, l.postponed
		l.flush()
		l.addBuffered(reserved)
		err := l.unlocked(func() (err error) {
			batch, err = l.next(wait, batch[:0], most, !draining, reserved > 0)
			return err
		})
		l.addBuffered(-reserved)
		l.postponed = 0
		switch {
		case err == nil:
			if reserved > 0 || l.mayBufferMore() {
				err = l.deliver(batch)
			} else {
				l.postpone(batch)
			}
			clear(batch)
			l.advanceQuiesce()
		case errors.Is(err, mq.NoMsgAvailable):
			err = nil
			if flows == l.flows {
				l.endDrain()
			}
		case errors.Is(err, mq.NoMsgUnderCursor):
			err = nil
		case errors.Is(err, context.Canceled) && l.ctx.Err() == nil:
			err, l.postponed = nil, reserved
		}
		if err != nil {
			l.awaitSettlement(err)
			fail(l, err)
			l.advanceQuiesce()
		}
	}
	l.flush()
}

// mayBufferMore bounds the memory of a client that has many links and does not read.
func (c *connection) mayBufferMore() bool { return c.buffered < c.bufferLimit() }

func (c *connection) bufferLimit() int { return max(partialMessages*c.maxMessage, minBufferLimit) }

// addBuffered changes the count of bytes that the links have read and not yet sent.
func (c *connection) addBuffered(bytes int) {
	if !c.mayBufferMore() {
		c.changed.Broadcast()
	}
	c.buffered += bytes
}

func sizeOf(batch []qmgr.Delivery) (bytes int) {
	for i := range batch {
		bytes += transferOverhead + len(batch[i].Body)
	}
	return bytes
}

// postpone returns a batch to its queue for want of memory. Room is reserved before the next read.
func (l *outgoing) postpone(batch []qmgr.Delivery) {
	l.postponed = sizeOf(batch)
	if l.consumer != nil {
		l.consumer.ReleaseAfter(batch[0].Tag - 1)
	}
}

// awaitSettlement gives the client time for what it has been sent, before the link ends. Otherwise the
// messages ahead of one that is too large would come again with every attach.
func (l *outgoing) awaitSettlement(cause error) {
	if l.consumer == nil || fatal(cause) {
		return
	}
	ctx, cancel := context.WithTimeout(l.ctx, l.server.settleTimeout)
	defer cancel()
	l.flush()
	_ = l.unlocked(func() error { return l.consumer.AwaitSettled(ctx) }) // what is left goes back
}

// endDrain uses up the credit, if the client has asked for that.
func (l *outgoing) endDrain() {
	if l.draining && !l.detached {
		l.count += uint32(l.credit())
		l.sendState()
		l.draining = false
	}
}

// next reads a batch. With again it is one that was postponed, and is not waited for.
func (l *outgoing) next(
	ctx context.Context, batch []qmgr.Delivery, most int, wait, again bool,
) ([]qmgr.Delivery, error) {
	if l.consumer != nil {
		return l.consumer.NextUpTo(ctx, batch, most, wait && !again)
	}
	browse := qmgr.GetRequest{Options: mq.GetBrowseNext | mq.GetPropertiesAsRFH2, Wait: -1, MaxLength: mq.MaxMessageLength}
	if again {
		browse.Options ^= mq.GetBrowseNext | mq.GetBrowseUnderCursor
	} else if wait {
		browse.Options |= mq.GetWait
	}
	m, err := l.queue.Get(ctx, browse)
	return append(batch, qmgr.Delivery{Message: m}), err
}

// An encoded message is its head and then its tail.
type encoded struct{ head, tail []byte }

// deliver sends as much of a batch as there is still credit for, and returns the rest to the queue.
func (l *outgoing) deliver(batch []qmgr.Delivery) error {
	l.delivering++
	if l.consumer != nil && (l.paused() || len(batch) > l.sendLimit()) {
		keep := min(len(batch), l.sendLimit())
		if l.paused() {
			keep = 0
		}
		l.consumer.ReleaseAfter(batch[keep].Tag - 1)
		clear(batch[keep:])
		batch = batch[:keep]
	}
	size := sizeOf(batch)
	l.addBuffered(size)
	l.holdForClient(size)
	defer func() {
		l.releaseForClient(size)
		l.delivering--
		l.addBuffered(-size)
	}()
	var messages []encoded
	var tooLarge error
	err := l.unlocked(func() error {
		messages, tooLarge = l.encode(batch)
		if !l.presettled || l.consumer == nil || len(messages) == 0 {
			return nil
		}
		tags := make([]uint64, len(messages))
		for i := range tags {
			tags[i] = batch[i].Tag
		}
		if err := l.consumer.Ack(tags...); err != nil {
			return err
		}
		return l.conn.AwaitApplied() // so that a message is delivered at most once
	})
	for i := 0; i < len(messages) && err == nil; i++ {
		l.transfer(batch[i].Tag, messages[i])
	}
	if tooLarge != nil && l.consumer != nil { // the link is at fault, not the messages
		l.consumer.ReleaseAfter(batch[len(messages)].Tag - 1)
	}
	if err != nil {
		return err
	}
	return tooLarge
}

// encode stops at a message that the link cannot carry.
func (l *outgoing) encode(batch []qmgr.Delivery) ([]encoded, error) {
	const usualHead = 96
	messages, heads := make([]encoded, 0, len(batch)), make([]byte, 0, usualHead*len(batch))
	for i := range batch {
		m, start := &batch[i], len(heads)
		var tail []byte
		heads, tail = convert.FromMQ(heads, &m.Descriptor, m.Body, l.server.qm.Name())
		switch size := len(heads) - start + len(tail); {
		case len(m.Body) > l.maxMessage:
			return messages, mq.Errorf(mq.MsgTooBigForChannel,
				"the next message has %d bytes and the channel's MAXMSGL is %d", len(m.Body), l.maxMessage)
		case l.maxSize > 0 && uint64(size) > l.maxSize:
			return messages, codec.Errorf(codec.MessageSizeExceeded,
				"the next message has %d bytes and the link's max-message-size is %d", size, l.maxSize)
		}
		messages = append(messages, encoded{heads[start:], tail})
	}
	return messages, nil
}

// transfer queues a message frame by frame, as the session's window and the backlog allow.
func (l *outgoing) transfer(tag uint64, m encoded) {
	if !l.await(func() bool { return !l.transferring && l.maySend() }) {
		return
	}
	id := l.nextDelivery
	l.nextDelivery++
	if !l.presettled {
		l.unsettled[id] = delivery{l, tag}
		l.prefetch.unsettled++
	}
	l.count++
	l.sent++
	if l.consumer != nil {
		l.awaited.add(l.queue.Name(), -1)
	}
	for room := l.frameSize - transferOverhead; ; {
		head := m.head[:min(len(m.head), room)]
		tail := m.tail[:min(len(m.tail), room-len(head))]
		m.head, m.tail = m.head[len(head):], m.tail[len(tail):]
		more := len(m.head)+len(m.tail) > 0
		l.nextOutgoing++
		l.connection.send(l.channel, codec.Composite(codec.Transfer,
			l.handle, id, binary.BigEndian.AppendUint32(nil, id), uint32(0), l.presettled, more), head, tail)
		if !more {
			break
		}
		l.transferring = true
		if !l.await(l.maySend) {
			break
		}
	}
	if l.transferring {
		l.transferring = false
		l.changed.Broadcast()
	}
}

func (l *outgoing) maySend() bool { return l.windowOpen() && l.hasRoom() }

// await reports false if the link ends before the condition holds.
func (l *outgoing) await(condition func() bool) bool {
	for !l.detached && !l.closed && !condition() {
		l.flush()
		l.changed.Wait()
	}
	return !l.detached && !l.closed
}
