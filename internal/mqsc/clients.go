package mqsc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
)

// NoPAM says why CONNAUTH cannot name an object with AUTHENMD(PAM).
const NoPAM = "it has AUTHENMD(PAM), and Troika has no PAM: set AUTHENMD(OS) for the users of \"troika user\", " +
	"or use AUTHTYPE(IDPWLDAP)"

// A ClientSetup holds the definitions that decide whether applications get in.
type ClientSetup struct {
	Channels []*catalog.Object
	// Rules is empty while CHLAUTH is disabled, and AuthInfo is nil unless CONNAUTH names an object.
	Rules    []*catalog.Object
	AuthInfo *catalog.Object
	// PlainPasswords is set if qm.ini is known to let passwords arrive without TLS.
	PlainPasswords bool
}

// A ClientFinding names clients that are refused, and that IBM MQ would admit.
type ClientFinding struct {
	Channel string
	// Total is set if the channel refuses every client.
	Total         bool
	Cause, Remedy string
}

// Findings leaves out the SYSTEM channels.
func (s ClientSetup) Findings() (findings []ClientFinding) {
	for _, o := range s.Channels {
		if o.Type() != catalog.SvrConn && o.Type() != catalog.AMQP || strings.HasPrefix(o.Name(), "SYSTEM.") {
			continue
		}
		name := Quote(o.Name())
		add := func(total bool, cause, remedy string) {
			findings = append(findings,
				ClientFinding{o.Name(), total, fmt.Sprintf("%s channel %s %s", o.Type(), name, cause), remedy})
		}
		secure := fmt.Sprintf("run ALTER CHANNEL(%s) CHLTYPE(%s) SSLCIPH(ANY_TLS12_OR_HIGHER)", name, o.Type())
		plain, rules := o.Text("SSLCIPH") == "", s.rulesOf(o)
		if plain && o.Text("SSLPEER") != "" {
			add(true, "refuses every client, because its SSLPEER cannot be checked without TLS", secure+", or set SSLPEER(' ')")
			continue
		}
		if remedy := s.believe(o, rules); remedy != "" {
			add(false, "refuses clients that assert a name and give no password",
				"give them passwords and say so with CHCKCLNT(REQUIRED), or to believe them, "+remedy)
		}
		if plain && !s.PlainPasswords && s.wantsPasswords(o, rules) {
			add(false, "has no TLS, so it takes no password from another host",
				secure+", or put PasswordProtection=optional in the Channels stanza of qm.ini")
		}
	}
	return findings
}

// rulesOf returns the mapping rules that can apply to a channel's clients. Without one for every address, the last
// stands for the clients that none matches.
func (s ClientSetup) rulesOf(channel *catalog.Object) (rules []*catalog.Object) {
	var forEveryone *catalog.Object
	for _, rule := range s.Rules {
		switch kind := rule.Text("TYPE"); {
		case !rule.Covers(channel.Name()) || rule.Bool("WARN") || kind == "QMGRMAP" || strings.HasPrefix(kind, "BLOCK"):
		case kind != "ADDRESSMAP" || rule.Text("ADDRESS") != "*":
			rules = append(rules, rule)
		case forEveryone == nil || rule.Text("CHLAUTH") == channel.Name() ||
			forEveryone.Text("CHLAUTH") != channel.Name() && len(rule.Text("CHLAUTH")) > len(forEveryone.Text("CHLAUTH")):
			forEveryone = rule
		}
	}
	return append(rules, cmp.Or(forEveryone, catalog.NewRule(channel.Name(),
		map[string]catalog.Value{"TYPE": {"ADDRESSMAP"}, "ADDRESS": {"*"}, "USERSRC": {"CHANNEL"}})))
}

// believe returns the command that would let clients in by their word, or "" if nothing is to be decided.
func (s ClientSetup) believe(channel *catalog.Object, rules []*catalog.Object) string {
	if s.AuthInfo == nil || s.AuthInfo.Text("CHCKCLNT") != "REQDADM" {
		return ""
	}
	for _, rule := range rules {
		switch {
		case !rule.GoesByName(channel.Text("MCAUSER")) || rule.Text("CHCKCLNT") != "ASQMGR":
		case len(s.Rules) == 0:
			return fmt.Sprintf("run ALTER AUTHINFO(%s) AUTHTYPE(%s) CHCKCLNT(OPTIONAL) and REFRESH SECURITY TYPE(CONNAUTH)",
				Quote(s.AuthInfo.Name()), s.AuthInfo.Type())
		default:
			return "run " + Restate(rule, "CHCKCLNT(REQDADM)")
		}
	}
	return ""
}

