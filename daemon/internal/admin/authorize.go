package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

func notAuthorized() *mqsc.Result { return mqsc.Failure("AMQ8135E", "Not authorized.") }

// delegated gives the authority that each verb needs on its object. Whatever is not provided for in
// this file is for administrators.
var delegated = map[string]access.Authority{
	"DISPLAY": access.Display, "DEFINE": access.Change, "ALTER": access.Change, "DELETE": access.Delete, "CLEAR": access.Clear,
	"START": access.Control, "STOP": access.Control, "PING": access.Control, "RESET": access.ControlExtended, "RESOLVE": access.ControlExtended,
}

// subjects gives the family whose authority records govern each object keyword.
var subjects = map[string]catalog.Family{
	"QLOCAL": catalog.Queues, "QALIAS": catalog.Queues, "QMODEL": catalog.Queues, "QREMOTE": catalog.Queues,
	"QUEUE": catalog.Queues, "QSTATUS": catalog.Queues, "CHANNEL": catalog.Channels, "CHSTATUS": catalog.Channels,
	"LISTENER": "LISTENER", "LSSTATUS": "LISTENER", "NAMELIST": "NAMELIST", "PROCESS": "PROCESS", "TOPIC": "TOPIC", "COMMINFO": "COMMINFO",
	"QMGR": "QMGR", "QMSTATUS": "QMGR", "CONN": "QMGR", "APSTATUS": "QMGR",
	"QCLUSTER": catalog.Queues, "CLUSQMGR": "QMGR",
	"AUTHINFO": "AUTHINFO", "SERVICE": "SERVICE", "SVSTATUS": "SERVICE",
}

// displayOnly holds the families that others may see, and only administrators change or control.
var displayOnly = []catalog.Family{"AUTHINFO", "SERVICE"}

// authorize decides whether a caller who is not an administrator may run a command.
func (e *Executor) authorize(caller *access.Caller, c *mqsc.Command) error {
	title := c.Verb + " " + c.Object
	need, key := delegated[c.Verb], catalog.Key{Family: subjects[c.Object], Name: c.Name}
	switch {
	case need == 0 || key.Family == "" || title == "STOP CONN" || title == "RESET QMGR",
		c.Verb != "DISPLAY" && slices.Contains(displayOnly, key.Family):
		return caller.MayAdminister(title)
	case title == "PING QMGR":
		need = access.Display
	case c.Verb == "DISPLAY" && key.Family != "QMGR" && strings.HasSuffix(c.Name, "*"):
		return nil // see visible
	case title == "START LISTENER":
		key.Name = cmp.Or(c.Name, catalog.Listener.Template())
	case c.Verb == "DEFINE" || c.Verb == "ALTER":
		return e.authorizeSetting(caller, c)
	case title == "DELETE CHANNEL" && e.toDelete(c) != nil:
		key = e.toDelete(c).Key()
	case title == "DISPLAY CHANNEL" && caller.Has(catalog.ClntConn.Key(c.Name), need):
		return nil
	}
	if c.Verb == "DELETE" && strings.HasPrefix(c.Name, "SYSTEM.") {
		return caller.MayAdminister("Deleting a SYSTEM object")
	}
	return caller.May(key, need)
}

