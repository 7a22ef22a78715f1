package daemon

import (
	"context"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/console"
	"github.com/troika-mq/troika/daemon/internal/web"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/overview"
)

// askOutcome, followed by the id of a session, is answered by the active instance with a console.Outcome.
const askOutcome = "outcome "

func (i *instance) addConsole(server *web.Server) {
	console.Add(server, i.rest, console.Config{
		Name: i.paths.Name, Status: i.status, PeerURL: i.peerURL, AdmitRemote: i.admitRemote, Outcome: i.findOutcome, Logger: i.logger,
		Work: func(caller *access.Caller) *overview.Work {
			if s := i.surveyor.Load(); s != nil {
				return s.work(caller)
			}
			return nil
		},
		// Only a tenure takes this request, so there is a node.
		Switch: func(ctx context.Context, user, to string) *control.Refusal {
			return i.requestSwitch(ctx, i.node.Load(), user, to)
		},
	})
}

// findOutcome asks whichever instance is active what has become of a put or a move from the console.
func (i *instance) findOutcome(ctx context.Context, session string) (outcome console.Outcome, err error) {
	node, active := i.node.Load(), i.status().Active
	if node == nil || active == "" || active == i.name {
		return i.answerOutcome(session)
	}
	ctx, cancel := context.WithTimeout(ctx, overviewTimeout)
	defer cancel()
	err = node.Ask(ctx, active, askOutcome+session, &outcome)
	return outcome, err
}

func (i *instance) answerOutcome(session string) (console.Outcome, error) {
	s := i.surveyor.Load()
	if s == nil {
		return console.Outcome{}, errNoActive
	}
	return console.Settle(s.qm, session)
}
