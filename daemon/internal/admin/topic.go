package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/topic"
)

// topicCommand carries out what DEFINE, DISPLAY and the like cannot do for topics and subscriptions.
// It returns nil for any other command.
func (e *Executor) topicCommand(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	switch c.Verb + " " + c.Object {
	case "DISPLAY SUB":
		return e.displaySubscriptions(c)
	case "DISPLAY SBSTATUS":
		return e.displaySubscriptionStatus(c)
	case "DISPLAY TPSTATUS":
		return e.displayTopicStatus(c)
	case "DISPLAY PUBSUB":
		return e.displayPubSub(c)
	case "DELETE SUB":
		return e.deleteSubscription(ctx, c)
	default:
		return nil
	}
}

// refusedTerms explains why the queue manager has not stored a topic or a subscription, if it is for its values.
func refusedTerms(key catalog.Key, err error) *mqsc.Result {
	refusal, explained := errors.AsType[*mq.Error](err)
	if !explained || refusal.Detail == "" || key.Family != catalog.Sub.Family() && key.Family != catalog.Topic.Family() {
		return nil
	}
	switch refusal.Reason {
	case mq.CallInterrupted, mq.QMgrStopping, mq.ConnectionBroken, mq.ResourceProblem, mq.SubscriptionInUse:
		return nil
	default:
		return badValues(strings.ToUpper(refusal.Detail[:1]) + refusal.Detail[1:] + ".")
	}
}

// subscriptions returns those that a command names and its options select.
func (e *Executor) subscriptions(c *mqsc.Command, all []qmgr.SubscriptionStatus) []qmgr.SubscriptionStatus {
	return slices.DeleteFunc(all, func(s qmgr.SubscriptionStatus) bool {
		o, id := s.Definition, strings.ToUpper(c.Option("SUBID"))
		differs := func(attr string) bool {
			return !slices.Contains([]string{"", "ALL", "USER", o.Text(attr)}, c.Option(attr))
		}
		named := c.Name == "" || c.Name == o.Name() || c.Verb == "DISPLAY" && mqsc.Matches(c.Name, o.Name())
		return !named || id != "" && id != o.Text("SUBID") || differs("DURABLE") || differs("SUBTYPE")
	})
}

// allSubscriptions adds the SUB objects that are not in force, such as the default one.
func (e *Executor) allSubscriptions() []qmgr.SubscriptionStatus {
	all := e.qm.Subscriptions()
	for _, o := range e.qm.Objects(catalog.Sub.Family()) {
		if o.FullTopic() == "" {
			all = append(all, qmgr.SubscriptionStatus{Definition: o})
		}
	}
	return all
}

func subscriptionNotFound(c *mqsc.Command) *mqsc.Result {
	return mqsc.Failure("AMQ8147E", "Troika object %s not found.", cmp.Or(c.Name, c.Option("SUBID")))
}

func subscriptionIdentity(o *catalog.Object) []mqsc.Field {
	return []mqsc.Field{field("SUB", o.Name()), field("SUBID", o.Text("SUBID"))}
}

func (e *Executor) displaySubscriptions(c *mqsc.Command) *mqsc.Result {
	words := vocabularyOf(catalog.Sub)
	r := report{command: c, id: words.displayed, heading: words.heading}
	r.whole = len(c.Show) == 0 && !strings.HasSuffix(c.Name, "*") && !c.Has("SUMMARY")
	if c.Has("SUMMARY") {
		c.Show = append(c.Show, "TOPICSTR", "TOPICOBJ", "DEST", "DESTQMGR", "DURABLE", "SUBTYPE")
	}
	for _, s := range e.subscriptions(c, e.allSubscriptions()) {
		o := s.Definition
		if c.Option("DISTYPE") != "DEFINED" && o.FullTopic() != "" {
			o = o.With("TOPICSTR", o.FullTopic())
		}
		fields := slices.DeleteFunc(e.row(o).fields, func(f mqsc.Field) bool { return f.Name == "SUBID" })
		r.add(row{identity: subscriptionIdentity(o), fields: fields})
	}
	return r.result(subscriptionNotFound(c))
}

func (e *Executor) deleteSubscription(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	switch found := e.subscriptions(c, e.allSubscriptions()); {
	case len(found) == 0 && ignoresState(c):
	case len(found) == 0:
		return subscriptionNotFound(c)
	case !found[0].Definition.Bool("DURABLE"):
		return mqsc.Failure("AMQ8148E", "Troika object %s in use. It is not durable, and ends when its application closes it.", cmp.Or(c.Name, c.Option("SUBID")))
	default:
		o := found[0].Definition
		if err := e.qm.Delete(ctx, o.Key(), false); err != nil {
			return failure(err, o.Name())
		}
	}
	return mqsc.Success(vocabularyOf(catalog.Sub).deleted, "Troika subscription deleted.")
}

