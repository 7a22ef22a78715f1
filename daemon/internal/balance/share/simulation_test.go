package share

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const (
	app  = "payments"
	tick = 50 * time.Millisecond
)

var full = flag.Bool("full", false, "simulate every start of 5,000 instances")

// A world runs members over links that keep order, delay and lose.
type world struct {
	random *rand.Rand
	now    time.Time
	ticks  int
	nodes  []*node
	events map[int][]func()
	loss   float64
	moves  int
	flying int
}

type node struct {
	name   string
	member *Member // nil while it is down
	Count
	draining, walled bool  // no client can reach a walled one
	due              []int // when its last report reaches each node
}

func newWorld(seed uint64, counts ...int) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 1)), now: time.Unix(1e9, 0), events: map[int][]func(){}, loss: 0.01}
	for i, count := range counts {
		n := &node{name: fmt.Sprintf("QM%02d", i), Count: Count{count, count}, due: make([]int, len(counts))}
		n.member = New(n.name, w.now)
		w.nodes = append(w.nodes, n)
	}
	return w
}

func (w *world) at(tick int, event func()) { w.events[tick] = append(w.events[tick], event) }

func (w *world) step() {
	w.ticks++
	w.now = w.now.Add(tick)
	for _, event := range w.events[w.ticks] {
		event()
	}
	delete(w.events, w.ticks)
	for _, n := range w.nodes {
		if n.member == nil {
			continue
		}
		work := n.member.Step(w.now, map[string]Count{app: n.Count}, n.draining)
		for _, order := range work.Begin {
			w.serveRequests(n, order)
		}
		for i, to := range w.nodes {
			if member := to.member; work.Report != nil && member != nil && w.random.Float64() >= w.loss {
				n.due[i] = max(n.due[i], w.ticks+1+w.random.IntN(2))
				w.at(n.due[i], func() { member.Hear(w.now, n.name, *work.Report) })
			}
		}
	}
}

func (w *world) serveRequests(from *node, order MoveOrder) {
	member, to := from.member, w.nodes[slices.IndexFunc(w.nodes, func(n *node) bool { return n.name == order.Member })]
	w.at(w.ticks+1+w.random.IntN(2), func() {
		if from.member != member || from.Movable == 0 || to.walled || to.member == nil {
			member.MoveEnded(order, Unable)
			return
		}
		from.add(-1)
		w.moves++
		w.flying++
		member.MoveEnded(order, Moved)
		w.at(w.ticks+1+w.random.IntN(3), func() {
			w.flying--
			w.connect(to)
		})
	})
}

func (n *node) add(count int) { n.All, n.Movable = n.All+count, n.Movable+count }

// connect takes the first member that is up if the wanted one is not, as a client's table does.
func (w *world) connect(wanted *node) {
	if wanted.member == nil {
		wanted = w.nodes[slices.IndexFunc(w.nodes, func(n *node) bool { return n.member != nil })]
	}
	wanted.add(1)
}

func (w *world) crash(n *node) {
	movable := n.Movable
	n.member, n.Count = nil, Count{}
	for range movable {
		w.connect(n)
	}
}

// startupWait runs until nothing has moved for a time that outlasts every wait of the protocol.
func (w *world) startupWait(t *testing.T) {
	t.Helper()
	for quiet, began := 0, w.ticks; quiet < int(2*Silence/tick); quiet++ {
		before := w.moves
		if w.step(); w.moves != before || w.flying > 0 {
			quiet = 0
		}
		if w.ticks-began > int(time.Hour/tick) {
			t.Fatalf("instances still move after an hour and %d moves: %v", w.moves, w.counts())
		}
	}
}

func (w *world) counts() (counts []int) {
	for _, n := range w.nodes {
		counts = append(counts, n.All)
	}
	return counts
}

