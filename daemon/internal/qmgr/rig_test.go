package qmgr

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig/wait"
)

const (
	testMaxRecord = 4096
	openAll       = mq.OpenInputShared | mq.OpenOutput | mq.OpenBrowse | mq.OpenInquire
)

// A rig is a queue manager with queue Q on a fake log, and a replica beside it.
type rig struct {
	*testing.T
	opts  Options
	log   *fakeLog
	m     *QueueManager
	clock fakeClock
}

// A fakeClock stands still until it is moved.
type fakeClock struct{ millis atomic.Int64 }

func (c *fakeClock) Now() time.Time { return time.UnixMilli(c.millis.Load()) }

func (c *fakeClock) advance(d time.Duration) { c.millis.Add(d.Milliseconds()) }

func newRig(t *testing.T, attrs ...string) *rig {
	r := newBareRig(t, Options{})
	r.define("Q", attrs...)
	return r
}

// newBareRig returns a rig without queue Q.
func newBareRig(t *testing.T, opts Options) *rig {
	r := &rig{T: t, opts: opts}
	r.clock.millis.Store(time.Now().UnixMilli())
	r.opts.Name, r.opts.ID, r.opts.Clock = "QM1", "QM1_ID", &r.clock
	r.start(newFakeLog(newInstance(t), newInstance(t), 0, testMaxRecord))
	t.Cleanup(func() { r.log.end() })
	return r
}

func (r *rig) start(log *fakeLog) {
	m, err := New(r.Context(), log.active.store, log, r.opts)
	r.ok(err)
	r.log, r.m = log, m
}

// failOver ends the tenure and makes the replica active.
func (r *rig) failOver() { r.nextTenure(r.log.replica, r.log.active) }

func (r *rig) nextTenure(active, replica *instance) {
	r.Helper()
	r.log.end()
	<-r.m.Done()
	r.checkStores()
	r.start(newFakeLog(active, replica, r.log.committed, r.log.maxRecord))
}

