package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

// connID starts with the tenure's own number, so that an identifier from before a failover stops nobody.
func (e *Executor) connID(id uint64) string {
	return fmt.Sprintf("%016X", uint64(e.started.UnixMilli())<<32+id)
}

// extConn is the part of a connection's identifier that all of a queue manager's connections share.
func (e *Executor) extConn() string {
	return fmt.Sprintf("%X", fmt.Sprintf("AMQC%-12.12s", e.qm.Name()))
}

// connections returns those that a command's CONN and EXTCONN name.
func (e *Executor) connections(c *mqsc.Command) []qmgr.ConnStatus {
	if want := c.Option("EXTCONN"); want != "" && !mqsc.Matches(strings.ToUpper(want), e.extConn()) {
		return nil
	}
	return slices.DeleteFunc(e.qm.ConnStatuses(), func(s qmgr.ConnStatus) bool {
		return !mqsc.Matches(strings.ToUpper(c.Name), e.connID(s.ID))
	})
}

func connNotFound() *mqsc.Result { return mqsc.Failure("AMQ8461E", "Connection identifier not found.") }

func (e *Executor) stopConnection(c *mqsc.Command) *mqsc.Result {
	if found := e.connections(c); len(found) != 1 || !e.qm.StopConnection(found[0].ID) {
		return connNotFound()
	}
	return mqsc.Success("AMQ8457I", "Troika connection stopped.")
}

func (e *Executor) displayConnections(c *mqsc.Command) *mqsc.Result {
	kind := strings.Replace(cmp.Or(c.Option("TYPE"), "CONN"), "*", "ALL", 1)
	r := report{command: c, id: "AMQ8276I", heading: "Display Connection details."}
	r.whole = len(c.Show) == 0 && !strings.HasSuffix(c.Name, "*")
	for _, s := range e.connections(c) {
		conn := row{fields: e.connFields(s), identity: alone(field("CONN", e.connID(s.ID)), field("EXTCONN", e.extConn()), field("TYPE", kind))}
		for _, h := range s.Handles {
			conn.parts = append(conn.parts, row{
				identity: []mqsc.Field{field("OBJNAME", h.Name), field("OBJTYPE", objectTypes[h.Type])},
				fields: []mqsc.Field{field("ASTATE", consumerState(h)), field("HSTATE", handleState(h)),
					field("OPENOPTS", openOptions(h.Options)...), field("READA", "NO")},
			})
		}
		if !r.passes(conn) {
			continue
		}
		switch kind {
		case "CONN":
			conn.parts = nil
			conn = unmeasured(c, conn)
		case "HANDLE":
			conn.fields = slices.DeleteFunc(conn.fields, func(f mqsc.Field) bool { return c.Where == nil || f.Name != c.Where.Field })
		}
		r.show(conn)
	}
	return r.result(connNotFound())
}

// alone gives each field a line to itself, because scripts count the words on those lines.
func alone(fields ...mqsc.Field) []mqsc.Field {
	for i := range fields {
		fields[i].Alone = true
	}
	return fields
}

func (e *Executor) connFields(s qmgr.ConnStatus) []mqsc.Field {
	unit, consuming := "NONE", "NONE"
	var began time.Time
	if s.Uncommitted > 0 {
		unit, began = "ACTIVE", s.UnitBegan
	}
	if slices.ContainsFunc(s.Handles, func(h qmgr.HandleStatus) bool { return h.Consuming }) {
		consuming = "STARTED"
	}
	return slices.Concat(applicationFields(s), alone(field("CONNTAG", e.connTag(s))),
		[]mqsc.Field{field("ASTATE", consuming), field("UOWSTATE", unit), field("URTYPE", "QMGR")},
		sinceIfEver("UOWSTDA", "UOWSTTI", began))
}

// connTag is the same for a connection and its sessions.
func (e *Executor) connTag(s qmgr.ConnStatus) string {
	id := e.connID(s.ID)
	if s.Tag != [16]byte{} {
		id = fmt.Sprintf("%X", s.Tag[:8])
	}
	return "MQCT" + id + e.qm.ID() + s.ApplName
}

func applicationFields(s qmgr.ConnStatus) []mqsc.Field {
	process := field("PID")
	if s.ProcessID != 0 {
		process = field("PID", strconv.Itoa(s.ProcessID))
	}
	return []mqsc.Field{field("APPLTAG", s.ApplName), field("APPLTYPE", "USER"), field("CHANNEL", s.Channel),
		field("CONNAME", s.Address), process, field("USERID", s.UserID)}
}

