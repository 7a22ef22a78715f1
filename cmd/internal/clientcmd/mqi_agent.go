package clientcmd

import (
	"context"
	"fmt"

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
	return agent.Serve(ctx, control)
}
