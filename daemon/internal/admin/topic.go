package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/topic"
)

// topicCommands shows subscriptions and the topic tree, deletes subscriptions and clears retained publications.
type topicCommands struct {
	*definitions
	ids connIDs
}

// subscriptions returns those that a command names and its options select.
func (h topicCommands) subscriptions(c *mqsc.Command, all []qmgr.SubscriptionStatus) []qmgr.SubscriptionStatus {
	return slices.DeleteFunc(all, func(s qmgr.SubscriptionStatus) bool {
		o, id := s.Definition, strings.ToUpper(c.Option("SUBID"))
		differs := func(attr string) bool {
			return !slices.Contains([]string{"", "ALL", "USER", o.Text(attr)}, c.Option(attr))
		}
		named := c.Name == "" || c.Name == o.Name() || c.Verb == "DISPLAY" && mqsc.Matches(c.Name, o.Name())
		return !named || id != "" && id != o.Text("SUBID") || differs("DURABLE") || differs("SUBTYPE")
	})
}

// inForce returns the subscriptions that a command's SUBID or name may mean.
func (h topicCommands) inForce(c *mqsc.Command) []qmgr.SubscriptionStatus {
	return h.qm.Subscriptions(strings.ToUpper(c.Option("SUBID")), c.Name)
}

// allSubscriptions adds the SUB objects that are not in force, such as the default one.
func (h topicCommands) allSubscriptions(c *mqsc.Command) []qmgr.SubscriptionStatus {
	all := h.inForce(c)
	for _, o := range h.named(catalog.Sub.Family(), c.Name) {
		if o.FullTopic() == "" {
			all = append(all, qmgr.SubscriptionStatus{Definition: o})
		}
	}
	return all
}

func subscriptionIdentity(o *catalog.Object) []mqsc.Field {
	return []mqsc.Field{field("SUB", o.Name()), field("SUBID", o.Text("SUBID"))}
}

func (h topicCommands) displaySubscriptions(_ context.Context, c *mqsc.Command) *mqsc.Result {
	texts := messagesByFamily["SUB"]
	r := newReport(c, texts.displayed, texts.heading, namesOneObject(c) && !c.Has("SUMMARY"))
	if c.Has("SUMMARY") {
		c.Show = append(c.Show, "TOPICSTR", "TOPICOBJ", "DEST", "DESTQMGR", "DURABLE", "SUBTYPE")
	}
	for _, s := range h.subscriptions(c, h.allSubscriptions(c)) {
		o := s.Definition
		if c.Option("DISTYPE") != "DEFINED" && o.FullTopic() != "" {
			o = o.With("TOPICSTR", o.FullTopic())
		}
		fields := slices.DeleteFunc(h.row(o).fields, func(f mqsc.Field) bool { return f.Name == "SUBID" })
		r.add(row{identity: subscriptionIdentity(o), fields: fields})
	}
	return r.result(notFound(c))
}

func (h topicCommands) deleteSubscription(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	switch found := h.subscriptions(c, h.allSubscriptions(c)); {
	case len(found) == 0 && ignoresState(c):
	case len(found) == 0:
		return notFound(c)
	case !found[0].Definition.Bool("DURABLE"):
		return objectInUse.hint("It is not durable, and ends when its application closes it.").
			with(cmp.Or(c.Name, c.Option("SUBID")))
	default:
		o := found[0].Definition
		if err := h.qm.Delete(ctx, o.Key(), false); err != nil {
			return failure(err, o.Name())
		}
	}
	return mqsc.Success(messagesByFamily["SUB"].deleted, "Troika subscription deleted.")
}

// clearRetained is CLEAR TOPICSTR. A final asterisk stands for any ending.
func (h topicCommands) clearRetained(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	prefix, generic := strings.CutSuffix(c.Name, "*")
	switch cleared, err := h.qm.ClearRetained(ctx, prefix, generic); {
	case err != nil:
		return failure(err, c.Name)
	case cleared == 0:
		return mqsc.Failure("AMQ8472E", "Troika topic status not found: no such topic has a retained publication.")
	default:
		return mqsc.Success("AMQ8721I", "Troika topic string cleared.")
	}
}

