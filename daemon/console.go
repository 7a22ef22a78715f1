package daemon

import (
	"context"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/console"
	"github.com/troika-mq/troika/daemon/internal/web"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/overview"
)

func (i *instance) addConsole(server *web.Server) {
	console.Add(server, i.rest, console.Config{
		Name: i.paths.Name, Status: i.status, PeerURL: i.peerURL,
		Work: func(caller *access.Caller, filter string) *overview.Work {
			if executor := i.executor.Load(); executor != nil {
				return executor.Overview(caller, filter)
			}
			return nil
		},
		// Only a tenure takes this request, so there is a node.
		Switch: func(ctx context.Context, user, to string) *control.Refusal {
			return i.requestSwitch(ctx, i.node.Load(), user, to)
		},
	})
}
