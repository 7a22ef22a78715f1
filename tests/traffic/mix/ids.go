package mix

import (
	"context"
	"fmt"
	"slices"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// Messages are got out of order by their ids, each once.
var ids = feature{
	name:        "ids",
	definitions: "DEFINE QLOCAL(BY.ID)\n",
	start: func(a *application) exercise {
		return &byID{backlog{application: a, queue: a.open("BY.ID", readWrite)}}
	},
}

type byID struct{ backlog }

func (x *byID) produce(ctx context.Context) error {
	return x.add(ctx, "id",
		func(m ledger.Message, message *client.Message) { message.ID, message.CorrelID = idOf(m), idOf(m) })
}

func (x *byID) consume(ctx context.Context, all bool) error {
	for leave := 3 * x.toLeave(all); len(x.due) > leave; {
		place := x.random.IntN(len(x.due))
		id := idOf(x.due[place])
		options := []client.GetOptions{{ID: id}, {CorrelID: id}, {ID: id, CorrelID: id}}[x.random.IntN(3)]
		if err := x.take(ctx, x.queue, options, x.due[place]); err != nil {
			return err
		}
		x.due = slices.Delete(x.due, place, place+1)
		if err := expectNone(ctx, x.queue, options); err != nil {
			return err
		}
	}
	if info, err := x.queue.Inquire(ctx); err != nil {
		return err
	} else if all && info.Depth != 0 {
		return fmt.Errorf("BY.ID holds %d messages too many", info.Depth)
	}
	return expectNone(ctx, x.queue, client.GetOptions{CorrelID: commonID})
}
