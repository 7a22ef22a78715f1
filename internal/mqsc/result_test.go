package mqsc

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

var displayed = &Result{Outcome: Succeeded,
	Messages: []Message{{ID: "AMQ8409I", Text: "Display Queue details.", Fields: []Field{
		{Name: "QUEUE", Values: []string{"Q1"}},
		{Name: "TYPE", Values: []string{"QLOCAL"}},
		{Name: "BOQNAME"},
		{Name: "DESCR", Values: []string{"too long to share its line with another"}},
		{Name: "SHARE", Values: []string{"NOSHARE"}, Flag: true},
		{Name: "NAMES", Values: []string{"A", "\x1b[2J"}},
	}}}}

func TestLines(t *testing.T) {
	want := []string{
		"AMQ8409I: Display Queue details.",
		"   QUEUE(Q1)                               TYPE(QLOCAL)",
		"   BOQNAME( )",
		"   DESCR(too long to share its line with another)",
		`   NOSHARE                                 NAMES(A,\x1b[2J)`,
	}
	if got := displayed.Lines(); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestResultEncoding(t *testing.T) {
	if got, err := DecodeResult(displayed.Encode()); err != nil || !reflect.DeepEqual(got, displayed) {
		t.Errorf("got %v, %v", got, err)
	}
	const released = "\x01" + `{"outcome":3,"newer":1,` +
		`"messages":[{"id":"I","text":"T","detail":["D"],"fields":[{"n":"N","v":["V"],"f":true}]}]}`
	want := &Result{Outcome: Failed,
		Messages: []Message{{"I", "T", []string{"D"}, []Field{{Name: "N", Values: []string{"V"}, Flag: true}}}}}
	if got, err := DecodeResult([]byte(released)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("format 1: got %v, %v", got, err)
	}
	for _, bad := range []string{"", "\x02{\"outcome\":1}", "\x01{}", "\x01{\"outcome\":1"} {
		if _, err := DecodeResult([]byte(bad)); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzDecodeResult(f *testing.F) {
	f.Add(displayed.Encode())
	f.Fuzz(func(t *testing.T, b []byte) {
		r, err := DecodeResult(b)
		if err != nil {
			return
		}
		if again, err := DecodeResult(r.Encode()); err != nil || !slices.Equal(again.Lines(), r.Lines()) {
			t.Errorf("got %v, %v; want %v", again, err, r)
		}
	})
}
