package workload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

func subject(customer any) Subject {
	md := mq.NewDescriptor()
	md.Format, md.Priority = mq.FormatString, 7
	body, _ := header.AddProperties(&md, header.Properties{"customer": customer, "amount": int32(500)},
		[]byte("B,rest of the body"))
	return Subject{Queue: "PAY", Data: "C", Descriptor: &md, Body: body, BodyLimit: 6}
}

// decide returns the queue manager that an expression chooses, or "" if it leaves the choice.
func decide(exit *Exit, s Subject, candidates []Candidate) (qmgr string, err error) {
	new(Chooser).Choose(&Request{Candidates: candidates, Exit: func(eligible, preferred []int) (chosen int) {
		if chosen, err = exit.Choose(s, candidates, eligible, preferred); chosen >= 0 {
			qmgr = candidates[chosen].QMgr
		}
		return chosen
	}})
	return qmgr, err
}

func compile(t testing.TB, source string) *Exit {
	t.Helper()
	exit, err := CompileExit(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return exit
}

func TestExpressions(t *testing.T) {
	candidates := three(func(a, _, c *Candidate) { a.Health, c.Weight = Retrying, 60 })
	for source, want := range map[string]string{
		`nil`:                                    "",
		`data`:                                   "C",
		`split(message.body, ",")[0]`:            "B",
		`message.body == "B,rest" ? "A" : nil`:   "A",
		`message.format == "MQSTR" ? "A" : nil`:  "A",
		`properties.amount > 100 ? "C" : nil`:    "C",
		`queue matches "^PAY" ? "B" : ""`:        "B",
		`find(candidates, .available)`:           "B",
		`find(candidates, .local)`:               "",
		`last(sortBy(candidates, .weight)).qmgr`: "C",
		`sticky(properties.absent, candidates)`:  "",
		`sticky(properties.customer, filter(candidates, .preferred && .qmgr != "C"))`: "B",
		`sticky(properties.customer, filter(candidates, .local))`:                     "",
		`"NOWHERE"`:                     "not among the candidates",
		`properties.amount`:             "type int32",
		`candidates[message.length]`:    "out of range",
		`sticky(candidates, [1])`:       "key of sticky",
		`sticky(1, [1])`:                "list of candidates",
		`properties.no > 1 ? "A" : "B"`: "invalid operation",
	} {
		got, err := decide(compile(t, source), subject("ann"), candidates)
		if len(want) > 1 && (err == nil || !strings.Contains(err.Error(), want)) ||
			len(want) <= 1 && (err != nil || got != want) {
			t.Errorf("%s gave %q and %v, want %s", source, got, err, want)
		}
	}
}

func TestCostlyAndWrongExpressionsAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		`/var/mqm/exits/clwl(Choose)`:                       "unexpected token",
		`clwl(Choose)`:                                      "it calls clwl",
		`mesage.body`:                                       "unknown name mesage",
		`message.colour`:                                    "no field colour",
		`len(candidates)`:                                   "must give",
		`let a = data + data; a + a`:                        "variables",
		`find(1..999999999, # < 0)`:                         "ranges",
		`repeat(data, 999999)`:                              "it calls repeat",
		`map(candidates, #)[0]`:                             "it calls map",
		`$env.queue`:                                        "$env",
		`queue matches message.body ? "A" : nil`:            "quoted string",
		`find(candidates, any(candidates, .local))`:         "inside a loop",
		`find(candidates, sticky(#.qmgr, candidates) == #)`: "inside a loop",
		strings.Repeat("data+", 150) + "data":               "nodes",
	} {
		if _, err := CompileExit(source); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "\n") {
			t.Errorf("%.60s: got %v, want %q", source, err, want)
		}
	}
}

func TestStickyKeepsCustomersInPlace(t *testing.T) {
	exit := compile(t, `sticky(properties.customer, filter(candidates, .available))`)
	weigh := func(a, b, c *Candidate) { a.Weight, b.Weight, c.Weight = 20, 30, 50 }
	all, reduced := three(weigh), three(weigh)
	reduced[0].Health = Retrying
	shares := map[string]int{}
	for customer := range 5000 {
		before, _ := decide(exit, subject(customer), all)
		after, _ := decide(exit, subject(fmt.Sprint(customer)), reduced)
		if shares[before]++; after == "A" || after == "" || before != "A" && after != before {
			t.Fatalf("customer %d went from %q to %q", customer, before, after)
		}
	}
	for _, c := range all {
		if share := shares[c.QMgr] / 50; share < c.Weight-3 || share > c.Weight+3 {
			t.Errorf("%s has %d%% of the customers and weight %d", c.QMgr, share, c.Weight)
		}
	}
}

func FuzzExit(f *testing.F) {
	f.Add(`sticky(properties.customer, filter(candidates, .available))`)
	f.Add(`message.body[0:1] in ["A", "B"] ? first(candidates)?.qmgr : nil`)
	f.Fuzz(func(_ *testing.T, source string) {
		if exit, err := CompileExit(source); err == nil {
			_, _ = decide(exit, subject("ann"), three(func(_, _, _ *Candidate) {}))
		}
	})
}

func BenchmarkSticky(b *testing.B) {
	exit, s, candidates := compile(b, `sticky(properties.customer, candidates)`), subject("ann"),
		three(func(_, _, _ *Candidate) {})
	for b.Loop() {
		_, _ = exit.Choose(s, candidates, []int{0, 1, 2}, []int{0, 1, 2})
	}
}
