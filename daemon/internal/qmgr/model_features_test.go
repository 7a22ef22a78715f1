package qmgr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// The model's expiry, reports, poison messages, groups, selectors, aliases and temporary queues.

const modelThreshold = 2 // of queue R

func (x *model) defineAll() {
	for _, name := range []string{"Q", "R", "BACKOUT", "REPORTS"} {
		x.defineQueue(name)
	}
	x.defineObject(catalog.QAlias, "ALIAS.Q", "TARGET=Q")
	x.defineObject(catalog.QAlias, "ALIAS.R", "TARGET=R")
	x.defineObject(catalog.QModel, "MODEL")
}

func (x *model) defineQueue(name string) {
	switch depth := fmt.Sprint("MAXDEPTH=", modelMaxDepth); name {
	case "Q":
		x.define(name, depth)
	case "R":
		x.define(name, depth, fmt.Sprint("BOTHRESH=", modelThreshold), "BOQNAME=BACKOUT")
	default:
		x.define(name)
	}
}

func (x *model) openFor(app *modelApp, queue string) *Handle {
	target := queueNamed([]string{"", "ALIAS."}[x.rand.IntN(2)] + queue)
	if app.selective && queue == "Q" {
		target.Selector = "Root.MQMD.Feedback = 1"
	}
	h, err := app.conn.Open(target, openAll|mq.OpenSet)
	x.ok(err)
	return h
}

func (x *model) visible(app *modelApp, queue string) []*modelMessage {
	return slices.DeleteFunc(x.available(queue), func(msg *modelMessage) bool {
		return app.selective && queue == "Q" && msg.md.Feedback != 1
	})
}

func (x *model) decorate(msg *modelMessage) {
	md := &msg.md
	md.Feedback = x.rand.Int32N(2)
	if x.rand.IntN(3) == 0 {
		md.Expiry = 1 + x.rand.Int32N(50)
		msg.expires = x.m.now() + 100*int64(md.Expiry)
	}
	for _, k := range []reportKind{arrivalReport, deliveryReport, expiryReport} {
		if x.rand.IntN(4) == 0 {
			md.Report, md.ReplyToQ = md.Report|[]int32{k.plain, k.withData, k.withFullData}[x.rand.IntN(3)], "REPORTS"
		}
	}
	if x.rand.IntN(2) == 0 {
		md.GroupID, md.MsgSeqNumber, md.MsgFlags = mq.ID{byte(1 + x.rand.IntN(2))}, 1+x.rand.Int32N(3), mq.FlagInGroup
		if md.MsgSeqNumber == 3 {
			md.MsgFlags |= mq.FlagLastInGroup
		}
	}
}

// passTime is followed at once by a get, which races with the sweeper to the expired messages.
func (x *model) passTime(app *modelApp, queue string) {
	x.clock.advance(time.Duration(x.rand.IntN(1000)) * time.Millisecond)
	x.expire()
	x.getOne(app, queue)
}

func (x *model) expire() {
	for _, msg := range slices.Clone(x.messages) {
		if !msg.hidden && msg.expires != 0 && msg.expires <= x.m.now() {
			x.remove(msg)
			x.report(nil, false, expiryReport, msg)
		}
	}
}

type modelReport struct {
	feedback, length int32
	about            mq.ID
	data             string
	persistent       bool
}

func (x *model) report(app *modelApp, inUnit bool, k reportKind, msg *modelMessage) {
	r := modelReport{k.feedback, int32(len(msg.body)), msg.md.MsgID, "", msg.md.Persistence == mq.Persistent}
	switch msg.md.Report & k.withFullData {
	case 0:
		return
	case k.withData:
		r.data = msg.body[:min(len(msg.body), 100)]
	case k.withFullData:
		r.data = msg.body
	}
	if !inUnit {
		x.reports = append(x.reports, r)
		return
	}
	if app.reports = append(app.reports, r); k == deliveryReport && r.persistent && len(r.data) > testMaxRecord {
		x.stage(app)
	}
}

// compareReports takes the reports off their queue, in whatever order they have come.
func (x *model) compareReports() {
	c := x.connect()
	defer c.Close()
	for h := x.openOn(c, "REPORTS"); ; {
		msg, err := x.tryGet(h, 0)
		if err != nil {
			x.fails(err, mq.NoMsgAvailable)
			break
		}
		md := &msg.Descriptor
		i := slices.Index(x.reports, modelReport{md.Feedback, md.OriginalLength, md.CorrelID, string(msg.Body), md.Persistence == mq.Persistent})
		if i < 0 {
			x.Fatalf("an unexpected report: %+v", *md)
		}
		x.reports = slices.Delete(x.reports, i, i+1)
	}
	if len(x.reports) > 0 {
		x.Fatalf("%d reports are missing, the first with feedback %d", len(x.reports), x.reports[0].feedback)
	}
}

