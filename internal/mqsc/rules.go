package mqsc

import (
	"maps"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
)

// checkWhole applies the rules that concern several parameters at once.
func (p *parser) checkWhole() *SyntaxError {
	for _, name := range p.form.required {
		if !p.given(name) {
			return p.errorAt(p.end(), "%s needs %s, which takes %s.", p.command.Title(), name, p.form.option(name).Range())
		}
	}
	switch p.command.Title() {
	case "SET CHLAUTH":
		return p.checkRule()
	case "SET AUTHREC", "DELETE AUTHREC":
		return p.checkGrant()
	case "DELETE SUB", "DISPLAY SUB":
		if (p.command.Name == "") != p.given("SUBID") {
			return p.errorAt(p.end(), "%s needs either a name or SUBID.", p.command.Title())
		}
	}
	return nil
}

// given reports whether a parameter has a value that is not blank.
func (p *parser) given(name string) bool {
	return len(p.command.Options[name]) > 0 || len(p.command.Attrs[name]) > 0
}

// ruleFields lists, for each TYPE of channel authentication record, the attributes that only some
// types have. The first is the one that it matches by.
var ruleFields = map[string]string{
	"BLOCKUSER":  "USERLIST",
	"BLOCKADDR":  "ADDRLIST",
	"ADDRESSMAP": "ADDRESS USERSRC MCAUSER CHCKCLNT",
	"USERMAP":    "CLNTUSER ADDRESS USERSRC MCAUSER CHCKCLNT",
	"QMGRMAP":    "QMNAME ADDRESS USERSRC MCAUSER CHCKCLNT",
	"SSLPEERMAP": "SSLPEER SSLCERTI ADDRESS USERSRC MCAUSER CHCKCLNT",
}

// RuleHas reports whether a channel authentication record of this TYPE has an attribute.
func RuleHas(ruleType, attr string) bool {
	return slices.Contains(strings.Fields(ruleFields[ruleType]+" CHLAUTH TYPE DESCR CUSTOM WARN ALTDATE ALTTIME"), attr)
}

func (p *parser) checkRule() *SyntaxError {
	c := &p.command
	ruleType, action := c.Option("TYPE"), c.Option("ACTION")
	fields := strings.Fields(ruleFields[ruleType])
	if len(fields) == 0 {
		return p.errorAt(p.seen["TYPE"].whole, "TYPE cannot be an insert.")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Attrs)) {
		if p.given(name) && !RuleHas(ruleType, name) {
			return p.errorAt(p.seen[name].word, "A rule of TYPE(%s) has no %s.", ruleType, name)
		}
	}
	mapsUser := RuleHas(ruleType, "USERSRC") && (!p.given("USERSRC") || c.Attrs["USERSRC"].Text() == "MAP")
	switch {
	case ruleType == "BLOCKADDR" && c.Name != "*":
		return p.errorAt(p.seen["TYPE"].whole, "Addresses are blocked before the channel is known, so the name must be '*'.")
	case action == "REMOVEALL":
	case !p.given(fields[0]) && (action != "REPLACE" || RuleHas(ruleType, "USERSRC")):
		return p.errorAt(p.end(), "A rule of TYPE(%s) needs %s.", ruleType, fields[0])
	case action != "REMOVE" && mapsUser && !p.given("MCAUSER"):
		return p.errorAt(p.end(), "The rule needs MCAUSER, or else USERSRC(CHANNEL) or USERSRC(NOACCESS).")
	}
	return nil
}

func (p *parser) checkGrant() *SyntaxError {
	switch {
	case !p.given("PROFILE") && p.command.Option("OBJTYPE") != string(catalog.QMgr):
		return p.errorAt(p.end(), "%s needs PROFILE, except with OBJTYPE(QMGR).", p.command.Title())
	case !p.given("PRINCIPAL") && !p.given("GROUP"):
		return p.errorAt(p.end(), "%s needs PRINCIPAL or GROUP.", p.command.Title())
	case p.form.verb == "SET" && !p.given("AUTHADD") && !p.given("AUTHRMV"):
		return p.errorAt(p.end(), "SET AUTHREC needs AUTHADD or AUTHRMV.")
	}
	return nil
}
