package repository

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
)

func TestAPartialRepositoryAsksCachesAndIsKeptUpToDate(t *testing.T) {
	s := simulate(t, 1)
	qm := s.cluster(4)
	qm[2].define("C", "Q").define("C", "OTHER")
	s.settle()
	qm[0].sees("Q", "QM3")
	qm[1].sees("Q", "QM3")
	qm[3].sees("Q", "")
	if qm[3].Ask(s.now, "Q"); len(qm[3].Unanswered("Q")) != 1 {
		t.Fatal("the question counts as answered before it was sent")
	}
	s.settle()
	qm[3].sees("Q", "QM3")
	qm[3].sees("OTHER", "")
	if len(qm[3].Unanswered("Q"))+len(qm[3].ask("NONE").Unanswered("NONE")) > 0 {
		t.Fatal("a question has no answer")
	}
	qm[1].define("C", "Q").define("C", "NONE")
	qm[2].undefine("Q")
	s.settle()
	qm[3].sees("Q", "QM2")
	qm[3].sees("NONE", "QM2")
	qm[0].down, qm[1].down = true, true
	qm[3].restart()
	qm[3].sees("Q", "QM2")
	if len(qm[3].Unanswered("Q")) > 0 || len(qm[3].ask("OTHER").Unanswered("OTHER")) == 0 {
		t.Fatal("with both full repositories down, just the new question should be open")
	}
}

func TestTwentyMembersConvergeInAnyOrder(t *testing.T) {
	for seed := range uint64(5) {
		s := simulate(t, seed)
		var all []string
		for i := range 20 {
			all = append(all, s.add(fmt.Sprintf("QM%d", i+1)).name)
		}
		for _, i := range s.random.Perm(20) {
			s.nodes[i].join("C", i < 2, fmt.Sprintf("QM%d", 2-i%2)).define("C", "SHARED").define("C", "Q."+all[i])
			if s.random.IntN(3) == 0 {
				s.settle()
			}
		}
		s.pass(time.Minute) // those that greeted a queue manager not yet in the cluster greet it again
		slices.Sort(all)
		for _, n := range s.nodes {
			n.sees("SHARED", strings.Join(all, " "))
			n.ask("Q.QM7").sees("Q.QM7", "QM7")
		}
		before := s.delivered
		if s.pass(time.Hour); s.delivered != before {
			t.Fatalf("a cluster at rest sent %d updates", s.delivered-before)
		}
		t.Logf("seed %d: %d updates", seed, s.delivered)
	}
}

func Test120DaysLoseNoLiveRecord(t *testing.T) {
	s := simulate(t, 2)
	qm := s.cluster(5)
	for _, n := range qm {
		n.define("C", "Q."+n.name)
		for _, host := range qm {
			n.ask("Q." + host.name)
		}
	}
	qm[3].skew = 200 * day // its clock leaps
	for hour := 0; hour < 120*24; hour += 3 {
		// Each full repository is down for 20 days at a time, in turn.
		if turn := hour / (20 * 24); hour%(20*24) == 0 {
			qm[1-turn%2].restart()
			s.settle()
			qm[turn%2].down = true
		}
		s.pass(3 * time.Hour)
		for _, n := range qm {
			for _, host := range qm {
				n.sees("Q."+host.name, host.name)
			}
		}
	}
	for _, n := range []*node{qm[2], qm[4]} {
		if !n.noticed(NotRepublished, "QM1") || n.noticed(NotRepublished, "QM3") || n.noticed(NotRepublished, "QM4") {
			t.Errorf("%s should warn of the full repositories alone: %v", n.name, n.notices)
		}
	}
}

func TestASilentMemberIsReportedLongBeforeItIsRemoved(t *testing.T) {
	s := simulate(t, 3)
	qm := s.cluster(4)
	qm[2].define("C", "Q")
	qm[3].ask("Q")
	qm[2].down = true
	for days := 1; days <= 90; days++ {
		s.pass(day)
		qm[3].sees("Q", "QM3")
		if warned := qm[3].noticed(NotRepublished, "QM3"); warned != (days > 8) {
			t.Fatalf("after %d days, warned is %v", days, warned)
		}
	}
	s.pass(day)
	for _, n := range []*node{qm[0], qm[1], qm[3]} {
		if n.sees("Q", ""); !n.noticed(Expired, "QM3") || n.Channel("TO.QM3") != nil {
			t.Fatalf("%s has not removed QM3", n.name)
		}
	}
	s.pass(10 * day)
	qm[2].restart()
	s.pass(time.Minute)
	qm[3].ask("Q").sees("Q", "QM3")
}

