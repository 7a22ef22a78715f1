package admin

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/pki"
)

// refreshSecurity takes up CONNAUTH. Rules, authority records and users are never cached.
func (e *Executor) refreshSecurity(c *mqsc.Command) *mqsc.Result {
	if c.Option("TYPE") == "CONNAUTH" {
		if err := e.qm.Guard().Refresh(); err != nil {
			return mqsc.Failure(idNotDone, "%v. The old settings stay until the next start or failover, which admits no remote client.", err)
		}
	}
	return mqsc.Success("AMQ8560I", "Troika security cache refreshed.")
}

// checkConnAuth refuses an ALTER QMGR that names an LDAP server. It returns nil for any other command.
func (e *Executor) checkConnAuth(c *mqsc.Command) *mqsc.Result {
	name := c.Attrs["CONNAUTH"].Text()
	if authInfo := e.qm.Object(catalog.IDPWOS.Key(name)); authInfo != nil {
		if err := access.CheckConnAuth(name, authInfo); err != nil {
			return badValues(err.Error() + ".")
		}
	}
	return nil
}

// runCheck is DISPLAY CHLAUTH MATCH(RUNCHECK).
func (e *Executor) runCheck(c *mqsc.Command) *mqsc.Result {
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
	if channel := e.qm.Object(catalog.SvrConn.Key(c.Name)); channel != nil {
		partner.MCAUser = channel.Text("MCAUSER")
	}
	trial := e.qm.Guard().Try(partner)
	r := report{command: c, id: "AMQ8878I", heading: "Display channel authentication record details.", whole: asksForNothing(c)}
	if trial.Rule != nil {
		r.show(ruleRow(trial.Rule))
	}
	result := &mqsc.Result{Outcome: mqsc.Succeeded, Messages: r.messages}
	outcome := mqsc.Message{ID: "AMQ9783I", Text: "Channel will run using MCAUSER(" + mqsc.Quote(trial.User) + ")."}
	if trial.Refusal != nil {
		outcome = mqsc.Message{ID: idBlocked, Text: "The channel would be blocked: " + trial.Refusal.Cause + ".",
			Detail: []string{"To allow it: " + trial.Refusal.Remedy}}
	}
	result.Messages = append(result.Messages, outcome)
	return result
}

// displayEntityAuthority is DISPLAY ENTAUTH: what a user or group may do with an object, all told.
func (e *Executor) displayEntityAuthority(c *mqsc.Command) *mqsc.Result {
	objectType := cmp.Or(c.Option("OBJTYPE"), string(catalog.QMgr))
	object := catalog.Key{Family: catalog.Family(objectType), Name: c.Option("OBJNAME")}
	name := object.Name
	if objectType == string(catalog.QMgr) {
		object.Name, name = "self", e.qm.Name()
	}
	entityType, authority := "PRINCIPAL", e.qm.Guard().UserAuthority
	if len(c.Options["GROUP"]) > 0 {
		entityType, authority = "GROUP", e.qm.Guard().GroupAuthority
	}
	switch {
	case len(c.Options["PRINCIPAL"])+len(c.Options["GROUP"]) != 1:
		return badValues("DISPLAY ENTAUTH needs one PRINCIPAL or one GROUP.")
	case name == "":
		return badValues("DISPLAY ENTAUTH needs OBJNAME, except with OBJTYPE(QMGR).")
	}
	held := slices.DeleteFunc(authority(c.Option(entityType), object).Names(), func(a string) bool {
		return !covers([]string{"ALL", "CRT"}, objectType, a)
	})
	if len(held) == 0 {
		held = []string{"NONE"}
	}
	r := report{command: c, id: "AMQ8866I", heading: "Display entity authority details.", whole: true}
	r.show(row{fields: []mqsc.Field{field("OBJNAME", name), field("ENTITY", c.Option(entityType)), field("ENTTYPE", entityType),
		field("OBJTYPE", objectType), field("AUTHLIST", held...)}})
	return r.result(nil)
}
