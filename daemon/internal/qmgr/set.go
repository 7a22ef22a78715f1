package qmgr

import (
	"context"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// settable holds what MQSET can change, with the reason for a bad value.
var settable = map[mq.Selector]mq.Reason{
	mq.SelectInhibitGet:         mq.InhibitValueError,
	mq.SelectInhibitPut:         mq.InhibitValueError,
	mq.SelectTriggerControl:     mq.TriggerControlError,
	mq.SelectTriggerDepth:       mq.TriggerDepthError,
	mq.SelectTriggerMsgPriority: mq.TriggerMsgPriorityError,
	mq.SelectTriggerType:        mq.TriggerTypeError,
	mq.SelectTriggerData:        mq.CharAttrLengthError,
}

// Set is MQSET: it changes all the attributes or none, and waits for the log. The integers and the
// texts (unpadded) are each in the order of their selectors.
func (h *Handle) Set(ctx context.Context, selectors []mq.Selector, integers []int32, texts []string) error {
	m := h.c.m
	switch {
	case h.opts&mq.OpenSet == 0:
		return mq.Errorf(mq.NotOpenForSet, "%q is not open to set", h.Name())
	case len(selectors) > maxSelectors:
		return errTooManySelectors
	}
	return m.Update(ctx, h.key, func(o *catalog.Object) (*catalog.Object, error) {
		m.lock()
		err := h.valid(false)
		m.unlock()
		if err != nil {
			return nil, err
		}
		if o == nil {
			return nil, mq.Errorf(mq.ObjectChanged, "%q has been deleted: close the handle", h.Name())
		}
		values, err := settings(o.Type(), selectors, integers, texts)
		return m.dated(o.WithAll(values), "ALT"), err
	})
}

func settings(t catalog.Type, selectors []mq.Selector, integers []int32, texts []string) (map[string]catalog.Value, error) {
	values := map[string]catalog.Value{}
	for _, s := range selectors {
		a := catalog.Queues.Selected(s)
		var item string
		switch reason, ok := settable[s]; {
		case !ok || t.Attr(a.Name) == nil:
			return nil, mq.Errorf(mq.SelectorError, "selector %d cannot be set on a %s", s, t)
		case s.IsText() && len(texts) == 0:
			return nil, mq.Errorf(reason, "there are more text selectors than texts")
		case s.IsText():
			item, texts = texts[0], texts[1:]
		case len(integers) == 0:
			return nil, mq.Errorf(mq.IntAttrCountError, "there are more integer selectors than integers")
		default:
			item, integers = a.Item(integers[0]), integers[1:]
		}
		item, err := t.Attr(a.Name).Parse(item)
		if err != nil {
			return nil, mq.Errorf(settable[s], "%s: %v", a.Name, err)
		}
		values[a.Name] = catalog.Value{item}
	}
	return values, nil
}
