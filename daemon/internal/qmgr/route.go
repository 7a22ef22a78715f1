package qmgr

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// maxSteps bounds the definitions that one name is followed through.
const maxSteps = 16

// A router resolves the name of a put through aliases, remote queues and the cluster.
type router struct {
	*core
	queues *queueTable

	cluster      atomic.Pointer[Cluster]
	steered      atomic.Pointer[func(queue string) bool] // nil until Steer
	remoteQueues sync.Map                                // of *catalog.Object, by name
}

// A path is where a put to some name leads.
type path struct {
	via []*catalog.Object // the aliases and remote queues on the way
	q   *queue            // the queue itself, or a transmission queue

	// These are set if q only transmits the message.
	to      Destination
	channel string      // the cluster sender, if any
	asked   Destination // what the cluster was last asked for
	bound   bool        // to that choice
}

// uncapped reports that no CAPEXPRY applies: a repository that missed a message would lose live records.
func (p *path) uncapped() bool {
	return p.to.Queue == ClusterCommandQueue || p.q.name == ClusterCommandQueue
}

func (p *path) leaves() bool { return p.to.Queue != "" }

// A chooser asks the cluster for an instance. It may give the lock up.
type chooser func(Destination) (Route, error)

func unknownToCluster(err error) bool {
	return errors.Is(err, mq.UnknownObjectName) || errors.Is(err, mq.UnknownRemoteQMgr)
}

func clustered(o *catalog.Object) bool { return o.Text("CLUSTER") != "" || o.Text("CLUSNL") != "" }

// resolver returns the cluster, or nil.
func (rt *router) resolver() Cluster {
	if c := rt.cluster.Load(); c != nil {
		return *c
	}
	return nil
}

// resolveUnlocking resolves a name for a put. The path is as far as it got, also after an error. It is called
// with the lock held, and gives it up only if choose does.
func (rt *router) resolveUnlocking(d Destination, choose chooser) (p path, err error) {
	if rt.resolver() == nil {
		choose = func(Destination) (Route, error) { return Route{}, mq.UnknownObjectName }
	}
	for range maxSteps {
		if rt.isLocal(d.QMgr) {
			d, err = rt.stepToQueueUnlocking(&p, d, choose)
		} else {
			d, err = rt.stepToQMgrUnlocking(&p, d, choose)
		}
		err = cmp.Or(rt.stopped(), err)
		if err != nil || p.q != nil {
			return p, err
		}
	}
	return p, mq.Errorf(mq.RemoteQNameError, "the definition of %q leads back to itself", p.via[0].Name())
}

// stepToQueueUnlocking takes one step from a name on this queue manager. It ends the path or returns the next name.
func (rt *router) stepToQueueUnlocking(p *path, d Destination, choose chooser) (Destination, error) {
	o := rt.store.Object(catalog.QLocal.Key(d.Queue))
	if d.QMgr == "" && (o == nil || clustered(o)) {
		switch route, err := choose(d); {
		case rt.stopped() != nil:
			return d, rt.stopped()
		case err == nil && route.Channel != "":
			return d, rt.toCluster(p, d, route)
		case err != nil && !unknownToCluster(err):
			return d, err
		}
		o = rt.store.Object(catalog.QLocal.Key(d.Queue))
	}
	if n := len(p.via) - 1; n >= 0 && p.via[n].Type() == catalog.QAlias {
		if err := checkAliasTarget(p.via[n], o); err != nil {
			return d, err
		}
	}
	switch {
	case o == nil:
		return d, mq.Errorf(mq.UnknownObjectName, "queue %q does not exist", d.Queue)
	case o.Type() == catalog.QAlias && o.Text("TARGTYPE") == "QUEUE":
		p.via = append(p.via, o)
		return Destination{Queue: o.Text("TARGET")}, nil
	case o.Type() != catalog.QRemote:
		var err error
		p.q, err = rt.queues.base(o)
		return d, err
	case o.Text("RNAME") == "":
		return d, mq.Errorf(mq.RemoteQNameError, "remote queue %q has no RNAME, so it is an alias for a queue manager and not a queue", o.Name())
	default:
		return rt.stepThroughRemote(p, o, o.Text("RNAME"))
	}
}

func (rt *router) stepThroughRemote(p *path, o *catalog.Object, queue string) (Destination, error) {
	p.via = append(p.via, o)
	d := Destination{queue, o.Text("RQMNAME")}
	if name := o.Text("XMITQ"); name != "" && !rt.isLocal(d.QMgr) && name != ClusterTransmitQueue {
		return d, rt.transmitBy(p, name, d)
	}
	return d, nil
}

