package balance

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/balance/share"
	"github.com/troika-mq/troika/daemon/internal/cluster"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/config"
)

const (
	noteKind = "balance"
	// tick is the longest time between steps. After a report there is a pause for each peer, so that
	// a crowd of connections costs few reports.
	tick         = 250 * time.Millisecond
	pausePerPeer = 5 * time.Millisecond
	// noteLifetime is longer than a beat, so that a channel which starts finds the latest report.
	noteLifetime = 2 * share.Beat
	// hastenEvery bounds how often a retrying channel is tried because its partner has been heard.
	hastenEvery = 500 * time.Millisecond
)

// A note is what a member sends to each other.
type note struct {
	share.Report
	Endpoints map[string]string `json:"endpoints,omitempty"`
	// Served are the steered queues that have a consumer there.
	Served []string `json:"served,omitempty"`
	// Room is what each of those can take. A member that does not say is forwarded nothing.
	Room map[string]qmgr.Room `json:"room,omitempty"`
	// Subscriptions is the Digest of a qmgr.SubscriptionSummary.
	Subscriptions uint64 `json:"subscriptions,omitempty"`
}

// Options connect a Balancer.
type Options struct {
	Registry *Registry
	Clusters *cluster.Manager
	// Uniform is nil outside a uniform cluster, and the Balancer then only tells of the instances here.
	Uniform *config.AutoCluster
	// Hasten has a cluster sender that is waiting to retry do so now.
	Hasten func(channel string)
	Logger *slog.Logger
}

// A Balancer serves one tenure. It is safe for concurrent use.
type Balancer struct {
	Options
	qm        *qmgr.QueueManager
	ctx       context.Context
	stop      context.CancelFunc
	tasks     sync.WaitGroup
	quiescing atomic.Bool
	moved     atomic.Uint64
	steering  steering

	// The goroutine of run alone uses these.
	hastened      map[string]time.Time
	subscriptions qmgr.SubscriptionSummary

	mu      sync.Mutex
	member  *share.Member
	members map[string]cluster.Member // the others in the cluster, by name
	inbox   map[string]note           // the latest of each that is still to be applied
	notes   map[string]note           // the latest of each that has been applied
	own     note
	moving  map[share.MoveOrder]context.CancelFunc

	forwarded forwarded
}

// New returns a Balancer that does nothing until Open.
func New(qm *qmgr.QueueManager, opts Options) *Balancer {
	b := &Balancer{
		Options: opts, qm: qm, member: share.New(qm.Name(), time.Now()), hastened: map[string]time.Time{},
		inbox: map[string]note{}, notes: map[string]note{}, moving: map[share.MoveOrder]context.CancelFunc{},
		forwarded: forwarded{},
	}
	b.ctx, b.stop = context.WithCancel(context.Background())
	if b.Uniform != nil && len(b.Uniform.SteerQueues) > 0 {
		qm.Steer(b.steers) // before any channel brings a message
	}
	return b
}

// Open begins to balance. Call it once applications are admitted, since other members then send some.
func (b *Balancer) Open() {
	if b.Uniform == nil {
		return
	}
	b.mu.Lock()
	b.member = share.New(b.qm.Name(), time.Now())
	b.mu.Unlock()
	b.Clusters.Handle(noteKind, b.receive)
	b.tasks.Go(b.run)
	if len(b.Uniform.SteerQueues) > 0 {
		b.Clusters.Steer(b.steering.avoid)
		b.tasks.Go(b.forward)
	}
}

// Close ends the Balancer's work. A call that waits for the log ends only with the queue manager, so
// the caller stops that first.
func (b *Balancer) Close() {
	b.stop()
	b.tasks.Wait()
}

func (b *Balancer) receive(n cluster.Note) {
	var body note
	if n.Cluster != b.Uniform.Name || json.Unmarshal(n.Body, &body) != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, known := b.members[n.From]; known { // an unknown member reports again once it is known
		b.inbox[n.From] = body
		signal(b.Registry.changed)
	}
}

func (b *Balancer) run() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for b.pause(time.Duration(b.step()) * pausePerPeer) {
		select {
		case <-b.Registry.changed:
		case <-ticker.C:
		case <-b.ctx.Done():
		}
	}
}

// pause waits a while, and reports whether the Balancer is still at work.
func (b *Balancer) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
	}
	return b.ctx.Err() == nil
}

