package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// A Salvager is a store that applies what it can of every record, and tells PassedOver of the rest.
// It implements ha.Salvager, and no queue manager may run on it.
type Salvager struct {
	*Store
	unrestored []ha.LSN
}

// NewSalvager returns an empty Salvager.
func NewSalvager() *Salvager {
	s := New()
	s.salvaging = true
	return &Salvager{Store: s}
}

// unlessSalvaging returns a record's fault, unless it is to be passed over.
func (s *Store) unlessSalvaging(lsn ha.LSN, fault error) error {
	if fault == nil || !s.salvaging || errors.As(fault, new(levelError)) {
		return fault
	}
	s.skip(lsn, fault)
	return nil
}

// Restore implements ha.Machine.
func (v *Salvager) Restore(r ha.Record) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	err := v.restore(r)
	if err != nil {
		v.unrestored = append(v.unrestored, r.LSN)
		delete(v.staged, r.LSN)
	}
	return v.unlessSalvaging(r.LSN, err)
}

// Amendments implements ha.Salvager. It defines a queue for the messages that have none.
func (v *Salvager) Amendments() (drop []ha.LSN, add [][]byte) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(v.queues)) {
		q := v.queues[id]
		var first Ref
		for l := range q.allLanes {
			first = cmp.Or(l.head, first)
		}
		if q.defined || first == 0 {
			continue
		}
		name := fmt.Sprintf("SALVAGED.%d", id)
		for n := 2; v.Object(catalog.QLocal.Key(name)) != nil; n++ {
			name = fmt.Sprintf("SALVAGED.%d.%d", id, n)
		}
		o := catalog.New(catalog.QLocal, name).With("MAXMSGL", strconv.Itoa(mq.MaxMessageLength))
		add = append(add, AppendDefine(nil, id, o))
		cause := fmt.Errorf("it puts to queue %d, which has no definition: that queue's messages are on %s", id, name)
		v.skip(v.Entry(first).LSN, cause)
	}
	return v.unrestored, add
}
