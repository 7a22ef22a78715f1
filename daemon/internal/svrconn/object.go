package svrconn

import (
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// An object is what a handle on the wire stands for.
type object struct {
	*qmgr.Handle
	consumer *consumer
	requester
}

var (
	errNoHandle = mq.Errorf(mq.HObjError, "the object is not open")
	errExtras   = mq.Errorf(mq.FunctionNotSupported, "distribution lists, and object strings for anything but a topic, are not supported")
)

func (v *conversation) object(handle wire.Handle) (*object, error) {
	if o := v.objects[handle]; o != nil {
		return o, nil
	}
	return nil, errNoHandle
}

func targetOf(od *wire.OD) qmgr.Target {
	return qmgr.Target{Type: od.Type, Name: od.Name, QMgr: od.QueueManager, DynamicName: od.DynamicName, Selector: od.Selection,
		AlternateUser: od.AlternateUser, Topic: od.ObjectString}
}

// reopening is targetOf with the binding that Troika's client had before it reconnected. Other
// clients may leave anything in that field.
func (v *conversation) reopening(od *wire.OD) qmgr.Target {
	t := targetOf(od)
	if v.has(wire.FeatureSession) {
		t.Bound = od.ResolvedQueueManager
	}
	return t
}

// open is MQOPEN.
func (v *conversation) open(f *wire.Frame) error {
	var (
		od      wire.OD
		options mq.OpenOptions
		fopa    wire.FOPA
		sub     wire.Subscribe
	)
	in := f.Decoder()
	new(wire.API).Code(&in)
	if od.Code(&in); !od.HasExtras() {
		wire.Word(&in, &options)
		fopa.Code(&in)
		sub.Code(&in)
	}
	if in.Err() != nil {
		return in.Err()
	}
	handle, outcome := v.openObject(&od, options, &sub)
	out, err := v.reply(&f.Header, handle, outcome)
	if err != nil {
		return err
	}
	od.Selection, od.ObjectString, fopa.Defaults = "", "", v.defaults(handle, od.Type)
	od.Code(out)
	wire.Word(out, &options)
	fopa.Code(out)
	v.socket.out.End(nil)
	return nil
}

// defaults never asks for asynchronous puts or for read-ahead, which are not served.
func (v *conversation) defaults(handle wire.Handle, kind mq.ObjectType) wire.Defaults {
	o := v.objects[handle]
	if o == nil || kind != mq.ObjectQueue && kind != mq.ObjectTopic {
		return wire.NoDefaults
	}
	return wire.Defaults{Persistence: o.AnnouncePersistence(), PutResponse: wire.SynchronousPuts, PropertyControl: o.PropertyControl()}
}

// openObject gives out the lowest free even number, as IBM's server does.
func (v *conversation) openObject(od *wire.OD, options mq.OpenOptions, sub *wire.Subscribe) (_ wire.Handle, err error) {
	if od.HasExtras() {
		return wire.NoHandle, errExtras
	}
	var opened *qmgr.Handle
	if sub.Version != 0 {
		opened, err = v.subscribe(od, sub)
	} else {
		opened, err = v.conn.Open(v.reopening(od), options)
	}
	if opened == nil {
		return wire.NoHandle, err
	}
	od.KnownDestinations, od.ResolvedName, od.ResolvedQueueManager = 1, opened.ResolvedName(), opened.ResolvedQMgr()
	if od.Type == mq.ObjectQueue && opened.Name() != od.Name { // a model has made a queue
		od.Name, od.QueueManager = opened.Name(), od.ResolvedQueueManager
	}
	handle := wire.Handle(2)
	for v.objects[handle] != nil {
		handle += 2
	}
	v.objects[handle] = &object{Handle: opened}
	return handle, nil
}

// close is MQCLOSE.
func (v *conversation) close(f *wire.Frame) error {
	var api wire.API
	var options mq.CloseOptions
	in := f.Decoder()
	api.Code(&in)
	if len(in.Bytes()) > 0 {
		wire.Word(&in, &options)
	}
	if in.Err() != nil {
		return in.Err()
	}
	o, err := v.object(api.Handle)
	if err == nil {
		err = o.Close(options)
	}
	if err != nil {
		return v.replyEmpty(&f.Header, api.Handle, err)
	}
	delete(v.objects, api.Handle)
	if o.consumer != nil {
		v.endConsumer(o.consumer)
	}
	if o.pushed.Load() > 0 { // IBM's server repeats such a handle
		return v.replyEmpty(&f.Header, api.Handle, nil)
	}
	return v.replyEmpty(&f.Header, wire.NoHandle, nil)
}
