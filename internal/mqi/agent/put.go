package agent

import (
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
	"github.com/troika-mq/troika/internal/wire"
)

// privatePutOptions are the bits that only Troika's own protocol gives a meaning.
const privatePutOptions = -1 << 29

// A putCall is an MQPUT or an MQPUT1. The MQMD, the MQPMO and the data follow each other in the request.
type putCall struct {
	mqi.Put
	part  int
	md    cmqc.MQMD
	pmo   cmqc.MQPMO
	reply mqi.PutReply
}

// put is MQPUT.
func put(s *session, c *call) error {
	o, err := s.object(c.integer(0))
	if err != nil {
		return err
	}
	p, err := s.preparePut(c, 1)
	switch {
	case err != nil:
	case p.async() && o.target.Options&mq.OpenOutput == 0:
		err = mq.NotOpenForOutput
	case p.async():
		p.reply.ResolvedName, p.reply.ResolvedQueueManager = o.ResolvedName(), o.Opened().ResolvedQueueManager
		err = s.async.send(s, p, &o.target, func(confirm *mqi.Confirm) error { return o.PutAsync(s.ctx, &p.Put, confirm) })
	default:
		_, err = o.Put(s.ctx, &p.Put)
	}
	if err == nil {
		p.store(c, &o.target)
	}
	return err
}

// put1 is MQPUT1.
func put1(s *session, c *call) error {
	od, t, err := loadObjectDescriptor(&c.request, 0)
	if err != nil {
		return err
	}
	p, err := s.preparePut(c, 4)
	if err != nil {
		return err
	}
	if t.Selector = ""; p.Options&mq.PutAlternateUser != 0 {
		t.AlternateUser = od.alternateUser()
	}
	if p.async() {
		err = s.async.send(s, p, &t, func(confirm *mqi.Confirm) error { return s.conn.Put1Async(s.ctx, t, &p.Put, confirm) })
	} else {
		_, err = s.conn.Put1(s.ctx, t, &p.Put)
	}
	if err != nil {
		return err
	}
	if t.Type == mq.ObjectTopic {
		p.reply.ResolvedName = ""
	}
	od.store(c, &t, p.reply.ResolvedName, p.reply.ResolvedQueueManager)
	p.store(c, &t)
	return nil
}

func (p *putCall) async() bool { return p.Options&mq.PutAsyncResponse != 0 }

// preparePut returns the put whose MQMD is in the given part. It lasts until the next.
func (s *session) preparePut(c *call, part int) (*putCall, error) {
	p := &c.put
	p.part, p.reply = part, mqi.PutReply{}
	p.md, p.pmo = load(&c.request, part, cmqc.MQMD_DEFAULT), load(&c.request, part+1, cmqc.MQPMO_DEFAULT)
	p.Put = mqi.Put{
		Options: mq.PutOptions(p.pmo.Options &^ cmqc.MQPMO_MD_FOR_OUTPUT_ONLY), Data: c.part(part + 2), Private: c.private,
	}
	described := len(c.part(part)) > 0 && p.pmo.Options&cmqc.MQPMO_MD_FOR_OUTPUT_ONLY == 0
	if err := p.check(described); err != nil {
		return nil, err
	}
	if err := p.compose(s, &c.descriptor, described); err != nil {
		return nil, err
	}
	if from := s.objects[p.pmo.Context]; from != nil {
		p.ContextFrom = from.Queue
	}
	// An answer that is lost in a failover, or not waited for, would bring back no ids.
	if p.Options&mq.PutNewCorrelID != 0 {
		p.Descriptor.CorrelID, p.Options = newID(), p.Options&^mq.PutNewCorrelID
	}
	if !p.async() {
		p.Reply = &p.reply
	} else if p.Options&mq.PutNewMsgID != 0 || p.Descriptor.MsgID.IsZero() {
		p.Descriptor.MsgID, p.Options = newID(), p.Options&^mq.PutNewMsgID
	}
	p.reply.Descriptor = p.Descriptor
	s.unit.used = s.unit.used || p.Options&mq.PutSyncpoint != 0
	return p, nil
}

func (p *putCall) check(described bool) error {
	switch {
	case !described && p.pmo.Version < cmqc.MQPMO_VERSION_3:
		return mq.Errorf(mq.MDError, "a put without an MQMD needs an MQPMO of version 3")
	case p.pmo.RecsPresent != 0:
		return mq.Errorf(cmqc.MQRC_RECS_PRESENT_ERROR, "distribution lists are not supported: put to each queue")
	case p.pmo.PubLevel < 0 || p.pmo.PubLevel > 9:
		return mq.Errorf(mq.PMOError, "PubLevel is %d, not from 0 to 9", p.pmo.PubLevel)
	case described && p.Options&mq.PutLogicalOrder != 0 && p.md.Version < cmqc.MQMD_VERSION_2:
		return mq.Errorf(cmqc.MQRC_WRONG_MD_VERSION, "logical order needs an MQMD of version 2")
	}
	return checkOptions("MQPMO", p.pmo.Options, ^privatePutOptions)
}

// compose makes the message's descriptor and data, from the MQMD and the message handles.
func (p *putCall) compose(s *session, scratch *wire.MD, described bool) (err error) {
	md, properties := p.md, []header.Property(nil)
	if !described || p.pmo.OriginalMsgHandle != cmqc.MQHM_NONE || p.pmo.NewMsgHandle != cmqc.MQHM_NONE {
		var fromHandles cmqc.MQMD
		if fromHandles, properties, err = s.agent.handles.combine(s, &p.pmo, len(p.Data)); err != nil {
			return err
		}
		if !described {
			md = fromHandles
		}
	}
	readDescriptor(scratch, md)
	p.Descriptor = scratch.Descriptor
	if md.Version < cmqc.MQMD_VERSION_2 {
		if p.Data, err = header.TakeExtension(&p.Descriptor, p.Data); err != nil {
			return err
		}
	}
	p.Descriptor.CCSID = setOf(p.Descriptor.CCSID, 0).CCSID
	p.Data, err = header.AddPropertyList(&p.Descriptor, properties, p.Data)
	p.Private = p.Private || len(properties) > 0
	return err
}

// store adds the MQMD and the MQPMO to the reply of a put that has succeeded.
func (p *putCall) store(c *call, t *mqi.Target) {
	if t.Type == mq.ObjectTopic {
		p.reply.ResolvedName, p.reply.ResolvedQueueManager = "", ""
	}
	storePutFields(&p.md, &p.reply.Descriptor)
	p.pmo.KnownDestCount, p.pmo.UnknownDestCount, p.pmo.InvalidDestCount = 1, 0, 0
	cmqc.SetText(p.pmo.ResolvedQName[:], p.reply.ResolvedName)
	cmqc.SetText(p.pmo.ResolvedQMgrName[:], p.reply.ResolvedQueueManager)
	store(c, p.part, &p.md)
	store(c, p.part+1, &p.pmo)
	c.warning = p.reply.Warning
}
