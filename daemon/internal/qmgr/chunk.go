package qmgr

import (
	"cmp"
	"context"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

// submitChunked puts a persistent message that is too long for one record. The body goes first, as
// chunks, and the message record that lists them takes them over.
func (p *put) submitChunked(ctx context.Context) error {
	c, m, q := p.h.c, p.h.c.m, p.q
	length := int64(len(p.body))
	m.lock()
	defer m.unlock()
	if err := p.admitWithReport(); err != nil {
		return err
	}
	if err := m.roomInLog(length); err != nil {
		c.unpack(p.report)
		if p.inUnit() {
			return c.abandonUnit(err)
		}
		return mq.Errorf(mq.ResourceProblem, "%v", err)
	}
	q.incoming++
	m.stagedBytes += length
	var err error
	p.head.Chunks, err = c.appendChunks(ctx, p.body, func() error { return cmp.Or(p.h.usable(false), p.h.current(), q.steady()) })
	q.incoming--
	m.stagedBytes -= length
	if m.stopped != nil {
		return m.stopped
	}
	if err != nil {
		c.unpack(p.report)
		return err
	}
	if p.inUnit() {
		c.unit.stagedBytes += length
		m.stagedBytes += length
	}
	p.body = nil
	p.encode()
	return p.accept()
}

// appendChunks keeps at most two chunks in flight, so that others' records get in between. It is
// called with the lock held, and gives it up while it waits. It discards them if it fails, or if
// obstacle finds one.
func (c *Conn) appendChunks(ctx context.Context, body []byte, obstacle func() error) (chunks []ha.LSN, err error) {
	m := c.m
	prefix := store.AppendChunk(nil)
	previous := c.caughtUp()
	for piece := range slices.Chunk(body, m.maxRecord-len(prefix)) {
		chunks = append(chunks, c.append(prefix, piece))
		current := c.caughtUp()
		m.unlock()
		if err = m.await(previous); err == nil {
			err = m.waitRoom(ctx)
		}
		m.lock()
		if m.stopped != nil {
			return nil, m.stopped
		}
		if err = cmp.Or(err, obstacle()); err != nil {
			c.discard(chunks)
			return nil, err
		}
		previous = current
	}
	return chunks, nil
}
