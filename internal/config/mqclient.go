package config

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/layout"
)

// A Client is what mqclient.ini says. The zero value stands for no file.
type Client struct {
	Path string

	Server               string // ServerConnectionParms, in the form of MQSERVER
	TableDir, TableFile  string
	Reconnect            DefRecon
	ReconnectTimeout     time.Duration // 0 if not set
	ReconnectDelays      []Delay       // the last repeats
	KeyRepository, Label string
	KeyPassword          string
	HostInSNI            bool

	applications map[string]Balancing
	defaults     Balancing
}

// A DefRecon is a value of DEFRECON, or "" for none.
type DefRecon string

// The values of DEFRECON.
const (
	ReconnectNo       DefRecon = "NO"
	ReconnectYes      DefRecon = "YES"
	ReconnectQMgr     DefRecon = "QMGR"
	ReconnectDisabled DefRecon = "DISABLED" // even if the program asks for it
)

// A Delay is one pair of ReconDelay: a pause, and the most that is added to it at random.
type Delay struct{ Pause, Jitter time.Duration }

// Balancing is how an application may be moved in a uniform cluster. Its words are in upper case,
// and a field that is not set is empty.
type Balancing struct {
	Type    string // SIMPLE or REQREP
	Timeout string // NEVER, IMMEDIATE, DEFAULT, or seconds in decimal
	Options string // NONE or IGNTRANS
}

// Balancing returns each setting from the application's own stanza, or else from ApplicationDefaults.
func (c *Client) Balancing(application string) Balancing {
	own := c.applications[application]
	return Balancing{cmp.Or(own.Type, c.defaults.Type), cmp.Or(own.Timeout, c.defaults.Timeout),
		cmp.Or(own.Options, c.defaults.Options)}
}

// LoadClient reads the file that MQCLNTCF names, or else the first mqclient.ini of the working
// directory, the data root and the home directory.
func LoadClient(p Process, root layout.Root) (*Client, error) {
	path := p.Path(p.Setting("MQCLNTCF"))
	for _, dir := range []string{".", string(root), p.Getenv("HOME")} {
		if candidate := p.Path(filepath.Join(dir, "mqclient.ini")); path == "" {
			if _, err := os.Stat(candidate); err == nil {
				path = candidate
			}
		}
	}
	if path == "" {
		return new(Client), nil
	}
	data, err := ReadRegular(path, maxFileSize+1)
	if err != nil {
		return nil, Position{Path: path}.Errorf(
			"the client's configuration cannot be read (%v): mend the file, or name another in MQCLNTCF", err)
	}
	f, err := parseIni(path, data)
	if err != nil {
		return nil, err
	}
	c, findings := f.client()
	for _, finding := range findings {
		if finding.Severity == Faulty || finding.Severity == Refused {
			return nil, finding.Errorf("%s", finding.Message)
		}
	}
	return c, nil
}

// clientRules is the one table of mqclient.ini keys.
var clientRules = []rule{
	{"Channels",
		"ChannelDefinitionDirectory ChannelDefinitionFile DefRecon ReconDelay MQReconnectTimeout ServerConnectionParms",
		works, "", ""},
	{"Channels", "CCSID", kept, "1208", "the client converts no text"},
	{"SSL", "SSLKeyRepository SSLKeyRepositoryPassword CertificateLabel OutboundSNI", works, "", ""},
	{"SSL", "SSLFipsRequired", refused, no, "Troika does not limit TLS to FIPS 140"},
	{"SSL", "EncryptionPolicySuiteB", refused, "None", "Troika does not limit TLS to Suite B"},
	{"SSL", "OCSPCheckExtensions CDPCheckExtensions", kept, no, "the client asks nobody whether a certificate is revoked"},
	{"Application", "Name", works, "", ""},
	{"Application ApplicationDefaults", "Type BalanceTimeout BalanceOptions", works, "", ""},
	{"PreConnect", anyKey, refused, "", noExits},
	{"TCP MessageBuffer", anyKey, kept, "", selfTuned},
	{"ClientExitPath", anyKey, kept, "", "Troika runs no exits"},
}

// A clientReader gathers what there is to say about an mqclient.ini.
type clientReader struct{ findings []Finding }

func (r *clientReader) report(at Position, severity Severity, format string, args ...any) {
	r.findings = append(r.findings, at.Findingf(severity, format, args...))
}

