package kept

import (
	"cmp"
	"slices"
)

// smallFile is a size below which a kept file is always merged with a neighbour being copied.
const smallFile = 64 << 10

// A Span is the views from From up to but not including To.
type Span struct{ From, To int }

// Plan chooses runs of neighbouring views to copy into fresh kept files, oldest first, until budget
// bytes are chosen; more says that it stopped there. A file is copied once less than half of it is
// alive, so files take at most twice the live data, and each copy frees more than it writes.
// Extents from logStart on are still part of the log, and stay.
func Plan(views []*View, logStart uint64, budget int64) (spans []Span, more bool) {
	floor := 0
	for i := 0; i < len(views); i++ {
		if !views[i].sparse(logStart) {
			continue
		}
		if budget <= 0 {
			return spans, true
		}
		span := Span{i, i}
		var bytes int64
		for ; span.To < len(views) && views[span.To].sparse(logStart) && bytes < budget; span.To++ {
			bytes += views[span.To].LiveBytes
		}
		// Taking in earlier files of no greater weight keeps their number logarithmic when a few
		// records stay behind in each extent.
		for ; span.From > floor; span.From-- {
			before := views[span.From-1]
			if before.Kind != KeptFile || before.LiveBytes > max(bytes, smallFile) || bytes+before.LiveBytes > budget {
				break
			}
			bytes += before.LiveBytes
		}
		spans, budget = append(spans, span), budget-bytes
		floor, i = span.To, span.To-1
	}
	return spans, false
}

// PlanWithin is Plan for a full disk, where a large copy would fail and leave the log without extents.
// It merges nothing, and chooses the views that are cheapest to copy, for as long as they fit in room.
func PlanWithin(views []*View, logStart uint64, room int64) (spans []Span) {
	for i, v := range views {
		if v.sparse(logStart) {
			spans = append(spans, Span{i, i + 1})
		}
	}
	slices.SortStableFunc(spans, func(a, b Span) int {
		return cmp.Compare(views[a.From].LiveBytes, views[b.From].LiveBytes)
	})
	for n, span := range spans {
		room -= views[span.From].LiveBytes
		if room < 0 {
			spans = spans[:n]
			break
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	return spans
}

func (v *View) sparse(logStart uint64) bool {
	return v.LiveBytes < v.Size/2 && (v.Kind == KeptFile || v.Number < logStart)
}
