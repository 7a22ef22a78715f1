package clientcmd

import (
	"context"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
)

const (
	topicUsage     = "TOPIC [QMGR [OPTIONS]]"
	subscriberWait = 30 * time.Second
	publishHelp    = `Each line becomes one publication, with the topic's default persistence. The input ends as that of
amqsput does. ` + exitHelp
	subscribeHelp = `The subscription is not durable. In TOPIC a level that is + stands for any one level, and # for any
number. It ends after 30 seconds without a message.
` + exitHelp
)

var amqspub = cli.Command{
	Name: "amqspub", Usage: topicUsage, Help: publishHelp,
	Summary: "Publish lines from standard input on this host.",
	Run:     publisher(local),
}

var amqspubc = cli.Command{
	Name: "amqspubc", Usage: topicUsage, Help: publishHelp + "\n" + remoteHelp,
	Summary: "Publish lines from standard input, as a client.",
	Run:     publisher(remote),
}

var amqssub = cli.Command{
	Name: "amqssub", Usage: topicUsage, Help: subscribeHelp, HandlesSignals: true,
	Summary: "Subscribe to a topic on this host, and print what is published.",
	Run:     subscriber(local),
}

var amqssubc = cli.Command{
	Name: "amqssubc", Usage: topicUsage, Help: subscribeHelp + "\n" + remoteHelp, HandlesSignals: true,
	Summary: "Subscribe to a topic as a client, and print what is published.",
	Run:     subscriber(remote),
}

func publisher(mode connectMode) func(context.Context, *cli.Call) error {
	return func(ctx context.Context, call *cli.Call) error {
		args, err := call.Parse(1, 3)
		if err != nil {
			return err
		}
		var options client.PutOptions
		if len(args) == 3 {
			if options, err = publishOptions(args[2]); err != nil {
				return call.Usagef("%v", err)
			}
		}
		return runConnected(ctx, call, append(args, "")[1], "AMQSPUBA", mode, func(s *sample) error {
			s.put = options
			return s.publishLines(ctx, args[0])
		})
	}
}

func subscriber(mode connectMode) func(context.Context, *cli.Call) error {
	return func(ctx context.Context, call *cli.Call) error {
		args, err := call.Parse(1, 3)
		if err != nil {
			return err
		}
		if len(args) == 3 {
			if err := checkSubscribeOptions(args[2]); err != nil {
				return call.Usagef("%v", err)
			}
		}
		return runConnected(ctx, call, append(args, "")[1], "AMQSSUBA",
			mode, func(s *sample) error { return s.printPublications(ctx, args[0]) })
	}
}

func (s *sample) publishLines(ctx context.Context, topic string) (err error) {
	_ = s.printf("target topic is %s\n", topic) // only a lost message line is worth a failure
	if s.queue, err = s.conn.OpenTopic(ctx, topic, client.TopicOptions{}); err != nil {
		return s.failed("MQOPEN", err)
	}
	return s.putLines(ctx)
}

func (s *sample) printPublications(ctx context.Context, topic string) (err error) {
	if s.queue, err = s.conn.Subscribe(ctx, topic, client.SubscribeOptions{}); err != nil {
		return s.failed("MQSUB", err)
	}
	// tells a script that it has subscribed
	_ = s.printf("Calling MQGET : %.0f seconds wait time\n", subscriberWait.Seconds())
	return s.printMessages(ctx, subscriberWait)
}
