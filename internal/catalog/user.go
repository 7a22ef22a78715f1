package catalog

import "slices"

// User is the type of the accounts whose passwords CONNAUTH checks. It is not among Types, so MQSC
// neither sets nor shows one.
const User Type = "USER"

const (
	passwordAttr = "password"
	groupsAttr   = "groups"
	creatorAttr  = "creator"
)

// PasswordHash returns a User's salted hash.
func (o *Object) PasswordHash() string { return o.Text(passwordAttr) }

// WithPasswordHash returns a copy of a User with that hash.
func (o *Object) WithPasswordHash(hash string) *Object { return o.With(passwordAttr, hash) }

// Groups returns the groups that a User is in.
func (o *Object) Groups() []string { return o.List(groupsAttr) }

// WithGroups returns a copy of a User that is in these groups and no others.
func (o *Object) WithGroups(groups []string) *Object {
	return o.With(groupsAttr, slices.Compact(slices.Sorted(slices.Values(groups)))...)
}

// Creator returns the user who made a dynamic queue, and "" for any other object.
func (o *Object) Creator() string { return o.Text(creatorAttr) }

// WithCreator returns a copy of a queue with that Creator.
func (o *Object) WithCreator(user string) *Object { return o.With(creatorAttr, user) }