func (s ClientSetup) wantsPasswords(channel *catalog.Object, rules []*catalog.Object) bool {
	demand := "NONE"
	if s.AuthInfo != nil {
		demand = s.AuthInfo.Text("CHCKCLNT")
	}
	return slices.ContainsFunc(rules, func(rule *catalog.Object) bool {
		return rule.Text("USERSRC") != "NOACCESS" && (rule.Text("CHCKCLNT") == "REQUIRED" || demand == "REQUIRED" ||
			demand != "NONE" && rule.GoesByName(channel.Text("MCAUSER")))
	})
}

// RuleName names a channel authentication record as SET CHLAUTH does.
func RuleName(rule *catalog.Object) string {
	text := fmt.Sprintf("CHLAUTH(%s) TYPE(%s)", Quote(rule.Text("CHLAUTH")), rule.Text("TYPE"))
	for _, attr := range []string{"SSLPEER", "SSLCERTI", "CLNTUSER", "QMNAME", "ADDRESS"} {
		if value := rule.Text(attr); value != "" {
			text += fmt.Sprintf(" %s(%s)", attr, Quote(value))
		}
	}
	return text
}

// Restate returns the command that sets a rule which admits clients again, with one more attribute.
func Restate(rule *catalog.Object, attribute string) string {
	source := "USERSRC(CHANNEL)"
	if rule.Text("USERSRC") == "MAP" {
		source = fmt.Sprintf("MCAUSER(%s)", Quote(rule.Text("MCAUSER")))
	}
	return fmt.Sprintf("SET %s %s %s ACTION(REPLACE)", RuleName(rule), source, attribute)
}

// followConnAuth takes in a command about CONNAUTH or an AUTHINFO object.
func (a *SecurityAudit) followConnAuth(line int, c *Command) {
	if a.authInfos == nil {
		a.connAuth = catalog.IDPWOS.Template()
		a.authInfos = map[string]*catalog.Object{a.connAuth: catalog.New(catalog.IDPWOS, a.connAuth)}
	}
	switch old := a.authInfos[c.Name]; c.Title() {
	case "ALTER QMGR":
		if value, set := c.Attrs["CONNAUTH"]; set {
			a.connAuth, a.connAuthLine = value.Text(), line
		}
	case "DEFINE AUTHINFO", "ALTER AUTHINFO":
		if old == nil || c.Verb == "DEFINE" {
			old = cmp.Or(a.authInfos[c.Option("LIKE")], catalog.New(c.Types[0], c.Name))
		}
		if a.authInfos[c.Name] = old.Named(c.Name).WithAll(c.Attrs); c.Name == a.connAuth {
			a.connAuthLine = line
		}
	}
}

// ConnAuth returns the object that the script leaves CONNAUTH with, and the line that last concerned it. If the script
// does not show one, it has the defaults.
func (a *SecurityAudit) ConnAuth() (authInfo *catalog.Object, line int) {
	return cmp.Or(a.authInfos[a.connAuth], catalog.New(catalog.IDPWOS, "")), a.connAuthLine
}

// Clients returns the findings about applications, by the line that defines each one's channel.
func (a *SecurityAudit) Clients() map[int][]ClientFinding {
	setup := ClientSetup{Channels: slices.Collect(maps.Values(a.channels)), AuthInfo: a.authInfos[a.connAuth]}
	if !a.disabled { // the rules of a new queue manager are there too
		setup.Rules = append(slices.Clone(a.rules), catalog.NewRule("*", map[string]catalog.Value{"TYPE": {"BLOCKUSER"}}))
	}
	findings := map[int][]ClientFinding{}
	for _, f := range setup.Findings() {
		findings[a.lines[f.Channel]] = append(findings[a.lines[f.Channel]], f)
	}
	return findings
}