// authorizeSetting covers DEFINE and ALTER.
func (e *Executor) authorizeSetting(caller *access.Caller, c *mqsc.Command) error {
	t := c.Types[0]
	key := t.Key(cmp.Or(c.Name, e.qm.Name()))
	old := e.qm.Object(key)
	switch {
	case t == catalog.Process:
		return caller.MayAdminister("Setting the program that a PROCESS runs")
	case t != catalog.QMgr && strings.HasPrefix(c.Name, "SYSTEM."): // others take their attributes from these
		return caller.MayAdminister("Changing a SYSTEM object")
	case c.Verb == "DEFINE" && t.Family() == catalog.Channels: // a new one believes whatever user is asserted
		return caller.MayAdminister("DEFINE CHANNEL")
	}
	need := access.Change
	if old == nil && c.Verb == "DEFINE" {
		need = access.Create
	}
	if err := caller.May(key, need); err != nil {
		return err
	}
	base := old
	if c.Verb == "DEFINE" {
		if like := c.Option("LIKE"); like != "" {
			if err := caller.May(t.Key(like), access.Display); err != nil {
				return err
			}
		}
		base, _ = e.template(t, c.Option("LIKE"))
		if old == nil {
			old, _ = e.template(t, "")
		}
	}
	if base == nil || old.Type() != t {
		return nil // the command fails by itself
	}
	return authorizeValues(caller, old, base.WithAll(c.Attrs))
}

// guardedChoices are the keywords that affect who gets in, or where messages go.
var guardedChoices = strings.Fields("CHLAUTH CHAD REVDNS CERTVPOL SUITEB SSLFIPS SSLCAUTH PUTAUT USAGE TARGTYPE CLWLRANK CLWLPRTY")

// authorizeValues keeps the authority to change one object from reaching others. Text can name a
// user, a key, a program or another object, so most of it is for administrators.
func authorizeValues(caller *access.Caller, old, next *catalog.Object) error {
	for _, a := range next.Type().Attrs() {
		var err error
		switch value := next.List(a.Name); {
		case a.ReadOnly || slices.Equal(value, old.List(a.Name)) || a.Name == "DESCR" || a.Name == "NAMES":
		case a.Name == "TARGET" || a.Name == "BOQNAME":
			if len(value) > 0 {
				err = caller.May(catalog.QLocal.Key(value.Text()), access.UseQueue)
			}
		case a.Kind == catalog.String || a.Kind == catalog.Name || slices.Contains(guardedChoices, a.Name):
			err = caller.MayAdminister("Changing " + a.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// visible cuts a DISPLAY to the objects that the caller may display. What it says if there are none
// does not tell whether others matched.
func visible(caller *access.Caller, c *mqsc.Command, result *mqsc.Result) *mqsc.Result {
	family := subjects[c.Object]
	if family == catalog.QMgr.Family() || result.Outcome != mqsc.Succeeded && result.Messages[0].ID == idNotDone {
		return result
	}
	result.Messages = slices.DeleteFunc(result.Messages, func(m mqsc.Message) bool {
		if len(m.Fields) == 0 {
			return true
		}
		shown := row{fields: m.Fields}
		key := catalog.Key{Family: family, Name: catalog.Value(m.Fields[0].Values).Text()}
		if kind, _ := shown.value("CHLTYPE"); kind.Text() == string(catalog.ClntConn) {
			key.Family = catalog.ClntConn.Family()
		}
		return !caller.Has(key, access.Display)
	})
	switch {
	case len(result.Messages) > 0:
		return result
	case c.Object == "CHSTATUS":
		return channelStatusNotFound()
	}
	return notFound(c)
}

// dispatchLimited runs a command for a caller who is not an administrator.
func (e *Executor) dispatchLimited(ctx context.Context, caller *access.Caller, c *mqsc.Command) *mqsc.Result {
	if e.authorize(caller, c) != nil {
		return notAuthorized()
	}
	creates := c.Verb == "DEFINE" && e.qm.Object(c.Types[0].Key(c.Name)) == nil
	result := e.dispatch(ctx, c)
	switch {
	case c.Verb == "DISPLAY":
		return visible(caller, c, result)
	case creates && result.Outcome == mqsc.Succeeded: // whoever creates an object has all authority over it
		grant := catalog.NewGrant(string(c.Types[0].Family()), c.Name, "PRINCIPAL", caller.User())
		if failed := e.store(ctx, nil, grant.With("AUTHLIST", authoritiesAfter(grant, []string{"ALL"}, nil)...)); failed != nil {
			return partly(failed, 1)
		}
	}
	return result
}
