package agent

import (
	"cmp"
	"errors"
	"time"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
	"github.com/troika-mq/troika/internal/wire"
)

const (
	propertyOptions = mq.GetPropertiesAsRFH2 | mq.GetNoProperties | mq.GetPropertiesInHandle | mq.GetPropertiesCompatible
	syncpointGets   = mq.GetSyncpoint | mq.GetSyncpointIfPersistent
	browseOptions   = mq.GetBrowseFirst | mq.GetBrowseNext | mq.GetBrowseUnderCursor
)

// A getCall is an MQGET, or one get for a consumer. It holds the program's structures, and fills them in.
type getCall struct {
	object *object
	md     cmqc.MQMD
	gmo    cmqc.MQGMO
	room   int32 // the buffer's length

	raw      mqi.Get
	inHandle bool // the properties go to the MQGMO's handle

	length  int32 // of the message, as the program sees it
	data    []byte
	warning mq.Reason
}

// get is MQGET.
func get(s *session, c *call) error {
	o, err := s.object(c.integer(0))
	if err != nil {
		return err
	}
	g := getCall{
		object: o, md: load(&c.request, 1, cmqc.MQMD_DEFAULT), gmo: load(&c.request, 2, cmqc.MQGMO_DEFAULT),
		room: c.integer(3),
	}
	if len(c.part(1)) == 0 {
		g.md.Version = cmqc.MQMD_VERSION_2 // the descriptor goes to the handle
	}
	if err := g.prepare(s); err != nil {
		return err
	}
	if err := g.finish(s, o.Get(s.ctx, &g.raw)); err != nil {
		return err
	}
	if c.warning = g.warning; g.gmo.Options&cmqc.MQGMO_UNLOCK == 0 {
		store(c, 1, &g.md)
		store(c, 2, &g.gmo)
		c.reply.addInteger(g.length)
		c.reply.addData(g.data)
	}
	return nil
}

func (g *getCall) check() error {
	switch options := mq.GetOptions(g.gmo.Options); {
	case g.room < 0:
		return mq.BufferLengthError
	case options&mq.GetWait != 0 && g.gmo.WaitInterval < mq.WaitUnlimited:
		return mq.Errorf(mq.WaitIntervalError, "WaitInterval is %d", g.gmo.WaitInterval)
	case several(int32(options & propertyOptions)):
		return mq.Errorf(mq.OptionsError, "get options %#x do not go together", options)
	case options&mq.GetLogicalOrder != 0 && g.gmo.Version < cmqc.MQGMO_VERSION_2:
		return mq.Errorf(cmqc.MQRC_WRONG_GMO_VERSION, "logical order needs an MQGMO of version 2")
	case options&mq.GetLogicalOrder != 0 && g.md.Version < cmqc.MQMD_VERSION_2:
		return mq.Errorf(cmqc.MQRC_WRONG_MD_VERSION, "logical order needs an MQMD of version 2")
	}
	return checkOptions("MQGMO", g.gmo.Options, ^int32(mq.GetPropertiesUncounted))
}

// prepare makes the get that is to be sent.
func (g *getCall) prepare(s *session) error {
	if err := g.check(); err != nil {
		return err
	}
	gmo := g.gmo
	gmo.StrucId, gmo.Version = cmqc.MQGMO_DEFAULT.StrucId, cmqc.MQGMO_VERSION_3
	in := wire.Decoder(cmqc.Bytes(&gmo), wire.LittleEndian)
	raw := &g.raw
	raw.GMO.Code(&in)
	readDescriptor(&raw.MD, g.md)
	raw.MD.CCSID, raw.Length = setOf(raw.MD.CCSID, 0).CCSID, min(g.room, mq.MaxMessageLength)
	if raw.GMO.Options&mq.GetWait != 0 {
		raw.Wait = max(time.Duration(gmo.WaitInterval)*time.Millisecond, mqi.WaitForever)
	}
	asked, hasHandle := raw.GMO.Options&propertyOptions, gmo.MsgHandle != cmqc.MQHM_NONE
	if (hasHandle || asked == mq.GetPropertiesInHandle) && !s.agent.handles.has(s, gmo.MsgHandle) {
		return mq.Errorf(cmqc.MQRC_HMSG_ERROR, "the MQGMO's MsgHandle is not a message handle of this connection")
	}
	g.inHandle = asked == mq.GetPropertiesInHandle ||
		asked == 0 && hasHandle && g.object.Opened().PropertyControl != cmqc.MQPROP_FORCE_MQRFH2
	if g.inHandle {
		raw.GMO.Options |= mq.GetPropertiesInHandle | mq.GetPropertiesUncounted
	}
	s.unit.used = s.unit.used || raw.GMO.Options&syncpointGets != 0
	return nil
}

