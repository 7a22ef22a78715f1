package ha

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/tests/rig/wait"
)

const patience = 30 * time.Second

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	wait.Within(t, patience, what, holds)
}

// keeper keeps each record that starts with 'K', and drops the one that a 'D' record names.
type keeper struct {
	mu      sync.Mutex
	kept    map[LSN]string
	last    LSN
	entries int
	resets  int
	// gate, while locked, holds Apply back.
	gate sync.Mutex
}

func (k *keeper) Apply(records []Record, retention Retention) error {
	k.gate.Lock()
	defer k.gate.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.entries++
	for _, r := range records {
		if k.last++; r.LSN != k.last {
			return fmt.Errorf("record %d came in place of %d", r.LSN, k.last)
		}
		switch r.Data[0] {
		case 'K':
			k.kept[r.LSN] = string(r.Data)
			retention.Keep(r.LSN)
		case 'D':
			lsn := LSN(binary.BigEndian.Uint64(r.Data[1:]))
			delete(k.kept, lsn)
			retention.Drop(lsn)
		}
	}
	return nil
}

func (k *keeper) State() []byte { return binary.BigEndian.AppendUint64(nil, uint64(k.lsn())) }

func (k *keeper) Reset(state []byte) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.kept, k.last = map[LSN]string{}, 0
	if k.resets++; len(state) > 0 {
		k.last = LSN(binary.BigEndian.Uint64(state))
	}
	return nil
}

func (k *keeper) Restore(r Record) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.kept[r.LSN] = string(r.Data)
	return nil
}

func (k *keeper) lsn() LSN {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.last
}

func (k *keeper) records() map[LSN]string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return maps.Clone(k.kept)
}

// faultyDisk is the real disk, with a way to hold or fail the log's writes and to seem full.
type faultyDisk struct {
	disk.OS
	hang    sync.RWMutex
	syncing atomic.Int32
	failure atomic.Pointer[error]
	full    atomic.Bool
	// forgetful makes the log's writes vanish, as those do that a power cut overtakes.
	forgetful atomic.Bool
}

func (d *faultyDisk) Open(path string, mode disk.Mode) (disk.File, error) {
	file, err := d.OS.Open(path, mode)
	if err != nil || mode != disk.Commit {
		return file, err
	}
	return faultyFile{file, d}, nil
}

func (d *faultyDisk) Free(dir string) (int64, error) {
	if d.full.Load() {
		return 0, nil
	}
	return d.OS.Free(dir)
}

// stall holds the log's syncs until the returned function is called, or the test ends.
func (d *faultyDisk) stall(t testing.TB) func() {
	d.hang.Lock()
	release := sync.OnceFunc(d.hang.Unlock)
	t.Cleanup(release)
	return release
}

type faultyFile struct {
	disk.File
	disk *faultyDisk
}

func (f faultyFile) WriteAt(p []byte, offset int64) (int, error) {
	if f.disk.forgetful.Load() {
		return len(p), nil
	}
	return f.File.WriteAt(p, offset)
}

func (f faultyFile) Sync() error {
	f.disk.syncing.Add(1)
	defer f.disk.syncing.Add(-1)
	f.disk.hang.RLock()
	defer f.disk.hang.RUnlock()
	if err := f.disk.failure.Load(); err != nil {
		return *err
	}
	return f.File.Sync()
}

// A wire carries one instance's connections to another, unless it is cut. It then swallows them.
type wire struct {
	listener net.Listener
	mu       sync.Mutex
	cut      bool
	conns    []net.Conn
}

func newWire(t testing.TB, to string) *wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	w := &wire{listener: listener}
	t.Cleanup(func() {
		must(t, listener.Close())
		w.reset()
	})
	go func() {
		for {
			from, err := listener.Accept()
			if err != nil {
				return
			}
			go w.carry(from, to)
		}
	}()
	return w
}

