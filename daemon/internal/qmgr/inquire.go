package qmgr

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

const maxSelectors = 256

// A queried attribute is what a selector stands for.
type queried struct {
	name    string           // in MQSC
	numbers map[string]int32 // of its keywords
}

// keywords numbers an attribute's keywords from first.
func keywords(name string, first int32, words ...string) queried {
	a := queried{name, map[string]int32{}}
	for i, word := range words {
		a.numbers[word] = first + int32(i)
	}
	return a
}

func enabling(name string) queried { return keywords(name, 0, "DISABLED", "ENABLED") }
func flagged(name string) queried  { return keywords(name, 0, "NO"+name, name) }

var applType = queried{"APPLTYPE", map[string]int32{
	"CICS": 1, "MVS": 2, "IMS": 3, "OS2": 4, "DOS": 5, "UNIX": 6, "DEF": 6, "OS400": 8, "WINDOWS": 9,
	"WINDOWSNT": 11, "VMS": 12, "NSK": 13, "NOTESAGENT": 22, "WLM": 23,
}}

func (a queried) number(o *catalog.Object) int32 {
	if n, ok := a.numbers[o.Text(a.name)]; ok {
		return n
	}
	return int32(o.Int(a.name))
}

// What the catalog has no attribute for.
const (
	ownName = "name"
	ownType = "type"
)