// finish takes the outcome of the get, and fills in the program's view of the message.
func (g *getCall) finish(s *session, err error) error {
	raw, options := &g.raw, mq.GetOptions(g.gmo.Options)
	g.warning = raw.Warning
	if errors.Is(err, mq.TruncatedMsgFailed) {
		g.warning = mq.TruncatedMsgFailed
	} else if err != nil || options&mq.GetUnlock != 0 {
		return err
	}
	if raw.AsStored {
		g.present()
	}
	md, cut := &raw.MD.Descriptor, int(raw.Length)-len(raw.Data)
	g.data = raw.Data
	var properties []header.Property
	if g.inHandle {
		if list, rest, err := header.TakePropertyList(md, g.data); err == nil {
			properties, g.data = list, rest
		} else if g.warning == 0 {
			g.warning = mq.RFHFormatError // they stay in the data
		}
	}
	if g.gmo.MsgHandle != cmqc.MQHM_NONE {
		// Another thread may have deleted the handle, and the message is returned all the same.
		_ = s.agent.handles.with(s, g.gmo.MsgHandle, func(h *messageHandle) error {
			h.replace(descriptorOf(md, cmqc.MQMD_VERSION_2), properties)
			return nil
		})
	}
	// An MQMDE is left out rather than push the end of a message that has been taken out of the buffer.
	if g.md.Version < cmqc.MQMD_VERSION_2 && header.NeedsExtension(md) && md.Format != header.FormatExtension &&
		cut == 0 && len(g.data)+header.ExtensionLength <= int(g.room) {
		g.data = header.AddExtension(md, g.data)
	}
	g.length, g.data = int32(len(g.data)+cut), g.data[:min(len(g.data), int(g.room))]
	if g.length > g.room && g.warning != mq.TruncatedMsgFailed {
		g.warning = mq.TruncatedMsgAccepted
	}
	g.md = descriptorOf(md, g.md.Version)
	g.describe(md.MsgFlags)
	return nil
}

// present does to a message that has come as it was stored what the queue manager would have done.
func (g *getCall) present() {
	raw, options := &g.raw, mq.GetOptions(g.gmo.Options)
	md, control := &raw.MD.Descriptor, g.object.Opened().PropertyControl
	switch asked := options & propertyOptions; {
	case g.inHandle:
	case asked == mq.GetNoProperties, asked == 0 && control == cmqc.MQPROP_NONE:
		raw.Data = header.DropProperties(md, raw.Data, false)
	case asked == mq.GetPropertiesCompatible, asked == 0 && control == cmqc.MQPROP_COMPATIBILITY:
		raw.Data = header.DropProperties(md, raw.Data, true)
	}
	if options&mq.GetConvert != 0 {
		converted, room := *md, int(g.room)
		if g.inHandle {
			room += header.PropertiesLength(*md, raw.Data)
		}
		data, err := header.Convert(&converted, raw.Data, setOf(g.md.CodedCharSetId, g.md.Encoding))
		if len(data) > room && options&mq.GetAcceptTruncated == 0 {
			g.warning = mq.ConvertedMsgTooBig
		} else {
			*md, raw.Data, g.warning = converted, data, mq.ReasonOf(err)
		}
	}
	raw.Length = int32(len(raw.Data))
}

// describe fills in the output fields of the MQGMO.
func (g *getCall) describe(flags int32) {
	gmo := &g.gmo
	cmqc.SetText(gmo.ResolvedQName[:], cmp.Or(g.raw.GMO.ResolvedName, g.object.ResolvedName()))
	gmo.GroupStatus = placeOf(flags, mq.FlagLastInGroup, mq.FlagInGroup, cmqc.MQGS_MSG_IN_GROUP)
	gmo.SegmentStatus = placeOf(flags, mq.FlagLastSegment, mq.FlagSegment, cmqc.MQSS_SEGMENT)
	gmo.Segmentation = placeOf(flags, 0, mq.FlagSegmentationAllowed, cmqc.MQSEG_ALLOWED)
	gmo.ReturnedLength, gmo.MsgToken = int32(len(g.data)), cmqc.MQBYTE16(g.raw.GMO.Token)
}

// placeOf returns the letter for a message that is the last of something, or is within it, or a blank.
func placeOf(flags, last, within int32, letter byte) byte {
	switch {
	case flags&last != 0:
		return 'L'
	case flags&within != 0:
		return letter
	}
	return ' '
}
