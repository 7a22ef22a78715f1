package qmgr

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// The model is one slice of messages, searched from end to end.
type modelMessage struct {
	queue    string
	body     string
	md       mq.Descriptor
	arrival  int
	hidden   bool
	backouts int32
	expires  int64
	// seen messages must come as redelivered, and those that have outlived a tenure may.
	seen, outlived bool
}

func (a *modelMessage) precedes(b *modelMessage) bool {
	return a.md.Priority > b.md.Priority || a.md.Priority == b.md.Priority && a.arrival < b.arrival
}

type modelApp struct {
	conn                   *Conn
	handles                map[string]*Handle
	consumers              map[string]*Consumer
	cursors                map[string]*modelMessage
	delivered              map[string]map[uint64]*modelMessage
	buffered, staged, gets []*modelMessage
	selective              bool            // on Q
	failed                 map[string]bool // its last settlement on the queue was a Nack
	groups, groupsBefore   map[string]groupState
	reports                []modelReport // in the unit
	temporary              *Handle
}

type model struct {
	*rig
	rand        *rand.Rand
	messages    []*modelMessage
	apps        [3]*modelApp
	counter     int
	reports     []modelReport
	temporaries map[string]int // their depths
}

var modelQueues = []string{"Q", "R"}

const modelMaxDepth = 40

func TestRandomOperationsMatchTheModel(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			x := &model{rig: newRig(t), rand: rand.New(rand.NewPCG(seed, 0)), temporaries: map[string]int{}}
			x.defineAll()
			x.reconnectAll()
			for range 2500 {
				x.step()
				x.expire()
				x.m.sweep()
			}
			x.compare()
			x.empty("Q", "R", "BACKOUT")
			x.compare()
			x.empty("REPORTS")
			x.keepsOnlyDefinitions()
		})
	}
}

func (x *model) step() {
	app, queue := x.apps[x.rand.IntN(len(x.apps))], modelQueues[x.rand.IntN(len(modelQueues))]
	switch n := x.rand.IntN(1000); {
	case n < 30:
		x.passTime(app, queue)
	case n < 40:
		x.useTemporary(app)
	case n < 45:
		x.inhibit(app, queue)
	case n < 380:
		x.putSome(app, queue)
	case n < 600:
		x.getOne(app, queue)
	case n < 750:
		x.browseOne(app, queue)
	case n < 820:
		x.ok(app.conn.Commit(x.Context()))
		x.commit(app)
	case n < 860:
		x.ok(app.conn.Backout(x.Context()))
		x.backout(app)
	case n < 910:
		x.consume(app, queue)
	case n < 960:
		x.settle(app, queue)
	case n < 970:
		x.disconnect(app)
		*app = *x.newApp()
	case n < 980:
		x.defineQueue(queue)
	case n < 990:
		x.compare()
	case n < 992:
		x.empty(queue)
	default:
		x.crash(app, queue)
	}
}

func (x *model) newApp() *modelApp {
	app := &modelApp{
		conn: x.connect(), handles: map[string]*Handle{}, consumers: map[string]*Consumer{},
		cursors: map[string]*modelMessage{}, delivered: map[string]map[uint64]*modelMessage{},
		failed:    map[string]bool{},
		selective: x.rand.IntN(3) == 0, groups: map[string]groupState{}, groupsBefore: map[string]groupState{},
	}
	for _, name := range modelQueues {
		app.handles[name] = x.openFor(app, name)
		k, err := app.handles[name].Consume(ConsumeRequest{Window: 3})
		x.ok(err)
		app.consumers[name], app.delivered[name] = k, map[uint64]*modelMessage{}
	}
	return app
}

func (x *model) reconnectAll() {
	for i := range x.apps {
		x.apps[i] = x.newApp()
	}
}

func (x *model) someID() mq.ID { return mq.ID{byte(x.rand.IntN(4))} }