func (w *wire) carry(from net.Conn, address string) {
	w.mu.Lock()
	w.conns = append(w.conns, from)
	cut := w.cut
	w.mu.Unlock()
	if cut {
		return
	}
	to, err := net.Dial("tcp", address)
	if err != nil {
		_ = from.Close()
		return
	}
	pass := func(dst, src net.Conn) {
		_, _ = io.Copy(wireEnd{w, dst}, src)
		if _ = src.Close(); !w.isCut() {
			_ = dst.Close()
		}
	}
	go pass(from, to)
	pass(to, from)
}

type wireEnd struct {
	wire *wire
	conn net.Conn
}

func (e wireEnd) Write(p []byte) (int, error) {
	if e.wire.isCut() {
		return len(p), nil
	}
	return e.conn.Write(p)
}

func (w *wire) isCut() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cut
}

// reset closes every connection, and lets new ones through.
func (w *wire) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.conns {
		_ = conn.Close()
	}
	w.conns, w.cut = nil, false
}

type instance struct {
	t      testing.TB
	config Config
	disk   *faultyDisk
	keeper *keeper
	*Node
}

func newInstance(t testing.TB, name string) *instance {
	var log lockedBuffer
	i := &instance{t: t, disk: &faultyDisk{}}
	i.config = Config{
		QueueManager: "QM", Instance: name, Dir: filepath.Join(t.TempDir(), "log"), ExtentPages: 64,
		PrimaryExtents: 2, SecondaryExtents: 1, Logger: slog.New(slog.NewTextHandler(&log, nil)), fs: i.disk,
	}
	t.Cleanup(func() {
		if i.stop(); t.Failed() {
			t.Logf("log of %q:\n%s", name, log.String())
		}
	})
	return i
}

type lockedBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}

func (i *instance) open() (err error) {
	i.keeper = &keeper{}
	i.Node, err = Open(i.config, i.keeper)
	return err
}

func (i *instance) start() {
	i.t.Helper()
	must(i.t, i.open())
}

func (i *instance) stop() {
	if i.Node != nil {
		must(i.t, i.Close())
		i.Node = nil
	}
}

func (i *instance) term() uint64 { return i.report().Term }

// A group is instances and the records that they have confirmed.
type group struct {
	t         testing.TB
	all       []*instance
	wires     map[[2]*instance]*wire
	confirmed map[LSN]string
}

// Each instance listens on a loopback address of its own, where nothing else takes its port.
var lastHost atomic.Uint32

