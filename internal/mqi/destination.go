package mqi

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// destinationCheckTimeout bounds the trial of a member.
const destinationCheckTimeout = 15 * time.Second

// checkDestination tries a member on a separate connection, while the sessions go on working. It fails unless the
// member is in the client's table, admits the client, and opens each of the sessions' queues.
func (d *dialer) checkDestination(ctx context.Context, members []*Conn, from *link, to destination) error {
	ctx, cancel := context.WithTimeout(ctx, destinationCheckTimeout)
	defer cancel()
	hello := wire.Hello{Balancing: wire.Balancing{Flags: wire.BalanceScout}}
	_, _ = rand.Read(hello.Session[:]) // it never fails
	var refusal error
	l, err := d.find(ctx, reconnectCriteria{after: from, to: &to, adopt: func(l *link) error {
		if err := d.loginAs(l, hello, wire.Resume{}); err != nil {
			return err
		}
		for _, q := range queuesToTry(members) {
			var err error
			if refusal, err = l.tryOpen(q); err != nil {
				return err
			} else if refusal != nil {
				break
			}
		}
		new(wire.API).Code(l.begin(wire.TypeDisconnect, 0))
		_, _, err := l.exchange(wire.TypeDisconnect)
		return err
	}})
	if err != nil {
		return err
	}
	l.abort(errClosed())
	return refusal
}

// queuesToTry returns the sessions' queues, without second handles to their dynamic queues, which a move recreates.
func queuesToTry(members []*Conn) (queues []*Queue) {
	dynamic := map[string]bool{}
	for _, c := range members {
		c.mu.Lock()
		for q := range c.queues {
			queues, dynamic[q.name] = append(queues, q), dynamic[q.name] || q.model != ""
		}
		c.mu.Unlock()
	}
	return slices.DeleteFunc(queues, func(q *Queue) bool { return q.model == "" && dynamic[q.name] })
}

// tryOpen opens a queue and closes it, and deletes one that it has made from a model.
func (l *link) tryOpen(q *Queue) (refused, err error) {
	name, closing := q.name, mq.CloseOptions(0)
	if q.model != "" {
		name, closing = q.model, mq.CloseDelete
	}
	out := l.begin(wire.TypeOpen, 0)
	new(wire.API).Code(out)
	q.codeOpen(out, name, q.name, "")
	handle, refused, err := l.exchange(wire.TypeOpen)
	if err != nil || refused != nil {
		// it is left from an earlier connection there
		return when(!errors.Is(refused, mq.ObjectAlreadyExists), refused), err
	}
	out = l.begin(wire.TypeClose, 0)
	(&wire.API{Handle: handle}).Code(out)
	wire.Word(out, &closing)
	_, _, err = l.exchange(wire.TypeClose)
	return nil, err
}

// exchange ends the call that has been begun on a link that is not in use, and reads its reply.
func (l *link) exchange(t wire.Type) (handle wire.Handle, refused, err error) {
	l.out.End(nil)
	l.out.Flush()
	return l.expectReply(t, nil)
}
