package ccdt

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

// sharedCases are those that the JMS provider's tests run too.
type sharedCases struct {
	Orders []struct {
		About, None, Want string
		Weights           []int
		Process           uint64 `json:",string"`
		Connect           uint64 `json:",string"`
	}
	QueueManagers []string
	Selections    []struct{ Name, Want string }
	Table         []string
	Edits         []struct{ Old, New, Want string }
}

func readSharedCases(t *testing.T) (cases sharedCases) {
	data, err := os.ReadFile("testdata/cases.json")
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil || min(len(cases.Orders), len(cases.Selections), len(cases.Edits)) == 0 {
		t.Fatalf("the cases cannot be read: %v", err)
	}
	return cases
}

func TestSharedOrders(t *testing.T) {
	for _, c := range readSharedCases(t).Orders {
		entries := weighted(false, c.Weights...)
		for i := range entries {
			entries[i].Addresses = append(entries[i].Addresses, "[::1]:1414")
			entries[i].NoAffinity = strings.Contains(c.None, entries[i].Name)
		}
		slices.Reverse(entries)
		if got := names(Order(entries, c.Process, c.Connect)); got != c.Want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestSharedSelections(t *testing.T) {
	cases := readSharedCases(t)
	entries := weighted(false, make([]int, len(cases.QueueManagers))...)
	for i, name := range cases.QueueManagers {
		entries[i].QueueManager = name
	}
	for _, c := range cases.Selections {
		if got := names(Select(entries, c.Name)); got != c.Want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestSharedEdits(t *testing.T) {
	cases := readSharedCases(t)
	for _, c := range cases.Edits {
		var got string
		switch entries, err := Read("t", []byte(strings.Replace(strings.Join(cases.Table, "\n"), c.Old, c.New, 1))); {
		case err != nil:
			got = err.Error()
		case entries[0].Refusal != nil:
			got = entries[0].Refusal.Error()
		default:
			got = entries[0].Name + " " + strings.Join(entries[0].Addresses, " ")
		}
		if !strings.Contains(got, c.Want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
