package qmgr

import (
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// limits is what the hot paths need of the queue manager's definition.
type limits struct {
	maxLength, maxHandles, maxUncommitted int
	ccsid                                 int32
	deadLetterQueue                       string
	triggerInterval                       time.Duration
}

// attributes is what the hot paths need of a local or alias queue's definition.
type attributes struct {
	maxDepth, maxLength    int
	priority               int32
	persistent, fifo       bool
	putAllowed, getAllowed bool
	shareable, sharedInput bool
	maxExpiry              int32 // zero is no limit
	backoutThreshold       int32
	backoutQueue           string
	properties             string // PROPCTL
	target                 string
	definitionType         string
	transmission, managed  bool
	trigger                trigger
}

func attributesOf(o *catalog.Object) *attributes {
	return &attributes{
		maxDepth: o.Int("MAXDEPTH"), maxLength: o.Int("MAXMSGL"),
		priority: int32(o.Int("DEFPRTY")), persistent: o.Bool("DEFPSIST"), fifo: o.Text("MSGDLVSQ") == "FIFO",
		putAllowed: o.Bool("PUT"), getAllowed: o.Bool("GET"),
		shareable: o.Bool("SHARE"), sharedInput: o.Text("DEFSOPT") == "SHARED",
		maxExpiry: int32(o.Int("CAPEXPRY")), backoutThreshold: int32(o.Int("BOTHRESH")), backoutQueue: o.Text("BOQNAME"),
		properties: o.Text("PROPCTL"), target: o.Text("TARGET"), definitionType: o.Text("DEFTYPE"),
		transmission: o.Text("USAGE") == "XMITQ", managed: o.Managed(), trigger: triggerOf(o),
	}
}

// A queue is a local queue's state on the active instance.
type queue struct {
	name     string
	messages *store.Queue
	attrs    atomic.Pointer[attributes]

	handles, inputs, outputs int
	exclusive                bool
	incoming                 int              // puts that are accepted and not yet available
	reservedBytes            int64            // its part of QueueManager.reservedBytes
	taken                    int              // messages that are got and not yet removed
	parked                   int              // held messages that count in the depth: browse locks, and poison awaiting its move
	unreported               []store.Bookmark // expired messages that are held for their reports, and count in the depth
	arrivals                 [mq.MaxPriority + 1]func()
	waiters                  lines
	passedOver               bool    // a waiter was, and serveAgain has its timer running
	puts, gets               uint64  // committed, in this tenure
	oldest                   putTime // as OldestAge last read it
	activity                 QueueActivity
	triggerState

	emptying chan struct{} // is closed when a Clear or Delete has been applied
	sealed   bool          // the record of that Clear or Delete has been appended
	deleted  bool          // its handles are good only for closing
}

// depth counts as IBM's does: with uncommitted puts, and without uncommitted gets.
func (q *queue) depth() int {
	return q.messages.Available() + q.incoming + q.parked + len(q.unreported)
}

// arrival returns the completion of a put to a lane, which is made once to spare each put the cost.
func (m *QueueManager) arrival(q *queue, lane uint8) func() {
	if q.arrivals[lane] == nil {
		q.arrivals[lane] = func() { m.arrive(q, lane) }
	}
	return q.arrivals[lane]
}

// queue returns the local queue with this name, or nil.
func (m *QueueManager) queue(name string) *queue {
	if messages := m.store.Queue(name); messages != nil {
		return m.queueOf(messages)
	}
	return nil
}

func (m *QueueManager) queueOf(messages *store.Queue) *queue {
	q := m.queues[messages]
	if q == nil {
		q = &queue{name: messages.Name(), messages: messages}
		q.attrs.Store(attributesOf(m.store.Object(catalog.QLocal.Key(q.name))))
		m.queues[messages] = q
		m.enrol(q)
	}
	return q
}

// refresh puts a changed definition into effect.
func (m *QueueManager) refresh(key catalog.Key) {
	m.retryAt = time.Time{}
	o := m.store.Object(key)
	m.refreshTransfers(key, o)
	m.refreshTopics(key, o)
	switch {
	case key.Family == catalog.Queues && (o == nil || o.Type() == catalog.QAlias):
		m.refreshAlias(key.Name, o)
	case o == nil:
	case o.Type() == catalog.QMgr:
		m.limits.Store(&limits{
			maxLength: o.Int("MAXMSGL"), maxHandles: o.Int("MAXHANDS"), maxUncommitted: o.Int("MAXUMSGS"),
			ccsid: int32(o.Int("CCSID")), deadLetterQueue: o.Text("DEADQ"),
			triggerInterval: time.Duration(o.Int("TRIGINT")) * time.Millisecond,
		})
	case o.Type() == catalog.QLocal:
		q := m.queue(key.Name)
		m.unenrol(q)
		old := q.attrs.Swap(attributesOf(o))
		m.enrol(q)
		m.triggerOnChange(q, old)
		q.rouse()
	}
}

// QueueStatus is a local queue's state.
type QueueStatus struct {
	Depth       int // CURDEPTH
	OpenInput   int // IPPROCS
	OpenOutput  int // OPPROCS
	Uncommitted int // UNCOM
	// Puts and Gets count the messages that were committed in this tenure.
	Puts, Gets uint64
	QueueActivity
}

// QueueStatus returns the state of a local queue, if there is one of that name.
func (m *QueueManager) QueueStatus(queue string) (QueueStatus, bool) {
	m.lock()
	defer m.unlock()
	q := m.queue(queue)
	if q == nil {
		return QueueStatus{}, false
	}
	return QueueStatus{
		Depth: q.depth(), OpenInput: q.inputs, OpenOutput: q.outputs, Uncommitted: q.incoming + q.taken,
		Puts: q.puts, Gets: q.gets, QueueActivity: q.activity,
	}, true
}