func (x *model) newMessage(queue string) *modelMessage {
	x.counter++
	msg := &modelMessage{queue: queue, body: fmt.Sprint(x.counter), md: *descriptor(x.rand.Int32N(2))}
	msg.md.Priority, msg.md.MsgID, msg.md.CorrelID = x.rand.Int32N(3)/2*5, x.someID(), x.someID()
	x.decorate(msg)
	return msg
}

func (x *model) arrive(msg *modelMessage) {
	x.counter++
	msg.arrival = x.counter
	x.messages = append(x.messages, msg)
}

func (x *model) remove(gone ...*modelMessage) {
	x.messages = slices.DeleteFunc(x.messages, func(msg *modelMessage) bool { return slices.Contains(gone, msg) })
}

func (x *model) available(queue string) (found []*modelMessage) {
	for _, msg := range x.messages {
		if msg.queue == queue && !msg.hidden {
			found = append(found, msg)
		}
	}
	slices.SortStableFunc(found, func(a, b *modelMessage) int { return int(b.md.Priority - a.md.Priority) })
	return found
}

func (x *model) depth(queue string) int {
	depth := len(x.available(queue))
	for _, app := range x.apps {
		for _, msg := range slices.Concat(app.buffered, app.staged) {
			depth += oneIf(msg.queue == queue)
		}
	}
	return depth
}

func (x *model) putSome(app *modelApp, queue string) {
	var want []mq.Reason
	inUnit := x.rand.IntN(2) == 0
	for tag := range 1 + x.rand.Uint64N(3) {
		msg, full := x.newMessage(queue), x.depth(queue) >= modelMaxDepth
		if full && inUnit {
			x.fails(app.handles[queue].Put(x.Context(), &msg.md, mq.PutSyncpoint, nil), mq.QFull)
			break
		}
		long := x.rand.IntN(12) == 0
		if long {
			msg.body += strings.Repeat(msg.body+".", testMaxRecord)
		}
		x.ok(app.handles[queue].PutAsync(x.Context(), tag, &msg.md, mq.PutSyncpoint*mq.PutOptions(oneIf(inUnit)), []byte(msg.body)))
		want = append(want, mq.QFull*mq.Reason(oneIf(full)))
		if !full {
			x.report(app, inUnit, arrivalReport, msg)
		}
		switch {
		case inUnit:
			if app.buffered = append(app.buffered, msg); long && msg.md.Persistence == mq.Persistent {
				x.stage(app)
			}
		case !full:
			x.arrive(msg)
		}
	}
	for i, confirm := range x.confirms(app.conn, len(want)) {
		if x.fails(confirm.Err, want[i]); confirm.Tag != uint64(i) {
			x.Fatalf("confirm %d has tag %d", i, confirm.Tag)
		}
	}
}

func (x *model) stage(app *modelApp) {
	for _, msg := range app.buffered {
		msg.hidden = true
		x.arrive(msg)
	}
	app.staged, app.buffered = append(app.staged, app.buffered...), nil
}

func (x *model) commit(app *modelApp) {
	x.stage(app)
	for _, msg := range app.staged {
		msg.hidden = false
	}
	x.remove(app.gets...)
	x.reports = append(x.reports, app.reports...)
	app.staged, app.gets, app.reports = nil, nil, nil
	clear(app.groupsBefore)
}

func (x *model) backout(app *modelApp) {
	x.remove(app.staged...)
	giveBackInModel(app.gets...)
	app.buffered, app.staged, app.gets, app.reports = nil, nil, nil, nil
	maps.Copy(app.groups, app.groupsBefore)
	clear(app.groupsBefore)
}

func giveBackInModel(messages ...*modelMessage) {
	for _, msg := range messages {
		msg.hidden = false
		msg.backouts++
	}
}

func (x *model) disconnect(app *modelApp) {
	app.conn.Close()
	x.backout(app)
	for queue, delivered := range app.delivered {
		for i, tag := range slices.Sorted(maps.Keys(delivered)) {
			if i > 0 || app.failed[queue] {
				delivered[tag].hidden = false
			} else {
				x.nack(delivered[tag])
			}
		}
	}
	if app.temporary != nil {
		delete(x.temporaries, app.temporary.Name())
	}
}

