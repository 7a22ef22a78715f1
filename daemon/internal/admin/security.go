package admin

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/pki"
)

// securityCommands keeps the channel authentication and authority records, and refreshes security settings.
type securityCommands struct {
	*definitions
	refreshKeys func(context.Context) (failures, warnings []string)
}

// refresh takes up CONNAUTH, new key repositories, or what an LDAP directory now says. Unlike IBM's, it ends no
// channel. Rules, authority records and stored users are never cached.
func (h securityCommands) refresh(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	result := mqsc.Success("AMQ8560I", "Troika security cache refreshed.")
	switch kind := c.Option("TYPE"); {
	case kind == "CONNAUTH":
		if err := h.qm.Guard().Refresh(); err != nil {
			return notDone("%v. The old settings stay until the next start or failover, which admits no remote client.", err)
		}
	case kind == "SSL" && h.refreshKeys != nil:
		failures, warnings := h.refreshKeys(ctx)
		if len(failures) > 0 {
			result = mqsc.Failure("AMQ9660E", "A key repository was refused.")
		}
		for _, failure := range failures {
			result.Add("AMQ9660E", failure+".")
		}
		for _, warning := range warnings {
			result.Add("AMQ9661W", warning+".")
		}
	}
	if c.Option("TYPE") != "SSL" {
		if err := h.qm.Guard().RefreshUsers(ctx); err != nil {
			result.Add("AMQ5530W", "The LDAP directory has not been read, and is tried again in the background: "+
				err.Error()+".")
		}
	}
	return result
}

// runCheck is DISPLAY CHLAUTH MATCH(RUNCHECK).
func (h securityCommands) runCheck(c *mqsc.Command) *mqsc.Result {
	partner := &access.Partner{Channel: c.Name, User: c.Option("CLNTUSER"), QueueManager: c.Option("QMNAME")}
	var addressErr, subjectErr, issuerErr error
	partner.Address, addressErr = netip.ParseAddr(c.Option("ADDRESS"))
	partner.Subject, subjectErr = pki.ParseName(c.Option("SSLPEER"))
	partner.Issuer, issuerErr = pki.ParseName(c.Option("SSLCERTI"))
	switch nameErr := cmp.Or(subjectErr, issuerErr); {
	case catalog.CheckName(c.Name, len(c.Name)) != nil:
		return badValues("MATCH(RUNCHECK) takes the name of one channel, not a generic name.")
	case addressErr != nil:
		return badValues("MATCH(RUNCHECK) needs ADDRESS, with one IP address.")
	case (partner.User == "") == (partner.QueueManager == ""):
		return badValues("MATCH(RUNCHECK) needs either CLNTUSER or QMNAME.")
	case nameErr != nil:
		return badValues("SSLPEER or SSLCERTI: " + nameErr.Error() + ".")
	}
	if channel := h.qm.Object(catalog.SvrConn.Key(c.Name)); channel != nil {
		partner.MCAUser = channel.Text("MCAUSER")
	}
	checked := h.qm.Guard().RunCheck(partner)
	r := newReport(c, "AMQ8878I", "Display channel authentication record details.", asksForNothing(c))
	if checked.Rule != nil {
		r.show(ruleRow(checked.Rule))
	}
	result := &mqsc.Result{Outcome: mqsc.Succeeded, Messages: r.messages}
	outcome := mqsc.Message{ID: "AMQ9783I", Text: "Channel will run using MCAUSER(" + mqsc.Quote(checked.User) + ")."}
	if checked.Refusal != nil {
		outcome = mqsc.Message{ID: idBlocked, Text: "The channel would be blocked: " + checked.Refusal.Cause + ".",
			Detail: []string{"To allow it: " + checked.Refusal.Remedy}}
	}
	result.Messages = append(result.Messages, outcome)
	return result
}

