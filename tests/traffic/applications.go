package traffic

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// The messages flow like this, with one consumer on each queue as the ledger asks:
//
//	put -> ORDERS -> move -> BILLS   -> get
//	                      -> PARCELS -> stream
//	put -> EVENTS -> stream
//
// PARKED has no consumer at work, so its messages grow old.
const (
	orders  = "ORDERS"
	bills   = "BILLS"
	parcels = "PARCELS"
	events  = "EVENTS"
	parked  = "PARKED"
)

var queueNames = []string{orders, bills, parcels, events, parked}

// idleWait is how long a consumer waits for a message before it looks whether it should stop.
const idleWait = 50 * time.Millisecond

// An application has one connection, which reconnects by itself.
type application struct {
	traffic *Traffic
	conn    *client.Conn
	queues  map[string]*client.Queue
	ledger  *ledger.Ledger
	random  *rand.Rand
	// number is that of the last message it made.
	number int
	// consumer is opened by the first call of stream.
	consumer *client.Consumer
}

// A step is one round of an application's work. It reports whether something was confirmed, and
// fails on any error but those that a failover may cause, or a full disk where there is one.
type step func(ctx context.Context, a *application) (confirmed bool, err error)

// outcome is what the client's contract says that err means.
func outcome(err error) ledger.Outcome {
	switch {
	case err == nil:
		return ledger.Confirmed
	case errors.Is(err, client.ErrCallInterrupted):
		return ledger.Unknown
	}
	return ledger.Undone
}

// Unexpected returns err, unless a failover or a full disk explains it. Neither explains an unknown outcome.
func (tr *Traffic) Unexpected(err error) error {
	if errors.Is(err, client.ErrBackedOut) || errors.Is(err, ErrNoSpace) && tr.DiskFull.Load() {
		return nil
	}
	return err
}

// newMessage now and then makes a body that needs several log records.
func (a *application) newMessage(queue string) (ledger.Message, *client.Message) {
	a.number++
	m, size := ledger.Message{Queue: queue, Number: a.number}, a.random.IntN(4096)
	if a.random.IntN(300) == 0 {
		size = 100_000
	}
	return m, &client.Message{Body: m.Body(size), Persistence: client.Persistent}
}

// put pipelines a batch of puts, at a pace that the consumers can follow.
func put(queue string, batch int, pace Pace) step {
	return func(ctx context.Context, a *application) (confirmed bool, failure error) {
		interval := time.After(pace.Interval)
		defer func() { <-interval }()
		if pace.Backlog > 0 {
			if info, err := a.queues[queue].Inquire(ctx); err != nil || info.Depth >= pace.Backlog {
				return false, err
			}
		}
		record := func(m ledger.Message, err error) {
			a.ledger.Put(m, outcome(err))
			confirmed, failure = confirmed || err == nil, errors.Join(failure, a.traffic.Unexpected(err))
		}
		confirms := map[ledger.Message]*client.Confirm{}
		for range batch {
			m, message := a.newMessage(queue)
			if confirm, err := a.queues[queue].PutAsync(ctx, message, client.PutOptions{}); err != nil {
				record(m, err)
			} else {
				confirms[m] = confirm
			}
		}
		for m, confirm := range confirms {
			_, err := confirm.Wait(ctx)
			record(m, err)
		}
		return confirmed, failure
	}
}

// move makes a unit of work that gets up to most messages and, for each, puts one to every target.
// It backs a share of the units out.
func move(backoutShare float64, most int, source string, targets ...string) step {
	return func(ctx context.Context, a *application) (bool, error) {
		got, err := a.get(ctx, source, 1+a.random.IntN(most))
		if len(got) == 0 && err == nil {
			return false, nil
		}
		var made []ledger.Message
		for i := 0; i < len(got)*len(targets) && err == nil; i++ {
			m, message := a.newMessage(targets[i%len(targets)])
			made = append(made, m)
			_, err = a.queues[m.Queue].Put(ctx, message, client.PutOptions{Syncpoint: true})
		}
		if errors.Is(err, ErrNoSpace) {
			defer time.Sleep(idleWait)
		}
		if err != nil || a.random.Float64() < backoutShare {
			a.ledger.Unit(got, made, ledger.Undone)
			return false, errors.Join(a.traffic.Unexpected(err), a.traffic.Unexpected(a.conn.Backout(ctx)))
		}
		err = a.conn.Commit(ctx)
		a.ledger.Unit(got, made, outcome(err))
		return err == nil, a.traffic.Unexpected(err)
	}
}

// get gets up to n messages under syncpoint.
func (a *application) get(ctx context.Context, queue string, n int) (got []ledger.Message, err error) {
	for wait := idleWait; len(got) < n; wait = 0 {
		message, err := a.queues[queue].Get(ctx, client.GetOptions{Syncpoint: true, Wait: wait})
		if errors.Is(err, client.ErrNoMessage) {
			break
		} else if err != nil {
			return got, err
		}
		m, err := ledger.Parse(message.Body)
		if err != nil {
			return got, err
		}
		got = append(got, m)
	}
	return got, nil
}

// stream acknowledges or requeues a batch of deliveries, and then learns their outcome.
func stream(queue string) step {
	return func(ctx context.Context, a *application) (confirmed bool, err error) {
		if a.consumer == nil {
			if a.consumer, err = a.queues[queue].Consume(ctx, client.ConsumeOptions{Prefetch: 64}); err != nil {
				return false, err
			}
		}
		receipts, failure := a.receive(ctx, 1+a.random.IntN(100))
		err = a.consumer.Flush(ctx)
		for _, r := range receipts {
			result := ledger.Undone
			if r.acknowledged {
				result = outcome(r.delivery.Wait(ctx))
			}
			a.ledger.Got(r.message, result)
			confirmed = confirmed || result == ledger.Confirmed
		}
		return confirmed, errors.Join(failure, a.traffic.Unexpected(err))
	}
}

type receipt struct {
	message      ledger.Message
	delivery     *client.Delivery
	acknowledged bool
}

func (a *application) receive(ctx context.Context, n int) (receipts []receipt, err error) {
	ctx, cancel := context.WithTimeout(ctx, idleWait)
	defer cancel()
	for range n {
		delivery, err := a.consumer.Next(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			break
		} else if err != nil {
			return receipts, err
		}
		m, err := ledger.Parse(delivery.Body)
		if err != nil {
			return receipts, err
		}
		settle, acknowledge := delivery.Requeue, a.random.IntN(20) > 0
		if acknowledge {
			settle = delivery.Ack
		}
		err = settle()
		receipts = append(receipts, receipt{m, delivery, acknowledge && err == nil})
		if err != nil && !errors.Is(err, client.ErrBackedOut) {
			return receipts, err
		}
	}
	return receipts, nil
}