// step feeds the state machine and carries out what it decides. It returns how many notes it has sent.
func (b *Balancer) step() (sent int) {
	members, suspended := b.otherMembers()
	served, room := b.served()
	b.subscriptions = b.qm.SummarizeSubscriptions(b.subscriptions)
	b.mu.Lock()
	now := time.Now()
	unreachable := b.applyNotes(now, members)
	b.Registry.setSubscriptionScope(b.subscriptionScope())
	counts, endpoints := b.Registry.countInstances() // under the lock, so that no move ends before the Step
	if !maps.Equal(endpoints, b.own.Endpoints) || !maps.EqualFunc(room, b.own.Room, equallyFull) ||
		b.subscriptions.Digest != b.own.Subscriptions {
		b.member.Repeat()
	}
	work := b.member.Step(now, counts, suspended || b.quiescing.Load())
	if work.Report != nil {
		b.own = note{*work.Report, endpoints, served, room, b.subscriptions.Digest}
		for name, app := range work.Report.Apps {
			if app.Ask.ID != 0 {
				b.Registry.expect(name)
			}
		}
	}
	for _, order := range work.Withdraw {
		b.moving[order]()
	}
	for _, order := range work.Begin {
		b.beginMove(order)
	}
	b.steer()
	own := b.own
	b.mu.Unlock()

	for _, m := range unreachable {
		if now.Sub(b.hastened[m.QMgr]) >= hastenEvery {
			b.hastened[m.QMgr] = now
			b.Hasten(m.Channel.Name())
		}
	}
	if work.Report == nil {
		return 0
	}
	body, _ := json.Marshal(own) // it holds nothing that JSON lacks
	for name, m := range members {
		// A note that cannot be sent counts as lost, and the next one replaces it.
		if m.Reachable && b.Clusters.Send(b.ctx, name, cluster.Note{Kind: noteKind, Cluster: b.Uniform.Name, Body: body},
			noteLifetime) == nil {
			sent++
		}
	}
	return sent
}

// subscriptionScope compares the subscriptions here with those of the active members. It needs mu.
func (b *Balancer) subscriptionScope() subscriptionScope {
	differs := func(p share.Peer) bool { return p.Active && b.notes[p.Name].Subscriptions != b.subscriptions.Digest }
	switch {
	case b.subscriptions.Count == 0:
		return noSubscriptions
	case b.subscriptions.Digest == 0 || slices.ContainsFunc(b.member.Peers(), differs):
		return localSubscriptions
	default:
		return commonSubscriptions
	}
}

// otherMembers returns the other members, each with its best channel, and whether this one is suspended.
func (b *Balancer) otherMembers() (members map[string]cluster.Member, suspended bool) {
	members = map[string]cluster.Member{}
	for _, m := range b.Clusters.Members() {
		switch {
		case m.Cluster != b.Uniform.Name || m.Replaced:
		case m.Local:
			suspended = m.Suspended
		case m.QMgr != b.qm.Name() && !members[m.QMgr].Reachable:
			members[m.QMgr] = m
		}
	}
	return members, suspended
}

// applyNotes applies the notes that have arrived. It returns the members that have sent one but cannot be reached,
// which count as inactive because no request would get to them. It needs mu.
func (b *Balancer) applyNotes(now time.Time, members map[string]cluster.Member) (unreachable []cluster.Member) {
	left := func(name string) bool { return members[name].QMgr == "" }
	b.member.Forget(left)
	maps.DeleteFunc(b.notes, func(name string, _ note) bool { return left(name) })
	maps.DeleteFunc(b.hastened, func(name string, _ time.Time) bool { return left(name) })
	for name, m := range members {
		n, heard := b.inbox[name]
		switch {
		case !m.Reachable:
			b.member.Lose(name)
			if heard {
				unreachable = append(unreachable, m)
			}
		case heard:
			b.member.Hear(now, name, n.Report)
			b.notes[name] = n
			b.forwarded.settle(now, name)
		}
		if m.Reachable && !b.members[name].Reachable {
			b.member.Repeat()
		}
	}
	clear(b.inbox)
	b.members = members
	return unreachable
}

// beginMove begins a move. It needs mu.
func (b *Balancer) beginMove(order share.MoveOrder) {
	ctx, withdraw := context.WithCancel(b.ctx)
	b.moving[order] = withdraw
	move := Move{Member: order.Member, Endpoints: b.notes[order.Member].Endpoints}
	addresses, _ := config.ParseConnName(b.members[order.Member].Channel.Text("CONNAME")) // they are only hints
	for _, address := range addresses {
		move.Addresses = append(move.Addresses, config.FormatAddress(address))
	}
	b.tasks.Go(func() {
		defer withdraw()
		outcome, tag, why := b.Registry.Send(ctx, order.App, move)
		if about := []any{"application", order.App, "tag", tag, "member", order.Member}; outcome == share.Moved {
			b.moved.Add(1)
			b.Logger.Info("TRK9601I: An application instance has left for another member of the uniform cluster.", about...)
		} else if why != None {
			b.Logger.Info("TRK9602I: An application instance was asked to move, and has stayed.",
				append(about, "immreasn", why)...)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.moving, order)
		b.member.MoveEnded(order, outcome)
		signal(b.Registry.changed)
	})
}

const (
	drainLimit = time.Minute
	drainPoll  = 50 * time.Millisecond
)

// Drain gives the instances away before the queue manager ends. It returns when no more can go, and
// after a minute at most.
func (b *Balancer) Drain(ctx context.Context) {
	b.quiescing.Store(true)
	signal(b.Registry.changed)
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < drainLimit && b.canMoveAny() && b.pause(drainPoll); {
		select {
		case <-b.qm.Done():
			return
		default:
		}
	}
}

func (b *Balancer) canMoveAny() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.moving) > 0 || slices.ContainsFunc(b.member.Peers(), func(p share.Peer) bool {
		return p.Active && !p.Draining && b.Registry.anyMovableTo(p.Name)
	})
}

// Moved returns how many instances this tenure has given away.
func (b *Balancer) Moved() uint64 { return b.moved.Load() }
