package admin

import (
	"context"
	"maps"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

func ruleNotFound() *mqsc.Result {
	return mqsc.Failure("AMQ8884E", "Channel authentication record not found.")
}

func (e *Executor) setRule(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	values := maps.Clone(c.Attrs)
	values["TYPE"] = c.Options["TYPE"]
	rule := catalog.NewRule(c.Name, values)
	old := e.qm.Object(rule.Key())
	var failed *mqsc.Result
	if c.Option("ACTION") == "REMOVEALL" {
		failed = e.removeAll(ctx, catalog.ChlAuth, func(o *catalog.Object) bool {
			return o.Text("CHLAUTH") == c.Name && o.Text("TYPE") == c.Option("TYPE")
		}, ruleNotFound())
	} else if err := access.CheckRule(rule); err != nil && c.Option("ACTION") != "REMOVE" {
		failed = badValues(err.Error() + ".")
	} else if rule, failed = applyAction(c.Option("ACTION"), old, rule, values); failed == nil {
		failed = e.store(ctx, old, rule)
	}
	if failed != nil {
		return failed
	}
	return mqsc.Success("AMQ8877I", "Troika channel authentication record set.")
}

// applyAction returns the record that an ACTION leaves in place of old, or nil if it leaves none.
// A blocking rule holds a list, which ADD and REMOVE edit; a mapping rule comes and goes whole.
func applyAction(action string, old, rule *catalog.Object, values map[string]catalog.Value) (*catalog.Object, *mqsc.Result) {
	listAttr := map[string]string{"BLOCKUSER": "USERLIST", "BLOCKADDR": "ADDRLIST"}[rule.Text("TYPE")]
	switch {
	case action == "REMOVE" && old == nil:
		return nil, ruleNotFound()
	case action == "REPLACE" && listAttr != "" && len(rule.List(listAttr)) == 0:
		return nil, nil
	case action == "REPLACE" || old == nil:
		return rule, nil
	case listAttr == "" && action == "REMOVE":
		return nil, nil
	case listAttr == "":
		return nil, mqsc.Failure("AMQ8883E", "Channel authentication record already exists. To redefine it, add ACTION(REPLACE).")
	}
	given := rule.List(listAttr)
	items := slices.DeleteFunc(old.List(listAttr), func(item string) bool { return slices.Contains(given, item) })
	if action != "REMOVE" {
		items, old = append(items, given...), old.WithAll(values)
	}
	switch limit := catalog.ChlAuth.Attr(listAttr).Items; {
	case len(items) > limit:
		return nil, mqsc.Failure(mqsc.IDValue, "Attribute value error. %s would have more than %d values.", listAttr, limit)
	case len(items) == 0:
		return nil, nil
	}
	return old.With(listAttr, items...), nil
}

// store puts the record next in the place of old. Either may be nil.
func (e *Executor) store(ctx context.Context, old, next *catalog.Object) *mqsc.Result {
	var err error
	switch {
	case next != nil:
		err = e.qm.Define(ctx, e.stamp(next, old), true)
	case old != nil:
		err = e.qm.Delete(ctx, old.Key(), false)
	}
	if err != nil {
		return failure(err, "record")
	}
	return nil
}

// removeAll deletes the records of a type that match, and returns none if there are none.
func (e *Executor) removeAll(ctx context.Context, t catalog.Type, match func(*catalog.Object) bool, none *mqsc.Result) *mqsc.Result {
	removed := 0
	for _, o := range e.qm.Objects(t.Family()) {
		if !match(o) {
			continue
		}
		if failed := e.store(ctx, o, nil); failed != nil {
			return partly(failed, removed)
		}
		removed++
	}
	if removed == 0 {
		return none
	}
	return nil
}

// partly adds to the failure of a command that changes several records that some have changed.
func partly(failed *mqsc.Result, done int) *mqsc.Result {
	if done > 0 {
		failed.Messages = append(failed.Messages, mqsc.Message{ID: idUnknown,
			Text: "Some of the records were changed. Run the command again."})
	}
	return failed
}

func (e *Executor) displayRules(c *mqsc.Command) *mqsc.Result {
	match := c.Option("MATCH")
	if match == "RUNCHECK" {
		return e.runCheck(c)
	}
	r := report{command: c, id: "AMQ8878I", heading: "Display channel authentication record details.", whole: asksForNothing(c)}
	for _, o := range e.qm.Objects(catalog.ChlAuth.Family()) {
		profile := o.Text("CHLAUTH")
		named := profile == c.Name || match != "EXACT" && mqsc.Matches(c.Name, profile) || match == "ALL" && access.Covers(profile, c.Name)
		if named && slices.Contains([]string{"", "ALL", o.Text("TYPE")}, c.Option("TYPE")) {
			r.add(ruleRow(o))
		}
	}
	return r.result(ruleNotFound())
}

func ruleRow(o *catalog.Object) row {
	rule := row{identity: []mqsc.Field{field("CHLAUTH", o.Text("CHLAUTH")), field("TYPE", o.Text("TYPE"))}}
	for _, a := range catalog.ChlAuth.Attrs() {
		if _, shown := rule.value(a.Name); !shown && mqsc.RuleHas(o.Text("TYPE"), a.Name) {
			rule.fields = append(rule.fields, mqsc.NewField(a, o.List(a.Name)))
		}
	}
	return rule
}
