// Package ccdt finds, reads and writes JSON client channel definition tables, and puts their
// entries in the order in which a client tries them.
//
// A table reads the same whatever its encoding, line endings and the case of its names. Every
// complaint names its line. The table in fields.go puts each field in one class, and a field that is
// not there is reported, never dropped in silence.
package ccdt

import (
	"bytes"
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/pki"
)

// MaxSize bounds a table, in bytes.
const MaxSize = 8 << 20

// maxAddresses bounds the connections of one entry.
const maxAddresses = 256

// A Channel is one entry of a table.
type Channel struct {
	config.Position
	Name         string
	QueueManager string
	Addresses    []string // host:port, in order
	// TLS is nil unless the entry has a CipherSpec, without which its other TLS fields mean nothing.
	TLS *TLS

	Weight     int
	NoAffinity bool
	Reconnect  config.DefRecon
	Heartbeat  int // seconds; 0 if not given
	// Refusal is set if the entry asks for something that Troika refuses. It must not be dialled.
	Refusal error
}

// TLS is what an entry asks of a connection that has it.
type TLS struct{ CipherSpec, Label, PeerName string }

// Parse returns the entries that it could read, and what there is to say about the table, by line.
// The table is unfit for use if a finding is config.Faulty. One that is config.Refused concerns one entry,
// or a binary table.
func Parse(path string, data []byte) ([]Channel, []config.Finding) {
	r, file := reader{path: path, refusals: map[*node]error{}}, config.Position{Path: path}
	switch {
	case IsBinary(data):
		return nil,
			[]config.Finding{file.Findingf(config.Refused, "this is a binary channel table, and Troika reads only JSON ones: "+
				"make one from its CLNTCONN definitions with troika ccdt generate --mqsc FILE")}
	case len(data) > MaxSize:
		return nil, []config.Finding{file.Findingf(config.Faulty, "the file is larger than %d MB: is it a channel table?",
			MaxSize>>20)}
	}
	root, err := r.decode(ccsid.FileText(data))
	if err != nil {
		return nil, append(r.findings, file.Fault(err))
	}
	r.check(root, "")
	var channels []Channel
	for _, entry := range root.get("channel").items {
		channels = append(channels, r.channel(entry))
	}
	if len(channels) == 0 {
		r.report(root, config.Faulty, `the table has no channels: write {"channel": [{"name": ...}]}`)
	}
	slices.SortStableFunc(r.findings, func(a, b config.Finding) int { return cmp.Compare(a.Line, b.Line) })
	return channels, r.findings
}

// IsBinary reports whether data starts as IBM's binary tables do.
func IsBinary(data []byte) bool { return bytes.HasPrefix(data, []byte("AMQR")) }

// reconnectWords are the values of DEFRECON as a table spells them.
var reconnectWords = map[config.DefRecon]string{
	config.ReconnectNo: "no", config.ReconnectYes: "yes", config.ReconnectQMgr: "queueManager",
	config.ReconnectDisabled: "disabled",
}

type reader struct {
	path     string
	findings []config.Finding
	entry    *node           // that is being read
	refusals map[*node]error // by entry
}

func (r *reader) report(n *node, severity config.Severity, format string, args ...any) {
	at := config.Position{Path: r.path, Line: n.line}
	r.findings = append(r.findings, at.Findingf(severity, format, args...))
	if severity == config.Refused {
		r.refusals[r.entry] = at.Errorf(format, args...)
	}
}

func (r *reader) channel(entry *node) Channel {
	r.entry = entry
	client, management := entry.get("clientConnection"), entry.get("connectionManagement")
	c := Channel{Position: config.Position{Path: r.path, Line: entry.line}, Name: entry.get("name").text,
		QueueManager: client.get("queueManager").text}
	for _, required := range []string{"name", "type"} {
		if entry.get(required).text == "" {
			r.report(entry, config.Faulty, `this channel has no %s: each needs "name" and "type": "clientConnection"`, required)
		}
	}
	for _, connection := range client.get("connection").items {
		host, port := connection.get("host"), connection.get("port")
		address, err := config.ParseAddress(host.text, config.DefaultPort)
		switch {
		case host.text == "":
			r.report(connection, config.Faulty, `this connection has no host: add "host"`)
		case err != nil || strings.Contains(host.text, "("):
			r.report(host, config.Faulty,
				`host is %.80q: write only a host name or an IP address, and the port in "port"`, host.text)
		default:
			name, _, _ := net.SplitHostPort(address) // ParseAddress has made it.
			c.Addresses = append(c.Addresses, net.JoinHostPort(name, cmp.Or(port.text, strconv.Itoa(config.DefaultPort))))
		}
	}
	if len(c.Addresses) > maxAddresses {
		r.report(entry, config.Faulty, "this channel has more than %d connections: spread them over several entries",
			maxAddresses)
	}
	for _, local := range management.get("localAddress").items {
		if ports := local.get("portRange"); ports.shape == object &&
			(ports.get("low").text == "" || ports.get("high").text == "") {
			r.report(ports, config.Faulty, `portRange needs both "low" and "high"`)
		}
	}
	c.Weight, _ = strconv.Atoi(management.get("clientWeight").text) // check has reported what is no number.
	c.Heartbeat, _ = strconv.Atoi(management.get("heartbeatInterval").text)
	c.NoAffinity = strings.EqualFold(management.get("affinity").text, "none")
	for value, word := range reconnectWords {
		if strings.EqualFold(management.get("defaultReconnect").text, word) {
			c.Reconnect = value
		}
	}
	c.TLS = r.tls(entry.get("transmissionSecurity"))
	c.Refusal = r.refusals[entry]
	return c
}

func (r *reader) tls(security *node) *TLS {
	cipher, peer := security.get("cipherSpecification"), security.get("certificatePeerName")
	if strings.TrimSpace(cipher.text) == "" {
		return nil
	}
	if _, err := pki.ParseCipherSpec(cipher.text); err != nil {
		r.report(cipher, config.Refused, "transmissionSecurity.cipherSpecification is refused: %v", err)
	}
	if err := pki.CheckPattern(peer.text); err != nil {
		r.report(peer, config.Faulty, "transmissionSecurity.certificatePeerName: %v", err)
	}
	return &TLS{cipher.text, strings.TrimSpace(security.get("certificateLabel").text), strings.TrimSpace(peer.text)}
}
