package agent

import (
	"cmp"
	"math"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
	"github.com/troika-mq/troika/internal/wire"
)

// An object is what an object handle or a subscription handle stands for.
type object struct {
	*mqi.Queue
	handle int32
	target mqi.Target
	// subscription is set for both handles that MQSUB returns.
	subscription *subscription
}

func (s *session) add(o *object) int32 {
	for o.handle <= 0 || s.objects[o.handle] != nil {
		o.handle = s.agent.lastObject.Add(1) & math.MaxInt32
	}
	s.objects[o.handle] = o
	return o.handle
}

// object returns the open object that a handle names. The handle of a subscription names none.
func (s *session) object(handle int32) (*object, error) {
	if o := s.objects[handle]; o != nil && !o.isSubscription() {
		return o, nil
	}
	return nil, mq.Errorf(mq.HObjError, "%d is not the handle of an object that is open on this connection", handle)
}

// An objectDescriptor is an MQOD, which takes four parts of a request: itself, two strings and the records.
type objectDescriptor struct {
	cmqc.MQOD
	part int
}

func loadObjectDescriptor(r *request, part int) (od objectDescriptor, t mqi.Target, err error) {
	od = objectDescriptor{load(r, part, cmqc.MQOD_DEFAULT), part}
	t = mqi.Target{
		Type: mq.ObjectType(od.ObjectType), Name: cmqc.Text(od.ObjectName[:]),
		QueueManager: cmqc.Text(od.ObjectQMgrName[:]), DynamicName: cmqc.Text(od.DynamicQName[:]),
	}
	switch {
	case od.RecsPresent < 0:
		return od, t, mq.Reason(cmqc.MQRC_RECS_PRESENT_ERROR)
	case od.RecsPresent > 0:
		return od, t, mq.Errorf(mq.FunctionNotSupported, "distribution lists are not supported: open each queue")
	case t.Type == mq.ObjectTopic:
		t.TopicString, err = stringOf(&od.ObjectString, r.part(part+1), cmqc.MQRC_OBJECT_STRING_ERROR)
	default:
		t.Selector, err = stringOf(&od.SelectionString, r.part(part+2), cmqc.MQRC_SELECTION_STRING_ERROR)
	}
	return od, t, err
}

func (od *objectDescriptor) alternateUser() string { return cmqc.Text(od.AlternateUserId[:]) }

// store adds the MQOD to the reply, with what its names have resolved to.
func (od *objectDescriptor) store(c *call, t *mqi.Target, name, queueManager string) {
	var topicString string
	if t.Type == mq.ObjectTopic {
		topicString, name, queueManager = cmp.Or(name, t.TopicString), "", ""
	}
	cmqc.SetText(od.ResolvedQName[:], name)
	cmqc.SetText(od.ResolvedQMgrName[:], queueManager)
	od.KnownDestCount, od.UnknownDestCount, od.InvalidDestCount, od.ResolvedType = 1, 0, 0, od.ObjectType
	describeString(&od.ResObjectString, topicString)
	store(c, od.part, &od.MQOD)
	c.reply.addText(topicString)
}

// open is MQOPEN.
func open(s *session, c *call) error {
	od, t, err := loadObjectDescriptor(&c.request, 1)
	if err != nil {
		return err
	}
	if t.Options = mq.OpenOptions(c.integer(0)); t.Options&mq.OpenAlternateUser != 0 {
		t.AlternateUser = od.alternateUser()
	}
	q, err := s.conn.Open(s.ctx, t)
	if err != nil {
		return err
	}
	owner := q.Opened().ResolvedQueueManager
	if t.Type == mq.ObjectQueue && q.Name() != t.Name { // a model has made a queue
		t.Name, t.QueueManager = q.Name(), owner
		cmqc.SetText(od.ObjectName[:], t.Name)
		cmqc.SetText(od.ObjectQMgrName[:], owner)
	}
	c.reply.addInteger(s.add(&object{Queue: q, target: t}))
	od.store(c, &t, q.ResolvedName(), owner)
	return nil
}

// closeObject is MQCLOSE. After a refusal the object is still open.
func closeObject(s *session, c *call) error {
	o := s.objects[c.integer(0)]
	if o == nil {
		return mq.HObjError
	}
	// Nothing is read ahead, so there is nothing for MQCO_QUIESCE to wait for.
	options := c.integer(1) &^ cmqc.MQCO_QUIESCE
	var err error
	switch {
	case o.subscription != nil:
		err = o.subscription.close(s.ctx, o, options)
	case options != 0:
		err = o.CloseWith(s.ctx, mq.CloseOptions(options))
	default:
		if err = o.Close(s.ctx); err == nil {
			err = s.conn.Err()
		}
	}
	if err != nil {
		return err
	}
	if k := s.callbacks.consumerOf(o); k != nil {
		s.deregister(k)
	}
	delete(s.objects, o.handle)
	c.reply.addInteger(cmqc.MQHO_UNUSABLE_HOBJ)
	return nil
}

func integersOf[T ~int32](part []byte) []T {
	list := make([]T, len(part)/4)
	for i := range list {
		list[i] = T(le.Uint32(part[4*i:]))
	}
	return list
}

// inquire is MQINQ.
func inquire(s *session, c *call) error {
	o, err := s.object(c.integer(0))
	integers, characters := int(c.integer(2)), int(c.integer(3))
	switch {
	case err != nil:
		return err
	case integers < 0:
		return mq.IntAttrCountError
	case characters < 0:
		return mq.CharAttrLengthError
	}
	answer, err := o.Inquire(s.ctx, integersOf[mq.Selector](c.part(1)))
	if err != nil {
		return err
	}
	switch c.warning = answer.Warning; {
	case c.warning != 0:
	case len(answer.Integers) > integers:
		c.warning = cmqc.MQRC_INT_ATTR_COUNT_TOO_SMALL
	case len(answer.Text) > characters:
		c.warning = cmqc.MQRC_CHAR_ATTRS_TOO_SHORT
	}
	var numbers []byte
	for _, n := range answer.Integers[:min(len(answer.Integers), integers)] {
		numbers = le.AppendUint32(numbers, uint32(n))
	}
	c.reply.add(numbers)
	c.reply.addData(answer.Text[:min(len(answer.Text), characters)])
	return nil
}

// maxSetText is more than the texts of one MQSET can take.
const maxSetText = wire.MaxSelectors * 256

// set is MQSET.
func set(s *session, c *call) error {
	o, err := s.object(c.integer(0))
	if err != nil {
		return err
	}
	text := c.part(3)
	return o.Set(s.ctx, integersOf[mq.Selector](c.part(1)), integersOf[int32](c.part(2)),
		text[:min(len(text), maxSetText)])
}
