//go:build tshark

package main

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func TestTheTableAgreesWithWireshark(t *testing.T) {
	values, err := exec.Command("tshark", "-G", "values").Output()
	if err != nil {
		t.Fatal(err)
	}
	table, shared := read(t), map[string]bool{}
	for line := range strings.Lines(string(values)) {
		// V, the field, a number and its name
		columns := strings.Split(strings.TrimSpace(line), "\t")
		if len(columns) != 4 || columns[0] != "V" || !strings.HasPrefix(columns[1], "mq") {
			continue
		}
		theirs, err := strconv.ParseInt(columns[2], 0, 64)
		if ours, ok := table.numbers[columns[3]]; ok {
			if shared[columns[3]] = true; err != nil || int32(ours) != int32(theirs) {
				t.Errorf("%s is %d in the table, and %s in Wireshark", columns[3], ours, columns[2])
			}
		}
	}
	if t.Logf("%d names are shared", len(shared)); len(shared) < 2500 {
		t.Error("that is too few")
	}
}
