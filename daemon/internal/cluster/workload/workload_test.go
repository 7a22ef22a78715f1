package workload

import (
	"maps"
	"strings"
	"testing"
)

// three returns equal instances on A, B and C, as change leaves them.
func three(change func(a, b, c *Candidate)) []Candidate {
	all := []Candidate{{QMgr: "A", Channel: "TO.A", Weight: 50}, {QMgr: "B", Channel: "TO.B", Weight: 50},
		{QMgr: "C", Channel: "TO.C", Weight: 50}}
	change(&all[0], &all[1], &all[2])
	return all
}

func turns(ch *Chooser, req Request, n int) string {
	var names []string
	for range n {
		if choice := ch.Choose(&req); choice.Index >= 0 {
			names = append(names, req.Candidates[choice.Index].QMgr)
		}
	}
	return strings.Join(names, "")
}

func TestTheRulesInTheirOrder(t *testing.T) {
	for _, test := range []struct {
		name        string
		change      func(a, b, c *Candidate)
		anyInstance bool
		mostRecent  int
		want        string
		whyNotA     string
	}{
		{name: "round robin", change: func(a, b, c *Candidate) {}, want: "ABCABC"},
		{name: "local first", change: func(a, b, c *Candidate) { b.Channel = "" }, want: "BBBBBB", whyNotA: "CLWLUSEQ"},
		{name: "local as any", change: func(a, b, c *Candidate) { b.Channel = "" }, anyInstance: true, want: "ABCABC"},
		{name: "rank before local", change: func(a, b, c *Candidate) { a.Channel, c.QueueRank = "", 1 }, want: "CCCCCC",
			whyNotA: "queue CLWLRANK is 0"},
		{name: "channel rank before queue rank", change: func(a, b, c *Candidate) { a.QueueRank, b.ChannelRank = 9, 1 },
			want: "BBBBBB", whyNotA: "channel CLWLRANK"},
		{name: "rank ignores health", change: func(a, b, c *Candidate) { b.ChannelRank, b.Health = 1, Halted },
			want: "BBBBBB"},
		{name: "rank before inhibited", change: func(a, b, c *Candidate) { a.QueueRank, a.PutInhibited = 1, true }, want: "",
			whyNotA: "PUT(DISABLED)"},
		{name: "inhibited before local", change: func(a, b, c *Candidate) { a.Channel, a.PutInhibited = "", true },
			want: "BCBCBC", whyNotA: "PUT(DISABLED)"},
		{name: "local before suspension", change: func(a, b, c *Candidate) { a.Channel, a.Suspended = "", true },
			want: "AAAAAA"},
		{name: "suspension before health", change: func(a, b, c *Candidate) {
			a.Suspended, b.Health, c.Health = true, Retrying, Halted
		}, want: "BBBBBB", whyNotA: "suspended"},
		{name: "all suspended", change: func(a, b, c *Candidate) { a.Suspended, b.Suspended, c.Suspended = true, true, true },
			want: "ABCABC"},
		{name: "health before priority", change: func(a, b, c *Candidate) { a.ChannelPriority, a.Health = 9, Retrying },
			want: "BCBCBC", whyNotA: "retrying"},
		{name: "net priority within a member", change: func(a, b, c *Candidate) {
			b.QMgr, b.NetPriority, b.Weight = "A", 1, 25
		}, want: "CACCAC", whyNotA: "NETPRTY"},
		{name: "channel priority before queue's", change: func(a, b, c *Candidate) {
			a.QueuePriority, c.ChannelPriority = 9, 1
		}, want: "CCCCCC", whyNotA: "channel CLWLPRTY"},
		{name: "queue priority", change: func(a, b, c *Candidate) { b.QueuePriority, c.QueuePriority = 2, 2 }, want: "BCBCBC",
			whyNotA: "queue CLWLPRTY"},
		{name: "most recently used", change: func(a, b, c *Candidate) {}, mostRecent: 2, want: "ABABAB"},
		{name: "weights", change: func(a, b, c *Candidate) { a.Weight, b.Weight, c.Weight = 10, 20, 30 }, want: "CBACBC",
			whyNotA: "10 of every 60"},
		{name: "shunned local", change: func(a, b, c *Candidate) { a.Channel, a.Avoid = "", "idle" }, want: "BCBCBC",
			whyNotA: "idle"},
		{name: "health before shunning",
			change: func(a, b, c *Candidate) { a.Avoid, b.Health, c.Health = "idle", Retrying, Retrying }, want: "AAAAAA"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var ch Chooser
			req := Request{Candidates: three(test.change), PreferLocal: !test.anyInstance, MostRecent: test.mostRecent,
				Explain: true}
			traced := ch.Choose(&req)
			for i, reason := range traced.Reasons {
				if reason == "" || i == 0 && !strings.Contains(reason, test.whyNotA) {
					t.Errorf("the reason for candidate %d is %q", i, reason)
				}
			}
			req.Explain = false
			if got := turns(&ch, req, 6); got != test.want || got != "" && got[:1] != req.Candidates[traced.Index].QMgr {
				t.Errorf("got %s after a trace that chose %d, want %s", got, traced.Index, test.want)
			}
		})
	}
}

func TestAReturningMemberGetsNoBurst(t *testing.T) {
	var ch Chooser
	turns(&ch, Request{Candidates: three(func(a, _, _ *Candidate) { a.Health = Retrying })}, 1000)
	if got := turns(&ch, Request{Candidates: three(func(_, _, _ *Candidate) {})}, 6); got != "ABCABC" {
		t.Fatal(got)
	}
}

func TestQueuesDoNotTakeEachOthersTurns(t *testing.T) {
	var ch Chooser
	two := three(func(_, _, _ *Candidate) {})[:2]
	counts := map[string]int{}
	for range 10 {
		for _, name := range []string{"X", "Y"} {
			counts[name+turns(&ch, Request{Name: name, Candidates: two}, 1)]++
		}
	}
	if !maps.Equal(counts, map[string]int{"XA": 5, "XB": 5, "YA": 5, "YB": 5}) {
		t.Fatal(counts)
	}
}

func BenchmarkChoose(b *testing.B) {
	var ch Chooser
	req := Request{Candidates: three(func(_, _, _ *Candidate) {}), PreferLocal: true}
	for b.Loop() {
		ch.Choose(&req)
	}
}
