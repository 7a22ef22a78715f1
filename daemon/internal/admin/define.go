package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

const timeLayout = "15.04.05"

var errRejected = errors.New("the change was rejected")

// update stores what change makes of a definition (nil if there is none), unless change returns a
// failure. It returns nil once the definition is stored.
func (e *Executor) update(ctx context.Context, key catalog.Key, change func(old *catalog.Object) (*catalog.Object, *mqsc.Result)) *mqsc.Result {
	var rejection *mqsc.Result
	err := e.qm.Update(ctx, key, func(old *catalog.Object) (*catalog.Object, error) {
		var next *catalog.Object
		if next, rejection = change(old); rejection != nil {
			return nil, errRejected
		}
		return next, nil
	})
	if rejection == nil && err != nil {
		return cmp.Or(refusedTerms(key, err), failure(err, key.Name))
	}
	return rejection
}

// stamp dates a definition that replaces old, which is nil for a new one.
func (e *Executor) stamp(o, old *catalog.Object) *catalog.Object {
	now := e.now()
	date, clock := catalog.Value{now.Format(time.DateOnly)}, catalog.Value{now.Format(timeLayout)}
	dates := map[string]catalog.Value{"ALTDATE": date, "ALTTIME": clock}
	switch {
	case o.Type().Attr("CRDATE") == nil:
	case old == nil:
		dates["CRDATE"], dates["CRTIME"] = date, clock
	default:
		dates["CRDATE"], dates["CRTIME"] = old.List("CRDATE"), old.List("CRTIME")
	}
	return o.WithAll(dates)
}

func (e *Executor) define(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	t := c.Types[0]
	base, failed := e.template(t, c.Option("LIKE"))
	if failed != nil {
		return failed
	}
	o := base.Named(c.Name).WithAll(c.Attrs)
	if o.Creator() != "" { // it is LIKE a dynamic queue
		o = o.WithCreator("")
	}
	failed = e.update(ctx, o.Key(), func(old *catalog.Object) (*catalog.Object, *mqsc.Result) {
		switch {
		case old != nil && old.Type() != t:
			return nil, wrongType(old, t)
		case old != nil && !c.Has("REPLACE"):
			return nil, mqsc.Failure("AMQ8150E", "Troika object %s already exists. To redefine it, add REPLACE.", c.Name)
		case t == catalog.QLocal && old != nil: // how a queue came about is not copied, and does not change
			o = o.With("DEFTYPE", old.Text("DEFTYPE"))
		case t == catalog.QLocal:
			o = o.With("DEFTYPE", "PREDEFINED")
		case t.Family() == catalog.Channels:
			o = o.WithStopped(old != nil && old.Stopped()).WithStarted(old != nil && old.Started())
		}
		return e.stamp(o, old), checkDefinition(o)
	})
	if failed != nil {
		return failed
	}
	words := vocabularyOf(t)
	return mqsc.Success(words.created, "Troika "+words.noun+" created.")
}

// template returns the object that supplies what a DEFINE leaves out.
func (e *Executor) template(t catalog.Type, like string) (*catalog.Object, *mqsc.Result) {
	if like == "" {
		if o := e.qm.Object(t.Key(t.Template())); o != nil && o.Type() == t {
			return o, nil
		}
		return catalog.New(t, ""), nil
	}
	switch o := e.qm.Object(t.Key(like)); {
	case o == nil:
		return nil, mqsc.Failure("AMQ8147E", "Troika object %s not found. It is named by LIKE.", like)
	case o.Type() != t:
		return nil, wrongType(o, t)
	default:
		return o, nil
	}
}

func (e *Executor) alter(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	t, name := c.Types[0], c.Name
	if t == catalog.QMgr {
		name = e.qm.Name()
	}
	if refused := e.checkConnAuth(c); refused != nil {
		return refused
	}
	opened := false
	failed := e.update(ctx, t.Key(name), func(old *catalog.Object) (*catalog.Object, *mqsc.Result) {
		switch {
		case old == nil:
			return nil, notFound(c)
		case old.Type() != t:
			return nil, wrongType(old, t)
		}
		o := old.WithAll(c.Attrs)
		opened = t == catalog.QMgr && admitsAll(o) && !admitsAll(old)
		return e.stamp(o, old), checkDefinition(o)
	})
	if failed != nil {
		return failed
	}
	words := vocabularyOf(t)
	result := mqsc.Success(words.changed, "Troika "+words.noun+" changed.")
	if opened {
		result.Messages = append(result.Messages, mqsc.Message{ID: idOpenToAll,
			Text: "Every client that can reach a listener can now assert an administrator's name and have full authority, which includes running programs on this host as services."})
	}
	return result
}

func admitsAll(qmgr *catalog.Object) bool {
	return !qmgr.Bool("CHLAUTH") && qmgr.Text("CONNAUTH") == ""
}

