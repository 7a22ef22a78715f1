package pcf

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/pcfattr"
	"github.com/troika-mq/troika/internal/catalog"
	c "github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/pcf"
)

// sameValues compares every attribute of one object in a PCF response and in a DISPLAY.
func sameValues(t *testing.T, objectType catalog.Type, response *pcf.Message, shown []mqsc.Field) {
	t.Helper()
	for _, known := range objectType.Attrs() {
		a := pcfattr.Of(objectType.Family()).Named(known.Name)
		i := slices.IndexFunc(shown, func(f mqsc.Field) bool { return f.Name == known.Name })
		p, found := response.Find(a.ID)
		if i < 0 {
			if found || objectType != catalog.ChlAuth { // A rule has only the attributes of its TYPE.
				t.Errorf("MQSC does not show %s %s", objectType, a.Name)
			}
			continue
		}
		items, _ := a.Items(p)
		got, want := strings.Join(items, ","), strings.Join(shown[i].Values, ",")
		if blank := want == "" && strings.Trim(got, "0") == ""; got != want && !blank || !found && want != "" {
			t.Errorf("%s %s is %q by PCF and %q by MQSC", objectType, a.Name, got, want)
		}
	}
}

// samples returns values for an attribute that differ from its default, where it can have any.
func samples(a *catalog.Attr) []string {
	switch {
	case a.ReadOnly:
		return nil
	case a.Kind == catalog.Number:
		return append([]string{strconv.Itoa(a.Min), strconv.Itoa(a.Max)}, a.Words...)
	case a.Kind == catalog.Hex:
		return []string{strings.Repeat("C1", a.Max)}
	case a.Kind == catalog.String || a.Kind == catalog.Name:
		return []string{a.Name[:min(a.Max, len(a.Name))], ""}
	}
	return a.Words
}

// Each value is set by PCF, which must succeed or fail as MQSC does, and is then read in both ways.
func TestPCFAndMQSCAgreeOnEveryAttribute(t *testing.T) {
	r := newRig(t)
	r.mqsc("DEFINE QLOCAL(DEST)")
	for _, k := range append(objectKinds, objectKind{family: "QMGR", change: c.MQCMD_CHANGE_Q_MGR,
		inquire: c.MQCMD_INQUIRE_Q_MGR}) {
		for _, objectType := range catalog.Types() {
			if objectType.Family() == k.family || k.family == catalog.Channels && objectType == catalog.ClntConn {
				agreeOn(t, r, k, objectType)
			}
		}
	}
}

func agreeOn(t *testing.T, r *rig, k objectKind, objectType catalog.Type) {
	set, object, name := pcfattr.Of(k.family), string(k.family), "T."+string(objectType)
	parts := mqsc.Parts{Verb: "DEFINE", Object: object, Name: name, Parameters: map[string][]string{}}
	naming, subject := []pcf.Parameter{pcf.String(set.Key.ID, name)}, object+"("+name+")"
	if option := mqsc.TypeField(object); option != "" {
		p, _ := set.Named(option).Parameter([]string{string(objectType)})
		naming, parts.Parameters[option] = append(naming, p), []string{string(objectType)}
		r.server.settleType(&parts)
	}
	if objectType == catalog.QMgr {
		naming, subject = nil, object
	} else {
		needed := slices.Clone(naming)
		for _, required := range []string{"CONNAME", "XMITQ", "TOPICSTR", "DEST"} {
			if objectType.Attr(required) != nil {
				needed = append(needed, pcf.String(set.Named(required).ID, required))
			}
		}
		r.runs(k.create, needed...)
	}
	parts.Verb = "ALTER"
	for _, known := range objectType.Attrs() {
		for _, sample := range samples(known) {
			if objectType == catalog.QMgr && sample == strconv.Itoa(known.Min) && strings.HasPrefix(known.Name, "MAX") ||
				objectType == catalog.QMgr && known.Name == "CCSID" {
				continue // These would cut the test off from the server.
			}
			p, _ := set.Named(known.Name).Parameter([]string{sample})
			byPCF := r.exchange(r.descriptor(), request(k.change, append(slices.Clone(naming), p)...))[0]
			shown := r.mqsc("DISPLAY " + subject + " ALL").Messages[0].Fields
			sameValues(t, objectType, r.runs(k.inquire, naming...)[0], shown)
			parts.Parameters[known.Name] = []string{sample}
			byMQSC := r.executor.Execute(t.Context(), must(parts.Text()))
			delete(parts.Parameters, known.Name)
			again := r.mqsc("DISPLAY " + subject + " " + known.Name).Messages[0].Fields
			ofIt := func(f mqsc.Field) bool { return f.Name == known.Name }
			before, after := shown[slices.IndexFunc(shown, ofIt)], again[slices.IndexFunc(again, ofIt)]
			if (byPCF.Reason == 0) != (byMQSC.Outcome == mqsc.Succeeded) ||
				before.String() != after.String() && sample != "DEF" { // APPLTYPE(DEF) is UNIX by another name.
				t.Errorf("%s %s(%s): PCF gives %v with reason %d, and MQSC %v: %s", objectType, known.Name, sample,
					before, byPCF.Reason, after, byMQSC.Cause())
			}
		}
	}
	if objectType != catalog.QMgr {
		r.runs(k.remove, naming[0])
	}
}

