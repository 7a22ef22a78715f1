package mix

import (
	"context"
	"errors"
	"fmt"

	"github.com/troika-mq/troika/client"
)

// A message on a triggered queue always brings its trigger, though a failover loses trigger messages.
var triggers = feature{
	name: "triggers",
	definitions: `DEFINE QLOCAL(INITIATION)
DEFINE PROCESS(SERVER) APPLICID('server')
DEFINE QLOCAL(TRIGGERED) TRIGGER TRIGTYPE(FIRST) INITQ(INITIATION) PROCESS(SERVER)
`,
	start: func(a *application) exercise {
		return &triggered{
			backlog:    backlog{application: a, queue: a.open("TRIGGERED", client.OpenOptions{Output: true})},
			initiation: a.open("INITIATION", readWrite),
		}
	},
}

type triggered struct {
	backlog
	initiation *client.Queue
}

func (x *triggered) produce(ctx context.Context) error {
	// Reconnections bring extra triggers, which must not stand in for the next one.
	for len(x.due) == 0 {
		_, err := x.initiation.Get(ctx, client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			break
		} else if err := except(err, client.ErrCallInterrupted); err != nil {
			return err
		}
	}
	return x.add(ctx, "triggered", nil)
}

// consume serves the queue as a monitor and its program would. A program that leaves messages behind
// is triggered again.
func (x *triggered) consume(ctx context.Context, all bool) error {
	if len(x.due) == 0 {
		return nil
	}
	message, err := x.initiation.Get(ctx, client.GetOptions{Wait: longestWait})
	if err == nil {
		if trigger, err := message.Trigger(); err != nil || trigger.Queue != x.queue.Name() {
			return fmt.Errorf("the initiation queue gave %.60q", message.Body)
		}
	} else if !errors.Is(err, client.ErrCallInterrupted) {
		return fmt.Errorf("waiting for the trigger of %q: %w", x.due[0], err)
	}
	input, err := x.conn.Open(ctx, x.queue.Name(), readWrite)
	if err != nil {
		return err
	}
	program := backlog{x.application, input, x.due}
	err = program.consume(ctx, all)
	x.due = program.due
	if closeErr := input.Close(ctx); closeErr != nil {
		return closeErr
	}
	return err
}