// request makes a get with a random match, and returns the message that the model picks.
func (x *model) request(app *modelApp, queue string, opts mq.GetOptions, after *modelMessage) *modelMessage {
	req := GetRequest{
		Options: opts, Match: mq.MatchOptions(x.rand.IntN(4)), MsgID: x.someID(), CorrelID: x.someID(),
		MaxLength: mq.MaxMessageLength,
	}
	inGroup, refusal := x.askForGroups(app, queue, &req)
	got, err := app.handles[queue].Get(x.Context(), req)
	if refusal != mq.None {
		x.fails(err, refusal)
		return nil
	}
	for _, msg := range x.visible(app, queue) {
		if inGroup(msg) && (req.Match&mq.MatchMsgID == 0 || req.MsgID.IsZero() || req.MsgID == msg.md.MsgID) &&
			(req.Match&mq.MatchCorrelID == 0 || req.CorrelID.IsZero() || req.CorrelID == msg.md.CorrelID) &&
			(after == nil || after.precedes(msg)) {
			x.ok(err)
			x.same(got, msg)
			return msg
		}
	}
	x.fails(err, mq.NoMsgAvailable)
	return nil
}

func (x *model) same(got Message, want *modelMessage) {
	x.Helper()
	md := want.md
	md.BackoutCount, md.CCSID = want.backouts, mq.CCSIDUTF8
	if want.seen || want.outlived && got.Descriptor.BackoutCount == 1 {
		md.BackoutCount = max(want.backouts, 1)
	}
	if want.expires != 0 {
		md.Expiry = int32((want.expires - x.m.now() + 99) / 100)
	}
	if md.ReplyToQ != "" {
		md.ReplyToQMgr = "QM1"
	}
	if string(got.Body) != want.body || got.Descriptor != md {
		x.Fatalf("got %.20q %+v\nwant %.20q %+v", got.Body, got.Descriptor, want.body, md)
	}
}

func (x *model) getOne(app *modelApp, queue string) {
	opts := []mq.GetOptions{0, mq.GetSyncpoint, mq.GetSyncpointIfPersistent}[x.rand.IntN(3)]
	switch msg := x.request(app, queue, opts, nil); {
	case msg == nil:
	case opts == mq.GetSyncpoint || opts != 0 && msg.md.Persistence == mq.Persistent:
		msg.hidden, msg.seen, app.gets = true, true, append(app.gets, msg)
		x.got(app, true, msg)
	default:
		x.remove(msg)
		x.got(app, false, msg)
	}
}

func (x *model) browseOne(app *modelApp, queue string) {
	opts := mq.GetBrowseNext
	switch under := app.cursors[queue]; x.rand.IntN(8) {
	case 0:
		opts, app.cursors[queue] = mq.GetBrowseFirst, nil
	case 1:
		got, err := x.tryGet(app.handles[queue], mq.GetUnderCursor)
		if !slices.Contains(x.available(queue), under) {
			x.fails(err, mq.NoMsgUnderCursor)
			return
		}
		x.same(got, under)
		x.remove(under)
		x.got(app, false, under)
		return
	}
	if msg := x.request(app, queue, opts, app.cursors[queue]); msg != nil {
		app.cursors[queue] = msg
	}
}

func (x *model) consume(app *modelApp, queue string) {
	var want, poison []*modelMessage
	for _, msg := range x.visible(app, queue) {
		switch {
		case len(want) == 3-len(app.delivered[queue]):
		case msg.poisoned():
			poison = append(poison, msg)
		default:
			want = append(want, msg)
		}
	}
	if len(want) == 0 {
		return
	}
	var got []Delivery
	for len(got) < len(want) {
		var err error
		got, err = app.consumers[queue].Next(x.Context(), got)
		x.ok(err)
	}
	if len(got) != len(want) {
		x.Fatalf("%d deliveries, want %d", len(got), len(want))
	}
	x.moveToBackoutQueue(poison...)
	for i, d := range got {
		x.same(d.Message, want[i])
		want[i].hidden, want[i].seen, app.delivered[queue][d.Tag] = true, true, want[i]
	}
}