// checkStores checks each instance's indexes, and that the two agree. Nothing may be running meanwhile.
func (r *rig) checkStores() {
	if err := r.log.check(); err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

// rest returns when the queue manager has done all that is due. The test must be in a synctest bubble.
func (r *rig) rest() {
	time.Sleep(sweepInterval)
	synctest.Wait()
}

// deliverNow returns when the delayed messages that are due have been delivered.
func (r *rig) deliverNow() { r.m.scheduler.deliver() }

// committedDepth returns how many messages a failover would leave on a queue.
func (r *rig) committedDepth(queue string) int {
	replica := r.log.replica.store
	replica.Mutex().Lock()
	defer replica.Mutex().Unlock()
	return replica.Queue(queue).Available()
}

func (r *rig) ok(err error) {
	if err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

func (r *rig) fails(err error, want mq.Reason) {
	r.Helper()
	if mq.ReasonOf(err) != want {
		r.Fatalf("got %v, want %v", err, want)
	}
}

func (r *rig) eventually(condition func() bool) {
	r.Helper()
	wait.Until(r, "the condition holds", condition)
}

// with sets attributes, each given as NAME=VALUE.
func with(o *catalog.Object, attrs ...string) *catalog.Object {
	for _, attr := range attrs {
		name, value, _ := strings.Cut(attr, "=")
		o = o.With(name, value)
	}
	return o
}

func (r *rig) define(queue string, attrs ...string) {
	r.Helper()
	r.defineObject(catalog.QLocal, queue, attrs...)
}

func (r *rig) defineObject(t catalog.Type, name string, attrs ...string) {
	r.Helper()
	r.ok(r.m.Define(r.Context(), with(catalog.New(t, name), attrs...), true))
}

func (r *rig) alterQMgr(attrs ...string) {
	r.Helper()
	r.ok(r.m.Define(r.Context(), with(catalog.New(catalog.QMgr, "QM1"), attrs...), true))
}

func (r *rig) connect() *Conn {
	r.Helper()
	c, err := r.m.Connect(Identity{UserID: "alice", ApplName: "payments"})
	r.ok(err)
	return c
}

func queueNamed(name string) Target { return Target{Type: mq.ObjectQueue, Name: name} }

func (r *rig) openOn(c *Conn, queue string) *Handle {
	r.Helper()
	h, err := c.Open(queueNamed(queue), openAll)
	r.ok(err)
	return h
}

// open opens Q on a new connection.
func (r *rig) open() *Handle {
	r.Helper()
	return r.openOn(r.connect(), "Q")
}

func descriptor(persistence int32) *mq.Descriptor {
	md := mq.NewDescriptor()
	md.Persistence = persistence
	return &md
}

func (r *rig) tryPut(h *Handle, opts mq.PutOptions, body string) error {
	return h.Put(r.Context(), descriptor(mq.Persistent), opts, []byte(body))
}

func (r *rig) put(h *Handle, opts mq.PutOptions, bodies ...string) {
	r.Helper()
	for _, body := range bodies {
		r.ok(r.tryPut(h, opts, body))
	}
}

func (r *rig) tryGet(h *Handle, opts mq.GetOptions) (Message, error) {
	return h.Get(r.Context(), GetRequest{Options: opts, Wait: -1, MaxLength: mq.MaxMessageLength})
}

func (r *rig) get(h *Handle, opts mq.GetOptions, want string) Message {
	r.Helper()
	msg, err := r.tryGet(h, opts)
	r.ok(err)
	if string(msg.Body) != want {
		r.Fatalf("got %.40q, want %.40q", msg.Body, want)
	}
	return msg
}

func (r *rig) browse(queue string) (messages []Message) {
	r.Helper()
	c := r.connect()
	defer c.Close()
	h, err := c.Open(queueNamed(queue), mq.OpenBrowse)
	r.ok(err)
	for {
		msg, err := r.tryGet(h, mq.GetBrowseNext)
		if errors.Is(err, mq.NoMsgAvailable) {
			return messages
		}
		r.ok(err)
		messages = append(messages, msg)
	}
}

// holds checks what is available on Q.
func (r *rig) holds(want ...string) {
	r.Helper()
	r.queueHolds("Q", want...)
}

func (r *rig) queueHolds(queue string, want ...string) {
	r.Helper()
	var got []string
	for _, msg := range r.browse(queue) {
		got = append(got, string(msg.Body))
	}
	if !slices.Equal(got, want) {
		r.Fatalf("%s holds %.20q, want %.20q", queue, got, want)
	}
}

func (r *rig) awaitWaiters(n int) {
	r.Helper()
	r.eventually(func() bool {
		r.m.lock()
		defer r.m.unlock()
		waiting := 0
		for _, line := range r.m.queues.local("Q").waiters.byKey {
			waiting += line.Len()
		}
		return waiting == n
	})
}

func (r *rig) confirms(c *Conn, n int) (confirms []Confirm) {
	r.Helper()
	for len(confirms) < n {
		var err error
		confirms, err = c.Confirms(r.Context(), confirms)
		r.ok(err)
	}
	return confirms
}

// keepsOnlyDefinitions checks that nothing has leaked once all queues are empty.
func (r *rig) keepsOnlyDefinitions() {
	r.Helper()
	r.log.resume()
	const define, window = 2, 12
	for _, lsn := range r.log.active.keptLSNs() {
		if data, _ := r.log.Read(lsn); data[0] != define &&
			(data[0] != window || !bytes.Contains(data, []byte("*DELIVERED"))) {
			r.Fatalf("record %d of type %d is still kept", lsn, data[0])
		}
	}
	r.m.lock()
	defer r.m.unlock()
	if staged, memory := r.m.quota.Used(); staged != 0 || memory != 0 || r.m.store.VolatileBytes() != 0 {
		r.Fatalf("%d bytes staged, %d reserved or in memory", staged, memory)
	}
}

func background(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	return result
}

func errorOf[T any](_ T, err error) error { return err }
