package repository

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
)

// A simulation is some queue managers on one clock. Updates wait in order on the channel from one
// to another while either is down, and the channels take turns at random.
type simulation struct {
	*testing.T
	now    time.Time
	random *rand.Rand
	nodes  []*node
	// delivered counts the updates that have arrived.
	delivered int
}

type node struct {
	*Repository
	s       *simulation
	name    string
	down    bool
	skew    time.Duration
	wanted  []Record
	seeds   []Seed
	stored  map[Key]*catalog.Object
	waiting map[string][][]byte // by channel
	notices []Notice
}

func simulate(t *testing.T, seed uint64) *simulation {
	return &simulation{T: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), random: rand.New(rand.NewPCG(seed, 0))}
}

// cluster returns members of cluster C, of which the first two are its full repositories.
func (s *simulation) cluster(size int) []*node {
	for i := range size {
		s.add(fmt.Sprintf("QM%d", i+1)).join("C", i < 2, fmt.Sprintf("QM%d", 2-i%2))
	}
	s.settle()
	return s.nodes
}

func (s *simulation) add(name string) *node {
	n := &node{Repository: New(name, fmt.Sprintf("%s_%d", name, len(s.nodes)), nil), s: s, name: name,
		stored: map[Key]*catalog.Object{}, waiting: map[string][][]byte{}}
	s.nodes = append(s.nodes, n)
	return n
}

func (n *node) now() time.Time { return n.s.now.Add(n.skew) }

func (n *node) join(cluster string, full bool, seed string) *node {
	member := Describe(cluster, catalog.New(catalog.ClusterReceiver, "TO."+n.name).With("CONNAME", n.name))
	member.Full = full
	n.wanted, n.seeds = append(n.wanted, member), append(n.seeds, Seed{cluster, "TO." + seed})
	return n.advertise()
}

func (n *node) define(cluster, queue string) *node {
	n.wanted = append(n.wanted, Describe(cluster, catalog.New(catalog.QLocal, queue)))
	return n.advertise()
}

func (n *node) undefine(name string) *node {
	n.wanted = slices.DeleteFunc(n.wanted, func(r Record) bool { return r.Name == name })
	return n.advertise()
}

func (n *node) advertise() *node {
	n.Advertise(n.now(), n.wanted, n.seeds)
	return n
}

// restart rebuilds the repository from what it has stored.
func (n *node) restart() {
	var records []*Record
	for _, o := range n.stored {
		record, err := FromObject(o)
		if err != nil {
			n.s.Fatal(err)
		}
		records = append(records, record)
	}
	n.Repository, n.down = New(n.name, n.id, records), false
	n.advertise().Announce(n.now())
}

func (n *node) drain() {
	work := n.Drain(n.now())
	for _, e := range work.Send {
		channel := e.To.Channel
		if channels := n.Channels(e.To.Cluster, e.To.QMID); len(channels) > 0 {
			channel = channels[0].Name
		}
		body := e.Update.Encode()
		if len(body) > 30<<10 {
			n.s.Fatalf("an update has %d bytes", len(body))
		}
		n.waiting[channel] = append(n.waiting[channel], body)
	}
	for _, record := range work.Store {
		n.stored[record.Key] = record.Object()
	}
	for _, key := range work.Delete {
		delete(n.stored, key)
	}
	n.notices = append(n.notices, work.Notices...)
}

// settle delivers updates until none is left that can be.
func (s *simulation) settle() {
	s.Helper()
	for round := 0; ; round++ {
		var links [][2]*node
		for _, from := range s.nodes {
			if from.down {
				continue
			}
			from.drain()
			for _, to := range s.nodes {
				if !to.down && len(from.waiting["TO."+to.name]) > 0 {
					links = append(links, [2]*node{from, to})
				}
			}
		}
		if len(links) == 0 {
			return
		} else if round > 10_000 {
			s.Fatal("the updates do not die out")
		}
		s.random.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
		for _, link := range links[:1+len(links)/2] {
			from, to, channel := link[0], link[1], "TO."+link[1].name
			update, err := DecodeUpdate(from.waiting[channel][0])
			if err != nil {
				s.Fatal(err)
			}
			from.waiting[channel] = from.waiting[channel][1:]
			to.Receive(to.now(), update)
			s.delivered++
		}
	}
}

func (s *simulation) pass(d time.Duration) {
	s.Helper()
	s.now = s.now.Add(d)
	for _, n := range s.nodes {
		if !n.down {
			n.Tick(n.now())
		}
	}
	s.settle()
}

func (n *node) ask(queue string) *node {
	n.Ask(n.now(), queue)
	n.s.settle()
	return n
}

// sees checks the hosts of a queue's instances, which are given in order and apart by blanks.
func (n *node) sees(queue, want string) {
	n.s.Helper()
	hosts := map[string]bool{}
	for _, q := range n.Instances(queue) {
		hosts[q.QMgr] = true
	}
	if got := strings.Join(slices.Sorted(maps.Keys(hosts)), " "); got != want {
		n.s.Fatalf("on %s, %s sees %s on %q, want %q", n.s.now.Format(time.DateOnly), n.name, queue, got, want)
	}
}

func (n *node) noticed(kind NoticeKind, qmgr string) bool {
	return slices.ContainsFunc(n.notices, func(notice Notice) bool { return notice.Kind == kind && notice.QMgr == qmgr })
}
