package load

import (
	"math"
	"math/bits"
	"sync/atomic"
	"time"
)

// Latency sums up the times from the start of a put to its confirm, to within 1%.
type Latency struct{ P50, P99, Max time.Duration }

// A histogram has 128 buckets for each power of two, so its size does not depend on the length of
// a run. It is safe for concurrent use.
type histogram struct {
	buckets [64 << precisionBits]atomic.Int64
}

const precisionBits = 7

func (h *histogram) add(d time.Duration) {
	n := uint64(max(d, 0))
	shift := max(bits.Len64(n)-precisionBits-1, 0)
	h.buckets[shift<<precisionBits+int(n>>shift)].Add(1)
}

// quantile returns the upper edge of the bucket that holds the sample of rank q, or 0 with no samples.
func (h *histogram) quantile(q float64) time.Duration {
	var total int64
	for i := range h.buckets {
		total += h.buckets[i].Load()
	}
	rank := int64(math.Ceil(q * float64(total)))
	for i := range h.buckets {
		rank -= h.buckets[i].Load()
		if rank <= 0 {
			shift := max(i>>precisionBits-1, 0)
			return time.Duration(i-shift<<precisionBits+1)<<shift - 1
		}
	}
	return 0
}

func (h *histogram) latency() Latency {
	return Latency{h.quantile(0.5), h.quantile(0.99), h.quantile(1)}
}
