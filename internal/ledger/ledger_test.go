package ledger

import (
	"reflect"
	"strings"
	"testing"
)

var (
	a1, a2 = Message{"A", 1, 1}, Message{"A", 1, 2}
	other  = Message{"A", 2, 1}
	b, c   = Message{"B", 1, 1}, Message{"C", 1, 1}
)

func put(m Message, o Outcome) unit { return unit{o, nil, []Message{m}} }
func got(m Message, o Outcome) unit { return unit{o, []Message{m}, nil} }
func move(o Outcome) unit           { return unit{o, []Message{a1}, []Message{b, c}} }

func check(units ...unit) Report {
	var l Ledger
	for _, u := range units {
		l.Unit(u.got, u.put, u.outcome)
	}
	return l.Check()
}

func TestLawfulHistoriesPass(t *testing.T) {
	for name, units := range map[string][]unit{
		"once":                    {put(a1, Confirmed), got(a1, Confirmed)},
		"received before confirm": {got(a1, Confirmed), put(a1, Confirmed)},
		"refused never comes":     {put(a1, Undone)},
		"unknown never comes":     {put(a1, Unknown)},
		"unknown comes once":      {put(a1, Unknown), got(a1, Confirmed)},
		"unknown comes late":      {put(a1, Unknown), put(a2, Confirmed), got(a2, Confirmed), got(a1, Confirmed)},
		"unknown get removed it":  {put(a1, Confirmed), got(a1, Unknown)},
		"unknown get left it":     {put(a1, Confirmed), got(a1, Unknown), got(a1, Confirmed)},
		"redelivery out of order": {put(a1, Confirmed), put(a2, Confirmed), got(a1, Undone), got(a2, Confirmed),
			got(a1, Confirmed)},
		"producers interleave":  {put(a2, Confirmed), put(other, Confirmed), got(a2, Confirmed), got(other, Confirmed)},
		"unknown unit did all":  {put(a1, Confirmed), move(Unknown), got(b, Confirmed), got(c, Confirmed)},
		"unknown unit did none": {put(a1, Confirmed), move(Unknown), got(a1, Confirmed)},
	} {
		if err := check(units...).Err(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEachFaultIsCaught(t *testing.T) {
	for _, test := range []struct {
		name, fault string
		message     Message
		units       []unit
	}{
		{"confirmed never comes", "lost", a1, []unit{put(a1, Confirmed)}},
		{"backed-out get removed it", "lost", a1, []unit{put(a1, Confirmed), got(a1, Undone)}},
		{"vanished after unknown and backed-out gets", "lost", a1,
			[]unit{put(a1, Confirmed), got(a1, Unknown), got(a1, Undone)}},
		{"unknown was seen and vanished", "lost", a1, []unit{put(a1, Unknown), got(a1, Undone)}},
		{"unit did one put of two", "lost", c, []unit{put(a1, Confirmed), move(Unknown), got(b, Confirmed)}},
		{"unit did only its get", "lost", a1, []unit{put(a1, Confirmed), move(Unknown)}},
		{"twice", "repeated", a1, []unit{put(a1, Confirmed), got(a1, Confirmed), got(a1, Confirmed)}},
		{"unknown twice", "repeated", a1, []unit{put(a1, Unknown), got(a1, Confirmed), got(a1, Confirmed)}},
		{"seen after its removal", "repeated", a1, []unit{put(a1, Confirmed), got(a1, Confirmed), got(a1, Undone)}},
		{"unit did only its puts", "repeated", a1,
			[]unit{put(a1, Confirmed), move(Unknown), got(b, Confirmed), got(c, Confirmed), got(a1, Confirmed)}},
		{"refused comes", "resurrected", a1, []unit{put(a1, Undone), got(a1, Confirmed)}},
		{"backed-out unit's put comes", "resurrected", b,
			[]unit{put(a1, Confirmed), move(Undone), got(a1, Confirmed), got(b, Undone)}},
		{"never put", "resurrected", a1, []unit{got(a1, Confirmed)}},
		{"overtaken", "reordered", a1,
			[]unit{put(a1, Confirmed), put(a2, Confirmed), got(a2, Confirmed), got(a1, Confirmed)}},
	} {
		r := check(test.units...)
		found := map[string][]Message{"lost": r.Lost, "repeated": r.Repeated, "resurrected": r.Resurrected,
			"reordered": r.Reordered}
		want := map[string][]Message{"lost": nil, "repeated": nil, "resurrected": nil, "reordered": nil}
		want[test.fault] = []Message{test.message}
		if !reflect.DeepEqual(found, want) {
			t.Errorf("%s: found %v, want %v", test.name, found, want)
		}
		if err := r.Err(); err == nil || !strings.Contains(err.Error(), "1 "+test.fault) {
			t.Errorf("%s: error %v", test.name, err)
		}
	}
}

func TestCounts(t *testing.T) {
	var l Ledger
	l.Put(a1, Confirmed)
	l.Put(a2, Unknown)
	l.Unit(nil, []Message{b, c}, Undone)
	l.Got(a1, Undone)
	l.Got(a1, Confirmed)
	if r, want := l.Check(), (Report{Confirmed: 1, Unknown: 1, Undone: 2, Received: 1}); !reflect.DeepEqual(r, want) {
		t.Errorf("got %+v, want %+v", r, want)
	}
}

func TestBodyShowsDamage(t *testing.T) {
	for _, size := range []int{0, 6, 100} {
		if m, err := Parse(a2.Body(size)); m != a2 || err != nil {
			t.Errorf("size %d: %v, %v", size, m, err)
		}
	}
	for i := range 100 {
		body := a2.Body(100)
		body[i] ^= 1
		if _, err := Parse(body); err == nil {
			t.Errorf("damage at byte %d passed", i)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(a1.Body(20))
	f.Fuzz(func(t *testing.T, body []byte) {
		if m, err := Parse(body); err == nil && string(m.Body(len(body))) != string(body) {
			t.Errorf("%q read as %v", body, m)
		}
	})
}
