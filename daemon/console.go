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

func (w *webPort) addConsole(server *web.Server) {
	console.Add(server, w.rest, console.Config{
		Name: w.paths.Name, Status: w.instance.status, PeerURL: w.peerURL, AdmitRemote: w.instance.admitRemote,
		Outcome: w.findOutcome, Logger: w.logger,
		Work: func(caller *access.Caller) *overview.Work {
			if s := w.instance.active.Load(); s != nil {
				return s.overviews.work(caller)
			}
			return nil
		},
		// Only a tenure takes this request, so there is a node.
		Switch: func(ctx context.Context, user, to string) *control.Refusal {
			return w.instance.requestSwitch(ctx, w.node.Load(), user, to)
		},
	})
}

// findOutcome asks whichever instance is active what has become of a put or a move from the console.
func (w *webPort) findOutcome(ctx context.Context, session string) (outcome console.Outcome, err error) {
	node, active := w.node.Load(), w.instance.status().Active
	if node == nil || active == "" || active == w.name {
		return w.instance.answerOutcome(session)
	}
	ctx, cancel := context.WithTimeout(ctx, overviewTimeout)
	defer cancel()
	err = node.Ask(ctx, active, askOutcome+session, &outcome)
	return outcome, err
}

func (i *instance) answerOutcome(session string) (console.Outcome, error) {
	s := i.active.Load()
	if s == nil {
		return console.Outcome{}, errNoActive
	}
	return console.Settle(s.qm, session)
}