var queriable = map[mq.ObjectType]map[mq.Selector]queried{
	mq.ObjectQueue: {
		mq.SelectQueueName:            {name: ownName},
		mq.SelectQueueType:            {ownType, map[string]int32{"QLOCAL": 1, "QMODEL": 2, "QALIAS": 3, "QREMOTE": 6}},
		mq.SelectDefInputOpenOption:   {"DEFSOPT", map[string]int32{"SHARED": int32(mq.OpenInputShared), "EXCL": int32(mq.OpenInputExclusive)}},
		mq.SelectNPMClass:             {"NPMCLASS", map[string]int32{"NORMAL": 0, "HIGH": 10}},
		mq.SelectBaseType:             {"TARGTYPE", map[string]int32{"QUEUE": int32(mq.ObjectQueue), "TOPIC": int32(mq.ObjectTopic)}},
		mq.SelectDefinitionType:       keywords("DEFTYPE", 1, "PREDEFINED", "PERMDYN", "TEMPDYN"),
		mq.SelectDefPersistence:       keywords("DEFPSIST", 0, "NO", "YES"),
		mq.SelectDeliverySequence:     keywords("MSGDLVSQ", 0, "PRIORITY", "FIFO"),
		mq.SelectInhibitGet:           keywords("GET", 0, "ENABLED", "DISABLED"),
		mq.SelectInhibitPut:           keywords("PUT", 0, "ENABLED", "DISABLED"),
		mq.SelectUsage:                keywords("USAGE", 0, "NORMAL", "XMITQ"),
		mq.SelectTriggerType:          keywords("TRIGTYPE", 0, "NONE", "FIRST", "EVERY", "DEPTH"),
		mq.SelectDistLists:            keywords("DISTL", 0, "NO", "YES"),
		mq.SelectScope:                keywords("SCOPE", 1, "QMGR", "CELL"),
		mq.SelectServiceIntervalEvent: keywords("QSVCIEV", 0, "NONE", "HIGH", "OK"),
		mq.SelectDefBind:              keywords("DEFBIND", 0, "OPEN", "NOTFIXED", "GROUP"),
		mq.SelectDefPutResponse:       keywords("DEFPRESP", 1, "SYNC", "ASYNC"),
		mq.SelectDefReadAhead:         keywords("DEFREADA", 0, "NO", "YES", "DISABLED"),
		mq.SelectPropertyControl:      keywords("PROPCTL", 0, "COMPAT", "NONE", "ALL", "FORCE", "V6COMPAT"),
		mq.SelectShareability:         flagged("SHARE"),
		mq.SelectHardenGetBackout:     flagged("HARDENBO"),
		mq.SelectTriggerControl:       flagged("TRIGGER"),
		mq.SelectDepthMaxEvent:        enabling("QDPMAXEV"),
		mq.SelectDepthHighEvent:       enabling("QDPHIEV"),
		mq.SelectDepthLowEvent:        enabling("QDPLOEV"),
		mq.SelectCurrentDepth:         {name: "CURDEPTH"},
		mq.SelectOpenInputCount:       {name: "IPPROCS"},
		mq.SelectOpenOutputCount:      {name: "OPPROCS"},
		mq.SelectMaxDepth:             {name: "MAXDEPTH"},
		mq.SelectMaxMsgLength:         {name: "MAXMSGL"},
		mq.SelectDefPriority:          {name: "DEFPRTY"},
		mq.SelectBackoutThreshold:     {name: "BOTHRESH"},
		mq.SelectRetentionInterval:    {name: "RETINTVL"},
		mq.SelectTriggerMsgPriority:   {name: "TRIGMPRI"},
		mq.SelectTriggerDepth:         {name: "TRIGDPTH"},
		mq.SelectDepthHighLimit:       {name: "QDEPTHHI"},
		mq.SelectDepthLowLimit:        {name: "QDEPTHLO"},
		mq.SelectServiceInterval:      {name: "QSVCINT"},
		mq.SelectClusterRank:          {name: "CLWLRANK"},
		mq.SelectClusterPriority:      {name: "CLWLPRTY"},
		mq.SelectQueueDescription:     {name: "DESCR"},
		mq.SelectBackoutQueue:         {name: "BOQNAME"},
		mq.SelectBaseQueue:            {name: "TARGET"},
		mq.SelectInitiationQueue:      {name: "INITQ"},
		mq.SelectProcessName:          {name: "PROCESS"},
		mq.SelectTriggerData:          {name: "TRIGDATA"},
		mq.SelectRemoteQMgr:           {name: "RQMNAME"},
		mq.SelectRemoteQueue:          {name: "RNAME"},
		mq.SelectXmitQueue:            {name: "XMITQ"},
		mq.SelectClusterName:          {name: "CLUSTER"},
		mq.SelectClusterNamelist:      {name: "CLUSNL"},
		mq.SelectCreationDate:         {name: "CRDATE"},
		mq.SelectCreationTime:         {name: "CRTIME"},
		mq.SelectAlterationDate:       {name: "ALTDATE"},
		mq.SelectAlterationTime:       {name: "ALTTIME"},
	},
	mq.ObjectQueueManager: {
		mq.SelectQMgrName:           {name: ownName},
		mq.SelectPlatform:           keywords("PLATFORM", 3, "UNIX"),
		mq.SelectSyncpoint:          flagged("SYNCPT"),
		mq.SelectDistLists:          keywords("DISTL", 0, "NO", "YES"),
		mq.SelectAdvancedCapability: enabling("ADVCAP"),
		mq.SelectAuthorityEvent:     enabling("AUTHOREV"),
		mq.SelectInhibitEvent:       enabling("INHIBTEV"),
		mq.SelectLocalEvent:         enabling("LOCALEV"),
		mq.SelectRemoteEvent:        enabling("REMOTEEV"),
		mq.SelectStartStopEvent:     enabling("STRSTPEV"),
		mq.SelectPerformanceEvent:   enabling("PERFMEV"),
		mq.SelectChannelAutoDef:     enabling("CHAD"),
		mq.SelectCCSID:              {name: "CCSID"},
		mq.SelectMaxHandles:         {name: "MAXHANDS"},
		mq.SelectMaxMsgLength:       {name: "MAXMSGL"},
		mq.SelectMaxUncommitted:     {name: "MAXUMSGS"},
		mq.SelectMaxPriority:        {name: "MAXPRTY"},
		mq.SelectCommandLevel:       {name: "CMDLEVEL"},
		mq.SelectTriggerInterval:    {name: "TRIGINT"},
		mq.SelectQMgrID:             {name: "QMID"},
		mq.SelectQMgrDescription:    {name: "DESCR"},
		mq.SelectDeadLetterQueue:    {name: "DEADQ"},
		mq.SelectCommandQueue:       {name: "COMMANDQ"},
		mq.SelectDefXmitQueue:       {name: "DEFXMITQ"},
		mq.SelectRepositoryName:     {name: "REPOS"},
		mq.SelectRepositoryNamelist: {name: "REPOSNL"},
		mq.SelectAlterationDate:     {name: "ALTDATE"},
		mq.SelectAlterationTime:     {name: "ALTTIME"},
	},
	mq.ObjectNamelist: {
		mq.SelectNamelistName:        {name: ownName},
		mq.SelectNamelistDescription: {name: "DESCR"},
		mq.SelectNames:               {name: "NAMES"},
		mq.SelectNameCount:           {name: "NAMCOUNT"},
		mq.SelectAlterationDate:      {name: "ALTDATE"},
		mq.SelectAlterationTime:      {name: "ALTTIME"},
	},
	mq.ObjectProcess: {
		mq.SelectProcessName:        {name: ownName},
		mq.SelectApplType:           applType,
		mq.SelectProcessDescription: {name: "DESCR"},
		mq.SelectApplID:             {name: "APPLICID"},
		mq.SelectEnvData:            {name: "ENVRDATA"},
		mq.SelectUserData:           {name: "USERDATA"},
		mq.SelectAlterationDate:     {name: "ALTDATE"},
		mq.SelectAlterationTime:     {name: "ALTTIME"},
	},
}

