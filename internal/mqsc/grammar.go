package mqsc

import (
	"slices"
	"strings"
	"sync"

	"github.com/troika-mq/troika/internal/catalog"
)

// naming says what stands in the parentheses after a command's object keyword.
type naming int

const (
	unnamed        naming = iota // DISPLAY QMGR
	named                        // DEFINE QLOCAL(Q1)
	generic                      // DISPLAY QLOCAL(Q*)
	perhapsNamed                 // DELETE SUB, which may use SUBID instead
	perhapsGeneric               // REFRESH SECURITY
)

// A form is one verb with one object keyword.
type form struct {
	verb, object string
	naming       naming
	// types are the object types that the command can address.
	types []catalog.Type
	// selector is the option that chooses among types, such as CHLTYPE.
	selector string
	// sets is true if the command takes its type's attributes.
	sets bool
	// options are the parameters that are not attributes. One of kind Flag is written bare.
	options []catalog.Attr
	// fields are what a DISPLAY can show, besides its types' attributes.
	fields   []string
	groups   groups
	required []string
}

// groups holds the keywords of DISPLAY that stand for several fields.
type groups map[string][]string

var forms = sync.OnceValue(func() []form {
	return slices.Concat(objectForms(), recordForms(), controlForms(), statusForms())
})

// Synonyms are a fixed list: no other abbreviation is valid.
var (
	verbSynonyms = map[string]string{"DEF": "DEFINE", "ALT": "ALTER", "DIS": "DISPLAY", "STA": "START", "REF": "REFRESH",
		"RES": "RESOLVE"}
	objectSynonyms = map[string]string{
		"QL": "QLOCAL", "QR": "QREMOTE", "QA": "QALIAS", "QM": "QMODEL", "Q": "QUEUE", "QC": "QCLUSTER",
		"CHL": "CHANNEL", "CHS": "CHSTATUS", "QS": "QSTATUS", "LSTR": "LISTENER", "NL": "NAMELIST",
		"PRO": "PROCESS", "APS": "APSTATUS", "TPS": "TPSTATUS", "CHI": "CHINIT",
	}
	keywordSynonyms = map[string]string{"TARGQ": "TARGET"}
)

func canonical(synonyms map[string]string, keyword string) string {
	if full, ok := synonyms[keyword]; ok {
		return full
	}
	return keyword
}

// The grammar's notation for options.

func bare(words string) catalog.Attr {
	list := strings.Fields(words)
	return catalog.Attr{Name: list[0], Kind: catalog.Flag, Words: list}
}

func oneOf(name, words string) catalog.Attr {
	return catalog.Attr{Name: name, Kind: catalog.Keyword, Words: strings.Fields(words)}
}

func text(name string) catalog.Attr {
	return catalog.Attr{Name: name, Kind: catalog.String, Max: maxTopicString}
}

func number(name string, lowest, highest int) catalog.Attr {
	return catalog.Attr{Name: name, Kind: catalog.Number, Min: lowest, Max: highest}
}

func list(a catalog.Attr) catalog.Attr {
	a.Items = 256
	return a
}

func options(list ...catalog.Attr) []catalog.Attr { return list }

const maxTopicString = 10240

func typesOf(family catalog.Family) []catalog.Type {
	return slices.DeleteFunc(catalog.Types(), func(t catalog.Type) bool { return t.Family() != family })
}

func channelTypes() []catalog.Type { return append(typesOf(catalog.Channels), catalog.ClntConn) }

func typeOption(name string, types []catalog.Type, more ...string) catalog.Attr {
	for _, t := range types {
		more = append(more, string(t))
	}
	return catalog.Attr{Name: name, Kind: catalog.Keyword, Words: more}
}

var ignoreState = oneOf("IGNSTATE", "NO YES")

