package mix

import (
	"context"
	"fmt"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// A message that its consumer always requeues comes to the backout queue once.
var poison = feature{
	name:        "poison",
	definitions: "DEFINE QLOCAL(POISONED.BACKOUT)\nDEFINE QLOCAL(POISONED) BOTHRESH(2) BOQNAME(POISONED.BACKOUT)\n",
	start: func(a *application) exercise {
		x := &poisoned{source: a.open("POISONED", readWrite)}
		x.moved = backlog{application: a, queue: a.open("POISONED.BACKOUT", readWrite)}
		var err error
		x.consumer, err = x.source.Consume(a.mix.t.Context(), client.ConsumeOptions{Prefetch: 4})
		a.must(x.source, err)
		return x
	},
}

type poisoned struct {
	source   *client.Queue
	consumer *client.Consumer
	moved    backlog
}

func (x *poisoned) produce(ctx context.Context) error {
	m, err := x.moved.send(ctx, x.source, "poison",
		func(m ledger.Message, message *client.Message) { message.CorrelID = idOf(m) })
	if err == nil {
		x.moved.due = append(x.moved.due, m)
	}
	return err
}

func (x *poisoned) consume(ctx context.Context, all bool) error {
	byID := func(m ledger.Message) client.GetOptions { return client.GetOptions{CorrelID: idOf(m)} }
	for {
		if err := x.requeue(ctx); err != nil {
			return err
		}
		if err := x.moved.consumeArrived(ctx, false, byID); err != nil || !all || len(x.moved.due) == 0 {
			return err
		}
	}
}

// requeue refuses every delivery, until none comes for a moment.
func (x *poisoned) requeue(ctx context.Context) error {
	for {
		moment, cancel := context.WithTimeout(ctx, 15*time.Millisecond)
		delivery, err := x.consumer.Next(moment)
		cancel()
		if err != nil {
			return except(err, context.DeadlineExceeded)
		}
		if delivery.BackoutCount >= 2 {
			return fmt.Errorf("%.40q was delivered with a backout count of %d", delivery.Body, delivery.BackoutCount)
		}
		if err := delivery.Requeue(); err != nil {
			return err
		}
	}
}
