package ha

import (
	"context"

	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/internal/pki"
)

// ErrAbsent is the failure of an instance that did not answer RefreshPeers.
var ErrAbsent = peer.ErrAbsent

// TryCredential says why a credential would part this instance from another that it reaches now.
func (n *Node) TryCredential(ctx context.Context, candidate *pki.Credential) error {
	return n.network.Try(ctx, candidate)
}

// RefreshPeers has the other instances call their Config.Refresh, and returns the failures by
// name. Only one call may be under way.
func (n *Node) RefreshPeers(ctx context.Context) map[string]error { return n.network.Refresh(ctx) }

func (n *Node) logRefusal(address, cause string) {
	n.config.Logger.Warn("AMQ3221E: This instance has turned away a replication caller, because "+cause+".", "address", address)
}