func (a *modelMessage) poisoned() bool { return a.queue == "R" && a.backouts >= modelThreshold }

func (x *model) nack(msg *modelMessage) {
	if giveBackInModel(msg); msg.poisoned() {
		x.moveToBackoutQueue(msg)
	}
}

func (x *model) moveToBackoutQueue(messages ...*modelMessage) {
	for _, msg := range messages {
		moved := *msg
		moved.queue, moved.backouts, moved.seen, moved.outlived = "BACKOUT", 0, false, false
		x.remove(msg)
		x.arrive(&moved)
	}
}

// got follows a destructive get.
func (x *model) got(app *modelApp, inUnit bool, msg *modelMessage) {
	x.report(app, inUnit, deliveryReport, msg)
	var next groupState
	if msg.md.MsgFlags == mq.FlagInGroup {
		next = groupState{msg.md.GroupID, msg.md.MsgSeqNumber, inUnit, msg.md.Persistence == mq.Persistent}
	}
	if _, saved := app.groupsBefore[msg.queue]; inUnit && !saved && next != app.groups[msg.queue] {
		app.groupsBefore[msg.queue] = app.groups[msg.queue]
	}
	app.groups[msg.queue] = next
}

// askForGroups may add group options to a request. It returns what they select, or their refusal.
func (x *model) askForGroups(app *modelApp, queue string, req *GetRequest) (func(*modelMessage) bool, mq.Reason) {
	var id mq.ID
	var sequence int32
	all := x.rand.IntN(4) == 0
	if all {
		req.Options |= mq.GetAllMessagesAvailable
	}
	switch state, n := app.groups[queue], x.rand.IntN(8); {
	case n == 0:
		id = mq.ID{byte(1 + x.rand.IntN(2))}
		req.Match, req.GroupID = req.Match|mq.MatchGroupID, id
	case n == 1:
		sequence = 1 + x.rand.Int32N(3)
		req.Match, req.Sequence = req.Match|mq.MatchSequence, sequence
	case n < 5 && req.Options&getBrowse == 0:
		req.Options, req.Match = req.Options|mq.GetLogicalOrder, 0
		id, sequence, all = state.id, state.sequence+1, all && !state.open()
		inUnit := req.Options&mq.GetSyncpoint != 0 || req.Options&mq.GetSyncpointIfPersistent != 0 && state.persistent
		if state.open() && inUnit != state.inUnit {
			return nil, mq.InconsistentUOW
		}
	}
	return func(msg *modelMessage) bool {
		present := map[int32]bool{}
		for _, other := range x.available(queue) {
			if all && other.md.GroupID == msg.md.GroupID {
				present[other.md.MsgSeqNumber] = true
			}
		}
		return (id.IsZero() || id == msg.md.GroupID) && (sequence == 0 || sequence == msg.md.MsgSeqNumber) &&
			(!all || msg.md.MsgFlags == 0 || len(present) == 3)
	}, mq.None
}

// inhibit sets PUT(DISABLED) on a queue or its alias, tries a put, and sets it back.
func (x *model) inhibit(app *modelApp, queue string) {
	h := app.handles[queue]
	x.ok(h.Set(x.Context(), []mq.Selector{mq.SelectInhibitPut}, []int32{1}, nil))
	x.fails(app.conn.Put1(x.Context(), queueNamed(h.Name()), descriptor(mq.Persistent), 0, nil), mq.PutInhibited)
	x.ok(h.Set(x.Context(), []mq.Selector{mq.SelectInhibitPut}, []int32{0}, nil))
}

func (x *model) useTemporary(app *modelApp) {
	switch {
	case app.temporary == nil:
		app.temporary = x.openModel(app.conn, "TEMP.*")
		x.temporaries[app.temporary.Name()] = 0
	case x.rand.IntN(4) == 0:
		x.ok(app.temporary.Close(0))
		delete(x.temporaries, app.temporary.Name())
		app.temporary = nil
	default:
		x.ok(x.apps[0].conn.Put1(x.Context(), queueNamed(app.temporary.Name()), descriptor(mq.NotPersistent), 0, nil))
		x.temporaries[app.temporary.Name()]++
	}
}

func (x *model) compareTemporaries() {
	got := map[string]int{}
	for _, o := range x.m.Objects(catalog.Queues) {
		if status, _ := x.m.QueueStatus(o.Name()); strings.HasPrefix(o.Name(), "TEMP.") {
			got[o.Name()] = status.Depth
		}
	}
	if !maps.Equal(got, x.temporaries) {
		x.Fatalf("temporary queues %v, want %v", got, x.temporaries)
	}
}
