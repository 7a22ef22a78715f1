package access

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

// An Opening is an MQOPEN or MQPUT1.
type Opening struct {
	// Object is what the application names, and Creator the user who made it, for a dynamic queue.
	Object  catalog.Key
	Creator string
	Options mq.OpenOptions
	// AlternateUser counts if the options say so.
	AlternateUser string
	// Target is the queue behind an alias, and DynamicName the name asked of a model.
	Target, DynamicName string
	// Private is set if the queue, or the one behind the alias, is a temporary one.
	Private Private
	// ForReports says that the queue is the reply-to queue of a message that asks for reports.
	ForReports bool
	// Need is what a topic's use needs beside its Options. Authority on an object Above it does as well.
	Need  Authority
	Above []catalog.Key
}

// Private names a temporary queue, and the user who made it.
type Private struct{ Queue, Owner string }

// PrivateOf returns the zero value for any other object, and for nil.
func PrivateOf(o *catalog.Object) Private {
	if o == nil || o.Creator() == "" || o.Text("DEFTYPE") != "TEMPDYN" {
		return Private{}
	}
	return Private{o.Name(), o.Creator()}
}

// anonymousPrefix starts the names of dynamic queues that whoever may open a model can make.
const anonymousPrefix = "AMQ."

var openNeeds = [...]struct {
	options mq.OpenOptions
	need    Authority
}{
	{mq.OpenInputAsQueue | mq.OpenInputShared | mq.OpenInputExclusive, Get},
	{mq.OpenBrowse, Browse}, {mq.OpenOutput, Put}, {mq.OpenInquire, Inquire}, {mq.OpenSet, Set},
	{mq.OpenPassIdentity, PassIdentity}, {mq.OpenPassAllContext, PassAll},
	{mq.OpenSetIdentity, SetIdentity}, {mq.OpenSetAllContext, SetAll},
}

func (p *policy) permitOpen(id identity, o Opening) *Refusal {
	if o.Options&mq.OpenAlternateUser != 0 {
		if refusal := p.permit(id, p.self(), AlternateUser); refusal != nil {
			return refusal
		}
		administrator := p.administers(id)
		id = p.identify(o.AlternateUser, false)
		id.administrator = id.administrator && administrator // or ALTUSR would lead to every authority
	}
	if p.administers(id) {
		return nil
	}
	need := o.Need
	for _, n := range openNeeds {
		if o.Options&n.options != 0 {
			need |= n.need
		}
	}
	o.Object = p.recorded(o.Object)
	for _, above := range o.Above {
		if held, _ := p.authority(id, above); need&^held == 0 {
			o.Object = above
		}
	}
	refusal := cmp.Or(p.permitPrivate(id, o.Private, need), p.permitQueue(id, o, need),
		p.permit(id, p.self(), need&(SetIdentity|SetAll)))
	if refusal != nil && o.ForReports {
		refusal.Cause += ", where its message asks for reports to go"
	}
	return refusal
}

// permitPrivate keeps the generic profile that lets users make temporary queues from letting them read each other's.
func (p *policy) permitPrivate(id identity, private Private, need Authority) *Refusal {
	if private.Owner == "" || private.Owner == id.user {
		return nil
	}
	queue := catalog.QLocal.Key(private.Queue)
	_, byName := p.authority(id, queue)
	missing := need & (Get | Browse | Set) &^ byName
	if missing == 0 {
		return nil
	}
	refusal := p.lacks(id, queue, missing)
	refusal.Cause = fmt.Sprintf("%s is a temporary queue of %s, and %s has no record with its very name",
		mqsc.Quote(private.Queue), mqsc.Quote(private.Owner), mqsc.Quote(id.user))
	return refusal
}

// permitQueue keeps an alias or a model from leading to a queue that nobody meant to grant.
func (p *policy) permitQueue(id identity, o Opening, need Authority) *Refusal {
	if o.Creator != "" && o.Creator == id.user && !p.removed(id) {
		return nil
	}
	refusal := p.permit(id, o.Object, need)
	switch _, byName := p.authority(id, o.Object); {
	case refusal != nil:
	case o.Target != "" && need&^byName != 0:
		if p.permit(id, catalog.QLocal.Key(o.Target), need&^byName) != nil {
			refusal = p.lacks(id, o.Object, need&^byName)
			refusal.Cause = fmt.Sprintf("%s has only a generic profile for the alias %s, and lacks authority on its target %s",
				mqsc.Quote(id.user), mqsc.Quote(o.Object.Name), mqsc.Quote(o.Target))
		}
	case o.DynamicName != "" && !strings.HasPrefix(o.DynamicName, anonymousPrefix):
		if refusal = p.permit(id, catalog.QLocal.Key(o.DynamicName), need|Get); refusal != nil {
			refusal.Cause += ", which is the dynamic queue that it would make"
			refusal.Remedy = strings.Replace(refusal.Remedy, mqsc.Quote(o.DynamicName), mqsc.Quote(siblings(o.DynamicName)), 1)
		}
	}
	return refusal
}

// siblings returns the profile for the names that differ from a generated one only in its ending.
func siblings(name string) string {
	const generated = 16
	if stem := len(name) - generated; stem >= 0 && strings.Trim(name[stem:], "0123456789ABCDEF") == "" {
		return name[:stem] + "*"
	}
	return name
}
