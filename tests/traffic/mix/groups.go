package mix

import (
	"context"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// A group is put in any order, a message at a time. It comes whole and in sequence, and not before.
var groups = feature{
	name:        "groups",
	definitions: "DEFINE QLOCAL(GROUPED)\n",
	start:       func(a *application) exercise { return &grouped{application: a, queue: a.open("GROUPED", readWrite)} },
}

type grouped struct {
	*application
	queue *client.Queue
	id    client.ID
	// members are the group's messages in sequence, and unsent the places of those still to be put.
	members []ledger.Message
	unsent  []int
}

func (x *grouped) produce(ctx context.Context) error {
	if len(x.members) == 0 {
		size := 1 + x.random.IntN(4)
		x.id = idOf(ledger.Message{Queue: "group", Number: x.number})
		x.members, x.unsent = make([]ledger.Message, size), x.random.Perm(size)
	}
	if len(x.unsent) == 0 {
		return nil
	}
	place := x.unsent[0]
	m, err := x.send(ctx, x.queue, "member", func(_ ledger.Message, message *client.Message) {
		message.GroupID, message.Sequence, message.Flags = x.id, 1+place, client.InGroup
		if place == len(x.members)-1 {
			message.Flags |= client.LastInGroup
		}
	})
	if err == nil {
		x.members[place], x.unsent = m, x.unsent[1:]
	}
	return err
}

func (x *grouped) consume(ctx context.Context, _ bool) error {
	options := client.GetOptions{LogicalOrder: true, WholeGroups: true}
	if len(x.unsent) > 0 || len(x.members) == 0 {
		return expectNone(ctx, x.queue, options)
	}
	err := x.transact(ctx, func() error {
		for _, m := range x.members {
			if _, err := expect(ctx, x.queue, options, m); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	x.members = nil
	return expectNone(ctx, x.queue, client.GetOptions{})
}
