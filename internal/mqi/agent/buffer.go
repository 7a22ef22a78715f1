package agent

import (
	"slices"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// handleToBuffer is MQMHBUF.
func handleToBuffer(h *messageHandle, c *call) error {
	options, md := load(&c.request, 1, cmqc.MQMHBO_DEFAULT).Options, load(&c.request, 3, cmqc.MQMD_DEFAULT)
	pattern, err := nameIn(c)
	room := int(c.integer(4))
	switch {
	case err != nil:
		return err
	case options&^cmqc.MQMHBO_DELETE_PROPERTIES != cmqc.MQMHBO_PROPERTIES_IN_MQRFH2:
		return mq.Errorf(mq.OptionsError, "%#x are not options of an MQMHBO", options)
	case room < 0:
		return mq.BufferLengthError
	}
	chosen := slices.DeleteFunc(slices.Clone(h.properties),
		func(p header.Property) bool { return !matches(pattern, p.Name) })
	if len(chosen) == 0 {
		return errNoProperty
	}
	body := bodyOf(&md)
	if body.Format == header.FormatRFH2 || body.Format == header.FormatDeadLetter {
		body.Format = mq.FormatNone // the buffer holds nothing but the new header
	}
	data, err := header.AddPropertyList(&body, chosen, nil)
	if err != nil {
		return err
	}
	if len(data) > room {
		c.reply.add(nil)
		c.reply.addInteger(int32(len(data)))
		return mq.Reason(cmqc.MQRC_PROPERTY_VALUE_TOO_BIG)
	}
	for i := h.search(pattern, 0); i >= 0 && options&cmqc.MQMHBO_DELETE_PROPERTIES != 0; i = h.search(pattern, i) {
		h.remove(i)
	}
	storeBuffer(c, 3, &md, &body, data)
	return nil
}

// bufferToHandle is MQBUFMH.
func bufferToHandle(h *messageHandle, c *call) error {
	options, md := load(&c.request, 1, cmqc.MQBMHO_DEFAULT).Options, load(&c.request, 2, cmqc.MQMD_DEFAULT)
	if err := checkOptions("MQBMHO", options, cmqc.MQBMHO_DELETE_PROPERTIES); err != nil {
		return err
	}
	body := bodyOf(&md)
	properties, rest, err := header.TakePropertyList(&body, c.part(3))
	if err != nil {
		return err
	}
	replaced := map[string]bool{}
	for _, p := range properties {
		replaced[p.Name] = true
	}
	kept := slices.DeleteFunc(slices.Clone(h.properties), func(p header.Property) bool { return replaced[p.Name] })
	if err := h.splice(0, len(h.properties), append(kept, properties...)...); err != nil {
		return err
	}
	h.moveCursor(-1)
	if options == cmqc.MQBMHO_NONE {
		c.reply.add(nil)
		c.reply.addInteger(int32(len(c.part(3))))
		return nil
	}
	storeBuffer(c, 2, &md, &body, rest)
	return nil
}

// bodyOf returns a descriptor with what an MQMD says of its data.
func bodyOf(md *cmqc.MQMD) mq.Descriptor {
	return mq.Descriptor{Format: cmqc.Text(md.Format[:]), CCSID: setOf(md.CodedCharSetId, 0).CCSID, Encoding: md.Encoding}
}

// storeBuffer replies with data, its length, and before them the MQMD of the given part, which then describes it.
func storeBuffer(c *call, part int, md *cmqc.MQMD, body *mq.Descriptor, data []byte) {
	md.CodedCharSetId, md.Encoding = body.CCSID, body.Encoding
	cmqc.SetText(md.Format[:], body.Format)
	store(c, part, md)
	c.reply.addInteger(int32(len(data)))
	c.reply.addData(data)
}
