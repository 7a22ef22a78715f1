package clientcmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	sampleWait = 15 * time.Second
	getHelp    = "A message is removed only once it has been printed. It ends after 15 seconds without one.\n"
)

var amqsget = cli.Command{
	Name: "amqsget", Usage: getUsage, Help: getHelp + exitHelp, HandlesSignals: true,
	Summary: "Get and print the messages on a queue of this host.",
	Run:     getSample("AMQSGET0", local, sampleWait),
}

var amqsgetc = cli.Command{
	Name: "amqsgetc", Usage: getUsage, Help: getHelp + exitHelp + "\n" + remoteHelp, HandlesSignals: true,
	Summary: "Get and print the messages on a queue, as a client.",
	Run:     getSample("AMQSGET0", remote, sampleWait),
}

var amqsghac = cli.Command{
	Name: "amqsghac", Usage: sampleUsage, Help: remoteHelp, HandlesSignals: true,
	Summary: "Get and print messages for ever, and show reconnections.",
	Run:     getSample("AMQSGHAC", reconnecting, client.WaitForever),
}

func getSample(banner string, mode connectMode, wait time.Duration) func(context.Context, *cli.Call) error {
	return func(ctx context.Context, call *cli.Call) error {
		return runSample(ctx, call, banner, mode, client.OpenOptions{Input: true},
			func(s *sample, ctx context.Context) error { return s.printMessages(ctx, wait) })
	}
}

// printMessages gets, prints and then commits, so neither a failover nor a failed write loses a
// message. One whose commit failed may come again, and is not printed twice.
func (s *sample) printMessages(ctx context.Context, wait time.Duration) error {
	var inDoubt *client.Message
	for {
		m, err := s.queue.Get(ctx, client.GetOptions{Wait: wait, Syncpoint: true})
		switch {
		case errors.Is(err, client.ErrNoMessage):
			return s.printf("no more messages\n")
		case err != nil && ctx.Err() != nil:
			return nil
		case err != nil:
			return s.failed("MQGET", err)
		case sameMessage(m, inDoubt):
			inDoubt = nil
		default:
			text, unconverted := textToPrint(m)
			if unconverted != nil {
				fmt.Fprintf(s.call.Stderr, "Warning: message %v is printed as it is: %v\n", m.ID, unconverted)
			}
			if err := s.printf("message <%s>\n", text); err != nil {
				return fmt.Errorf("a message stays on the queue, since it could not be printed: %w", err)
			}
		}
		// A signal must not leave a printed message on the queue.
		switch err := s.conn.Commit(context.WithoutCancel(ctx)); {
		case errors.Is(err, client.ErrBackedOut), errors.Is(err, client.ErrCallInterrupted):
			inDoubt = m
		case err != nil:
			return s.failed("MQCMIT", err)
		}
	}
}

// textToPrint returns a message's body without an MQRFH2, and in UTF-8 if its format has a conversion.
// An error says why text has stayed in its own character set.
func textToPrint(m *client.Message) ([]byte, error) {
	md := mq.Descriptor{Format: m.Format, CCSID: int32(m.CCSID), Encoding: int32(m.Encoding)}
	_, _, body := header.Split(&md, m.Body)
	text, err := header.Convert(&md, body, ccsid.UTF8)
	if errors.Is(err, mq.FormatError) {
		return text, nil
	}
	return text, err
}

func sameMessage(a, b *client.Message) bool {
	return b != nil && a.ID == b.ID && a.PutTime.Equal(b.PutTime) && bytes.Equal(a.Body, b.Body)
}