// topicTimes returns the fields PREFIXDATE and PREFIXTIME. Unlike other times, these are written with colons.
func topicTimes(prefix string, t time.Time) []mqsc.Field {
	fields := dateAndTime(prefix+"DATE", prefix+"TIME", t)
	if !t.IsZero() {
		fields[1].Values[0] = t.Format(time.TimeOnly)
	}
	return fields
}

func (h topicCommands) subscriptionFields(s qmgr.SubscriptionStatus) []mqsc.Field {
	o, connections := s.Definition, field("ACTCONN")
	for _, id := range s.Connections {
		connections.Values = append(connections.Values, h.ids.extConn()+h.ids.connID(id))
	}
	return slices.Concat([]mqsc.Field{
		connections, field("DURABLE", o.Text("DURABLE")), count("NUMMSGS", s.Count), field("SUBTYPE", o.Text("SUBTYPE")),
		field("SUBUSER", o.Text("SUBUSER")),
	}, topicTimes("LMSG", s.Last), topicTimes("RESM", s.Resumed))
}

func (h topicCommands) displaySubscriptionStatus(_ context.Context, c *mqsc.Command) *mqsc.Result {
	r := newReport(c, "AMQ8099I", "Troika subscription status inquired.", namesOneObject(c))
	for _, s := range h.subscriptions(c, h.inForce(c)) {
		fields := append(h.subscriptionFields(s), field("TOPICSTR", s.Definition.FullTopic()))
		r.add(row{identity: subscriptionIdentity(s.Definition), fields: fields})
	}
	return r.result(notFound(c))
}

// inherited are the attributes that DISPLAY TPSTATUS shows as they are in force.
const inherited = "CAPEXPRY DEFPRTY DEFPSIST DURSUB MDURMDL MNDURMDL NPMSGDLV PMSGDLV PUB SUB USEDLQ"

func (h topicCommands) displayTopicStatus(_ context.Context, c *mqsc.Command) *mqsc.Result {
	r := newReport(c, "AMQ8754I", "Display topic status details.", asksForNothing(c))
	pattern := cmp.Or(c.Name, "#")
	if err := topic.Check(pattern); err != nil {
		return updateFailure(catalog.Topic.Key(pattern), err)
	}
	for _, t := range h.qm.TopicStatuses(pattern) {
		name := field("TOPICSTR", t.Topic)
		switch c.Option("TYPE") {
		case "PUB":
			for _, p := range t.Publishers {
				r.add(row{identity: []mqsc.Field{name}, fields: append(topicTimes("LPUB", p.Last),
					field("ACTCONN", h.ids.extConn()+h.ids.connID(p.Connection)), count("NUMPUBS", p.Count))})
			}
		case "SUB":
			for _, s := range t.Subscriptions {
				r.add(row{identity: []mqsc.Field{name, field("SUBID", s.Definition.Text("SUBID"))},
					fields: h.subscriptionFields(s)})
			}
		default:
			r.add(row{identity: []mqsc.Field{name}, fields: topicFields(t)})
		}
	}
	return r.result(mqsc.Failure("AMQ8472E", "Troika topic status not found."))
}

func topicFields(t qmgr.TopicStatus) []mqsc.Field {
	fields := []mqsc.Field{field("ADMIN"), count("PUBCOUNT", len(t.Publishers)), count("SUBCOUNT", len(t.Subscriptions)),
		field("RETAINED", map[bool]string{false: "NO", true: "YES"}[t.Retained])}
	if t.Object.Text("TOPICSTR") == t.Topic {
		fields[0] = field("ADMIN", t.Object.Name())
	}
	return append(fields, attrFields(t.Object, inherited)...)
}

func (h topicCommands) displayPubSub(_ context.Context, c *mqsc.Command) *mqsc.Result {
	r := newReport(c, "AMQ8723I", "Display pub/sub status details.", asksForNothing(c))
	if kind := c.Option("TYPE"); kind != "PARENT" && kind != "CHILD" {
		r.add(row{
			identity: []mqsc.Field{field("QMNAME", h.qm.Name()), field("TYPE", "LOCAL")},
			fields: []mqsc.Field{field("STATUS", "ACTIVE"), count("SUBCOUNT", len(h.qm.Subscriptions("", "*"))),
				count("TPCOUNT", len(h.qm.TopicStatuses("#")))},
		})
	}
	return r.result(unsupported("hierarchies of queue managers"))
}
