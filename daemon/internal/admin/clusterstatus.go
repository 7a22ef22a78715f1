package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/cluster"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// narrows reports whether a value passes an option, such as CLUSTER, that may be absent or generic.
func narrows(c *mqsc.Command, option, value string) bool {
	return mqsc.Matches(cmp.Or(c.Option(option), "*"), value)
}

func byName(fields []mqsc.Field) []mqsc.Field {
	slices.SortFunc(fields, func(a, b mqsc.Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

func (e *Executor) displayMembers(_ context.Context, c *mqsc.Command) *mqsc.Result {
	r := report{command: c, id: "AMQ8441I", heading: "Display Cluster Queue Manager details."}
	r.whole = len(c.Show) == 0 && !strings.HasSuffix(c.Name, "*")
	for _, m := range append(e.Cluster.Members(), e.Cluster.Ungreeted()...) {
		// This name tells administrators that a hand-defined sender has had no answer.
		m.QMgr = cmp.Or(m.QMgr, "SYSTEM.TEMPQMGR."+m.Channel.Text("CONNAME"))
		if mqsc.Matches(c.Name, m.QMgr) && narrows(c, "CLUSTER", m.Cluster) && narrows(c, "CHANNEL", m.Channel.Name()) {
			r.add(unmeasured(c, memberRow(m)))
		}
	}
	return r.result(notFound(c))
}

func memberRow(m cluster.Member) row {
	definition, status, transmission := "CLUSSDRA", string(m.State), qmgr.ClusterTransmitQueue
	switch {
	case m.Local:
		definition, status, transmission = "CLUSRCVR", "RUNNING", ""
	case m.QMID == "":
		definition = "CLUSSDR"
	case m.Defined:
		definition = "CLUSSDRB"
	}
	fields := []mqsc.Field{
		field("DEFTYPE", definition), field("QMID", m.QMID), field("QMTYPE", either(m.Full, "REPOS", "NORMAL")),
		field("STATUS", status), field("SUSPEND", either(m.Suspended, "YES", "NO")), field("XMITQ", transmission),
	}
	if !m.Published.IsZero() {
		fields = append(fields, since("CLUSDATE", "CLUSTIME", m.Published.Local())...)
	}
	for _, a := range m.Channel.Type().Attrs() {
		if a.Name != "CLUSTER" && a.Name != "CLUSNL" {
			fields = append(fields, mqsc.NewField(a, m.Channel.List(a.Name)))
		}
	}
	return row{identity: []mqsc.Field{field("CLUSQMGR", m.QMgr), field("CHANNEL", m.Channel.Name()), field("CLUSTER", m.Cluster)}, fields: byName(fields)}
}

func (e *Executor) displayClusterQueues(_ context.Context, c *mqsc.Command) *mqsc.Result {
	words := vocabularies[catalog.Queues]
	r := report{command: c, id: words.displayed, heading: words.heading, whole: len(c.Show) == 0 && !strings.HasSuffix(c.Name, "*")}
	e.addClusterQueues(&r)
	return r.result(notFound(c))
}

// addClusterQueues adds the instances that a DISPLAY names, as far as this queue manager knows them.
func (e *Executor) addClusterQueues(r *report) {
	for _, q := range e.Cluster.Queues() {
		if !mqsc.Matches(r.command.Name, q.Name) || !narrows(r.command, "CLUSTER", q.Cluster) {
			continue
		}
		o := q.Definition(catalog.QAlias)
		fields := append(since("CLUSDATE", "CLUSTIME", q.Published.Local()), field("CLUSQMGR", q.QMgr), field("CLUSQT", q.Type), field("QMID", q.QMID))
		for _, name := range strings.Fields("ALTDATE ALTTIME CLUSTER CLWLPRTY CLWLRANK DEFBIND DEFPRESP DEFPRTY DEFPSIST DESCR PUT") {
			fields = append(fields, field(name, o.Text(name)))
		}
		r.add(row{identity: []mqsc.Field{field("QUEUE", q.Name), field("TYPE", "QCLUSTER")}, fields: byName(fields)})
	}
}