// displayEntityAuthority is DISPLAY ENTAUTH: the sum of what a user or group may do with an object.
func (h securityCommands) displayEntityAuthority(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	objectType := cmp.Or(c.Option("OBJTYPE"), string(catalog.QMgr))
	object := catalog.Key{Family: catalog.Family(objectType), Name: c.Option("OBJNAME")}
	name := object.Name
	if objectType == string(catalog.QMgr) {
		object.Name, name = "self", h.qm.Name()
	}
	switch {
	case len(c.Options["PRINCIPAL"])+len(c.Options["GROUP"]) != 1:
		return badValues("DISPLAY ENTAUTH needs one PRINCIPAL or one GROUP.")
	case name == "":
		return badValues("DISPLAY ENTAUTH needs OBJNAME, except with OBJTYPE(QMGR).")
	}
	entityType, authority := "GROUP", h.qm.Guard().GroupAuthority(c.Option("GROUP"), object)
	if len(c.Options["PRINCIPAL"]) > 0 {
		user, err := h.qm.Guard().Membership(ctx, c.Option("PRINCIPAL"))
		if err != nil {
			return noDirectory(err)
		}
		entityType, authority = "PRINCIPAL", user.Authority(object)
	}
	held := slices.DeleteFunc(authority.Names(), func(a string) bool {
		return !covers([]string{"ALL", "CRT"}, objectType, a)
	})
	if len(held) == 0 {
		held = []string{"NONE"}
	}
	r := newReport(c, "AMQ8866I", "Display entity authority details.", true)
	r.show(row{fields: []mqsc.Field{field("OBJNAME", name), field("ENTITY", c.Option(entityType)),
		field("ENTTYPE", entityType),
		field("OBJTYPE", objectType), field("AUTHLIST", held...)}})
	return r.result(nil)
}

func noDirectory(err error) *mqsc.Result {
	return mqsc.Failure("AMQ5530E", "The user's groups cannot be read from the LDAP directory: %v.", err)
}

func (h securityCommands) setRule(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	values := maps.Clone(c.Attrs)
	values["TYPE"] = c.Options["TYPE"]
	rule := catalog.NewRule(c.Name, values)
	old := h.qm.Object(rule.Key())
	var failed *mqsc.Result
	switch action, invalid := c.Option("ACTION"), access.CheckRule(rule); {
	case action == "REMOVEALL":
		failed = h.removeAll(ctx, h.records(catalog.ChlAuth, c.Name, c.Option("TYPE")), ruleNotFound.with())
	case invalid != nil && action != "REMOVE":
		failed = badValues(invalid.Error() + ".")
	default:
		next, refused := applyAction(action, old, rule, values)
		if refused != nil {
			return refused
		}
		failed = h.store(ctx, old, next)
	}
	if failed != nil {
		return failed
	}
	return mqsc.Success("AMQ8877I", "Troika channel authentication record set.")
}

// applyAction returns the record that an ACTION leaves in place of old, or nil if it leaves none.
// A blocking rule holds a list, which ADD and REMOVE edit; a mapping rule is added or removed whole.
func applyAction(
	action string, old, rule *catalog.Object, values map[string]catalog.Value,
) (*catalog.Object, *mqsc.Result) {
	listAttr := map[string]string{"BLOCKUSER": "USERLIST", "BLOCKADDR": "ADDRLIST"}[rule.Text("TYPE")]
	switch {
	case action == "REMOVE" && old == nil:
		return nil, ruleNotFound.with()
	case action == "REPLACE" && listAttr != "" && len(rule.List(listAttr)) == 0:
		return nil, nil
	case action == "REPLACE" || old == nil:
		return rule, nil
	case listAttr == "" && action == "REMOVE":
		return nil, nil
	case listAttr == "":
		return nil, ruleExists.hint("To redefine it, add ACTION(REPLACE).").with()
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

func (h securityCommands) displayRules(_ context.Context, c *mqsc.Command) *mqsc.Result {
	match := c.Option("MATCH")
	if match == "RUNCHECK" {
		return h.runCheck(c)
	}
	r := newReport(c, "AMQ8878I", "Display channel authentication record details.", asksForNothing(c))
	prefix := strings.TrimSuffix(c.Name, "*")
	switch {
	case match == "ALL":
		prefix = ""
	case match == "EXACT" || prefix == c.Name:
		prefix = catalog.RecordPrefix(c.Name)
	}
	for _, o := range h.qm.ObjectsWithPrefix(catalog.ChlAuth.Family(), prefix) {
		profile := o.Text("CHLAUTH")
		named := profile == c.Name || match != "EXACT" && mqsc.Matches(c.Name, profile) ||
			match == "ALL" && access.Covers(profile, c.Name)
		if named && slices.Contains([]string{"", "ALL", o.Text("TYPE")}, c.Option("TYPE")) {
			r.add(ruleRow(o))
		}
	}
	return r.result(ruleNotFound.with())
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