func TestALostUpdateIsMadeGood(t *testing.T) {
	s := simulate(t, 4)
	qm := s.cluster(4)
	qm[2].define("C", "GONE")
	qm[3].ask("GONE").ask("NEW")
	qm[2].undefine("GONE").define("C", "NEW").drain()
	clear(qm[2].waiting)
	s.settle()
	qm[3].sees("GONE", "QM3")
	s.pass(Republish)
	qm[3].sees("GONE", "")
	qm[3].ask("NEW").sees("NEW", "QM3")
}

func TestARestoredMemberTakesBackWhatItNoLongerHas(t *testing.T) {
	s := simulate(t, 5)
	qm := s.cluster(4)
	qm[2].define("C", "OLD")
	qm[3].ask("OLD").ask("LATER")
	backup, definitions := maps.Clone(qm[2].stored), slices.Clone(qm[2].wanted)
	s.pass(time.Hour)
	qm[2].undefine("OLD").define("C", "LATER")
	s.pass(time.Hour)
	qm[2].stored, qm[2].wanted = backup, definitions
	qm[2].restart()
	s.settle()
	qm[3].sees("OLD", "QM3")
	qm[3].sees("LATER", "")
}

func TestAMemberLeavesAndComesBack(t *testing.T) {
	s := simulate(t, 6)
	qm := s.cluster(4)
	qm[2].define("C", "Q")
	qm[3].ask("Q")
	qm[2].undefine("TO.QM3")
	qm[1].define("C", "Q")
	s.settle()
	qm[3].sees("Q", "QM2")
	qm[2].sees("Q", "")
	if len(qm[3].Members()) != 3 || !qm[3].Channel("TO.QM3").Withdrawn {
		t.Fatal("the channel of a member that has left should stay known, for the messages that are bound to it")
	}
	qm[2].join("C", false, "QM1")
	s.settle()
	qm[3].sees("Q", "QM2 QM3")
	qm[2].sees("Q", "QM2 QM3")
}

func TestTheFullRepositoriesMove(t *testing.T) {
	s := simulate(t, 7)
	qm := s.cluster(5)
	qm[4].define("C", "Q")
	for i, full := range []bool{2: true, 3: true} {
		if full {
			qm[i].wanted[0].Full = true
			qm[i].advertise()
		}
	}
	s.settle()
	for _, n := range qm[:2] {
		n.wanted[0].Full = false
		n.advertise()
	}
	s.settle()
	qm[3].define("C", "Q").define("C", "UNASKED")
	s.settle()
	qm[2].sees("Q", "QM4 QM5")
	qm[0].sees("Q", "QM4 QM5")
	qm[0].sees("UNASKED", "")
}

func TestASeedMayLeadToAPartialRepository(t *testing.T) {
	s := simulate(t, 8)
	qm := s.cluster(3)
	s.add("QM4").join("C", false, "QM3").define("C", "Q")
	s.settle()
	qm[0].sees("Q", "QM4")
}

func TestOverlappingClustersKeepTheirRecordsApart(t *testing.T) {
	s := simulate(t, 9)
	a, b := s.add("A").join("EAST", true, "A").define("EAST", "Q"), s.add("B").join("WEST", true, "B").define("WEST", "Q")
	both := s.add("BOTH").join("EAST", false, "A").join("WEST", false, "B").define("ELSEWHERE", "Q")
	both.ask("Q").sees("Q", "A B")
	a.sees("Q", "A")
	if len(a.MembersNamed("B"))+len(b.MembersNamed("A")) > 0 {
		t.Fatal("a member of one cluster is known in the other")
	}
}

