package admin

import (
	"cmp"
	"strconv"
	"time"

	"github.com/troika-mq/troika/daemon/internal/balance"
	"github.com/troika-mq/troika/internal/mqsc"
)

// displayApplications is DISPLAY APSTATUS. It shows every field unless some are named.
func (e *Executor) displayApplications(c *mqsc.Command) *mqsc.Result {
	if e.Balancer == nil {
		return notAvailable()
	}
	kind := cmp.Or(c.Option("TYPE"), "APPL")
	r := report{command: c, id: "AMQ8932I", heading: "Display application status details.", whole: asksForNothing(c)}
	add := func(app string, key []mqsc.Field, fields ...mqsc.Field) {
		if mqsc.Matches(c.Name, app) {
			identity := append([]mqsc.Field{field("APPLNAME", app)}, key...)
			r.add(unmeasured(c, row{identity: identity, fields: append(fields, field("TYPE", kind))}))
		}
	}
	if kind == "LOCAL" {
		for _, in := range e.Balancer.Registry.Instances() {
			add(in.App, alone(field("CONNTAG", "MQCT"+in.Tag+e.qm.ID()+in.App)), instanceFields(in)...)
		}
		return r.result(notFound(c))
	}
	for _, app := range e.Balancer.Applications() {
		if kind == "APPL" {
			add(app.App, nil, field("CLUSTER", e.uniformCluster()), count("COUNT", app.All), count("MOVCOUNT", app.Movable), field("BALANCED", app.Balanced))
			continue
		}
		for _, m := range app.Members {
			heard := sinceIfEver("LMSGDATE", "LMSGTIME", m.Heard)
			add(app.App, nil, yesNo("ACTIVE", m.Active), count("COUNT", m.All), count("MOVCOUNT", m.Movable),
				field("BALSTATE", string(m.State)), heard[0], heard[1], field("QMNAME", m.QMgr), field("QMID", m.QMID))
		}
	}
	return r.result(notFound(c))
}

func instanceFields(in balance.InstanceStatus) []mqsc.Field {
	timeout := strconv.Itoa(int((in.Policy.Timeout + time.Second - 1) / time.Second))
	switch in.Policy.Timeout {
	case balance.Never:
		timeout = "NEVER"
	case 0:
		timeout = "IMMEDIATE"
	}
	eligible := sinceIfEver("IMMDATE", "IMMTIME", in.Eligible)
	return []mqsc.Field{
		count("CONNS", in.Connections), field("IMMREASN", cmp.Or(string(in.Reason), "NONE")), count("IMMCOUNT", in.Refusals),
		eligible[0], eligible[1], yesNo("MOVABLE", in.Reason == balance.None),
		field("BALTYPE", either(in.Policy.RequestReply, "REQREP", "SIMPLE")),
		field("BALOPTS", either(in.Policy.IgnoreTransactions, "IGNTRANS", "NONE")), field("BALTMOUT", timeout),
	}
}

func sinceIfEver(dateField, timeField string, t time.Time) []mqsc.Field {
	if t.IsZero() {
		return []mqsc.Field{field(dateField), field(timeField)}
	}
	return since(dateField, timeField, t)
}

// uniformCluster returns the name of the uniform cluster, or "".
func (e *Executor) uniformCluster() string {
	if e.Balancer == nil || e.Balancer.Uniform == nil {
		return ""
	}
	return e.Balancer.Uniform.Name
}
