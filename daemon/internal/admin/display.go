package admin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// A row is everything that can be displayed about one object.
type row struct {
	identity []mqsc.Field // always shown
	fields   []mqsc.Field
	parts    []row // such as a connection's handles
}

func field(name string, values ...string) mqsc.Field {
	return mqsc.Field{Name: name, Values: slices.DeleteFunc(values, func(v string) bool { return v == "" })}
}

func count(name string, n int) mqsc.Field { return field(name, strconv.Itoa(n)) }

func (r row) value(name string) (catalog.Value, bool) {
	for _, fields := range [][]mqsc.Field{r.identity, r.fields} {
		if i := slices.IndexFunc(fields, func(f mqsc.Field) bool { return f.Name == name }); i >= 0 {
			return fields[i].Values, true
		}
	}
	return nil, false
}

// A report collects the rows that pass a DISPLAY's filter, cut to the fields that it asks for.
type report struct {
	command     *mqsc.Command
	id, heading string
	whole       bool // show every field
	messages    []mqsc.Message
	size        int // roughly, once encoded
}

// maxReport keeps a result well below the largest message that a connection carries.
const maxReport = 64 << 20

func (r *report) add(row row) {
	if r.passes(row) {
		r.show(row)
	}
}

// passes reports whether a row, or one of its parts, meets the filter.
func (r *report) passes(row row) bool {
	where := r.command.Where
	if where == nil {
		return true
	}
	value, ok := row.value(where.Field)
	return ok && where.Holds(value) || slices.ContainsFunc(row.parts, r.passes)
}

func (r *report) cut(row row) []mqsc.Field {
	fields := slices.Clone(row.identity)
	for _, f := range row.fields {
		if r.whole || r.command.Shows(f.Name) {
			fields = append(fields, f)
		}
	}
	return fields
}

func (r *report) show(row row) {
	if r.size > maxReport {
		return
	}
	fields := r.cut(row)
	for _, part := range row.parts {
		more := r.cut(part)
		more[0].Break = true
		fields = append(fields, more...)
	}
	for _, f := range fields {
		const overhead = 32
		r.size += overhead + len(strings.Join(f.Values, ","))
	}
	r.messages = append(r.messages, mqsc.Message{ID: r.id, Text: r.heading, Fields: fields})
}

// result returns the report, or none if it is empty.
func (r *report) result(none *mqsc.Result) *mqsc.Result {
	switch {
	case len(r.messages) == 0:
		return none
	case r.size > maxReport:
		return mqsc.Failure(idNotDone, "The display is larger than %d MB. Narrow the name, or ask for fewer attributes.", maxReport>>20)
	}
	return &mqsc.Result{Outcome: mqsc.Succeeded, Messages: r.messages}
}

// asksForNothing reports whether a DISPLAY names no field, apart from the one that it filters by.
func asksForNothing(c *mqsc.Command) bool {
	return len(c.Show) == 0 || c.Where != nil && len(c.Show) == 1
}

func (e *Executor) display(c *mqsc.Command) *mqsc.Result {
	words := vocabularyOf(c.Types[0])
	r := report{command: c, id: words.displayed, heading: words.heading}
	r.whole = len(c.Show) == 0 && !strings.HasSuffix(c.Name, "*")
	for option := range c.Options { // what selects objects is shown too
		c.Show = append(c.Show, option)
	}
	for _, o := range e.matching(c) {
		if selects(c, o) {
			r.add(e.row(o))
		}
	}
	if c.Has("CLUSINFO") && c.Types[0].Family() == catalog.Queues && e.Cluster != nil {
		e.addClusterQueues(&r)
	}
	return r.result(notFound(c))
}

// matching returns the objects that have one of a command's types and match its name.
func (e *Executor) matching(c *mqsc.Command) []*catalog.Object {
	if c.Object == "QMGR" {
		return []*catalog.Object{e.self()}
	}
	var families []catalog.Family
	var objects []*catalog.Object
	for _, t := range c.Types {
		if !slices.Contains(families, t.Family()) {
			families = append(families, t.Family())
			objects = append(objects, e.named(t.Family(), c.Name)...)
		}
	}
	objects = slices.DeleteFunc(objects, func(o *catalog.Object) bool { return !slices.Contains(c.Types, o.Type()) })
	slices.SortStableFunc(objects, func(a, b *catalog.Object) int { return strings.Compare(a.Name(), b.Name()) })
	return objects
}

// named returns the objects of a family that match a name, which may be generic.
func (e *Executor) named(family catalog.Family, pattern string) []*catalog.Object {
	if !strings.HasSuffix(pattern, "*") {
		if o := e.qm.Object(catalog.Key{Family: family, Name: pattern}); o != nil {
			return []*catalog.Object{o}
		}
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.qm.Objects(family)), func(o *catalog.Object) bool {
		return !mqsc.Matches(pattern, o.Name())
	})
}

// selects reports whether an object passes the options that narrow a DISPLAY, such as TYPE or CLUSTER.
func selects(c *mqsc.Command, o *catalog.Object) bool {
	for name, value := range c.Options {
		want, have := value.Text(), o.Text(name)
		switch {
		case name == "CLUSINFO":
			continue
		case name == "CLUSTER" || name == "CLUSNL":
			if have == "" && want != "" {
				return false
			}
		case want == "ALL":
			continue
		case o.Type().Attr(name) == nil && name != "TARGTYPE":
			have = string(o.Type())
		}
		if !mqsc.Matches(want, have) {
			return false
		}
	}
	return true
}

func (e *Executor) row(o *catalog.Object) row {
	t := o.Type()
	r := row{identity: []mqsc.Field{field(vocabularyOf(t).displayName, o.Name())}}
	switch {
	case t.Family() == catalog.Queues:
		r.identity = append(r.identity, field("TYPE", string(t)))
	case t.Family() == catalog.Channels || t == catalog.ClntConn:
		r.identity = append(r.identity, field("CHLTYPE", string(t)))
	case t.Family() == catalog.AuthInfos:
		r.identity = append(r.identity, field("AUTHTYPE", string(t)))
	}
	live := e.live(o)
	for _, a := range t.Attrs() {
		value, isLive := live[a.Name]
		if !isLive {
			value = o.List(a.Name)
		}
		if t == catalog.Topic && a.Name == "TYPE" {
			r.identity = append(r.identity, mqsc.NewField(a, value))
		} else {
			r.fields = append(r.fields, mqsc.NewField(a, value))
		}
	}
	return r
}

// live returns the attributes that are observed, not stored.
func (e *Executor) live(o *catalog.Object) map[string]catalog.Value {
	number := func(n int) catalog.Value { return catalog.Value{strconv.Itoa(n)} }
	switch o.Type() {
	case catalog.QMgr:
		return map[string]catalog.Value{"QMID": {e.qm.ID()}}
	case catalog.Namelist:
		return map[string]catalog.Value{"NAMCOUNT": number(len(o.List("NAMES")))}
	case catalog.QLocal:
		s, _ := e.qm.QueueStatus(o.Name()) // a queue deleted this instant shows as empty
		return map[string]catalog.Value{"CURDEPTH": number(s.Depth), "IPPROCS": number(s.OpenInput), "OPPROCS": number(s.OpenOutput)}
	default:
		return nil
	}
}
