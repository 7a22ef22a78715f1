package mix

import (
	"context"
	"errors"
	"fmt"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
)

// A command meets a unit of work that has put to and got from a queue which nobody has open. ALTER must
// change no message. CLEAR and DELETE must be refused, unless a failover has backed the unit out.
var administration = feature{
	name:        "administration",
	definitions: "DEFINE QLOCAL(ADMINISTERED)\n",
	start: func(a *application) exercise {
		return &administered{application: a, administrator: a.mix.traffic.Connect(nil)}
	},
}

const (
	administeredName = "ADMINISTERED"
	defineCommand    = "DEFINE QLOCAL(" + administeredName + ") REPLACE"
	clearCommand     = "CLEAR QLOCAL(" + administeredName + ")"
	deleteCommand    = "DELETE QLOCAL(" + administeredName + ") PURGE"
)

type administered struct {
	*application
	administrator *client.Conn
	due           []ledger.Message
}

// visit opens the queue for one use.
func (x *administered) visit(ctx context.Context, use func(*backlog) error) error {
	queue, err := x.conn.Open(ctx, administeredName, readWrite)
	if err != nil {
		return err
	}
	b := &backlog{x.application, queue, x.due}
	err = use(b)
	x.due = b.due
	if closeErr := queue.Close(ctx); closeErr != nil {
		return closeErr
	}
	return err
}

func (x *administered) produce(ctx context.Context) error {
	if err := x.visit(ctx, func(b *backlog) error { return b.add(ctx, "old", nil) }); err != nil {
		return err
	}
	alter := fmt.Sprintf("ALTER QLOCAL(%s) MAXDEPTH(%d) DESCR('%d')", administeredName, 100+x.random.IntN(100), x.number)
	command := []string{alter, clearCommand, deleteCommand}[x.random.IntN(3)]
	fresh, message := x.newMessage("fresh")
	err := x.visit(ctx, func(b *backlog) error {
		if _, err := expect(ctx, b.queue, client.GetOptions{}, b.due[0]); err != nil {
			return err
		}
		_, err := b.queue.Put(ctx, message, client.PutOptions{Syncpoint: true})
		return err
	})
	if err != nil {
		_ = x.conn.Backout(ctx) // The unit ends whatever the answer.
		return err
	}
	_, commandErr := x.administrator.MQSC(ctx, command)
	commitErr := x.conn.Commit(ctx)
	refused, unknown := errors.Is(commandErr, client.ErrCommandFailed), errors.Is(commandErr, client.ErrCallInterrupted)
	switch destroys := command != alter; {
	case commandErr != nil && !unknown && (!refused || !destroys):
		return fmt.Errorf("%s: %s", command, commandErr.Error())
	case commitErr == nil && commandErr == nil && destroys:
		return fmt.Errorf("%s succeeded during a unit of work that then committed", command)
	case commitErr == nil && (!unknown || !destroys):
		x.due = append(x.due[1:], fresh)
	case destroys && !refused:
		if err := x.empty(ctx, deleteCommand); err != nil {
			return err
		}
	}
	return commitErr
}

// empty runs CLEAR or DELETE with no unit open. It is then certain that no message is left.
func (x *administered) empty(ctx context.Context, command string) error {
	x.due = nil
	for ctx.Err() == nil {
		if err := x.mqsc(ctx, defineCommand); err != nil {
			return err
		}
		if _, err := x.conn.MQSC(ctx, command); err == nil {
			break
		} else if !errors.Is(err, client.ErrCallInterrupted) {
			return fmt.Errorf("%s: %w", command, err)
		}
	}
	return x.mqsc(ctx, defineCommand)
}

func (x *administered) consume(ctx context.Context, all bool) error {
	if err := x.visit(ctx, func(b *backlog) error { return b.consume(ctx, all) }); err != nil || x.random.IntN(4) > 0 {
		return err
	}
	return x.empty(ctx, []string{clearCommand, deleteCommand}[x.random.IntN(2)])
}
