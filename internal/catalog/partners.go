package catalog

import (
	"path"
	"slices"
	"strings"
)

// Answers reports whether a channel of this type is there to take calls from other queue managers. A sender takes
// them too, but only from a requester that asks to be called back.
func (t Type) Answers() bool {
	return t == Receiver || t == ClusterReceiver || t == Server || t == Requester
}

// AdmitsPartners reports whether a channel authentication record lets in the queue managers that it matches. One
// that asks for a password does not, because a queue manager has none to give.
func (o *Object) AdmitsPartners() bool {
	return slices.Contains([]string{"ADDRESSMAP", "QMGRMAP", "SSLPEERMAP"}, o.Text("TYPE")) &&
		o.Text("USERSRC") != "NOACCESS" && o.Text("CHCKCLNT") == "ASQMGR"
}

// Covers reports whether a channel authentication record's profile matches a channel's name.
func (o *Object) Covers(channel string) bool {
	// To path.Match, a star stops at a slash. Names have no brackets.
	matches, _ := path.Match(strings.ReplaceAll(o.Text("CHLAUTH"), "/", " "), strings.ReplaceAll(channel, "/", " "))
	return matches
}

// GoesByName reports whether a mapping rule admits a client by the name that it asserts, or lets it run under that
// name. mcaUser is the channel's.
func (o *Object) GoesByName(mcaUser string) bool {
	source := o.Text("USERSRC")
	return source != "NOACCESS" && (o.Text("TYPE") == "USERMAP" || source == "CHANNEL" && mcaUser == "")
}

// ChecksPartner reports whether a channel lets in only the holders of certain certificates. SSLCIPH alone does not,
// since the same authority often certifies applications too.
func (o *Object) ChecksPartner() bool { return o.Text("SSLCIPH") != "" && o.Text("SSLPEER") != "" }

// ClosedChannels returns the message channels that wait for a call, and would refuse every caller while CHLAUTH is
// enabled. It leaves out the SYSTEM channels.
func ClosedChannels(channels, rules []*Object) (closed []*Object) {
	rules = slices.DeleteFunc(slices.Clone(rules), func(rule *Object) bool { return !rule.AdmitsPartners() })
	for _, o := range channels {
		covers := func(rule *Object) bool { return rule.Covers(o.Name()) }
		if o.Type().Answers() && !strings.HasPrefix(o.Name(), "SYSTEM.") &&
			o.Text("MCAUSER") == "" && !o.ChecksPartner() && !slices.ContainsFunc(rules, covers) {
			closed = append(closed, o)
		}
	}
	return closed
}
