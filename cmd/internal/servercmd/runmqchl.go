package servercmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mqsc"
)

var runmqchl = cli.Command{
	Name:      "runmqchl",
	Usage:     "-c CHANNEL [-m QMGR]",
	Summary:   "Start a channel that calls, and wait for its end.",
	UsageCode: exitFailed, HandlesSignals: true,
	Help: `The exit code is 0 when the channel is stopped or has been idle for its DISCINT, and 10 if the queue
manager ends. If the channel fails, the cause is printed and the exit code is 20; the queue manager
goes on retrying, as after START CHANNEL. A signal makes the channel inactive.`,
	Run: runRunmqchl,
}

func runRunmqchl(ctx context.Context, call *cli.Call) error {
	name := call.Flags.String("c", "", "the sender, server or requester `CHANNEL`")
	qm, err := parseWithQueueManager(call)
	if err != nil {
		return err
	}
	if *name == "" {
		return call.Usagef("name a channel with -c")
	}
	channel := "(" + mqsc.Quote(*name) + ")"
	if err := startCallingChannel(ctx, qm, channel); err != nil {
		return exitf(exitFailed, "Channel '%s' has not started: %w", mqsc.Printable(*name), err)
	}
	call.Printf("AMQ9002I: Channel '%s' is starting.\n", *name)
	err = awaitChannel(ctx, qm, channel)
	if ctx.Err() != nil {
		_, err = runMQSC(context.WithoutCancel(ctx), qm, "STOP CHANNEL"+channel+" STATUS(INACTIVE) IGNSTATE(YES)")
	}
	switch {
	case errors.As(err, new(client.Reason)) && control.Inspect(context.WithoutCancel(ctx), qm).State != control.Running:
		return exitf(exitWarning, "Channel '%s' has ended here, since this instance is no longer active.", *name)
	case err != nil:
		return exitf(exitFailed, "AMQ9999E: Channel '%s' ended abnormally: %w", *name, err)
	}
	call.Printf("AMQ9001I: Channel '%s' ended normally.\n", *name)
	return nil
}

func startCallingChannel(ctx context.Context, qm layout.QueueManager, channel string) error {
	found, err := displayed(ctx, qm, "DISPLAY CHANNEL"+channel)
	switch {
	case err != nil:
		return err
	case len(found) != 1:
		return errors.New("there is no such channel")
	case !slices.Contains([]string{"SDR", "SVR", "RQSTR", "CLUSSDR"}, found[0]["CHLTYPE"]):
		return fmt.Errorf("a channel of type %s only answers: it needs a listener", found[0]["CHLTYPE"])
	}
	_, err = runMQSC(ctx, qm, "START CHANNEL"+channel)
	return err
}

// awaitChannel returns when the channel has ended, with the cause if it has failed.
func awaitChannel(ctx context.Context, qm layout.QueueManager, channel string) error {
	for pause(ctx) {
		instances, err := displayed(ctx, qm, "DISPLAY CHSTATUS"+channel)
		if err != nil || len(instances) == 0 {
			return err
		}
		if status := instances[0]; slices.Contains([]string{"INACTIVE", "STOPPED", "RETRYING"}, status["STATUS"]) {
			if status["REASON"] != "" {
				return errors.New(mqsc.Printable(status["REASON"]))
			}
			return nil
		}
	}
	return nil
}
