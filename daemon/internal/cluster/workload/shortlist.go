package workload

import (
	"fmt"
	"math"
	"slices"
)

// A shortlist is the candidates that are still in the running, and why the others are not.
type shortlist struct {
	*Request
	left    []int
	reasons []string // nil unless they are asked for
}

func newShortlist(req *Request) *shortlist {
	f := &shortlist{Request: req, left: make([]int, len(req.Candidates))}
	for i := range f.left {
		f.left[i] = i
	}
	if req.Explain {
		f.reasons = make([]string, len(req.Candidates))
	}
	return f
}

func (f *shortlist) note(i int, reason string) {
	if f.Explain {
		f.reasons[i] = reason
	}
}

func because(reason string) func(*Candidate) string { return func(*Candidate) string { return reason } }

func (f *shortlist) any(test func(*Candidate) bool) bool {
	return slices.ContainsFunc(f.left, func(i int) bool { return test(&f.Candidates[i]) })
}

// keep drops the candidates that fail a test, unless all do. It reports whether any passed.
func (f *shortlist) keep(test func(*Candidate) bool, why func(*Candidate) string) bool {
	if !f.any(test) {
		return false
	}
	f.left = slices.DeleteFunc(f.left, func(i int) bool {
		passes := test(&f.Candidates[i])
		if !passes && f.Explain {
			f.reasons[i] = why(&f.Candidates[i])
		}
		return !passes
	})
	return true
}

func (f *shortlist) top(value func(*Candidate) int) int {
	top := math.MinInt
	for _, i := range f.left {
		top = max(top, value(&f.Candidates[i]))
	}
	return top
}

func (f *shortlist) keepTop(attribute string, value func(*Candidate) int) {
	top := f.top(value)
	f.keep(func(c *Candidate) bool { return value(c) == top }, func(c *Candidate) string {
		return fmt.Sprintf("its %s is %d, and another's is %d", attribute, value(c), top)
	})
}