func TestPCFAndMQSCAgreeOnRecords(t *testing.T) {
	r := newRig(t)
	channel := pcf.String(c.MQCACH_CHANNEL_NAME, "APP.*")
	r.runs(c.MQCMD_SET_CHLAUTH_REC, channel, pcf.Integer(c.MQIACF_CHLAUTH_TYPE, c.MQCAUT_SSLPEERMAP),
		pcf.String(c.MQCACH_SSL_PEER_NAME, "CN=it's"), pcf.String(c.MQCACH_MCA_USER_ID, "app"))
	r.mqsc(`SET CHLAUTH(APP.*) TYPE(BLOCKUSER) USERLIST('a','bb') WARN(YES)
		SET CHLAUTH(APP.*) TYPE(USERMAP) CLNTUSER('c') ADDRESS('127.*') USERSRC(CHANNEL) CHCKCLNT(REQUIRED)
		SET CHLAUTH(APP.*) TYPE(QMGRMAP) QMNAME(B) USERSRC(NOACCESS)
		SET CHLAUTH(*) TYPE(BLOCKADDR) ADDRLIST('127.0.0.9')`)
	responses := r.runs(c.MQCMD_INQUIRE_CHLAUTH_RECS, pcf.String(c.MQCACH_CHANNEL_NAME, "*"))
	for i, m := range r.mqsc("DISPLAY CHLAUTH(*) ALL").Messages {
		sameValues(t, catalog.ChlAuth, responses[i], m.Fields)
	}

	profile, queues := pcf.String(c.MQCACF_AUTH_PROFILE_NAME, "A.**"), pcf.Integer(c.MQIACF_OBJECT_TYPE, c.MQOT_Q)
	group := pcf.StringList(c.MQCACF_GROUP_ENTITY_NAMES, "apps")
	r.runs(c.MQCMD_SET_AUTH_REC, profile, queues, group,
		pcf.IntegerList(c.MQIACF_AUTH_ADD_AUTHS, c.MQAUTH_INPUT, c.MQAUTH_OUTPUT))
	sameValues(t, catalog.AuthRec, r.runs(c.MQCMD_INQUIRE_AUTH_RECS, profile, queues,
		pcf.Integer(c.MQIACF_AUTH_OPTIONS, c.MQAUTHOPT_NAME_EXPLICIT))[0],
		r.mqsc("DISPLAY AUTHREC PROFILE(A.**) WHERE(AUTHLIST CT PUT)").Messages[0].Fields)
	held := r.runs(c.MQCMD_INQUIRE_ENTITY_AUTH, pcf.String(c.MQCACF_AUTH_PROFILE_NAME, "A.B"), queues,
		pcf.String(c.MQCACF_ENTITY_NAME, "apps"), pcf.Integer(c.MQIACF_ENTITY_TYPE, c.MQZAET_GROUP))[0]
	if got := value(held, c.MQIACF_AUTHORIZATION_LIST).Integers; len(got) != 2 {
		t.Errorf("the group has %v", got)
	}
	r.runs(c.MQCMD_DELETE_AUTH_REC, profile, queues, group)
	r.ends(c.MQRC_UNKNOWN_OBJECT_NAME, c.MQCMD_INQUIRE_AUTH_RECS, profile, queues)
}
