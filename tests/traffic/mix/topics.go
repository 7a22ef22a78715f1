package mix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// Durable subscribers get each confirmed publication once. One that is not durable does so unless its
// connection breaks, and never gets one twice, out of order, or that was backed out.
var topics = feature{
	name: "topics",
	definitions: `DEFINE QLOCAL(PRICE.AUDIT)
DEFINE SUB(PRICE.AUDIT) TOPICSTR('prices/+') DEST(PRICE.AUDIT)
`,
	start: func(a *application) exercise {
		ctx := a.mix.t.Context()
		shop := a.must(a.conn.Subscribe(ctx, "prices/#", client.SubscribeOptions{Name: "shop", Durable: true}))
		return &published{
			application: a,
			topic:       a.must(a.conn.OpenTopic(ctx, "prices/oats", client.TopicOptions{})),
			durable:     []*backlog{{application: a, queue: shop}, {application: a, queue: a.open("PRICE.AUDIT", readWrite)}},
		}
	},
}

type published struct {
	*application
	topic   *client.Queue
	durable []*backlog
	// visitor is the subscription that is not durable, and visitorDue what it has not got yet.
	visitor    *client.Queue
	visitorDue []ledger.Message
	// link is the count of breaks before the first of those was published.
	link int64
}

func (x *published) produce(ctx context.Context) (err error) {
	if len(x.visitorDue) == 0 {
		x.link = x.breaks.Load()
	}
	if x.visitor == nil {
		if x.visitor, err = x.conn.Subscribe(ctx, "prices/oats", client.SubscribeOptions{}); err != nil {
			return err
		}
	}
	m, err := x.send(ctx, x.topic, "price", nil)
	if err != nil {
		return err
	}
	for _, b := range x.durable {
		b.due = append(b.due, m)
	}
	x.visitorDue = append(x.visitorDue, m)
	return nil
}

func (x *published) consume(ctx context.Context, all bool) error {
	for _, b := range x.durable {
		if err := b.consume(ctx, all); err != nil {
			return err
		}
	}
	if x.visitor == nil {
		return nil
	}
	if err := x.consumeAsVisitor(ctx); err != nil || x.random.IntN(3) > 0 {
		return err
	}
	defer func() { x.visitor = nil }()
	return x.visitor.Close(ctx)
}

func (x *published) consumeAsVisitor(ctx context.Context) error {
	for {
		message, err := x.visitor.Get(ctx, client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			break
		} else if errors.Is(err, client.ErrCallInterrupted) && ctx.Err() == nil {
			continue
		} else if err != nil {
			return err
		}
		got, err := ledger.Parse(message.Body)
		place := slices.Index(x.visitorDue, got)
		if err != nil || place < 0 || place > 0 && x.breaks.Load() == x.link {
			return fmt.Errorf("the subscriber that is not durable got %.40q, and %q were due", message.Body, x.visitorDue)
		}
		x.visitorDue = x.visitorDue[place+1:]
	}
	if len(x.visitorDue) > 0 && x.breaks.Load() == x.link {
		return fmt.Errorf("the subscriber that is not durable missed %q on an unbroken connection", x.visitorDue)
	}
	x.visitorDue = nil
	return nil
}
