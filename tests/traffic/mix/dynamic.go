package mix

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// A temporary queue gives back its own reply and no other queue's message, and ends with its handle.
var temporaryQueues = feature{
	name:        "temporary-queues",
	definitions: "DEFINE QMODEL(TEMPORARY.MODEL) DEFTYPE(TEMPDYN)\n",
	start:       func(a *application) exercise { return &temporary{application: a} },
}

type temporary struct {
	*application
	queue *client.Queue
	reply ledger.Message
	// link is the count of breaks when the queue was made. After another, the reply may be gone.
	link int64
}

func (x *temporary) produce(ctx context.Context) (err error) {
	if x.queue != nil {
		return nil
	}
	x.link = x.breaks.Load()
	if x.queue, err = x.conn.Open(ctx, "TEMPORARY.MODEL", readWrite); err != nil {
		return err
	}
	if err := expectNone(ctx, x.queue, client.GetOptions{CorrelID: commonID}); err != nil {
		return err
	}
	var message *client.Message
	x.reply, message = x.newMessage("reply")
	message.Persistence = client.NotPersistent
	_, err = x.queue.Put(ctx, message, client.PutOptions{})
	if errors.Is(err, client.ErrCallInterrupted) {
		x.link = -1
		return nil
	}
	return err
}

func (x *temporary) consume(ctx context.Context, all bool) error {
	if x.queue == nil || x.toLeave(all) > 2 {
		return nil
	}
	queue := x.queue
	x.queue = nil
	switch message, err := queue.Get(ctx, client.GetOptions{CorrelID: commonID}); {
	case errors.Is(err, client.ErrNoMessage) && x.breaks.Load() != x.link, errors.Is(err, client.ErrCallInterrupted):
	case err != nil:
		return fmt.Errorf("getting %q: %w", x.reply, err)
	case !bytes.Equal(message.Body, x.reply.Body(len(message.Body))):
		return fmt.Errorf("%s gave %.40q in place of %q", queue.Name(), message.Body, x.reply)
	}
	if err := queue.Close(ctx); err != nil {
		return err
	}
	return x.expectGone(ctx, queue.Name())
}

// expectGone fails if a queue can still be opened.
func (a *application) expectGone(ctx context.Context, name string) error {
	_, err := a.conn.Open(ctx, name, client.OpenOptions{Inquire: true})
	if err == nil {
		return fmt.Errorf("%s has outlived its deletion", name)
	}
	return except(err, client.ErrUnknownObject)
}

// A permanent dynamic queue keeps its messages until it is deleted, and its successor of the same name
// starts empty.
var dynamicQueues = feature{
	name:        "dynamic-queues",
	definitions: "DEFINE QMODEL(PERMANENT.MODEL) DEFTYPE(PERMDYN)\n",
	start:       func(a *application) exercise { return &dynamic{backlog{application: a}} },
}

const dynamicName = "DYNAMIC.QUEUE"

type dynamic struct{ backlog }

func (x *dynamic) produce(ctx context.Context) (err error) {
	for x.queue == nil {
		options := readWrite
		options.DynamicName = dynamicName
		x.queue, err = x.conn.Open(ctx, "PERMANENT.MODEL", options)
		if errors.Is(err, client.ErrCallInterrupted) {
			err = x.remove(ctx)
		}
		if err != nil {
			return err
		}
	}
	return x.add(ctx, "dynamic", nil)
}

// remove deletes the queue, if a call of unknown outcome has left it.
func (x *dynamic) remove(ctx context.Context) error {
	if err := except(x.mqsc(ctx, "DELETE QLOCAL("+dynamicName+") PURGE"), client.ErrCommandFailed); err != nil {
		return err
	}
	return x.expectGone(ctx, dynamicName)
}

func (x *dynamic) consume(ctx context.Context, all bool) error {
	if x.queue == nil {
		return nil
	}
	if err := x.backlog.consume(ctx, all); err != nil || x.random.IntN(3) > 0 {
		return err
	}
	err := x.queue.Delete(ctx, client.DeleteOptions{Purge: true})
	x.queue, x.due = nil, nil
	if errors.Is(err, client.ErrCallInterrupted) {
		return x.remove(ctx)
	} else if err != nil {
		return err
	}
	return x.expectGone(ctx, dynamicName)
}