// Inquire is MQINQ. It returns the integer and the text attributes (unpadded), each in the order of
// their selectors. The names of a namelist come padded, as one text. With the warning
// mq.SelectorNotForType, what the queue's type lacks is mq.NotApplicable or asterisks.
func (h *Handle) Inquire(selectors []mq.Selector) (integers []int32, texts []string, warning error) {
	o, err := h.snapshot(len(selectors))
	if err != nil {
		return nil, nil, err
	}
	for _, s := range selectors {
		a, known := queriable[h.typ][s]
		if !known {
			return nil, nil, mq.Errorf(mq.SelectorError, "selector %d is not supported for %q", s, h.Name())
		}
		number, text := a.number(o), clip(o.Text(a.name), s.Width())
		if s == mq.SelectNames {
			text = padded(o.List(a.name))
		}
		if a.name != ownName && a.name != ownType && o.Type().Attr(a.name) == nil {
			number, text = mq.NotApplicable, strings.Repeat("*", s.Width())
			warning = mq.Errorf(mq.SelectorNotForType, "%s %q has no %s", o.Type(), o.Name(), a.name)
		}
		if s.IsText() {
			texts = append(texts, text)
		} else {
			integers = append(integers, number)
		}
	}
	return integers, texts, warning
}

func padded(names []string) string {
	var b strings.Builder
	for _, name := range names {
		fmt.Fprintf(&b, "%-*s", mq.NameLength, name)
	}
	return b.String()
}

// snapshot returns the handle's object, with the attributes that are not stored.
func (h *Handle) snapshot(selectors int) (*catalog.Object, error) {
	m := h.c.m
	m.lock()
	defer m.unlock()
	o := m.shown(m.store.Object(h.key))
	if h.remote != nil && (o == nil || !m.isLocal(h.remote.QMgr)) {
		o = h.remote.described
	}
	switch err := cmp.Or(h.usable(false), h.current()); {
	case err != nil:
		return nil, err
	case h.opts&mq.OpenInquire == 0:
		return nil, mq.Errorf(mq.NotOpenForInquire, "%q is not open to inquire", h.Name())
	case selectors > maxSelectors:
		return nil, errTooManySelectors
	case o == nil:
		return nil, mq.Errorf(mq.ObjectChanged, "%q has been deleted: close the handle", h.Name())
	}
	count := func(n int) catalog.Value { return catalog.Value{strconv.Itoa(n)} }
	live := map[string]catalog.Value{ownName: {o.Name()}, ownType: {string(o.Type())}}
	switch o.Type() {
	case catalog.QLocal:
		q := m.queue(o.Name())
		live["CURDEPTH"], live["IPPROCS"], live["OPPROCS"] = count(q.depth()), count(q.inputs), count(q.outputs)
	case catalog.QMgr:
		live["QMID"], live["COMMANDQ"] = catalog.Value{m.opts.ID}, catalog.Value{"SYSTEM.ADMIN.COMMAND.QUEUE"}
	case catalog.Namelist:
		live["NAMCOUNT"] = count(len(o.List("NAMES")))
	}
	return o.WithAll(live), nil
}

var errTooManySelectors = mq.Errorf(mq.SelectorLimitExceeded, "a call takes at most %d selectors", maxSelectors)
