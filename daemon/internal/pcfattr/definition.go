package pcfattr

import (
	"slices"
	"strconv"
	"sync"

	"github.com/troika-mq/troika/internal/catalog"
	c "github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/pcf"
)

var definitions = sync.OnceValue(func() map[catalog.Family]*Set {
	sets := map[catalog.Family]*Set{}
	for family, attrs := range map[catalog.Family][]Attr{
		catalog.Queues: queue(), catalog.Channels: channel(), catalog.AuthInfos: authInfo(), "QMGR": queueManager(),
		"LISTENER": listener(), "TOPIC": topic(), "SUB": subscription(), "COMMINFO": commInfo(), "PROCESS": process(),
		"NAMELIST": namelist(), "SERVICE": service(), "CHLAUTH": channelRule(), "AUTHREC": authorityRecord(),
	} {
		sets[family] = NewSet(slices.Concat(attrs, selected(family), common())...)
	}
	sets[catalog.ClntConn.Family()] = sets[catalog.Channels]
	return sets
})

// Of returns the attributes of a family's definitions.
func Of(family catalog.Family) *Set { return definitions()[family] }

// selected returns the attributes that have a selector for MQINQ, which is their id in PCF too.
func selected(family catalog.Family) (attrs []Attr) {
	for _, t := range catalog.Types() {
		for _, known := range t.Attrs() {
			if t.Family() != family || known.Selector == 0 ||
				slices.ContainsFunc(attrs, func(a Attr) bool { return a.Name == known.Name }) {
				continue
			}
			a := Attr{Name: known.Name, ID: int32(known.Selector), words: known.Words, width: known.Max, list: known.Items > 0}
			for _, word := range known.Words {
				a.numbers = append(a.numbers, int64(known.Number(word)))
			}
			attrs = append(attrs, a)
		}
	}
	return attrs
}

func common() []Attr {
	return []Attr{
		day("ALTDATE", c.MQCA_ALTERATION_DATE), clock("ALTTIME", c.MQCA_ALTERATION_TIME),
		day("CRDATE", c.MQCA_CREATION_DATE), clock("CRTIME", c.MQCA_CREATION_TIME), Text("CUSTOM", c.MQCA_CUSTOM, 128),
	}
}

// Definition returns an object's name, its type if its family has several, and its attributes. Secrets are masked.
func Definition(o *catalog.Object) (parameters []pcf.Parameter) {
	t := o.Type()
	set := Of(t.Family())
	if set == nil {
		return nil
	}
	add := func(a *Attr, items ...string) {
		if p, ok := a.Parameter(items); ok {
			parameters = append(parameters, p)
		}
	}
	if t.Attr(set.Key.Name) == nil {
		add(set.Key, o.Name())
	}
	if name := mqsc.TypeField(set.Key.Name); name != "" {
		add(set.Named(name), string(t))
	}
	if t == catalog.Namelist {
		o = o.With("NAMCOUNT", strconv.Itoa(len(o.List("NAMES"))))
	}
	for _, a := range t.Attrs() {
		add(set.Named(a.Name), mqsc.NewField(a, o.List(a.Name)).Values...)
	}
	return parameters
}

// ObjectType returns the MQOT constant for a type's family.
func ObjectType(t catalog.Type) int32 {
	switch t {
	case catalog.ChlAuth:
		return c.MQOT_CHLAUTH
	case catalog.AuthRec:
		return c.MQOT_AUTH_REC
	}
	n, _ := Of(catalog.AuthRec.Family()).Named("OBJTYPE").Number(string(t.Family())) // A subscription has none.
	return int32(n)
}