// dateAndTime returns the fields PREFIXDATE and PREFIXTIME, which are blank for the zero time.
func dateAndTime(prefix string, t time.Time) []mqsc.Field {
	if t.IsZero() {
		return []mqsc.Field{field(prefix + "DATE"), field(prefix + "TIME")}
	}
	return []mqsc.Field{field(prefix+"DATE", t.Format(time.DateOnly)), field(prefix+"TIME", t.Format(time.TimeOnly))}
}

func (e *Executor) subscriptionFields(s qmgr.SubscriptionStatus) []mqsc.Field {
	o, connections := s.Definition, field("ACTCONN")
	for _, id := range s.Connections {
		connections.Values = append(connections.Values, e.extConn()+e.connID(id))
	}
	return slices.Concat([]mqsc.Field{
		connections, field("DURABLE", o.Text("DURABLE")), count("NUMMSGS", s.Count), field("SUBTYPE", o.Text("SUBTYPE")), field("SUBUSER", o.Text("SUBUSER")),
	}, dateAndTime("LMSG", s.Last), dateAndTime("RESM", s.Resumed))
}

func (e *Executor) displaySubscriptionStatus(c *mqsc.Command) *mqsc.Result {
	r := report{command: c, id: "AMQ8099I", heading: "Troika subscription status inquired."}
	r.whole = len(c.Show) == 0 && !strings.HasSuffix(c.Name, "*")
	for _, s := range e.subscriptions(c, e.qm.Subscriptions()) {
		r.add(row{identity: subscriptionIdentity(s.Definition), fields: append(e.subscriptionFields(s), field("TOPICSTR", s.Definition.FullTopic()))})
	}
	return r.result(subscriptionNotFound(c))
}

// inherited are the attributes that DISPLAY TPSTATUS shows as they are in force.
var inherited = strings.Fields("CAPEXPRY DEFPRTY DEFPSIST DURSUB MDURMDL MNDURMDL NPMSGDLV PMSGDLV PUB SUB USEDLQ")

func (e *Executor) displayTopicStatus(c *mqsc.Command) *mqsc.Result {
	r := report{command: c, id: "AMQ8754I", heading: "Display topic status details.", whole: asksForNothing(c)}
	pattern := cmp.Or(c.Name, "#")
	if err := topic.Check(pattern); err != nil {
		return refusedTerms(catalog.Topic.Key(pattern), err)
	}
	for _, t := range e.qm.TopicStatuses(pattern) {
		name := field("TOPICSTR", t.Topic)
		switch c.Option("TYPE") {
		case "PUB":
			for _, p := range t.Publishers {
				r.add(row{identity: []mqsc.Field{name}, fields: append(dateAndTime("LPUB", p.Last),
					field("ACTCONN", e.extConn()+e.connID(p.Connection)), count("NUMPUBS", p.Count))})
			}
		case "SUB":
			for _, s := range t.Subscriptions {
				r.add(row{identity: []mqsc.Field{name, field("SUBID", s.Definition.Text("SUBID"))}, fields: e.subscriptionFields(s)})
			}
		default:
			r.add(row{identity: []mqsc.Field{name}, fields: topicFields(t)})
		}
	}
	return r.result(mqsc.Failure("AMQ8472E", "Troika topic status not found."))
}

func topicFields(t qmgr.TopicStatus) []mqsc.Field {
	fields := []mqsc.Field{field("ADMIN"), count("PUBCOUNT", len(t.Publishers)), count("SUBCOUNT", len(t.Subscriptions)), field("RETAINED", "NO")}
	if t.Object.Text("TOPICSTR") == t.Topic {
		fields[0] = field("ADMIN", t.Object.Name())
	}
	for _, attr := range inherited {
		fields = append(fields, field(attr, t.Object.Text(attr)))
	}
	return fields
}

func (e *Executor) displayPubSub(c *mqsc.Command) *mqsc.Result {
	r := report{command: c, id: "AMQ8723I", heading: "Display pub/sub status details.", whole: asksForNothing(c)}
	if kind := c.Option("TYPE"); kind != "PARENT" && kind != "CHILD" {
		r.add(row{
			identity: []mqsc.Field{field("QMNAME", e.qm.Name()), field("TYPE", "LOCAL")},
			fields:   []mqsc.Field{field("STATUS", "ACTIVE"), count("SUBCOUNT", len(e.qm.Subscriptions())), count("TPCOUNT", len(e.qm.TopicStatuses("#")))},
		})
	}
	return r.result(unsupported("hierarchies of queue managers"))
}
