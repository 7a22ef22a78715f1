package admin

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// listenerCommands starts, stops and shows listeners.
type listenerCommands struct {
	*definitions
	network Network
}

func (h listenerCommands) running(name string) bool {
	return slices.ContainsFunc(h.network.Listeners(), func(l ListenerStatus) bool { return l.Name == name })
}

func (h listenerCommands) control(_ context.Context, c *mqsc.Command) *mqsc.Result {
	c.Name = cmp.Or(c.Name, catalog.Listener.Template())
	definition, running, starting := h.qm.Object(catalog.Listener.Key(c.Name)), h.running(c.Name), c.Verb == "START"
	var err error
	switch {
	case !running && definition == nil:
		return notFound(c)
	case starting && !running:
		err = h.network.StartListener(definition)
	case !starting && running:
		err = h.network.StopListener(c.Name)
	case ignoresState(c):
	case running:
		return listenerActive.with(c.Name)
	default:
		return listenerInactive.with(c.Name)
	}
	verb := strings.ToLower(c.Verb)
	if err != nil {
		return notDone("Listener %s could not %s: %v.", c.Name, verb, err)
	}
	return mqsc.Success(either(starting, "AMQ8021I", "AMQ8706I"), "Request to "+verb+" Troika listener accepted.")
}

func (h listenerCommands) displayStatus(_ context.Context, c *mqsc.Command) *mqsc.Result {
	r := newReport(c, "AMQ8631I", "Display listener status details.", len(c.Show) == 0)
	for _, s := range h.network.Listeners() {
		if !mqsc.Matches(c.Name, s.Name) {
			continue
		}
		definition := h.qm.Object(catalog.Listener.Key(s.Name))
		if definition == nil { // the instance's own port, from crtmqm -p
			definition = catalog.New(catalog.Listener, s.Name).With("CONTROL", "QMGR")
		}
		if s.Address == "" {
			s.Address = "*"
		}
		r.addStatus(row{
			identity: []mqsc.Field{field("LISTENER", s.Name), field("STATUS", "RUNNING"), count("PID", os.Getpid())},
			fields: append(dateAndTime("STARTDA", "STARTTI", s.Started), field("DESCR", definition.Text("DESCR")),
				field("TRPTYPE", "TCP"),
				field("CONTROL", definition.Text("CONTROL")), field("IPADDR", s.Address), count("PORT", s.Port),
				count("BACKLOG", definition.Int("BACKLOG"))),
		})
	}
	return r.result(notFound(c))
}
