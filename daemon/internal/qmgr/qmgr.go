// Package qmgr is the active queue manager: connections, handles, units of work and waiting. It
// decides what happens and appends that to the log; the store applies it. It knows no protocol.
//
// Invariants:
//   - A QueueManager serves one tenure, and leaves no mark on the store when it stops.
//   - Nothing persistent is confirmed before the store has applied its record. A call that has
//     appended a record waits for it whatever its context says. If the tenure ends first the call
//     fails with mq.CallInterrupted, which means that the outcome is unknown
//     until the session is resumed.
//   - A connection's puts reach their queues in order, and its confirms come in order.
//   - A report, and a poison message's move, are in one commit record with what causes them.
//   - So are all the copies of a publication.
//   - The store's mutex covers all state. It is never held while waiting or reading the log.
//   - Every method is safe for concurrent use, and every error but a context's carries an
//     mq.Reason. An option that has no implementation is refused.
package qmgr

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// Options configure a QueueManager.
type Options struct {
	Name string
	ID   string // the QMID
	// DataRoot is the directory whose owner is an administrator.
	DataRoot string
	// Initial holds the objects of a new queue manager; nil means catalog.Defaults(Name).
	Initial []*catalog.Object
	// MemoryLimit bounds the bytes of all non-persistent messages; 0 means 256 MB.
	MemoryLimit int64
	Logger      *slog.Logger
	// Clock tells the time for expiry, context and triggers; nil means the system's. See UptimeClock.
	Clock Clock
	// DefinitionsChanged is called, with no lock held, before Update, Define or Delete returns.
	DefinitionsChanged func(catalog.Key)
}

// A Clock tells the time.
type Clock interface{ Now() time.Time }

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

const defaultMemoryLimit = 256 << 20

// A QueueManager serves one tenure.
type QueueManager struct {
	opts      Options
	store     *store.Store
	guard     *access.Guard
	log       Log
	tenure    <-chan struct{}
	maxRecord int
	ids       idSource
	limits    atomic.Pointer[limits]
	cluster   atomic.Pointer[Cluster]
	admin     sync.Mutex // admits one change of definitions at a time

	quiescing, idle, done chan struct{}

	mu      *sync.Mutex // the store's; take it with lock and unlock
	stopped error
	journal
	serving
	sweeper
	sessionTable
	triggers
	transfers
	topics
	expiryClock    expiryClock
	counters       counters
	windows        deliveryWindows
	self           *Conn // for the queue manager's own puts and gets
	aliases        map[string]*alias
	defining       catalog.Key // its record is appended and not yet applied
	doomed         []*queue    // deleted temporary queues that units of work still refer to
	warned         map[string]time.Time
	queues         map[*store.Queue]*queue
	connections    map[uint64]*Conn
	lastConnection uint64
	stagedBytes    int64 // what open units have in the log
	reservedBytes  int64 // non-persistent messages on their way to the store
}

// New begins a tenure, and defines the initial objects if the store has no queue manager yet.
func New(ctx context.Context, st *store.Store, log Log, opts Options) (*QueueManager, error) {
	opts.MemoryLimit = cmp.Or(opts.MemoryLimit, defaultMemoryLimit)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Clock == nil {
		opts.Clock = systemClock{}
	}
	if opts.Initial == nil {
		opts.Initial = catalog.Defaults(opts.Name)
	}
	m := &QueueManager{
		opts: opts, store: st, log: log, tenure: log.Done(), maxRecord: log.MaxRecord(), mu: st.Mutex(),
		quiescing: make(chan struct{}), idle: make(chan struct{}), done: make(chan struct{}),
		queues: map[*store.Queue]*queue{}, connections: map[uint64]*Conn{}, aliases: map[string]*alias{}, warned: map[string]time.Time{},
		sweeper: sweeper{
			work:     make(chan struct{}, 1),
			setAside: map[*queue]map[store.Bookmark]struct{}{}, withUnreported: map[*queue]struct{}{},
		},
		triggers: triggers{served: map[string]map[*queue]struct{}{}},
	}
	m.self = &Conn{m: m, identity: Identity{ApplName: clip(opts.Name, mq.ApplNameLength), ApplType: mq.ApplTypeQMgr}}
	m.sessions, m.senders = map[store.SessionID]*session{}, map[store.SessionID]*Sender{}
	m.demand = make(chan struct{}, 1)
	m.ids.init(opts.Name)
	m.lastConnection = m.ids.counter.Load() &^ math.MaxUint32 // an id from another tenure names nobody
	go m.stopWithTenure()
	unwatch := context.AfterFunc(ctx, m.Stop)
	err := m.begin()
	if err == nil {
		err = m.startClock()
	}
	unwatch() // A stop while the saved messages are taken out of the log would lose them.
	if err == nil {
		err = m.reloadMessages()
	}
	if err != nil {
		m.Stop()
		return nil, fmt.Errorf("starting queue manager %s: %w", opts.Name, cmp.Or(ctx.Err(), err))
	}
	m.guard = access.NewGuard(m, opts.DataRoot)
	go m.sweepWhileActive()
	return m, nil
}