// essentials are the attributes without which a definition means nothing.
var essentials = map[catalog.Type][]string{
	catalog.Sender:        {"CONNAME", "XMITQ"},
	catalog.Server:        {"XMITQ"},
	catalog.Requester:     {"CONNAME"},
	catalog.ClusterSender: {"CONNAME"},
	catalog.ClntConn:      {"CONNAME"},
}

// checkDefinition applies the rules that concern a whole definition, and returns nil if it passes.
func checkDefinition(o *catalog.Object) *mqsc.Result {
	var causes []string
	for _, attr := range essentials[o.Type()] {
		if o.Text(attr) == "" && o.Name() != o.Type().Template() {
			causes = append(causes, fmt.Sprintf("A channel of type %s needs %s.", o.Type(), attr))
		}
	}
	for _, pair := range [][2]string{{"CLUSTER", "CLUSNL"}, {"REPOS", "REPOSNL"}} {
		if o.Text(pair[0]) != "" && o.Text(pair[1]) != "" {
			causes = append(causes, fmt.Sprintf("%s and %s cannot both have a value. Set one to ' '.", pair[0], pair[1]))
		}
	}
	if (o.Type() == catalog.SvrConn || o.Type().CarriesMessages()) && o.Text("SSLPEER") != "" && o.Text("SSLCIPH") == "" {
		causes = append(causes, "SSLPEER is refused: it would check nothing on a channel without TLS. Give it an SSLCIPH, or set SSLPEER to ' '.")
	}
	if flaw := exitFlaw(o); flaw != "" {
		causes = append(causes, flaw)
	}
	if o.Type() == catalog.Topic && o.Text("TOPICSTR") == "" && !strings.HasPrefix(o.Name(), "SYSTEM.") {
		causes = append(causes, "A topic needs TOPICSTR.")
	}
	if len(causes) > 0 {
		return badValues(causes...)
	}
	return nil
}

func (e *Executor) delete(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	o := e.toDelete(c)
	words := vocabularyOf(c.Types[0])
	deleted := mqsc.Success(words.deleted, "Troika "+words.noun+" deleted.")
	switch {
	case o == nil && ignoresState(c):
		return deleted
	case o == nil:
		return notFound(c)
	case len(c.Types) == 1 && o.Type() != c.Types[0]:
		return wrongType(o, c.Types[0])
	case c.Option("CHLTYPE") != "" && c.Option("CHLTYPE") != string(o.Type()):
		return wrongType(o, catalog.Type(c.Option("CHLTYPE")))
	case o.Type() == catalog.Listener && e.listening(o.Name()):
		return mqsc.Failure("AMQ8148E", "Troika object %s in use. Stop the listener first.", o.Name())
	case o.Type() == catalog.Service && e.serving(o.Name()):
		return mqsc.Failure("AMQ8148E", "Troika object %s in use. Stop the service first.", o.Name())
	case o.Type() == catalog.SvrConn && e.running(o.Name()):
		return mqsc.Failure("AMQ9514E", "Channel '%s' is in use. Stop it first.", o.Name())
	}
	if failed := e.remove(ctx, c, o); failed != nil {
		return failed
	}
	if c.Option("AUTHREC") != "NO" { // or an object that takes the name would inherit them
		failed := e.removeAll(ctx, catalog.AuthRec, func(grant *catalog.Object) bool {
			return grant.Text("OBJTYPE") == string(o.Type().Family()) && grant.Text("PROFILE") == o.Name()
		}, nil)
		if failed != nil {
			deleted.Messages = append(deleted.Messages, mqsc.Message{ID: idUnknown,
				Text: "Its authority records may remain. Check with DISPLAY AUTHREC."})
			deleted.Outcome = mqsc.Failed
		}
	}
	return deleted
}

// toDelete finds the object that a DELETE names. A client-connection channel, which may share its
// name with another channel, is meant if it is the only one or if the command says so.
func (e *Executor) toDelete(c *mqsc.Command) *catalog.Object {
	o := e.qm.Object(c.Types[0].Key(c.Name))
	if c.Object == "CHANNEL" && (c.Option("CHLTABLE") == "CLNTTBL" || c.Option("CHLTYPE") == string(catalog.ClntConn) ||
		o == nil && c.Option("CHLTABLE") == "") {
		return e.qm.Object(catalog.ClntConn.Key(c.Name))
	}
	return o
}

func ignoresState(c *mqsc.Command) bool { return c.Option("IGNSTATE") == "YES" }

func (e *Executor) clear(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	if o := e.qm.Object(catalog.QLocal.Key(c.Name)); o != nil && o.Type() != catalog.QLocal {
		return wrongType(o, catalog.QLocal)
	}
	if err := e.qm.Clear(ctx, c.Name); err != nil {
		return failure(err, c.Name)
	}
	return mqsc.Success("AMQ8022I", "Troika queue cleared.")
}
