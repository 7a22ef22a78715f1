package admin

import (
	"slices"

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

func (e *Executor) serving(name string) bool {
	return slices.ContainsFunc(e.services.Running(), func(s service.Status) bool { return s.Definition.Name() == name })
}

func (e *Executor) startService(c *mqsc.Command) *mqsc.Result {
	switch definition, running := e.qm.Object(catalog.Service.Key(c.Name)), e.serving(c.Name); {
	case definition == nil:
		return notFound(c)
	case running && !ignoresState(c):
		return mqsc.Failure("AMQ8737W", "Service %s already active.", c.Name)
	case !running:
		if err := e.services.Start(definition); err != nil {
			return mqsc.Failure("AMQ8734E", "Command failed - Program could not be started. Service %s: %v.", c.Name, err)
		}
	}
	return mqsc.Success("AMQ8733I", "Request to start Service accepted.")
}

func (e *Executor) stopService(c *mqsc.Command) *mqsc.Result {
	definition := e.qm.Object(catalog.Service.Key(c.Name))
	switch {
	case definition == nil:
		return notFound(c)
	case e.serving(c.Name) || definition.Text("SERVTYPE") == "COMMAND":
		if err := e.services.Stop(definition); err != nil {
			return mqsc.Failure("AMQ8734E", "Command failed - Program could not be started. Service %s: %v.", c.Name, err)
		}
	case !ignoresState(c):
		return mqsc.Failure("AMQ8738W", "Service %s not active.", c.Name)
	}
	return mqsc.Success("AMQ8732I", "Request to stop Service accepted.")
}

func (e *Executor) displayServiceStatus(c *mqsc.Command) *mqsc.Result {
	r := report{command: c, id: "AMQ8632I", heading: "Display service status details.", whole: len(c.Show) == 0}
	for _, s := range e.services.Running() {
		if !mqsc.Matches(c.Name, s.Definition.Name()) {
			continue
		}
		status := row{fields: since("STARTDA", "STARTTI", s.Started), identity: []mqsc.Field{
			field("SERVICE", s.Definition.Name()), field("STATUS", either(s.Stopping, "STOPPING", "RUNNING")), count("PID", s.PID),
		}}
		for _, attr := range []string{"SERVTYPE", "CONTROL", "STARTCMD", "STARTARG", "STOPCMD", "STOPARG", "STDOUT", "STDERR", "DESCR"} {
			status.fields = append(status.fields, field(attr, s.Definition.Text(attr)))
		}
		r.add(status)
	}
	return r.result(notFound(c))
}
