package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// Attributes that are stored with an object and that MQSC neither sets nor shows. Their names are
// in lower case, which no MQSC keyword is.
const (
	stoppedAttr, startedAttr                = "stopped", "started"              // of a channel
	editionAttr, scriptAttr, scriptReadAttr = "edition", "script", "scriptread" // of the queue manager
	topicAttr, exceptAttr                   = "topic", "except"                 // of a subscription
	expiresAttr                             = "expires"                         // likewise
	managedAttr, creatorAttr                = "managed", "creator"              // of a queue
	passwordAttr, groupsAttr                = "password", "groups"              // of a user
)

// A ScriptMark identifies an AutoConfig script.
type ScriptMark struct {
	Digest string // of its commands
	Read   int64  // when its instance read it, in Unix milliseconds
}

// ScriptMark returns, for the QMgr object, the last script that ran to its end, or the zero value.
func (o *Object) ScriptMark() ScriptMark {
	read, _ := strconv.ParseInt(o.Text(scriptReadAttr), 10, 64) // 0 without a mark
	return ScriptMark{Digest: o.Text(scriptAttr), Read: read}
}

// WithScriptMark returns a copy of the QMgr object with that ScriptMark.
func (o *Object) WithScriptMark(mark ScriptMark) *Object {
	return o.With(scriptAttr, mark.Digest).With(scriptReadAttr, strconv.FormatInt(mark.Read, 10))
}

// Stopped reports whether STOP CHANNEL has disabled this channel, which then refuses connections.
func (o *Object) Stopped() bool { return o.Bool(stoppedAttr) }

// WithStopped returns a copy of a channel that is, or is not, Stopped.
func (o *Object) WithStopped(stopped bool) *Object { return o.withFlag(stoppedAttr, stopped) }

// Started reports whether START CHANNEL has opened this AMQP channel's port, and nothing has closed it.
func (o *Object) Started() bool { return o.Bool(startedAttr) }

// WithStarted returns a copy of a channel that is, or is not, Started.
func (o *Object) WithStarted(started bool) *Object { return o.withFlag(startedAttr, started) }

func (o *Object) withFlag(attr string, set bool) *Object {
	if set {
		return o.With(attr, "YES")
	}
	return o.With(attr)
}

// ManagedPrefix starts the names of the queues that the queue manager makes for subscriptions.
const ManagedPrefix = "SYSTEM.MANAGED."

// BaseTopic is the topic object at the root of the tree.
const BaseTopic = "SYSTEM.BASE.TOPIC"

// FullTopic returns a subscription's whole topic string, as TOPICOBJ and TOPICSTR gave it when it was made.
func (o *Object) FullTopic() string { return o.Text(topicAttr) }

// WithFullTopic returns a copy of a subscription with that FullTopic.
func (o *Object) WithFullTopic(s string) *Object { return o.With(topicAttr, s) }

// Except returns the publisher from which a subscription receives nothing, or "".
func (o *Object) Except() string { return o.Text(exceptAttr) }

// WithExcept returns a copy of a subscription with that Except.
func (o *Object) WithExcept(publisher string) *Object { return o.With(exceptAttr, publisher) }

// Expires returns the time of day at which a subscription expires, in Unix milliseconds, or zero.
func (o *Object) Expires() int64 {
	at, _ := strconv.ParseInt(o.Text(expiresAttr), 10, 64)
	return at
}

// WithExpires returns a copy of a subscription with that Expires.
func (o *Object) WithExpires(at int64) *Object {
	if at == 0 {
		return o.With(expiresAttr)
	}
	return o.With(expiresAttr, strconv.FormatInt(at, 10))
}

// Managed reports whether a queue was made for a subscription, and is deleted with it. A copy under
// another name is not managed.
func (o *Object) Managed() bool {
	return strings.HasPrefix(o.name, ManagedPrefix) && o.Text(managedAttr) == o.name
}

// AsManaged returns a copy of a queue that is Managed.
func (o *Object) AsManaged() *Object { return o.With(managedAttr, o.name) }

// User is the type of the accounts whose passwords CONNAUTH checks. It is not among Types, so MQSC
// neither sets nor shows one.
const User Type = "USER"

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
