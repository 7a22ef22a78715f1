package store

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/troika-mq/troika/ha"
)

var errDamaged = errors.New("it is malformed")

// A reader takes fields from a record. After the first fault it is damaged and returns zeros.
type reader struct {
	rest    []byte
	damaged bool
}

func (r *reader) fail() { r.rest, r.damaged = nil, true }

func (r *reader) number(limit uint64) uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > limit {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) signed() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) take(n int) []byte {
	if n > len(r.rest) {
		r.fail()
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

func (r *reader) all() []byte { return r.take(len(r.rest)) }

func appendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func (r *reader) text() []byte { return r.take(int(r.number(uint64(len(r.rest))))) }

// appendLSNs writes a count, and then each LSN's distance from the one before. They must ascend.
func appendLSNs(b []byte, lsns []ha.LSN) []byte {
	b = binary.AppendUvarint(b, uint64(len(lsns)))
	var last ha.LSN
	for _, lsn := range lsns {
		b, last = binary.AppendUvarint(b, uint64(lsn-last)), lsn
	}
	return b
}

func (r *reader) lsns(into []ha.LSN) []ha.LSN {
	var last uint64
	for n := r.number(uint64(len(r.rest))); n > 0 && !r.damaged; n-- {
		distance := r.number(math.MaxUint64 - last)
		if distance == 0 {
			r.fail()
		}
		last += distance
		into = append(into, ha.LSN(last))
	}
	return into
}

func (r *reader) finish() error {
	if r.damaged || len(r.rest) > 0 {
		return errDamaged
	}
	return nil
}
