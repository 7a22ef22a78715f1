package qmgr

import (
	"cmp"
	"context"
	"errors"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// maxSteps bounds the definitions that one name is followed through.
const maxSteps = 16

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

// immortal reports that no CAPEXPRY applies: a repository that missed a message would lose live records.
func (p *path) immortal() bool {
	return p.to.Queue == ClusterCommandQueue || p.q.name == ClusterCommandQueue
}

func (p *path) leaves() bool { return p.to.Queue != "" }

// A chooser asks the cluster for an instance. It may give the lock up.
type chooser func(Destination) (Route, error)

func unknownToCluster(err error) bool {
	return errors.Is(err, mq.UnknownObjectName) || errors.Is(err, mq.UnknownRemoteQMgr)
}

func clustered(o *catalog.Object) bool { return o.Text("CLUSTER") != "" || o.Text("CLUSNL") != "" }

func (m *QueueManager) isLocal(qmgr string) bool { return qmgr == "" || qmgr == m.opts.Name }

// resolver returns the cluster, or nil.
func (m *QueueManager) resolver() Cluster {
	if c := m.cluster.Load(); c != nil {
		return *c
	}
	return nil
}

// follow resolves a name for a put. The path is as far as it got, also after an error. It is called
// with the lock held, and gives it up only if choose does.
func (m *QueueManager) follow(d Destination, choose chooser) (p path, err error) {
	if m.resolver() == nil {
		choose = func(Destination) (Route, error) { return Route{}, mq.UnknownObjectName }
	}
	for range maxSteps {
		if m.isLocal(d.QMgr) {
			d, err = m.followQueue(&p, d, choose)
		} else {
			d, err = m.followQMgr(&p, d, choose)
		}
		if err = cmp.Or(m.stopped, err); err != nil || p.q != nil {
			return p, err
		}
	}
	return p, mq.Errorf(mq.RemoteQNameError, "the definition of %q leads back to itself", p.via[0].Name())
}

// followQueue takes one step from a name on this queue manager. It ends the path or returns the next name.
func (m *QueueManager) followQueue(p *path, d Destination, choose chooser) (Destination, error) {
	o := m.store.Object(catalog.QLocal.Key(d.Queue))
	if d.QMgr == "" && (o == nil || clustered(o)) {
		switch route, err := choose(d); {
		case m.stopped != nil:
			return d, m.stopped
		case err == nil && route.Channel != "":
			return d, m.toCluster(p, d, route)
		case err != nil && !unknownToCluster(err):
			return d, err
		}
		o = m.store.Object(catalog.QLocal.Key(d.Queue))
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
		p.q, err = m.base(o)
		return d, err
	case o.Text("RNAME") == "":
		return d, mq.Errorf(mq.RemoteQNameError, "remote queue %q has no RNAME, so it is an alias for a queue manager and not a queue", o.Name())
	default:
		return m.followRemote(p, o, o.Text("RNAME"))
	}
}

func (m *QueueManager) followRemote(p *path, o *catalog.Object, queue string) (Destination, error) {
	p.via = append(p.via, o)
	d := Destination{queue, o.Text("RQMNAME")}
	if name := o.Text("XMITQ"); name != "" && !m.isLocal(d.QMgr) && name != ClusterTransmitQueue {
		return d, m.transmitBy(p, name, d)
	}
	return d, nil
}

// followQMgr takes one step towards another queue manager.
func (m *QueueManager) followQMgr(p *path, d Destination, choose chooser) (Destination, error) {
	o := m.store.Object(catalog.QLocal.Key(d.QMgr))
	switch {
	case o == nil || len(p.via) > 0 && p.via[len(p.via)-1] == o:
	case o.Type() == catalog.QRemote && o.Text("RNAME") == "":
		return m.followRemote(p, o, d.Queue)
	case o.Type() == catalog.QAlias:
		return d, m.transmitBy(p, o.Text("TARGET"), d)
	default:
		return d, m.transmitBy(p, d.QMgr, d)
	}
	switch route, err := choose(d); {
	case m.stopped != nil:
		return d, m.stopped
	case err == nil && route.Channel != "":
		return d, m.toCluster(p, d, route)
	case err != nil && !unknownToCluster(err):
		return d, err
	}
	name := m.store.Object(catalog.QMgr.Key(m.opts.Name)).Text("DEFXMITQ")
	if name == "" {
		return d, mq.Errorf(mq.UnknownRemoteQMgr, "there is no route to queue manager %q: "+
			"define a transmission queue or a queue manager alias of that name, or set DEFXMITQ", d.QMgr)
	}
	err := m.transmitBy(p, name, d)
	if reason, ok := defaultReasons[mq.ReasonOf(err)]; ok {
		return d, mq.Errorf(reason, "DEFXMITQ(%s) is not a local queue with USAGE(XMITQ)", name)
	}
	return d, err
}

var defaultReasons = map[mq.Reason]mq.Reason{
	mq.UnknownXmitQ: mq.UnknownDefXmitQ, mq.XmitQTypeError: mq.DefXmitQTypeError, mq.XmitQUsageError: mq.DefXmitQUsageError,
}

func (m *QueueManager) toCluster(p *path, d Destination, route Route) (err error) {
	p.asked, p.channel, p.to = d, route.Channel, Destination{d.Queue, route.QMgr}
	p.q, err = m.transmissionQueue(ClusterTransmitQueue)
	return err
}

func (m *QueueManager) transmitBy(p *path, name string, d Destination) (err error) {
	switch {
	case name == ClusterTransmitQueue:
		return mq.Errorf(mq.XmitQUsageError, "only a cluster chooses the channel for a message on %s", name)
	case d.Queue == "":
		return mq.Errorf(mq.UnknownObjectName, "no queue is named on queue manager %q", d.QMgr)
	}
	p.to = d
	p.q, err = m.transmissionQueue(name)
	return err
}

func (m *QueueManager) transmissionQueue(name string) (*queue, error) {
	switch q := m.queue(name); {
	case q != nil && q.attrs.Load().transmission:
		return q, nil
	case q != nil:
		return nil, mq.Errorf(mq.XmitQUsageError, "queue %q is not a transmission queue: give it USAGE(XMITQ)", name)
	case m.store.Object(catalog.QLocal.Key(name)) != nil:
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
	return p.q.steady()
}

// steady says why a put that holds no handle on the queue must keep off it.
func (q *queue) steady() error {
	switch {
	case q.deleted:
		return mq.Errorf(mq.QDeleted, "queue %q has been deleted", q.name)
	case q.emptying != nil:
		return mq.Errorf(mq.ObjectInUse, "queue %q is being cleared or deleted", q.name)
	default:
		return nil
	}
}

// asking returns a chooser that gives the lock up, and waits for the repositories if need be.
func (m *QueueManager) asking(ctx context.Context, choice Choice, heard func(Destination, Advertised, Route)) chooser {
	return func(d Destination) (route Route, err error) {
		m.unlock()
		defer m.lock()
		advertised, err := m.resolver().Resolve(ctx, d)
		if choice.Destination = d; err == nil {
			route, err = m.resolver().Choose(choice)
		}
		if heard != nil {
			heard(d, advertised, route)
		}
		return route, err
	}
}