func TestRefreshAndForcedRemoval(t *testing.T) {
	s := simulate(t, 10)
	qm := s.cluster(4)
	qm[2].define("C", "Q")
	qm[3].ask("Q")
	for _, repositories := range []bool{false, true} {
		qm[3].Refresh(s.now, "C", repositories)
		if qm[3].sees("Q", ""); len(qm[3].Unanswered("Q")) == 0 || (qm[3].Channel("TO.QM1") == nil) != repositories {
			t.Fatalf("REPOS(%v) forgot the wrong records", repositories)
		}
		s.settle()
		qm[3].sees("Q", "QM3")
	}
	qm[0].ForceRemove(s.now, "C", qm[2].id, true)
	s.settle()
	qm[1].sees("Q", "")
	qm[3].sees("Q", "")
	s.pass(time.Second)
	qm[2].Refresh(s.now, "C", false)
	s.settle()
	qm[3].sees("Q", "QM3")
}

func TestAQueueManagerMadeAnewReplacesItsNamesake(t *testing.T) {
	s := simulate(t, 11)
	qm := s.cluster(4)
	qm[2].define("C", "OLD")
	qm[3].ask("OLD").ask("NEW")
	qm[2].down = true
	s.pass(time.Minute)
	s.add("QM3").join("C", false, "QM1").define("C", "NEW")
	s.settle()
	qm[3].sees("OLD", "")
	if qm[3].sees("NEW", "QM3"); !qm[0].noticed(SameName, "QM3") {
		t.Fatal("nobody was told")
	}
}

func TestQuestionsAboutUnknownNamesAreBounded(t *testing.T) {
	s := simulate(t, 12)
	qm := s.cluster(3)
	qm[0].define("C", "Q")
	qm[2].ask("Q")
	for i := range MaxUnmatched + 50 {
		s.now = s.now.Add(time.Millisecond)
		qm[2].Ask(s.now, fmt.Sprint("TYPO", i))
	}
	s.settle()
	s.pass(2 * time.Hour)
	if held := len(qm[0].stored); held > MaxUnmatched+5 {
		t.Fatalf("the full repository holds %d records", held)
	}
	s.pass(Republish)
	s.pass(2 * time.Hour)
	if qm[2].sees("Q", "QM1"); len(qm[0].stored) != 5 {
		t.Fatalf("the full repository still holds %d records", len(qm[0].stored))
	}
}

func sampleUpdate(change func(*Update)) []byte {
	record := Describe("C", catalog.New(catalog.ClusterReceiver, "TO.QM9").With("MCAUSER", "secret"))
	record.QMID, record.QMgr, record.Version = "QM9_0", "QM9", 1
	u := Update{Level: level, From: record.QMID, Records: []Record{record}}
	change(&u)
	return u.Encode()
}

func TestBadUpdatesAreRefused(t *testing.T) {
	sound := sampleUpdate(func(*Update) {})
	if _, err := DecodeUpdate(sound); err != nil || strings.Contains(string(sound), "secret") {
		t.Fatal(err, string(sound))
	}
	for want, change := range map[string]func(*Update){
		"level 2":          func(u *Update) { u.Level = 2 },
		"kind 9":           func(u *Update) { u.Records[0].Kind = 9 },
		"version":          func(u *Update) { u.Records[0].Version = maxVersion + 1 },
		"may hold only":    func(u *Update) { u.Records[0].QMgr = "A\nB" },
		"too long":         func(u *Update) { u.Records[0].Name = strings.Repeat("A", 21) },
		"takes 1 to 99":    func(u *Update) { u.Records[0].Attrs["CLWLWGHT"] = "0" },
		"and the limit is": func(u *Update) { u.From = strings.Repeat("A", MaxUpdate) },
	} {
		if _, err := DecodeUpdate(sampleUpdate(change)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzUpdate(f *testing.F) {
	f.Add(sampleUpdate(func(*Update) {}))
	f.Add(sampleUpdate(func(u *Update) { u.Records[0].Kind, u.Records[0].QMID = Interest, "QM1_0" }))
	f.Fuzz(func(t *testing.T, body []byte) {
		if update, err := DecodeUpdate(body); err == nil {
			s := simulate(t, 0)
			n := s.add("QM1").join("C", true, "QM2")
			n.Receive(s.now, update)
			s.pass(day)
			n.restart()
		}
	})
}
