package ccdt

import (
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
)

// A field is a single value of an entry. In its path, [] marks a list.
type field struct {
	path  string
	rule  catalog.Attr // the values that it may have
	class catalog.Class
	// harmless is, in upper case, the value that asks for nothing that Troika's client lacks.
	harmless string
	// note says what a working field means, or why the others are as they are.
	note string
}

const entryPath = ".channel[]."

func text(length int) catalog.Attr { return catalog.Attr{Kind: catalog.String, Max: length} }

func number(lowest, highest int) catalog.Attr {
	return catalog.Attr{Kind: catalog.Number, Min: lowest, Max: highest}
}

func oneOf(words string) catalog.Attr {
	return catalog.Attr{Kind: catalog.Keyword, Words: strings.Fields(words)}
}

const (
	noLocal       = "the kernel chooses the local address"
	noCompression = "nothing is compressed"
	noExits       = "Troika runs no exits, so whatever the exit checks or changes would be skipped"
	fromServer    = "the SVRCONN channel decides it"
)

// fields is the one table of fields. docs/develop/ccdt.md is generated from it.
var fields = []field{
	{"name", catalog.Attr{Kind: catalog.Name, Max: 20}, catalog.Works, "", "The SVRCONN channel"},
	{"type", oneOf("CLIENTCONNECTION"), catalog.Works, "", "The only type"},
	{"clientConnection.queueManager", text(48), catalog.Works, "", "The queue manager, or group, to ask for"},
	{"clientConnection.connection[].host", text(264), catalog.Works, "", "An instance's host"},
	{"clientConnection.connection[].port", number(1, 65535), catalog.Works, "", "Its port. The default is 1414"},
	{"transmissionSecurity.cipherSpecification",
		text(64), catalog.Works, "", "Turns TLS on, and limits its version and TLS 1.2 suite"},
	{"transmissionSecurity.certificateLabel", text(64), catalog.Works, "", "Which certificate to send"},
	{"transmissionSecurity.certificatePeerName",
		text(1024), catalog.Works, "", "A pattern that the queue manager's certificate must match"},
	{"connectionManagement.clientWeight", number(0, 99), catalog.Works, "", "CLNTWGHT. The default is 0"},
	{"connectionManagement.affinity", oneOf("PREFERRED NONE"), catalog.Works, "", "AFFINITY. The default is preferred"},
	{"connectionManagement.defaultReconnect",
		oneOf("NO YES QUEUEMANAGER DISABLED"), catalog.Works, "", "DEFRECON. The default is yes"},
	{"connectionManagement.heartbeatInterval", number(0, 999999), catalog.Works, "",
		"HBINT: the larger of this and the SVRCONN channel's applies. Without it, or with 0, the channel's"},
	{"general.description", text(1024), catalog.Works, "", "A comment"},
	{"timestamps.altered", text(64), catalog.Works, "", "A comment"},

	{"general.maximumMessageLength", number(0, 100<<20), catalog.Kept, "4194304", fromServer},
	{"connectionManagement.sharingConversations",
		number(0, 999999999), catalog.Kept, "10", "each connection has its own socket"},
	{"connectionManagement.keepAliveInterval",
		number(-1, 99999), catalog.Kept, "-1", "the client has a quicker check of its own"},
	{"connectionManagement.disconnectInterval", number(0, 999999), catalog.Kept, "0", "an idle client stays connected"},
	{"connectionManagement.localAddress[].host", text(264), catalog.Kept, "", noLocal},
	{"connectionManagement.localAddress[].port", number(0, 65535), catalog.Kept, "0", noLocal},
	{"connectionManagement.localAddress[].portRange.low", number(0, 65535), catalog.Kept, "0", noLocal},
	{"connectionManagement.localAddress[].portRange.high", number(0, 65535), catalog.Kept, "0", noLocal},
	{"compression.header[]", oneOf("NONE SYSTEM"), catalog.Kept, "NONE", noCompression},
	{"compression.message[]", oneOf("NONE RLE ZLIBFAST ZLIBHIGH LZ4FAST LZ4HIGH ANY"), catalog.Kept, "NONE",
		noCompression},
	{"exits.security.userData", text(999), catalog.Kept, "", "it only matters to an exit"},
	{"exits.send[].userData", text(999), catalog.Kept, "", "it only matters to an exit"},
	{"exits.receive[].userData", text(999), catalog.Kept, "", "it only matters to an exit"},
	{"transmissionSecurity.requirePartnerCertificate",
		text(64), catalog.Kept, "", "the client always checks the queue manager's certificate"},

	{"exits.security.name", text(999), catalog.Refused, "", noExits},
	{"exits.send[].name", text(999), catalog.Refused, "", noExits},
	{"exits.receive[].name", text(999), catalog.Refused, "", noExits},
}

