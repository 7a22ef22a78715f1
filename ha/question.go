package ha

import (
	"context"

	"github.com/troika-mq/troika/ha/internal/peer"
)

// Ask puts a question to another instance's Config.Answer, and decodes the answer as JSON.
func (n *Node) Ask(ctx context.Context, name, question string, answer any) error {
	return n.network.Ask(ctx, name, question, answer)
}

// Ask is Node.Ask for an instance that is not running.
func (c Config) Ask(ctx context.Context, name, question string, answer any) error {
	n := &Node{config: c.withDefaults()}
	config := n.networkConfig()
	config.Listen = ""
	network, err := peer.Listen(config)
	if err != nil {
		return err
	}
	defer network.Close()
	return network.Ask(ctx, name, question, answer)
}