var objectTypes = map[mq.ObjectType]string{
	mq.ObjectQueue: "QUEUE", mq.ObjectNamelist: "NAMELIST", mq.ObjectProcess: "PROCESS", mq.ObjectQueueManager: "QMGR", mq.ObjectTopic: "TOPIC",
}

var openOptionNames = map[mq.OpenOptions]string{
	mq.OpenInputAsQueue: "INPUT_AS_Q_DEF", mq.OpenInputShared: "INPUT_SHARED", mq.OpenInputExclusive: "INPUT_EXCLUSIVE",
	mq.OpenBrowse: "BROWSE", mq.OpenOutput: "OUTPUT", mq.OpenInquire: "INQUIRE", mq.OpenSet: "SET",
	mq.OpenSaveAllContext: "SAVE_ALL_CONTEXT", mq.OpenPassIdentity: "PASS_IDENTITY_CONTEXT",
	mq.OpenPassAllContext: "PASS_ALL_CONTEXT", mq.OpenSetIdentity: "SET_IDENTITY_CONTEXT", mq.OpenSetAllContext: "SET_ALL_CONTEXT",
	mq.OpenAlternateUser: "ALTERNATE_USER_AUTHORITY", mq.OpenFailIfQuiescing: "FAIL_IF_QUIESCING",
	mq.OpenBindOnOpen: "BIND_ON_OPEN", mq.OpenBindNotFixed: "BIND_NOT_FIXED", mq.OpenBindOnGroup: "BIND_ON_GROUP",
	mq.OpenCooperative: "CO_OP", mq.OpenResolveLocalQueue: "RESOLVE_LOCAL_Q",
	mq.OpenNoReadAhead: "NO_READ_AHEAD", mq.OpenReadAhead: "READ_AHEAD",
}

func openOptions(options mq.OpenOptions) []string {
	var names []string
	for bit := mq.OpenOptions(1); bit != 0; bit <<= 1 {
		if name := openOptionNames[options&bit]; name != "" {
			names = append(names, "MQOO_"+name)
		}
	}
	return names
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func consumerState(h qmgr.HandleStatus) string { return either(h.Consuming, "ACTIVE", "NONE") }
func handleState(h qmgr.HandleStatus) string   { return either(h.Waiting, "ACTIVE", "INACTIVE") }

const anyInput = mq.OpenInputAsQueue | mq.OpenInputShared | mq.OpenInputExclusive

// displayHandles is DISPLAY QSTATUS TYPE(HANDLE). A handle on an alias shows under the queue that it
// resolves to.
func (e *Executor) displayHandles(c *mqsc.Command) *mqsc.Result {
	wanted := map[string]mq.OpenOptions{"INPUT": anyInput, "OUTPUT": mq.OpenOutput}[c.Option("OPENTYPE")]
	var rows []row
	for _, s := range e.qm.ConnStatuses() {
		for _, h := range s.Handles {
			queue := cmp.Or(h.ResolvedName, h.Name)
			if h.Type == mq.ObjectQueue && mqsc.Matches(c.Name, queue) && (wanted == 0 || h.Options&wanted != 0) {
				rows = append(rows, row{identity: []mqsc.Field{field("QUEUE", queue), field("TYPE", "HANDLE")}, fields: handleFields(s, h)})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return slices.Compare(a.identity[0].Values, b.identity[0].Values) })
	r := report{command: c, id: "AMQ8450I", heading: "Display queue status details.", whole: len(c.Show) == 0}
	for _, handle := range rows {
		r.add(unmeasured(c, handle))
	}
	return r.result(mqsc.Failure("AMQ8565E", "Queue Status not found."))
}

func handleFields(s qmgr.ConnStatus, h qmgr.HandleStatus) []mqsc.Field {
	has := func(name string, option mq.OpenOptions) mqsc.Field {
		return field(name, either(h.Options&option != 0, "YES", "NO"))
	}
	return append(applicationFields(s), field("ASTATE", consumerState(h)), has("BROWSE", mq.OpenBrowse), field("HSTATE", handleState(h)),
		field("INPUT", either(h.Options&anyInput == 0, "NO", either(h.Exclusive, "EXCL", "SHARED"))),
		has("INQUIRE", mq.OpenInquire), has("OUTPUT", mq.OpenOutput), has("SET", mq.OpenSet), field("URTYPE", "QMGR"))
}
