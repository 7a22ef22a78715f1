package clientcmd

import (
	"context"
	"errors"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
)

var amqsmhac = cli.Command{
	Name: "amqsmhac", Usage: "-s SOURCE -t TARGET [-m QMGR] [-w SECONDS]", HandlesSignals: true,
	Summary: "Move messages from one queue to another, and show reconnections.",
	Help:    "Each message moves in a unit of work of its own, so a failover neither loses nor repeats it.\n" + remoteHelp,
	Run:     runMover,
}

func runMover(ctx context.Context, call *cli.Call) error {
	source := call.Flags.String("s", "", "the `QUEUE` to get from")
	target := call.Flags.String("t", "", "the `QUEUE` to put on")
	queueManager := call.Flags.String("m", "", "the `QMGR`, or a group such as *PAY")
	seconds := call.Flags.Int("w", 900, "end after this many `SECONDS` without a message")
	switch _, err := call.Parse(0, 0); {
	case err != nil:
		return err
	case *source == "" || *target == "" || *source == *target:
		return call.Usagef("name two different queues with -s and -t")
	case *seconds < 0 || *seconds > 999_999_999:
		return call.Usagef("-w takes 0 to 999999999 seconds")
	}
	from := sampleTarget{queue: *source, queueManager: *queueManager,
		open: client.OpenOptions{Input: true, RawHeaders: true}}
	return runSampleOn(ctx, call, from, "AMQSMHAC", reconnecting,
		func(s *sample, ctx context.Context) error {
			to, err := s.conn.Open(ctx, *target, client.OpenOptions{Output: true})
			if err != nil {
				return s.failed("MQOPEN", err)
			}
			return s.moveMessages(ctx, to, time.Duration(*seconds)*time.Second)
		})
}

func (s *sample) moveMessages(ctx context.Context, to *client.Queue, wait time.Duration) error {
	for {
		switch verb, err := s.moveOne(ctx, to, wait); {
		case err == nil:
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, client.ErrNoMessage):
			return s.printf("no more messages\n")
		case errors.Is(err, client.ErrBackedOut), errors.Is(err, client.ErrCallInterrupted):
			// The message is on one queue or the other, whichever way the unit ended.
			if err := s.conn.Backout(ctx); err != nil && ctx.Err() == nil {
				return s.failed("MQBACK", err)
			}
		default:
			return s.failed(verb, err)
		}
	}
}

// moveOne returns the name of the call that failed.
func (s *sample) moveOne(ctx context.Context, to *client.Queue, wait time.Duration) (verb string, err error) {
	m, err := s.queue.Get(ctx, client.GetOptions{Wait: wait, Syncpoint: true})
	if err != nil {
		return "MQGET", err
	}
	if _, err := to.Put(ctx, m, client.PutOptions{Syncpoint: true}); err != nil {
		return "MQPUT", err
	}
	return "MQCMIT", s.conn.Commit(ctx)
}
