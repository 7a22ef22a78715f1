//go:build scale

package scale

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

const (
	queuePairs = 10
	// requesters is also the number of responders.
	requesters = 50
)

// A party is a requester or a responder, on a connection of its own.
type party struct {
	conn    *client.Conn
	in, out *client.Queue
}

func newParty(b *testing.B, g *rig.Group, in, out string) (p party) {
	var err error
	p.conn = connect(b, g)
	p.in, err = p.conn.Open(b.Context(), in, client.OpenOptions{Input: true})
	must(b, err)
	p.out, err = p.conn.Open(b.Context(), out, client.OpenOptions{Output: true})
	must(b, err)
	return p
}

// ask makes one round trip, in two units of work.
func (p party) ask(ctx context.Context, body []byte) error {
	id, err := p.out.Put(ctx, &client.Message{Body: body}, client.PutOptions{Syncpoint: true})
	if err := errors.Join(err, p.conn.Commit(ctx)); err != nil {
		return err
	}
	reply, err := p.in.Get(ctx, client.GetOptions{CorrelID: id, Wait: rig.Patience, Syncpoint: true})
	if err == nil && !bytes.Equal(reply.Body, body) {
		err = errors.New("a reply differs from its request")
	}
	return errors.Join(err, p.conn.Commit(ctx))
}

// answer sends a request back, in one unit of work.
func (p party) answer(ctx context.Context) error {
	request, err := p.in.Get(ctx, client.GetOptions{Wait: client.WaitForever, Syncpoint: true})
	if err != nil {
		return err
	}
	_, err = p.out.Put(ctx, &client.Message{Body: request.Body, CorrelID: request.ID}, client.PutOptions{Syncpoint: true})
	return errors.Join(err, p.conn.Commit(ctx))
}

// An exchange is a queue manager with responders at work, and requesters at rest.
type exchange []party

func newExchange(b *testing.B, options rig.Options) (e exchange) {
	g := rig.Start(b, options)
	for n := range queuePairs {
		g.MQSC(fmt.Sprintf("DEFINE QLOCAL(REQUEST%d) DEFPSIST(YES) DEFSOPT(SHARED)\nDEFINE QLOCAL(REPLY%[1]d) "+
			"DEFPSIST(YES) DEFSOPT(SHARED)", n))
	}
	var responders sync.WaitGroup
	for n := range requesters {
		requests, replies := fmt.Sprint("REQUEST", n%queuePairs), fmt.Sprint("REPLY", n%queuePairs)
		e = append(e, newParty(b, g, replies, requests))
		responder := newParty(b, g, requests, replies)
		responders.Go(func() {
			var err error
			for err == nil {
				err = responder.answer(b.Context())
			}
			if b.Context().Err() == nil {
				b.Error(err)
			}
		})
	}
	b.Cleanup(responders.Wait)
	return e
}

// rate returns the round trips a second that the requesters make.
func (e exchange) rate(b *testing.B, size int) float64 {
	var trips atomic.Int64
	var asking sync.WaitGroup
	start := time.Now()
	for _, requester := range e {
		body := randomBody(size)
		asking.Go(func() {
			for ; time.Since(start) < sampleTime; trips.Add(1) {
				if err := requester.ask(b.Context(), body); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	asking.Wait()
	return float64(trips.Load()) / time.Since(start).Seconds()
}

// BenchmarkRequestReply is the workload of IBM's performance reports: persistent requests and replies
// on ten pairs of queues, all under syncpoint.
func BenchmarkRequestReply(b *testing.B) {
	trials := trials{}
	for name, e := range map[string]exchange{"group": newExchange(b, rig.Options{}),
		"single": newExchange(b, rig.Options{Single: true})} {
		for _, kilobytes := range []int{2, 20, 200} {
			trials[fmt.Sprintf("%s-%dKB-trips/s", name, kilobytes)] = func() float64 { return e.rate(b, kilobytes<<10) }
		}
	}
	trials.interleave(b)
}
