package ha

import (
	"context"

	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/internal/pki"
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

// ErrAbsent is the failure of an instance that did not answer RefreshPeers.
var ErrAbsent = peer.ErrAbsent

// TryCredential returns an error if a peer that accepts the present credential would refuse the candidate.
func (n *Node) TryCredential(ctx context.Context, candidate *pki.Credential) error {
	return n.network.Try(ctx, candidate)
}

// RefreshPeers has the other instances call their Config.Refresh, and returns the failures by
// name. Only one call may be under way.
func (n *Node) RefreshPeers(ctx context.Context) map[string]error { return n.network.Refresh(ctx) }

func (n *Node) logRefusal(address, cause string) {
	n.config.Logger.Warn("AMQ3221E: This instance has turned away a replication caller, because "+cause+".",
		"address", address)
}
