package mqi

import (
	"context"
	"math"
	"slices"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// Attributes are the answer to an Inquire.
type Attributes struct {
	Integers []int32
	Text     []byte // each attribute padded to its width
	Warning  mq.Reason
}

// Inquire returns the attributes that the selectors name, in their order.
func (q *Queue) Inquire(ctx context.Context, selectors []mq.Selector) (Attributes, error) {
	if len(selectors) > wire.MaxSelectors {
		return Attributes{}, errTooManySelectors
	}
	inquire := wire.Inquire{Selectors: selectors, IntegerCount: int32(len(selectors)), TextLength: math.MaxInt32}
	k, err := q.conn.invoke(ctx, func(l *link, k *call) error {
		if q.err == nil {
			inquire.Code(q.conn.beginAPI(l, k, wire.TypeInquire, q.handle), false)
			l.out.End(nil)
		}
		return q.err
	})
	if err != nil {
		return Attributes{}, err
	}
	in := k.decoder()
	inquire.Code(&in, true)
	text := in.Data(inquire.TextLength)
	if in.Err() != nil || !slices.Equal(inquire.Selectors, selectors) {
		return Attributes{}, failure(mq.UnexpectedError, "the reply lacks attributes")
	}
	return Attributes{inquire.Integers, text, k.warning}, nil
}

var errTooManySelectors = failure(mq.SelectorLimitExceeded, "a call takes up to %d selectors", wire.MaxSelectors)

// Set changes the attributes that the selectors name: all of them or none.
func (q *Queue) Set(ctx context.Context, selectors []mq.Selector, integers []int32, text []byte) error {
	if len(selectors) > wire.MaxSelectors {
		return errTooManySelectors
	}
	integers = integers[:min(len(integers), len(selectors))]
	set := wire.Inquire{
		Selectors: selectors, Integers: integers, IntegerCount: int32(len(integers)), TextLength: int32(len(text)),
	}
	_, err := q.conn.invoke(ctx, func(l *link, k *call) error {
		if q.err == nil {
			k.effect = idempotent
			set.Code(q.conn.beginAPI(l, k, wire.TypeSet, q.handle), true)
			l.out.End(text)
		}
		return q.err
	})
	return err
}