// stepToQMgrUnlocking takes one step towards another queue manager.
func (rt *router) stepToQMgrUnlocking(p *path, d Destination, choose chooser) (Destination, error) {
	o := rt.store.Object(catalog.QLocal.Key(d.QMgr))
	switch {
	case o == nil || len(p.via) > 0 && p.via[len(p.via)-1] == o:
	case o.Type() == catalog.QRemote && o.Text("RNAME") == "":
		return rt.stepThroughRemote(p, o, d.Queue)
	case o.Type() == catalog.QAlias:
		return d, rt.transmitBy(p, o.Text("TARGET"), d)
	default:
		return d, rt.transmitBy(p, d.QMgr, d)
	}
	switch route, err := choose(d); {
	case rt.stopped() != nil:
		return d, rt.stopped()
	case err == nil && route.Channel != "":
		return d, rt.toCluster(p, d, route)
	case err != nil && !unknownToCluster(err):
		return d, err
	}
	name := rt.store.Object(catalog.QMgr.Key(rt.opts.Name)).Text("DEFXMITQ")
	if name == "" {
		return d, mq.Errorf(mq.UnknownRemoteQMgr, "there is no route to queue manager %q: "+
			"define a transmission queue or a queue manager alias of that name, or set DEFXMITQ", d.QMgr)
	}
	err := rt.transmitBy(p, name, d)
	if reason, ok := defaultReasons[mq.ReasonOf(err)]; ok {
		return d, mq.Errorf(reason, "DEFXMITQ(%s) is not a local queue with USAGE(XMITQ)", name)
	}
	return d, err
}

var defaultReasons = map[mq.Reason]mq.Reason{
	mq.UnknownXmitQ: mq.UnknownDefXmitQ, mq.XmitQTypeError: mq.DefXmitQTypeError, mq.XmitQUsageError: mq.DefXmitQUsageError,
}

func (rt *router) toCluster(p *path, d Destination, route Route) (err error) {
	p.asked, p.channel, p.to = d, route.Channel, Destination{d.Queue, route.QMgr}
	p.q, err = rt.queues.transmissionQueue(ClusterTransmitQueue)
	return err
}

func (rt *router) transmitBy(p *path, name string, d Destination) (err error) {
	switch {
	case name == ClusterTransmitQueue:
		return mq.Errorf(mq.XmitQUsageError, "only a cluster chooses the channel for a message on %s", name)
	case d.Queue == "":
		return mq.Errorf(mq.UnknownObjectName, "no queue is named on queue manager %q", d.QMgr)
	}
	p.to = d
	p.q, err = rt.queues.transmissionQueue(name)
	return err
}

func (qt *queueTable) transmissionQueue(name string) (*queue, error) {
	switch q := qt.local(name); {
	case q != nil && q.attrs.Load().transmission:
		return q, nil
	case q != nil:
		return nil, mq.Errorf(mq.XmitQUsageError, "queue %q is not a transmission queue: give it USAGE(XMITQ)", name)
	case qt.store.Object(catalog.QLocal.Key(name)) != nil:
		return nil, mq.Errorf(mq.XmitQTypeError, "queue %q is not a local queue, so it cannot be a transmission queue", name)
	default:
		return nil, mq.Errorf(mq.UnknownXmitQ, "transmission queue %q does not exist: use DEFINE QLOCAL with USAGE(XMITQ)", name)
	}
}

// usable says why nothing can be put along the path now.
func (p *path) usable() error {
	for _, o := range p.via {
		if !o.Bool("PUT") {
			return putInhibited(o.Name())
		}
	}
	return p.q.checkAvailable()
}

// unlockingChooser returns a chooser that gives the lock up, and waits for the repositories if need be.
func (rt *router) unlockingChooser(ctx context.Context, choice Choice, heard func(Destination, Advertised, Route)) chooser {
	return func(d Destination) (route Route, err error) {
		rt.unlock()
		defer rt.lock()
		advertised, err := rt.resolver().Resolve(ctx, d)
		choice.Destination = d
		if err == nil {
			route, err = rt.resolver().Choose(choice)
		}
		if heard != nil {
			heard(d, advertised, route)
		}
		return route, err
	}
}

// resolveOwn is follow for a message that the queue manager itself puts. It keeps the lock.
func (rt *router) resolveOwn(to Destination, msg *Message) (path, error) {
	return rt.resolveUnlocking(to, func(d Destination) (Route, error) {
		return rt.resolver().Choose(Choice{Destination: d, Descriptor: new(msg.Descriptor), Body: msg.Body, Unasked: d.QMgr != ""})
	})
}