func (m *QueueManager) begin() error {
	m.lock()
	if err := m.stopped; err != nil {
		m.unlock()
		return err
	}
	own := m.store.Objects(catalog.QMgr.Family())
	if len(own) > 0 && own[0].Name() != m.opts.Name {
		m.unlock()
		return mq.Errorf(mq.QMgrNameError, "the log belongs to queue manager %s", own[0].Name())
	}
	m.store.Attach(observer{m})
	m.attached = true
	m.append(store.AppendBegin(nil, m.store.Level()), nil)
	m.windows.begin(m)
	if len(own) == 0 {
		m.defineInitial()
	}
	return m.unlockAndAwait(func() {
		m.beginTopics()
		m.refresh(catalog.QMgr.Key(m.opts.Name))
		m.beginTransfers()
		for _, o := range m.store.Objects(catalog.Queues) {
			if o.Bool("TRIGGER") {
				m.queue(o.Name()) // its initiation queue has to know of it
			}
		}
	})
}

// defineInitial appends the queue manager's own object last, so a tenure that ends half-way leaves
// the rest to the next.
func (m *QueueManager) defineInitial() {
	own := catalog.New(catalog.QMgr, m.opts.Name)
	nextID := m.store.NextQueueID()
	for _, o := range m.opts.Initial {
		switch {
		case o.Type() == catalog.QMgr:
			own = o.Named(m.opts.Name)
		case m.store.Object(o.Key()) != nil:
		case o.Type() == catalog.QLocal:
			m.append(store.AppendDefine(nil, nextID, o), nil)
			nextID++
		default:
			m.append(store.AppendDefine(nil, 0, o), nil)
		}
	}
	m.append(store.AppendDefine(nil, 0, own), nil)
}

// Name returns the queue manager's name.
func (m *QueueManager) Name() string { return m.opts.Name }

// ID returns the QMID.
func (m *QueueManager) ID() string { return m.opts.ID }

// Connections returns the number of open connections.
func (m *QueueManager) Connections() int {
	m.lock()
	defer m.unlock()
	return len(m.connections)
}

// Quiesce refuses new connections, and fails the calls that ask to fail if quiescing. The channel
// is closed when no connection is left or the queue manager has stopped.
func (m *QueueManager) Quiesce() <-chan struct{} {
	m.lock()
	defer m.unlock()
	closeOnce(m.quiescing)
	m.windows.trimAll()
	for _, q := range m.queues {
		q.rouse()
	}
	m.noteIdle()
	return m.idle
}

// Quiescing is closed by Quiesce.
func (m *QueueManager) Quiescing() <-chan struct{} { return m.quiescing }

func (m *QueueManager) noteIdle() {
	if len(m.connections) == 0 && isClosed(m.quiescing) {
		closeOnce(m.idle)
	}
}

// Stop ends the queue manager at once. It also stops by itself when the tenure ends.
func (m *QueueManager) Stop() {
	m.lock()
	defer m.unlock()
	m.stop(errStopping)
}

// Done is closed when the queue manager has stopped.
func (m *QueueManager) Done() <-chan struct{} { return m.done }

var (
	errStopping    = mq.Errorf(mq.QMgrStopping, "the queue manager is ending")
	errQuiescing   = mq.Errorf(mq.QMgrQuiescing, "the queue manager is ending")
	errNotActive   = mq.Errorf(mq.ConnectionBroken, "this instance is no longer the active one")
	errInterrupted = mq.Errorf(mq.CallInterrupted, "the queue manager stopped during the call, which may or may not have taken effect")
)

func (m *QueueManager) stopWithTenure() {
	select {
	case <-m.log.Done():
		m.mu.Lock()
		defer m.mu.Unlock()
		m.stop(errNotActive)
	case <-m.done:
	}
}

// stop voids every store.Ref, so whoever takes the lock must check for it before using one.
func (m *QueueManager) stop(cause error) {
	if m.stopped != nil {
		return
	}
	m.stopped, m.pending = cause, fifo[completion]{}
	if m.attached {
		m.attached = false
		m.store.Detach()
	}
	closeOnce(m.idle)
	close(m.done)
}

// observer keeps the store's hooks out of the QueueManager's exported methods.
type observer struct{ m *QueueManager }

func (o observer) Applied(lsn ha.LSN) { o.m.complete(lsn) }

func (o observer) Detached() {
	o.m.attached = false
	o.m.stop(errNotActive)
}

// warn logs a kind of trouble at most once a minute, since every message can meet with it.
func (m *QueueManager) warn(text string, args ...any) {
	if now := m.opts.Clock.Now(); now.Sub(m.warned[text]).Abs() >= time.Minute {
		m.warned[text] = now
		m.opts.Logger.Warn(text, args...)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func closeOnce(c chan struct{}) {
	if !isClosed(c) {
		close(c)
	}
}

// signal wakes whoever waits on a channel of capacity one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
