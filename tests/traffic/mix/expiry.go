package mix

import (
	"context"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// A message that expires comes back once as its report, and those with time left stay beside it.
var expiry = feature{
	name:        "expiry",
	definitions: "DEFINE QLOCAL(EXPIRING)\nDEFINE QLOCAL(EXPIRED)\n",
	start: func(a *application) exercise {
		return &expiring{
			lasting: backlog{application: a, queue: a.open("EXPIRING", readWrite)},
			expired: backlog{application: a, queue: a.open("EXPIRED", readWrite)},
		}
	},
}

type expiring struct{ lasting, expired backlog }

func (x *expiring) produce(ctx context.Context) error {
	a := x.lasting.application
	if a.random.IntN(3) == 0 {
		return x.lasting.add(ctx, "lasting", func(_ ledger.Message, message *client.Message) { message.Expiry = time.Hour })
	}
	m, err := a.send(ctx, x.lasting.queue, "brief", func(m ledger.Message, message *client.Message) {
		message.Expiry, message.CorrelID = time.Duration(1+a.random.IntN(8))*100*time.Millisecond, idOf(m)
		message.Report, message.ReplyToQueue = client.ReportExpiryWithFullData|client.ReportPassCorrelID,
			x.expired.queue.Name()
	})
	if err == nil {
		x.expired.due = append(x.expired.due, m)
	}
	return err
}

func (x *expiring) consume(ctx context.Context, all bool) error {
	byID := func(m ledger.Message) client.GetOptions { return client.GetOptions{CorrelID: idOf(m)} }
	if err := x.expired.consumeArrived(ctx, all, byID); err != nil {
		return err
	}
	b := &x.lasting
	for leave := b.toLeave(all); len(b.due) > leave; b.due = b.due[1:] {
		if err := b.take(ctx, b.queue, client.GetOptions{CorrelID: commonID}, b.due[0]); err != nil {
			return err
		}
	}
	if !all {
		return nil
	}
	return expectNone(ctx, b.queue, client.GetOptions{})
}