func freeAddress(t testing.TB) string {
	n := lastHost.Add(1)
	listener, err := net.Listen("tcp", fmt.Sprintf("127.77.%d.%d:0", n/250%250, n%250+1))
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

// newGroup configures three instances and neither creates nor starts them.
func newGroup(t testing.TB) *group {
	g := &group{t: t, wires: map[[2]*instance]*wire{}, confirmed: map[LSN]string{}}
	for _, name := range []string{"a", "b", "c"} {
		i := newInstance(t, name)
		i.config.ListenAddress = freeAddress(t)
		g.all = append(g.all, i)
	}
	for _, from := range g.all {
		for _, to := range g.all {
			w := newWire(t, to.config.ListenAddress)
			g.wires[[2]*instance{from, to}] = w
			from.config.Members = append(from.config.Members, Member{to.config.Instance, w.listener.Addr().String()})
		}
	}
	return g
}

func runningGroup(t *testing.T) *group {
	t.Parallel()
	g := newGroup(t)
	for _, i := range g.all {
		i.start()
	}
	g.settle()
	return g
}

func runningSingle(t *testing.T) (*group, *instance) {
	t.Parallel()
	i := newInstance(t, "")
	must(t, Create(i.config))
	i.start()
	return &group{t: t, all: []*instance{i}, confirmed: map[LSN]string{}}, i
}

func (g *group) running() []*instance {
	return slices.DeleteFunc(slices.Clone(g.all), func(i *instance) bool { return i.Node == nil })
}

// activeOf waits for one of the instances to be active.
func (g *group) activeOf(candidates ...*instance) (active *instance, w *Writer) {
	g.t.Helper()
	over, cancel := context.WithCancel(g.t.Context())
	cancel()
	eventually(g.t, "an instance is active", func() bool {
		for _, active = range candidates {
			if w, _ = active.Await(over); w != nil {
				return true
			}
		}
		return false
	})
	return active, w
}

// roles returns the active instance and the other two.
func (g *group) roles() (active, one, two *instance) {
	g.t.Helper()
	active, _ = g.activeOf(g.running()...)
	n := slices.Index(g.all, active)
	return active, g.all[(n+1)%3], g.all[(n+2)%3]
}

// commit appends records until one tenure confirms them all, and returns the first one's LSN.
func (g *group) commit(records ...[]byte) LSN {
	g.t.Helper()
	return g.commitOn(g.running(), records...)
}

func (g *group) commitOn(candidates []*instance, records ...[]byte) LSN {
	g.t.Helper()
	for range 20 {
		active, w := g.activeOf(candidates...)
		var last LSN
		var err error
		for _, data := range records {
			last, err = w.Append(data)
		}
		w.Flush()
		eventually(g.t, "the records commit", func() bool { return w.over() || err == nil && active.keeper.lsn() >= last })
		if w.over() {
			continue
		}
		first := last - LSN(len(records)-1)
		for n, data := range records {
			if data[0] == 'K' {
				g.confirmed[first+LSN(n)] = string(data)
			} else if data[0] == 'D' {
				delete(g.confirmed, LSN(binary.BigEndian.Uint64(data[1:])))
			}
		}
		return first
	}
	g.t.Fatal("no tenure lasted")
	return 0
}

// churn passes so many extents' worth through the log, and keeps one small record for each.
func (g *group) churn(extents int) {
	g.t.Helper()
	filler := bytes.Repeat([]byte("x"), 60000)
	for n := range extents {
		g.commit(filler, filler, keep(100, n), filler, filler)
	}
}

// settle waits until every running instance is in sync, and checks that each holds all that was
// confirmed and agrees with the others.
func (g *group) settle() {
	g.t.Helper()
	var active *instance
	var w *Writer
	eventually(g.t, "all are in sync", func() bool {
		active, w = g.activeOf(g.running()...)
		return !slices.ContainsFunc(g.running(), func(i *instance) bool {
			s := i.Status()
			return s.Quorum != len(g.running()) || s.ActiveInstance != active.config.Instance ||
				i.keeper.lsn() != active.keeper.lsn()
		})
	})
	for _, i := range g.running() {
		if !maps.Equal(i.keeper.records(), active.keeper.records()) {
			g.t.Fatalf("instance %q differs from the active", i.config.Instance)
		}
	}
	for lsn, want := range g.confirmed {
		if data, err := w.Read(lsn); string(data) != want && !w.over() {
			g.t.Fatalf("confirmed record %d reads as %.20q, %v", lsn, data, err)
		}
	}
}

// isolate cuts an instance off from the others until heal.
func (g *group) isolate(i *instance) {
	for ends, w := range g.wires {
		if ends[0] == i || ends[1] == i {
			w.mu.Lock()
			w.cut = true
			w.mu.Unlock()
		}
	}
}

func (g *group) heal() {
	for _, w := range g.wires {
		if w.isCut() {
			w.reset()
		}
	}
}

// staysLeaderless watches instances through several election timeouts.
func staysLeaderless(t *testing.T, instances ...*instance) {
	t.Helper()
	for end := time.Now().Add(5 * DefaultHeartbeatTimeout); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		for _, i := range instances {
			if i.report().Leader != "" {
				t.Fatalf("instance %q has a leader", i.config.Instance)
			}
		}
	}
}

func keep(size, mark int) []byte {
	text := fmt.Appendf(nil, "K%d.", mark)
	return bytes.Repeat(text, size/len(text)+1)
}

func drop(lsn LSN) []byte { return binary.BigEndian.AppendUint64([]byte{'D'}, uint64(lsn)) }
