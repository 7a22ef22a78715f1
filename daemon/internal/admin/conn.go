package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

// connIDs spells the identifiers of connections.
type connIDs struct {
	qm      *qmgr.QueueManager
	started time.Time
}

// connCommands shows and stops connections.
type connCommands struct{ connIDs }

// connID starts with the time at which this instance became active, so that an identifier from before a failover
// matches no connection.
func (h connIDs) connID(id uint64) string {
	return fmt.Sprintf("%016X", uint64(h.started.UnixMilli())<<32+id)
}

// extConn is the part of a connection's identifier that all of a queue manager's connections share.
func (h connIDs) extConn() string {
	return fmt.Sprintf("%X", fmt.Sprintf("AMQC%-12.12s", h.qm.Name()))
}

// connections returns those that a command's CONN and EXTCONN name.
func (h connCommands) connections(c *mqsc.Command) []qmgr.ConnStatus {
	if want := c.Option("EXTCONN"); want != "" && !mqsc.Matches(strings.ToUpper(want), h.extConn()) {
		return nil
	}
	return slices.DeleteFunc(h.qm.ConnStatuses(), func(s qmgr.ConnStatus) bool {
		return !mqsc.Matches(strings.ToUpper(c.Name), h.connID(s.ID))
	})
}

func connNotFound() *mqsc.Result { return mqsc.Failure("AMQ8461E", "Connection identifier not found.") }

func (h connCommands) stop(_ context.Context, c *mqsc.Command) *mqsc.Result {
	found := h.connections(c)
	if len(found) != 1 {
		return connNotFound()
	}
	if existed := h.qm.StopConnection(found[0].ID); !existed {
		return connNotFound()
	}
	return mqsc.Success("AMQ8457I", "Troika connection stopped.")
}

func (h connCommands) display(_ context.Context, c *mqsc.Command) *mqsc.Result {
	kind := strings.Replace(cmp.Or(c.Option("TYPE"), "CONN"), "*", "ALL", 1)
	r := newReport(c, "AMQ8276I", "Display Connection details.", namesOneObject(c))
	for _, s := range h.connections(c) {
		conn := row{fields: h.connFields(s),
			identity: alone(field("CONN", h.connID(s.ID)), field("EXTCONN", h.extConn()), field("TYPE", kind))}
		for _, handle := range s.Handles {
			conn.parts = append(conn.parts, row{
				identity: []mqsc.Field{field("OBJNAME", handle.Name), field("OBJTYPE", objectTypes[handle.Type])},
				fields: []mqsc.Field{field("ASTATE", consumerState(handle)), field("HSTATE", handleState(handle)),
					field("OPENOPTS", openOptions(handle.Options)...), field("READA", "NO")},
			})
		}
		if !r.passes(conn) {
			continue
		}
		switch kind {
		case "CONN":
			conn.parts = nil
			conn = r.padded(conn)
		case "HANDLE":
			conn.fields = slices.DeleteFunc(conn.fields,
				func(f mqsc.Field) bool { return c.Where == nil || f.Name != c.Where.Field })
		}
		r.show(conn)
	}
	return r.result(connNotFound())
}

func (h connCommands) connFields(s qmgr.ConnStatus) []mqsc.Field {
	consuming := slices.ContainsFunc(s.Handles, func(h qmgr.HandleStatus) bool { return h.Consuming })
	return slices.Concat(applicationFields(s), alone(field("CONNTAG", h.connTag(s))),
		[]mqsc.Field{field("ASTATE", either(consuming, "STARTED", "NONE"))}, unitFields(s))
}

// unitFields describe a connection's XA branch if it has one, and otherwise its unit of work.
func unitFields(s qmgr.ConnStatus) []mqsc.Field {
	state, kind, xid := "NONE", "QMGR", "XA_FORMATID[] XA_GTRID[] XA_BQUAL[]"
	var began, logged time.Time
	var number uint64
	if b := s.Branch; b != nil {
		state, kind = either(b.Number != 0, "PREPARED", "ACTIVE"), "XA"
		xid = fmt.Sprintf("XA_FORMATID[%08X] XA_GTRID[%X] XA_BQUAL[%X]", uint32(b.XID.FormatID), b.XID.Global, b.XID.Branch)
		began, logged, number = b.Began, b.Time, uint64(b.Number)
	} else if s.Uncommitted > 0 {
		state, began = "ACTIVE", s.UnitBegan
	}
	return slices.Concat([]mqsc.Field{field("UOWSTATE", state), field("URTYPE", kind)},
		dateAndTime("UOWSTDA", "UOWSTTI", began), dateAndTime("UOWLOGDA", "UOWLOGTI", logged),
		alone(field("EXTURID", xid)), []mqsc.Field{field("QMURID", fmt.Sprintf("%d.%d", number>>32, uint32(number)))})
}

// connTag is the same for a connection and its sessions.
func (h connCommands) connTag(s qmgr.ConnStatus) string {
	id := h.connID(s.ID)
	if s.Tag != [16]byte{} {
		id = fmt.Sprintf("%X", s.Tag[:8])
	}
	return "MQCT" + id + h.qm.ID() + s.ApplName
}

func applicationFields(s qmgr.ConnStatus) []mqsc.Field {
	process := field("PID")
	if s.ProcessID != 0 {
		process = count("PID", s.ProcessID)
	}
	return []mqsc.Field{field("APPLTAG", s.ApplName), field("APPLTYPE", "USER"), field("CHANNEL", s.Channel),
		field("CONNAME", s.Address), process, field("USERID", s.UserID)}
}

var objectTypes = map[mq.ObjectType]string{
	mq.ObjectQueue: "QUEUE", mq.ObjectNamelist: "NAMELIST", mq.ObjectProcess: "PROCESS", mq.ObjectQueueManager: "QMGR",
	mq.ObjectTopic: "TOPIC",
}

var openOptionNames = map[mq.OpenOptions]string{
	mq.OpenInputAsQueue: "INPUT_AS_Q_DEF", mq.OpenInputShared: "INPUT_SHARED", mq.OpenInputExclusive: "INPUT_EXCLUSIVE",
	mq.OpenBrowse: "BROWSE", mq.OpenOutput: "OUTPUT", mq.OpenInquire: "INQUIRE", mq.OpenSet: "SET",
	mq.OpenSaveAllContext: "SAVE_ALL_CONTEXT", mq.OpenPassIdentity: "PASS_IDENTITY_CONTEXT",
	mq.OpenPassAllContext: "PASS_ALL_CONTEXT", mq.OpenSetIdentity: "SET_IDENTITY_CONTEXT",
	mq.OpenSetAllContext: "SET_ALL_CONTEXT", mq.OpenAlternateUser: "ALTERNATE_USER_AUTHORITY",
	mq.OpenFailIfQuiescing: "FAIL_IF_QUIESCING", mq.OpenBindOnOpen: "BIND_ON_OPEN", mq.OpenBindNotFixed: "BIND_NOT_FIXED",
	mq.OpenBindOnGroup: "BIND_ON_GROUP", mq.OpenCooperative: "CO_OP", mq.OpenResolveLocalQueue: "RESOLVE_LOCAL_Q",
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

func consumerState(h qmgr.HandleStatus) string { return either(h.Consuming, "ACTIVE", "NONE") }
func handleState(h qmgr.HandleStatus) string   { return either(h.Waiting, "ACTIVE", "INACTIVE") }