func (f *iniFile) client() (*Client, []Finding) {
	var r clientReader
	channels, ssl := f.merged("Channels"), f.merged("SSL")
	c := &Client{
		Path: f.path, Server: channels.value("ServerConnectionParms"),
		TableDir: channels.value("ChannelDefinitionDirectory"), TableFile: channels.value("ChannelDefinitionFile"),
		Reconnect:        DefRecon(r.word(channels, "DefRecon", "NO YES QMGR DISABLED")),
		ReconnectTimeout: r.timeout(channels), ReconnectDelays: r.delays(channels),
		KeyRepository: ssl.value("SSLKeyRepository"), KeyPassword: ssl.value("SSLKeyRepositoryPassword"),
		Label:        ssl.value("CertificateLabel"),
		HostInSNI:    r.word(ssl, "OutboundSNI", "CHANNEL HOSTNAME") == "HOSTNAME",
		applications: map[string]Balancing{}, defaults: r.balancing(f.merged("ApplicationDefaults")),
	}
	if set, _ := channels.get("ServerConnectionParms"); set.value != "" {
		if _, _, err := ParseServer(set.value); err != nil {
			r.report(set.Position, Faulty, "%s: %v", set.key, err)
		}
	}
	for _, s := range f.all("Application") {
		if s.value("Name") == "" {
			r.report(s.Position, Faulty, "this Application has no Name: add one, or call the stanza ApplicationDefaults")
		}
		c.applications[s.value("Name")] = r.balancing(s)
	}
	for _, s := range f.stanzas {
		for _, set := range s.settings {
			r.class(s.name, set)
		}
	}
	slices.SortStableFunc(r.findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	return c, r.findings
}

func (r *clientReader) class(stanza string, set setting) {
	i := slices.IndexFunc(clientRules,
		func(rule rule) bool { return listed(rule.stanza, stanza) && listed(rule.keys, set.key) })
	if i < 0 {
		r.report(set.Position, NoEffect, "%s in %s is not known to Troika's client, and is ignored", set.key, stanza)
		return
	}
	switch rule := clientRules[i]; {
	case rule.class == works || set.value == "" || listed(rule.harmless, set.value):
	case rule.class == kept:
		r.report(set.Position, NoEffect, "%s in %s has no effect: %s", set.key, stanza, rule.note)
	default:
		r.report(set.Position, Refused, "%s in %s is refused: %s. Remove it", set.key, stanza, rule.note)
	}
}

// word returns a key's value in upper case.
func (r *clientReader) word(s stanza, key, words string) string {
	set, _ := s.get(key)
	if set.value != "" && !listed(words, set.value) {
		r.report(set.Position, Faulty, "%s is %.80q: use one of %s", key, set.value, strings.ReplaceAll(words, " ", ", "))
	}
	return strings.ToUpper(set.value)
}

const maxSeconds = 999_999_999

func (r *clientReader) timeout(s stanza) time.Duration {
	set, _ := s.get("MQReconnectTimeout")
	if set.value == "" {
		return 0
	}
	n, err := strconv.ParseUint(set.value, 10, 32)
	if err != nil || n == 0 {
		r.report(set.Position, Faulty, "MQReconnectTimeout is %.80q: give seconds, from 1 to 4294967295", set.value)
	}
	return time.Duration(n) * time.Second
}

var delayPair = regexp.MustCompile(`\(\s*(\d{1,8})\s*,\s*(\d{1,8})\s*\)[\s,]*`)

func (r *clientReader) delays(s stanza) (delays []Delay) {
	set, _ := s.get("ReconDelay")
	if delayPair.ReplaceAllString(set.value, "") != "" {
		r.report(set.Position, Faulty,
			"ReconDelay is %.80q: give pairs of milliseconds, as in (1000,200)(2000,200)", set.value)
	}
	for _, pair := range delayPair.FindAllStringSubmatch(set.value, -1) {
		pause, _ := strconv.Atoi(pair[1]) // The pattern admits only numbers.
		jitter, _ := strconv.Atoi(pair[2])
		delays = append(delays, Delay{time.Duration(pause) * time.Millisecond, time.Duration(jitter) * time.Millisecond})
	}
	return delays
}

func (r *clientReader) balancing(s stanza) Balancing {
	b := Balancing{Type: r.word(s, "Type", "Simple ReqRep"), Options: r.word(s, "BalanceOptions", "None IgnTrans")}
	set, _ := s.get("BalanceTimeout")
	switch n, err := strconv.ParseUint(set.value, 10, 32); {
	case err == nil && n <= maxSeconds:
		b.Timeout = strconv.FormatUint(n, 10)
	case set.value == "" || listed("Never Immediate Default", set.value):
		b.Timeout = strings.ToUpper(set.value)
	default:
		r.report(set.Position, Faulty, "BalanceTimeout is %.80q: use Never, Immediate, Default, or seconds up to %d",
			set.value, maxSeconds)
	}
	return b
}
