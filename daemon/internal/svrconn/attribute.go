package svrconn

import (
	"bytes"
	"context"
	"fmt"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// inquire is MQINQ.
func (v *conversation) inquire(f *wire.Frame) error {
	var api wire.API
	var request wire.Inquire
	if err := f.Decode(api.Code, func(in *wire.Codec) { request.Code(in, false) }); err != nil {
		return err
	}
	var texts []string
	o, outcome := v.objects.find(api.Handle)
	if outcome == nil {
		request.Integers, texts, outcome = o.Inquire(request.Selectors)
	}
	text := joinTexts(request.Selectors, texts)
	if len(request.Integers) > int(request.IntegerCount) {
		request.Integers, outcome = request.Integers[:max(request.IntegerCount, 0)], wire.TooFewIntegers
	}
	if len(text) > int(request.TextLength) {
		text, outcome = text[:max(request.TextLength, 0)], wire.TooLittleText
	}
	request.IntegerCount, request.TextLength = int32(len(request.Integers)), int32(len(text))
	out, err := v.reply(&f.Header, api.Handle, outcome)
	if err != nil {
		return err
	}
	request.Code(out, true)
	v.socket.out.End(text)
	return nil
}

// joinTexts pads each text to its selector's width. A namelist's names come padded already.
func joinTexts(selectors []mq.Selector, texts []string) (joined []byte) {
	for _, selector := range selectors {
		if !selector.IsText() || len(texts) == 0 {
			continue
		}
		field := texts[0]
		if width := selector.Width(); selector != mq.SelectNames {
			field = fmt.Sprintf("%s%*s", field, width, "")[:width]
		}
		joined, texts = append(joined, field...), texts[1:]
	}
	return joined
}

// splitTexts is the reverse of joinTexts.
func splitTexts(selectors []mq.Selector, joined []byte) (texts []string, err error) {
	for _, selector := range selectors {
		if width := selector.Width(); width > len(joined) {
			return nil, mq.Errorf(mq.CharAttrLengthError,
				"selector %d takes %d bytes of text, and %d are left", selector, width, len(joined))
		} else if selector.IsText() {
			field, _, _ := bytes.Cut(joined[:width], []byte{0})
			texts, joined = append(texts, string(bytes.TrimRight(field, " "))), joined[width:]
		}
	}
	return texts, nil
}

// set is MQSET.
func (v *conversation) set(f *wire.Frame) error {
	var api wire.API
	var request wire.Inquire
	in := f.Decoder()
	api.Code(&in)
	request.Code(&in, true)
	texts, refusal := splitTexts(request.Selectors, in.Data(request.TextLength))
	if in.Err() != nil {
		return in.Err()
	}
	o, err := v.objects.find(api.Handle)
	if err == nil {
		err = refusal
	}
	if err != nil {
		return v.replyEmpty(&f.Header, api.Handle, err)
	}
	header := f.Header
	return v.perform(func(ctx context.Context) error {
		return v.replyEmpty(&header, api.Handle, o.Set(ctx, request.Selectors, request.Integers, texts))
	})
}