// fewest counts the moves of a planner that sees all, and always moves from the fullest to the emptiest.
func (w *world) fewest() (moves int) {
	var up []node
	for _, n := range w.nodes {
		if n.member != nil {
			up = append(up, *n)
		}
	}
	for ; ; moves++ {
		var from, to *node
		for i := range up {
			n := &up[i]
			if n.Movable > 0 && (from == nil || !from.draining && (n.draining || n.All > from.All)) {
				from = n
			}
			if !n.draining && !n.walled && (to == nil || n.All < to.All) {
				to = n
			}
		}
		if from == nil || to == nil || !from.draining && from.All-to.All < 2 {
			return moves
		}
		from.add(-1)
		to.add(1)
	}
}

// converge settles, and returns the moves that it took and the fewest that would have done.
func (w *world) converge(t *testing.T) (moves, fewest int) {
	t.Helper()
	before, fewest := w.moves, w.fewest()
	w.startupWait(t)
	if left := w.fewest(); left > 0 {
		t.Fatalf("it has come to rest %d moves from balance: %v", left, w.counts())
	}
	return w.moves - before, fewest
}

func TestFiftyMembersTakeCloseToTheFewestMoves(t *testing.T) {
	starts := map[string]func(*rand.Rand) int{
		"skewed":           func(r *rand.Rand) int { return int(50 * r.Float64() * r.Float64()) },
		"ten have joined":  func(r *rand.Rand) int { return r.IntN(40) },
		"all on the first": func(*rand.Rand) int { return 0 },
	}
	for name, place := range starts {
		t.Run(name, func(t *testing.T) {
			if name != "skewed" && !*full {
				t.Skip("takes -full")
			}
			w := newWorld(7, make([]int, 50)...)
			for range 5000 {
				w.nodes[place(w.random)].add(1)
			}
			moves, fewest := w.converge(t)
			t.Logf("%d moves, where the fewest are %d, in %v", moves, fewest, time.Duration(w.ticks)*tick-2*Silence)
			if counts := w.counts(); slices.Min(counts) != 100 || slices.Max(counts) != 100 || moves > fewest+fewest/50 {
				t.Errorf("%d moves, where the fewest are %d, end at %v", moves, fewest, counts)
			}
		})
	}
}

func TestAMemberLeavesAndReturns(t *testing.T) {
	for seed := range uint64(20) {
		w := newWorld(seed, 12, 0, 0)
		expect := func(moves int, counts ...int) {
			t.Helper()
			if took, _ := w.converge(t); took != moves || !slices.Equal(w.counts(), counts) {
				t.Fatalf("seed %d: %d moves end at %v, want %d and %v", seed, took, w.counts(), moves, counts)
			}
		}
		w.loss = 0
		expect(8, 4, 4, 4)
		w.crash(w.nodes[2])
		expect(2, 6, 6, 0)
		w.nodes[2].member = New("QM02", w.now)
		expect(4, 4, 4, 4)
		w.nodes[0].draining = true
		expect(4, 0, 6, 6)
	}
}

func TestAMemberThatNoClientCanReachHoldsUpNobody(t *testing.T) {
	w := newWorld(1, 12, 0, 0)
	w.nodes[2].walled = true
	if moves, _ := w.converge(t); moves != 6 {
		t.Errorf("%d moves end at %v", moves, w.counts())
	}
}

func TestUnevenAndImmovableInstancesComeToRestThroughChurn(t *testing.T) {
	allMoves, allFewest := 0, 0
	for seed := range uint64(14) {
		w := newWorld(seed, make([]int, 2+seed%7)...)
		w.loss = 0.05
		for range 6 {
			for range 3 { // each change comes in the middle of the moves for the last
				switch n := w.nodes[w.random.IntN(len(w.nodes))]; {
				case n.member == nil:
					n.member = New(n.name, w.now)
				case w.random.IntN(4) == 0 && n != w.nodes[0]:
					w.crash(n)
				case w.random.IntN(4) == 0:
					n.draining = !n.draining
				default:
					n.add(w.random.IntN(30))
					n.All += w.random.IntN(8)
				}
				for range w.random.IntN(20) {
					w.step()
				}
			}
			moves, fewest := w.converge(t)
			allMoves, allFewest = allMoves+moves, allFewest+fewest
		}
	}
	if t.Logf("%d moves, where the fewest are %d", allMoves, allFewest); allMoves > allFewest+allFewest/10 {
		t.Error("that is over a tenth more")
	}
}