// objectForms are DEFINE, ALTER, DELETE and DISPLAY of each kind of object.
func objectForms() []form {
	var all []form
	force, keepAuthority := bare("FORCE"), oneOf("AUTHREC", "YES NO")
	for _, t := range typesOf(catalog.Queues) {
		deleting := options(keepAuthority)
		if t == catalog.QLocal {
			deleting = append(deleting, bare("PURGE NOPURGE"))
		}
		all = append(all, lifeCycle(form{object: string(t), types: []catalog.Type{t}}, options(force), deleting,
			queueFilters())...)
	}
	for _, t := range []catalog.Type{catalog.Listener, catalog.Process, catalog.Namelist, catalog.Service,
		catalog.CommInfo} {
		var showing []catalog.Attr
		if t == catalog.Listener {
			showing = options(oneOf("TRPTYPE", "ALL TCP LU62 NETBIOS SPX"))
		}
		all = append(all, lifeCycle(form{object: string(t), types: []catalog.Type{t}}, nil, nil, showing)...)
	}
	channels, authInfos, queues := channelTypes(), typesOf(catalog.AuthInfos), typesOf(catalog.Queues)
	return slices.Concat(all,
		lifeCycle(form{object: "CHANNEL", types: channels, selector: "CHLTYPE"}, options(typeOption("CHLTYPE", channels)),
			options(oneOf("CHLTABLE", "QMGRTBL CLNTTBL"), typeOption("CHLTYPE", channels)),
			options(typeOption("CHLTYPE", channels, "ALL"), typeOption("TYPE", channels, "ALL"))),
		lifeCycle(form{object: "AUTHINFO", types: authInfos, selector: "AUTHTYPE"},
			options(typeOption("AUTHTYPE", authInfos)),
			nil, options(typeOption("AUTHTYPE", authInfos, "ALL"))),
		lifeCycle(form{object: "TOPIC", types: []catalog.Type{catalog.Topic}}, nil, options(keepAuthority),
			options(oneOf("TYPE", "LOCAL ALL CLUSTER"), bare("CLUSINFO"), text("CLUSTER"))),
		lifeCycle(form{object: "SUB", types: []catalog.Type{catalog.Sub}}, nil, options(text("SUBID")),
			options(text("SUBID"), bare("SUMMARY"), oneOf("DURABLE", "ALL YES NO"),
				oneOf("SUBTYPE", "USER PROXY ADMIN API ALL"), oneOf("DISTYPE", "RESOLVED DEFINED"))),
		[]form{
			{verb: "DISPLAY", object: "QUEUE", naming: generic, types: queues,
				fields: strings.Fields("CLUSDATE CLUSQMGR CLUSQT CLUSTIME QMID"),
				options: append(queueFilters(), typeOption("TYPE", queues, "ALL", "QCLUSTER"),
					typeOption("QTYPE", queues, "ALL", "QCLUSTER"))},
			{verb: "ALTER", object: "QMGR", types: []catalog.Type{catalog.QMgr}, sets: true, options: options(force)},
			{verb: "DISPLAY", object: "QMGR", types: []catalog.Type{catalog.QMgr}, fields: []string{"QMNAME"},
				groups: qmgrGroups()},
		})
}

func queueFilters() []catalog.Attr {
	return options(bare("CLUSINFO"), text("CLUSTER"), text("CLUSNL"), oneOf("TARGTYPE", "QUEUE TOPIC"))
}

// lifeCycle returns the four forms of one object keyword, given the options of each.
func lifeCycle(base form, setting, deleting, showing []catalog.Attr) []form {
	base.naming = named
	define, alter, remove, display := base, base, base, base
	define.verb, define.sets, define.options = "DEFINE", true,
		append(options(text("LIKE"), bare("REPLACE NOREPLACE")), setting...)
	alter.verb, alter.sets, alter.options = "ALTER", true, setting
	remove.verb, remove.options = "DELETE", append(deleting, ignoreState)
	display.verb, display.naming, display.options = "DISPLAY", generic, showing
	if base.selector != "" {
		define.required, alter.required = []string{base.selector}, []string{base.selector}
	}
	if base.object == "SUB" {
		remove.naming, display.naming = perhapsNamed, perhapsGeneric
	}
	return []form{define, alter, remove, display}
}

// recordForms are the commands for channel authentication and authority records.
func recordForms() []form {
	rule, grant := []catalog.Type{catalog.ChlAuth}, []catalog.Type{catalog.AuthRec}
	authorities := strings.Join(catalog.AuthRec.Attr("AUTHLIST").Words, " ") + " ALL ALLADM ALLMQI"
	objectType, profile := *catalog.AuthRec.Attr("OBJTYPE"), *catalog.AuthRec.Attr("PROFILE")
	whose := options(objectType, profile, list(text("PRINCIPAL")), list(text("GROUP")), text("SERVCOMP"))
	return []form{
		{verb: "SET", object: "CHLAUTH", naming: generic, types: rule, sets: true, required: []string{"TYPE"},
			options: options(oneOf("ACTION", "ADD REPLACE REMOVE REMOVEALL"), *catalog.ChlAuth.Attr("TYPE"))},
		{verb: "DISPLAY", object: "CHLAUTH", naming: generic, types: rule, options: options(
			oneOf("TYPE", "ALL "+strings.Join(catalog.ChlAuth.Attr("TYPE").Words, " ")),
			oneOf("MATCH", "GENERIC EXACT ALL RUNCHECK"),
			text("ADDRESS"), text("CLNTUSER"), text("QMNAME"), text("SSLPEER"), text("SSLCERTI"))},
		{verb: "SET", object: "AUTHREC", types: grant, required: []string{"OBJTYPE"},
			options: slices.Concat(whose, options(list(oneOf("AUTHADD", authorities)), list(oneOf("AUTHRMV", authorities))))},
		{verb: "DELETE", object: "AUTHREC", types: grant, required: []string{"OBJTYPE"},
			options: slices.Concat(whose, options(ignoreState))},
		{verb: "DISPLAY", object: "AUTHREC", types: grant,
			options: slices.Concat(whose, options(oneOf("MATCH", "PROFILE MEMBERSHIP EXACT")))},
		{verb: "DISPLAY", object: "ENTAUTH", fields: strings.Fields("AUTHLIST ENTITY ENTTYPE"),
			options: slices.Concat(whose, options(text("OBJNAME")))},
		{verb: "SET", object: "POLICY", naming: named, options: options(text("SIGNALG"), text("ENCALG"), list(text("SIGNER")),
			list(text("RECIP")), text("KEYREUSE"), bare("ENFORCE TOLERATE"), oneOf("ACTION", "REPLACE ADD REMOVE"))},
		{verb: "DISPLAY", object: "POLICY", naming: generic},
		{verb: "DELETE", object: "POLICY", naming: named, options: options(ignoreState)},
	}
}

