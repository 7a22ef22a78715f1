package clientcmd

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
)

const (
	sampleUsage = "QUEUE [QMGR]"
	putUsage    = "QUEUE [QMGR [OPEN-OPTIONS [CLOSE-OPTIONS [TARGET-QMGR [DYNAMIC-QUEUE]]]]]"
	getUsage    = "QUEUE [QMGR [OPEN-OPTIONS [CLOSE-OPTIONS]]]"
	remoteHelp  = `It connects as MQSERVER says, as in MQSERVER='APP.SVRCONN/TCP/athos(1414),porthos(1414),aramis(1414)',
or by the channel table in MQCCDTURL, and follows the active instance. With a table, QMGR may be *GROUP.`
	exitHelp = "After a failure the exit code is the reason code modulo 256."
)

// A connectMode is how a sample program reaches its queue manager.
type connectMode int

const (
	local        connectMode = iota // through the Unix socket
	remote                          // as a client, riding out a failover but not an outage
	reconnecting                    // as a client that waits out any outage, and reports each step
)

// failoverTimeout is how long a program that has an end of its own waits for a new active instance.
const failoverTimeout = 30 * time.Second

// A sample is one run of a sample program: one connection and one open queue.
type sample struct {
	call  *cli.Call
	conn  *client.Conn
	queue *client.Queue
	put   client.PutOptions
	out   sync.Mutex // events come from the connection's goroutine
}

// runSample is the frame of every sample program: arguments, banners, connection and queue.
func runSample(ctx context.Context, call *cli.Call, banner string, mode connectMode, open client.OpenOptions,
	work func(*sample, context.Context) error,
) error {
	most := 4
	if mode == reconnecting {
		most = 2
	} else if open.Output {
		most = 6
	}
	args, err := call.Parse(1, most)
	if err != nil {
		return err
	}
	target := sampleTarget{queue: args[0], open: open}
	if len(args) > 1 {
		target.queueManager = strings.TrimSpace(args[1])
		if err := target.setOptionalArgs(args[2:]); err != nil {
			return call.Usagef("%v", err)
		}
	}
	return runSampleOn(ctx, call, target, banner, mode, work)
}

func runSampleOn(ctx context.Context, call *cli.Call, target sampleTarget, banner string, mode connectMode,
	work func(*sample, context.Context) error,
) error {
	return runConnected(ctx, call, target.queueManager, banner, mode, func(s *sample) (err error) {
		if target.open.Output {
			_ = s.printf("target queue is %s\n", target.queue) // only a lost message line is worth a failure
		}
		if s.queue, err = s.conn.Open(ctx, target.queue, target.open); err != nil {
			return s.failed("MQOPEN", err)
		}
		if err := work(s, ctx); err != nil {
			return err
		}
		if err := target.closeQueue(ctx, s.queue); err != nil {
			return s.failed("MQCLOSE", err)
		}
		return nil
	})
}

func runConnected(ctx context.Context, call *cli.Call, queueManager, banner string, mode connectMode,
	work func(*sample) error) error {
	s := &sample{call: call}
	call.Printf("Sample %s start\n", banner)
	who, err := sampleLogin(call)
	if err != nil {
		return call.Usagef("MQSAMP_USER_ID is set, but %v", err)
	}
	if s.conn, err = client.Connect(ctx, queueManager, who.into(s.options(mode))); err != nil {
		return s.failed("MQCONNX", err)
	}
	err = work(s)
	if closing := s.conn.Close(); err == nil && closing != nil {
		err = s.failed("MQDISC", closing)
	}
	call.Printf("Sample %s end\n", banner)
	return err
}

func (s *sample) options(mode connectMode) client.Options {
	switch mode {
	case local:
		return client.Options{Local: true, Reconnect: client.ReconnectOff}
	case remote:
		return client.Options{ReconnectTimeout: failoverTimeout}
	default:
		return client.Options{Reconnect: client.ReconnectAny, OnEvent: s.report}
	}
}

func (s *sample) printf(format string, args ...any) error {
	s.out.Lock()
	defer s.out.Unlock()
	_, err := fmt.Fprintf(s.call.Stdout, format, args...)
	return err
}

// failed prints the line that scripts look for, and returns the error that ends the program.
func (s *sample) failed(verb string, err error) error {
	reason := int(client.ReasonOf(err))
	_ = s.printf("%s ended with reason code %d\n", verb, reason)
	return cli.Exit(max(reason%256, 1), err)
}

func (s *sample) report(e client.Event) {
	var text string
	switch e.Kind {
	case client.Reconnecting:
		if e.Attempt&(e.Attempt-1) != 0 {
			return // attempts come every few milliseconds, so only numbers 1, 2, 4, 8... are shown
		}
		text = fmt.Sprintf("Connection Reconnecting (Reason: %d, Delay: %dms)",
			client.ReasonOf(e.Err), e.Delay.Milliseconds())
	case client.Reconnected:
		text = "Connection Reconnected"
	case client.ReconnectFailed:
		text = "Reconnection failed"
	default:
		return
	}
	_ = s.printf("%s : EVENT : %s\n", time.Now().Format(time.TimeOnly), text)
}
