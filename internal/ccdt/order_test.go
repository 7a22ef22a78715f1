package ccdt

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/config"
)

// weighted returns entries A, B, C... of group G.
func weighted(noAffinity bool, weights ...int) (entries []Channel) {
	for i, weight := range weights {
		entries = append(entries, Channel{
			Name: string(rune('A' + i)), QueueManager: "G", Addresses: []string{fmt.Sprint("h:", i+1)}, Weight: weight,
			NoAffinity: noAffinity,
		})
	}
	return entries
}

func names(entries []Channel) (all string) {
	for _, c := range entries {
		all += c.Name
	}
	return all
}

func TestDrawsFollowTheWeightsOfThoseThatAnswer(t *testing.T) {
	const draws = 10_000
	for _, c := range []struct {
		weights []int
		down    string
		want    [3]float64
	}{
		{[]int{50, 20, 30}, "", [3]float64{50, 20, 30}},
		{[]int{50, 20, 30}, "C", [3]float64{71.4, 28.6, 0}},
		{[]int{50, 0, 30}, "", [3]float64{0, 100, 0}},
		{[]int{0, 0, 30}, "", [3]float64{100, 0, 0}},
		{[]int{0, 20, 30}, "A", [3]float64{0, 40, 60}},
	} {
		for _, perConnect := range []bool{true, false} {
			entries := weighted(perConnect, c.weights...)
			slices.Reverse(entries)
			var got [3]float64
			for i := range uint64(draws) {
				process, connect := i, uint64(7)
				if perConnect {
					process, connect = connect, process
				}
				got[strings.TrimLeft(names(Order(entries, process, connect)), c.down)[0]-'A'] += 100.0 / draws
			}
			for i := range got {
				if math.Abs(got[i]-c.want[i]) > 2 {
					t.Errorf("%v without %q gives %.1f, want %v", c.weights, c.down, got, c.want)
				}
			}
		}
	}
}

func TestAffinity(t *testing.T) {
	orders := func(entries []Channel) int {
		seen := map[string]bool{}
		for connect := range uint64(100) {
			seen[names(Order(entries, 1, connect))] = true
		}
		return len(seen)
	}
	entries := weighted(false, 1, 1, 1, 0)
	if entries[3].NoAffinity = true; orders(entries) != 1 {
		t.Error("a process draws again, though every weighted entry is PREFERRED")
	}
	for process := range uint64(100) {
		if all, rest := names(Order(entries, process, 0)),
			names(Order(entries[1:], process, 0)); strings.ReplaceAll(all, "A", "") != rest {
			t.Fatalf("without A, the order %s becomes %s", all, rest)
		}
	}
	for i := range 3 {
		mixed := weighted(false, 1, 1, 1)
		if mixed[i].NoAffinity = true; orders(mixed) != 6 {
			t.Errorf("NONE in entry %d does not apply to all", i)
		}
	}
}

func TestSelect(t *testing.T) {
	table := weighted(false, 0, 0, 0, 0, 0)
	table[1].QueueManager, table[2].QueueManager, table[3].QueueManager, table[4].Addresses = "*G", "G2", "", nil
	for name, want := range map[string]string{"G": "AB", "*G": "AB", "G2": "C", "": "D", "*": "D", "g": "", "*G*": ""} {
		if got := names(Select(table, name)); got != want {
			t.Errorf("%q selects %q, want %q", name, got, want)
		}
	}
}

func TestAGeneratedTableReadsBackAndDrawsNoWarning(t *testing.T) {
	members := weighted(false, 0, 0)
	members[0].QueueManager, members[1].QueueManager = "QM1", "QM2"
	members[1].Addresses, members[1].TLS = []string{"[::1]:1", "b:2"}, &TLS{"ANY_TLS13", `a "label"`, "OU=QM2"}
	want := ForHA(WithGroup(members, "*G"))
	got, findings := Parse("", Marshal(want))
	if warnings := Warnings(got, "*G"); len(findings)+len(warnings) > 0 {
		t.Error(findings, warnings)
	}
	for i := range got {
		got[i].Line = 0
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWarnings(t *testing.T) {
	for want, spoil := range map[string]func(table []Channel){
		"clientWeight is 0":       func(table []Channel) { table[0].Weight = 0 },
		"go to one queue manager": func(table []Channel) { table[0].NoAffinity, table[1].NoAffinity = false, false },
		"Make them agree":         func(table []Channel) { table[0].NoAffinity = false },
		`is "no"`:                 func(table []Channel) { table[0].Reconnect = config.ReconnectNo },
		`is "disabled"`:           func(table []Channel) { table[0].Reconnect = config.ReconnectDisabled },
		`is "queueManager"`:       func(table []Channel) { table[0].Reconnect = config.ReconnectQMgr },
		"heartbeatInterval":       func(table []Channel) { table[0].Heartbeat = 300 },
		"must match exactly":      func(table []Channel) { table[2].QueueManager = "all" },
		"own name":                func(table []Channel) { table[2].Addresses = nil },
		"one address only":        func(table []Channel) { table[0].Addresses = nil },
	} {
		table := ForHA(WithGroup(weighted(false, 0, 0), "ALL"))
		spoil(table)
		if got := Warnings(table, "*ALL"); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestARefusalConcernsOneEntry(t *testing.T) {
	const entry = `{"name": "A", "type": "clientConnection"`
	got, err := Read("t", []byte(`{"Channel": [`+entry+`, "exits": {"send": [{"name": "x"}]}},`+entry+`},`+entry+
		`, "transmissionSecurity": {"cipherSpecification": "NULL_SHA"}}]}`))
	if err != nil || got[0].Refusal == nil || got[1].Refusal != nil || got[2].Refusal == nil {
		t.Errorf("got %+v, %v", got, err)
	}
}
