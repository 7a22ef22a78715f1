package kept

import (
	"maps"
	"reflect"
	"testing"
)

func viewOf(file File, lsns ...uint64) *View {
	v := &View{File: file}
	for i, lsn := range lsns {
		v.add(lsn, uint32(100*i), 100)
	}
	return v
}

func TestRecordDroppedWhileBeingCopiedStaysDropped(t *testing.T) {
	var x Index
	x.Reset([]*View{viewOf(File{Extent, 1}, 1, 2), viewOf(File{Extent, 2}, 5), viewOf(File{Extent, 3}, 9)})
	views := x.Views()
	x.Drop(2)
	x.Replace(views[:2], []*View{viewOf(File{KeptFile, 1}, 1, 2, 5)})
	for lsn, want := range map[uint64]File{1: {KeptFile, 1}, 2: {}, 5: {KeptFile, 1}, 9: {Extent, 3}} {
		if at, _ := x.Find(lsn); at.File != want {
			t.Errorf("record %d is in %v", lsn, at.File)
		}
	}
	if len(maps.Collect(views[0].Live)) != 2 {
		t.Error("a view has changed")
	}
}

func TestPlan(t *testing.T) {
	const mb = 1 << 20
	extent := func(number uint64, live int64) *View {
		return &View{File: File{Extent, number}, Size: 16 * mb, LiveBytes: live}
	}
	file := func(live int64) *View { return &View{File: File{KeptFile, 1}, Size: live, LiveBytes: live} }
	for name, c := range map[string]struct {
		views []*View
		want  []Span
		more  bool
	}{
		"dense extents stay": {[]*View{extent(1, 9*mb)}, nil, false},
		"so does the log":    {[]*View{extent(1, mb), extent(10, mb)}, []Span{{0, 1}}, false},
		"neighbours go together": {[]*View{extent(1, mb), extent(2, mb), extent(3, 9*mb), extent(4, mb)},
			[]Span{{0, 2}, {3, 4}}, false},
		"light files are taken in": {[]*View{file(5 * mb), file(mb), extent(1, mb)}, []Span{{1, 3}}, false},
		"the budget ends a round":  {[]*View{extent(1, 7*mb), extent(2, 7*mb), extent(3, 7*mb)}, []Span{{0, 2}}, true},
	} {
		if got, more := Plan(c.views, 10, 10*mb); !reflect.DeepEqual(got, c.want) || more != c.more {
			t.Errorf("%s: got %v, %v", name, got, more)
		}
	}
}

func FuzzRuns(f *testing.F) {
	f.Add([]byte(viewOf(File{}, 3, 4, 9).Runs()))
	f.Fuzz(func(t *testing.T, runs []byte) {
		first, err := NewRebuild(File{}, runs)
		if err != nil {
			return
		}
		second, err := NewRebuild(File{}, first.view.Runs())
		if err != nil || second.First() != first.First() || len(second.view.slots) != len(first.view.slots) {
			t.Fatalf("the runs do not survive encoding: %v", err)
		}
	})
}
