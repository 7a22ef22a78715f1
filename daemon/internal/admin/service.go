package admin

import (
	"context"
	"slices"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/service"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// Services runs the programs of SERVICE objects, as a service.Supervisor does.
type Services interface {
	Start(definition *catalog.Object) error
	Stop(definition *catalog.Object) error
	Running() []service.Status
}

// serviceCommands starts, stops and shows services.
type serviceCommands struct {
	*definitions
	services Services
}

func (h serviceCommands) running(name string) bool {
	return slices.ContainsFunc(h.services.Running(), func(s service.Status) bool { return s.Definition.Name() == name })
}

func (h serviceCommands) control(_ context.Context, c *mqsc.Command) *mqsc.Result {
	definition, running, starting := h.qm.Object(catalog.Service.Key(c.Name)), h.running(c.Name), c.Verb == "START"
	var err error
	switch {
	case definition == nil:
		return notFound(c)
	case starting && !running:
		err = h.services.Start(definition)
	case !starting && (running || definition.Text("SERVTYPE") == "COMMAND"):
		err = h.services.Stop(definition)
	case ignoresState(c):
	case running:
		return serviceActive.with(c.Name)
	default:
		return serviceInactive.with(c.Name)
	}
	if err != nil {
		return mqsc.Failure("AMQ8734E", "Command failed - Program could not be started. Service %s: %v.", c.Name, err)
	}
	return mqsc.Success(either(starting, "AMQ8733I", "AMQ8732I"),
		"Request to "+strings.ToLower(c.Verb)+" Service accepted.")
}

func (h serviceCommands) displayStatus(_ context.Context, c *mqsc.Command) *mqsc.Result {
	r := newReport(c, "AMQ8632I", "Display service status details.", len(c.Show) == 0)
	for _, s := range h.services.Running() {
		if !mqsc.Matches(c.Name, s.Definition.Name()) {
			continue
		}
		status := row{fields: dateAndTime("STARTDA", "STARTTI", s.Started), identity: []mqsc.Field{
			field("SERVICE", s.Definition.Name()), field("STATUS", either(s.Stopping, "STOPPING", "RUNNING")),
			count("PID", s.PID),
		}}
		status.fields = append(status.fields,
			attrFields(s.Definition, "SERVTYPE CONTROL STARTCMD STARTARG STOPCMD STOPARG STDOUT STDERR DESCR")...)
		r.add(status)
	}
	return r.result(notFound(c))
}
