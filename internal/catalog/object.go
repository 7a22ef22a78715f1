package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// Value is an attribute's value: one item, or any number for a list. No items means blank.
// Keywords are in upper case and numbers in decimal. A flag's value is its keyword as MQSC shows
// it: attribute SHARE is "SHARE" or "NOSHARE".
type Value []string

// Text returns the first item, or "" if there is none.
func (v Value) Text() string {
	if len(v) == 0 {
		return ""
	}
	return v[0]
}

// Object is one immutable definition. Its getters take an attribute's MQSC name, such as
// "MAXDEPTH", and cost a look-up, so hot paths copy what they need when a definition changes.
type Object struct {
	typ    Type
	name   string
	values []setting // in order of attribute, which takes half the memory of a map
}

// A setting is an attribute that has been given a value.
type setting struct {
	attr  string
	value Value
}

func (o *Object) find(attr string) (i int, found bool) {
	return slices.BinarySearchFunc(o.values, attr, func(s setting, attr string) int {
		return strings.Compare(s.attr, attr)
	})
}

// set is for an object that is still being made.
func (o *Object) set(attr string, v Value) {
	if i, found := o.find(attr); found {
		o.values[i].value = v
	} else {
		o.values = slices.Insert(o.values, i, setting{attr, v})
	}
}

// New returns an object whose attributes all have the table's defaults. The QMgr object's name is
// the queue manager's.
func New(t Type, name string) *Object { return &Object{typ: t, name: name} }

// Type returns the object's type.
func (o *Object) Type() Type { return o.typ }

// Name returns the object's name.
func (o *Object) Name() string { return o.name }

// Key returns the object's key.
func (o *Object) Key() Key { return o.typ.Key(o.name) }

// With returns a copy of o with one attribute set. It checks nothing: see Attr.Parse.
func (o *Object) With(attr string, items ...string) *Object {
	return o.WithAll(map[string]Value{attr: items})
}

// WithAll returns a copy of o with these attributes set.
func (o *Object) WithAll(values map[string]Value) *Object {
	next := &Object{typ: o.typ, name: o.name, values: make([]setting, len(o.values), len(o.values)+len(values))}
	copy(next.values, o.values)
	for attr, v := range values {
		if len(v) == 0 || len(v) == 1 && v[0] == "" {
			v = nil
		}
		next.set(attr, slices.Clone(v))
	}
	return next
}

// Named returns a copy of o under another name.
func (o *Object) Named(name string) *Object {
	return &Object{typ: o.typ, name: name, values: o.values}
}

func (o *Object) value(attr string) Value {
	if i, found := o.find(attr); found {
		return o.values[i].value
	}
	if a := o.typ.Attr(attr); a != nil {
		return a.Default
	}
	return nil
}

// List returns an attribute's items.
func (o *Object) List(attr string) Value { return slices.Clone(o.value(attr)) }

// Text returns a string or keyword attribute, or "" if it is blank or o's type lacks it.
func (o *Object) Text(attr string) string { return o.value(attr).Text() }

// Int returns a numeric attribute, or 0 if its value is not a number.
func (o *Object) Int(attr string) int {
	text := o.Text(attr)
	if text == "" || text[0] > '9' { // A keyword such as NOLIMIT would cost an error.
		return 0
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0
	}
	return n
}

// Bool reports whether an attribute is YES, ENABLED, or a flag that is set.
func (o *Object) Bool(attr string) bool {
	text := o.Text(attr)
	return text == "YES" || text == "ENABLED" || text == attr
}