// lookUp returns the shape that belongs at a path from the root, and the field if that is a scalar.
// The shape is absent for a path that no field has.
func lookUp(path string) (shape, *field) {
	for i := range fields {
		whole := entryPath + fields[i].path
		if len(whole) < len(path) || !strings.EqualFold(whole[:len(path)], path) {
			continue
		}
		switch rest := whole[len(path):]; {
		case rest == "":
			return scalar, &fields[i]
		case rest[0] == '.':
			return object, nil
		case rest[0] == '[':
			return list, nil
		}
	}
	return absent, nil
}

// check classes a node and all below it.
func (r *reader) check(n *node, path string) {
	want, f := lookUp(path)
	name := strings.TrimPrefix(strings.TrimPrefix(path, entryPath), ".")
	switch {
	case n.shape == absent:
	case want == absent && isSecurityField(path):
		r.report(n, config.Faulty,
			"%.120q is not known, and may have been meant to protect the connection: mend its name, or remove it", name)
	case want == absent:
		r.report(n, config.NoEffect, "%.120q is not known, and is ignored", name)
	case want != n.shape && path == "":
		r.report(n, config.Faulty, "a table is %v, not %v", want, n.shape)
	case want != n.shape:
		r.report(n, config.Faulty, "%s takes %v, not %v", name, want, n.shape)
	case want == scalar:
		r.class(n, f)
	default:
		r.checkChildren(n, path)
	}
}

// isSecurityField reports whether a path is, or misspells, one of those that secure a channel.
func isSecurityField(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc([]string{"security", "cipher", "exits"},
		func(word string) bool { return strings.Contains(path, word) })
}

func (r *reader) checkChildren(n *node, path string) {
	for _, item := range n.items {
		if strings.EqualFold(path+"[].", entryPath) {
			r.entry = item
		}
		r.check(item, path+"[]")
	}
	lines := map[string]int{}
	for _, member := range n.members {
		if line, repeated := lines[strings.ToLower(member.name)]; repeated {
			r.report(member, config.Faulty, "%.80q is given twice (line %d too): remove one", member.name, line)
		}
		lines[strings.ToLower(member.name)] = member.line
		// A name that looks like a path must not pass for one.
		r.check(member, path+"."+strings.NewReplacer(".", "_", "[", "_").Replace(member.name))
	}
}

func (r *reader) class(n *node, f *field) {
	if whole, fraction, _ := strings.Cut(n.text, "."); f.rule.Kind == catalog.Number && strings.Trim(fraction, "0") == "" {
		n.text = whole // 1414.0, as some generators write it
	}
	value, err := f.rule.Parse(n.text)
	switch {
	case err != nil:
		r.report(n, config.Faulty, "%s is %.80q, but it %v", f.path, n.text, err)
	case f.class == catalog.Works || value == "" || value == f.harmless:
	case f.class == catalog.Kept:
		r.report(n, config.NoEffect, "%s has no effect: %s", f.path, f.note)
	default:
		r.report(n, config.Refused, "%s is refused: %s", f.path, f.note)
	}
}
