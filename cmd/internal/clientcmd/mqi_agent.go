package clientcmd

import (
	"context"
	"fmt"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/mqi/agent"
)

var mqiAgent = cli.Command{
	Name:    "mqi-agent",
	Verb:    true,
	Summary: "Serve one program's MQI calls. The library libmqm starts it.",
	Run:     runAgent,
}

// controlDescriptor is where the library leaves the control socket.
const controlDescriptor = 3

func runAgent(ctx context.Context, call *cli.Call) error {
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	control, err := agent.Adopt(controlDescriptor)
	if err != nil {
		return fmt.Errorf("only the MQI library can start the agent: %w", err)
	}
	// systemd signals every process of a service. The program may still commit, and its end is what ends the agent.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	// A connection makes one call at a time. A spare processor would only be woken at each hand-over, to find no work.
	used, most := 1, runtime.GOMAXPROCS(1)
	return agent.Serve(ctx, control, func(connections int) {
		if used < min(connections, most) {
			used++
			runtime.GOMAXPROCS(used)
		}
	})
}
