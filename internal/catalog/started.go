package catalog

// startedAttr is stored with an object, and MQSC neither sets nor shows it.
const startedAttr = "started"

// Started reports whether START CHANNEL has opened this AMQP channel's port, and nothing has closed it.
func (o *Object) Started() bool { return o.Bool(startedAttr) }

// WithStarted returns a copy of a channel that is, or is not, Started.
func (o *Object) WithStarted(started bool) *Object {
	if started {
		return o.With(startedAttr, "YES")
	}
	return o.With(startedAttr)
}