func (x *model) settle(app *modelApp, queue string) {
	for _, tag := range slices.Sorted(maps.Keys(app.delivered[queue])) {
		switch msg := app.delivered[queue][tag]; x.rand.IntN(3) {
		case 0:
			continue
		case 1:
			x.ok(app.consumers[queue].Ack(tag))
			x.remove(msg)
			x.report(app, false, deliveryReport, msg)
			app.failed[queue] = false
		default:
			x.ok(app.consumers[queue].Nack(tag))
			x.nack(msg)
			app.failed[queue] = true
		}
		delete(app.delivered[queue], tag)
	}
}

func (x *model) empty(queues ...string) {
	for _, app := range x.apps {
		x.disconnect(app)
	}
	x.expire()
	x.m.sweep()
	for _, queue := range queues {
		if x.rand.IntN(2) == 0 {
			x.ok(x.m.Clear(x.Context(), queue))
		} else {
			x.ok(x.m.Delete(x.Context(), catalog.QLocal.Key(queue), true))
			x.defineQueue(queue)
		}
		x.remove(x.available(queue)...)
	}
	x.reconnectAll()
}

// crash ends the tenure in the middle of a commit, of which a random prefix survives.
func (x *model) crash(app *modelApp, queue string) {
	sweeping := &x.m.sweeping
	sweeping.Lock() // so that the commit's records are the only ones
	defer sweeping.Unlock()
	x.log.holdBack()
	msg := x.newMessage(queue)
	msg.md.Persistence = mq.Persistent
	if x.depth(queue) < modelMaxDepth {
		x.ok(app.handles[queue].Put(x.Context(), &msg.md, mq.PutSyncpoint, []byte(msg.body)))
		app.buffered = append(app.buffered, msg)
		x.report(app, true, arrivalReport, msg)
		result := background(func() error { return app.conn.Commit(x.Context()) })
		x.eventually(func() bool { return x.log.uncommitted() > 0 })
		x.m.Connections() // waits for the lock, and so for the whole commit to be appended
		all := x.log.uncommitted()
		survivors := x.rand.IntN(all + 1)
		x.log.commit(survivors)
		x.log.end()
		if x.fails(<-result, mq.CallInterrupted*mq.Reason(oneIf(survivors < all))); survivors == all {
			x.commit(app)
		}
	}
	x.log.end()
	for _, app := range x.apps {
		x.remove(app.staged...)
	}
	x.messages = slices.DeleteFunc(x.messages, func(msg *modelMessage) bool { return msg.md.Persistence != mq.Persistent })
	for _, msg := range x.messages {
		msg.hidden, msg.outlived = false, true
	}
	x.reports = slices.DeleteFunc(x.reports, func(r modelReport) bool { return !r.persistent })
	clear(x.temporaries)
	x.clock.advance(time.Duration(x.rand.IntN(2000)) * time.Millisecond)
	pair := []*instance{x.log.active, x.log.replica}
	x.rand.Shuffle(2, func(i, j int) { pair[i], pair[j] = pair[j], pair[i] })
	if n := x.rand.IntN(3); n < 2 {
		pair[n].restore()
	}
	x.nextTenure(pair[0], pair[1])
	x.reconnectAll()
	x.compare()
}

func (x *model) compare() {
	x.expire()
	x.m.sweep()
	x.log.commit(-1)
	x.compareReports()
	x.compareTemporaries()
	for _, queue := range []string{"Q", "R", "BACKOUT"} {
		got, want := x.browse(queue), x.available(queue)
		if status, _ := x.m.QueueStatus(queue); len(got) != len(want) || status.Depth != x.depth(queue) {
			x.Fatalf("%s has %d available at depth %d, want %d at %d", queue, len(got), status.Depth, len(want), x.depth(queue))
		}
		for i := range got {
			x.same(got[i], want[i])
		}
	}
	// A replica can install a checkpoint at any point, also amid staged work.
	x.log.applying.Lock()
	defer x.log.applying.Unlock()
	if x.rand.IntN(2) == 0 {
		x.log.replica.restore()
	}
}