// controlForms are the commands that do something other than define an object.
func controlForms() []form {
	channel, listener, service := typesOf(catalog.Channels), []catalog.Type{catalog.Listener},
		[]catalog.Type{catalog.Service}
	cluster, telemetry := options(text("CLUSTER"), text("CLUSNL")), oneOf("CHLTYPE", "MQTT AMQP")
	return []form{
		{verb: "CLEAR", object: "QLOCAL", naming: named, types: []catalog.Type{catalog.QLocal}},
		{verb: "CLEAR", object: "TOPICSTR", naming: generic,
			options: options(oneOf("CLTRTYPE", "RETAINED"), oneOf("SCOPE", "LOCAL GLOBAL"))},
		{verb: "START", object: "CHANNEL", naming: named, types: channel, options: options(ignoreState, telemetry)},
		{verb: "STOP", object: "CHANNEL", naming: named, types: channel, options: options(ignoreState, telemetry,
			oneOf("MODE", "QUIESCE FORCE TERMINATE"), oneOf("STATUS", "STOPPED INACTIVE"), text("CONNAME"), text("QMNAME"))},
		{verb: "PING", object: "CHANNEL", naming: named, types: channel, options: options(number("DATALEN", 16, 32768))},
		{verb: "RESET", object: "CHANNEL", naming: named, types: channel, options: options(number("SEQNUM", 1, 999999999))},
		{verb: "RESOLVE", object: "CHANNEL", naming: named, types: channel, required: []string{"ACTION"},
			options: options(oneOf("ACTION", "COMMIT BACKOUT"))},
		{verb: "PURGE", object: "CHANNEL", naming: named, types: channel, options: options(text("CLIENTID"), telemetry)},
		{verb: "START", object: "CHINIT", options: options(text("INITQ"))},
		{verb: "START", object: "LISTENER", naming: perhapsNamed, types: listener, options: options(ignoreState)},
		{verb: "STOP", object: "LISTENER", naming: named, types: listener, options: options(ignoreState)},
		{verb: "START", object: "SERVICE", naming: named, types: service, options: options(ignoreState)},
		{verb: "STOP", object: "SERVICE", naming: named, types: service, options: options(ignoreState)},
		{verb: "STOP", object: "CONN", naming: named, options: options(text("EXTCONN"))},
		{verb: "PING", object: "QMGR"},
		{verb: "START", object: "CMDSERV"}, {verb: "STOP", object: "CMDSERV"}, {verb: "DISPLAY", object: "CMDSERV"},
		{verb: "RESET", object: "QSTATS", naming: generic},
		{verb: "SUSPEND", object: "QMGR", options: slices.Concat(cluster, options(oneOf("MODE", "QUIESCE FORCE")))},
		{verb: "RESUME", object: "QMGR", options: cluster},
		{verb: "RESET", object: "QMGR", required: []string{"TYPE"}, options: options(
			oneOf("TYPE", "STATISTICS ADVANCELOG PUBSUB ARCHLOG REDUCELOG"), text("CHILD"), text("PARENT"), text("ARCHIVED"),
			oneOf("REDUCE", "AUTO ONE MAX"))},
		{verb: "REFRESH", object: "QMGR", required: []string{"TYPE"}, options: options(
			oneOf("TYPE", "CONFIGEV PROXYSUB"), text("OBJECT"), text("NAME"), number("INCLINT", 0, 999999))},
		{verb: "REFRESH", object: "SECURITY", naming: perhapsGeneric,
			options: options(oneOf("TYPE", "AUTHSERV CONNAUTH SSL"))},
		{verb: "REFRESH", object: "CLUSTER", naming: generic, options: options(oneOf("REPOS", "NO YES"))},
		{verb: "RESET", object: "CLUSTER", naming: named, required: []string{"ACTION"},
			options: options(oneOf("ACTION", "FORCEREMOVE"), text("QMNAME"), text("QMID"), oneOf("QUEUES", "NO YES"))},
		{verb: "SET", object: "LOG", options: options(text("ARCHIVED"))},
	}
}
