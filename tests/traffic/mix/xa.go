package mix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// A branch moves a message, often with a delivery delay, and is left in doubt until the next round. So nearly every
// fault meets a prepared branch, which must stay listed and hidden, and then commit or roll back whole.
var xaBranches = feature{
	name:        "XA",
	definitions: "DEFINE QLOCAL(XA.IN)\nDEFINE QLOCAL(XA.OUT)\n",
	start: func(a *application) exercise {
		return &coordinator{
			application: a,
			in:          backlog{application: a, queue: a.open("XA.IN", readWrite)},
			out:         backlog{application: a, queue: a.open("XA.OUT", readWrite)},
		}
	},
}

type coordinator struct {
	*application
	in, out backlog
	inDoubt []client.XID // one at most
	made    ledger.Message
}

func (x *coordinator) produce(ctx context.Context) error {
	if err := x.complete(ctx); err != nil {
		return err
	}
	if len(x.in.due) == 0 {
		if err := x.in.add(ctx, "in", nil); err != nil {
			return err
		}
	}
	x.number++
	xa, xid := x.conn.XA(), client.XID{Global: fmt.Sprint(x.number)}
	if err := xa.Start(ctx, xid, 0); err != nil {
		return err
	}
	workErr := x.move(ctx)
	err := xa.End(ctx, xid)
	if err == nil && workErr == nil {
		_, err = xa.Prepare(ctx, xid)
		if err == nil {
			x.inDoubt = []client.XID{xid}
		}
	} else if err := xa.Rollback(ctx, xid); err != nil {
		return err
	}
	if errors.Is(err, client.ErrXAConnectionLost) && x.mix.traffic.Unexpected(workErr) == nil {
		return client.ErrBackedOut
	} else if err != nil {
		return err
	}
	return workErr
}

func (x *coordinator) move(ctx context.Context) error {
	if _, err := expect(ctx, x.in.queue, client.GetOptions{}, x.in.due[0]); err != nil {
		return err
	}
	var message *client.Message
	x.made, message = x.newMessage("out")
	message.CorrelID = idOf(x.made)
	delay := time.Duration(x.random.IntN(3)) * restTime
	_, err := x.out.queue.Put(ctx, message, client.PutOptions{Syncpoint: true, DeliveryDelay: delay})
	return err
}

// complete commits or rolls back the branch in doubt, which no fault may keep it from.
func (x *coordinator) complete(ctx context.Context) error {
	if listed, err := x.conn.XA().Recover(ctx); err != nil {
		return err
	} else if !slices.Equal(listed, x.inDoubt) {
		return fmt.Errorf("the branches in doubt are %v, and should be %v", listed, x.inDoubt)
	}
	if len(x.inDoubt) == 0 {
		return nil
	}
	if err := expectNone(ctx, x.in.queue, client.GetOptions{}); err != nil {
		return err
	}
	xid := x.inDoubt[0]
	x.inDoubt = nil
	if x.random.IntN(4) == 0 {
		return x.conn.XA().Rollback(ctx, xid)
	}
	x.in.due, x.out.due = x.in.due[1:], append(x.out.due, x.made)
	return x.conn.XA().Commit(ctx, xid)
}

func (x *coordinator) consume(ctx context.Context, all bool) error {
	if all {
		if err := x.complete(ctx); err != nil {
			return err
		}
		if err := x.in.consume(ctx, true); err != nil {
			return err
		}
	}
	byID := func(m ledger.Message) client.GetOptions { return client.GetOptions{CorrelID: idOf(m)} }
	return x.out.consumeArrived(ctx, all, byID)
}
