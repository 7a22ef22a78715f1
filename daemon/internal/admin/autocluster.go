package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
)

// autoSenderMark is the DESCR of the senders that AutoCluster defines. Only those are replaced and deleted.
const autoSenderMark = "Defined by AutoCluster"

// ErrNoReceiver says that JoinUniform has nothing to make the senders from.
var ErrNoReceiver = errors.New("no CLUSRCVR channel is in the cluster: " +
	"add DEFINE CHANNEL('+AUTOCL+.+QMNAME+') CHLTYPE(CLUSRCVR) CLUSTER('+AUTOCL+') " +
	"CONNAME('+CONNAME+') to the AutoConfig MQSC")

// JoinUniform makes the queue manager a full or partial repository, as its AutoCluster stanza says, and
// defines a sender to each other full repository. It changes only what differs.
func (e *Executor) JoinUniform(ctx context.Context, auto *config.AutoCluster) error {
	select {
	case e.changing <- struct{}{}:
		defer func() { <-e.changing }()
		return uniformMember{e.defs}.join(ctx, auto)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A uniformMember keeps the definitions in step with the AutoCluster stanza.
type uniformMember struct{ *definitions }

func (h uniformMember) join(ctx context.Context, auto *config.AutoCluster) error {
	channels := h.qm.Objects(catalog.Channels)
	at := slices.IndexFunc(channels, func(o *catalog.Object) bool {
		return o.Type() == catalog.ClusterReceiver && o.Text("CLUSTER") == auto.Name
	})
	switch {
	case at < 0:
		return ErrNoReceiver
	case len(auto.Repositories) == 0: // the administrator defines them
		return nil
	}
	wanted, full := map[string]*catalog.Object{}, false
	for _, repository := range auto.Repositories {
		if repository.Name == h.qm.Name() {
			full = true
			continue
		}
		sender, err := senderTo(repository, channels[at], h.qm.Name(), auto.Name)
		if err != nil {
			return err
		}
		wanted[sender.Name()] = sender
	}
	errs := []error{h.setRepository(ctx, auto.Name, full)}
	for _, o := range channels {
		if o.Type() == catalog.ClusterSender && o.Text("DESCR") == autoSenderMark && wanted[o.Name()] == nil {
			errs = append(errs, h.qm.Delete(ctx, o.Key(), false))
		}
	}
	for _, sender := range wanted {
		errs = append(errs, h.defineSender(ctx, sender))
	}
	return errors.Join(errs...)
}

func (h uniformMember) setRepository(ctx context.Context, cluster string, full bool) error {
	self := h.self()
	list := h.qm.Object(catalog.Namelist.Key(self.Text("REPOSNL")))
	switch listed := list != nil && slices.Contains(list.List("NAMES"), cluster); {
	case full == (self.Text("REPOS") == cluster):
		return nil
	case self.Text("REPOSNL") != "" && listed == full:
		return nil
	case full && self.Text("REPOS")+self.Text("REPOSNL") != "":
		return fmt.Errorf("the queue manager is a full repository of other clusters: "+
			"list them and %s in a namelist, and name that in REPOSNL", cluster)
	}
	return h.qm.Update(ctx, h.self().Key(), func(self *catalog.Object) (*catalog.Object, error) {
		return h.stamp(self.With("REPOS", either(full, cluster, "")), self), nil
	})
}

// senderTo returns a receiver's attributes under the name that it has at a repository.
func senderTo(repository config.Repository, receiver *catalog.Object, qmgr, cluster string) (*catalog.Object, error) {
	own := receiver.Name()
	at := strings.LastIndex(own, qmgr)
	// The cluster's name may hold the queue manager's, and must stay as it is.
	if strings.Contains(cluster, qmgr) && strings.Count(own, qmgr) > strings.Count(cluster, qmgr) {
		at = strings.LastIndex(strings.Replace(own, cluster, strings.Repeat(" ", len(cluster)), 1), qmgr)
	}
	if at < 0 {
		return nil, fmt.Errorf("the name of CLUSRCVR channel %s does not hold the queue manager's, "+
			"so that of %s's cannot be told: use +QMNAME+ in it", own, repository.Name)
	}
	name := own[:at] + repository.Name + own[at+len(qmgr):]
	if len(name) > config.MaxChannelName {
		return nil, fmt.Errorf("the channel to %s would be %s, which has over %d characters: "+
			"shorten the name of CLUSRCVR channel %s", repository.Name, name, config.MaxChannelName, own)
	}
	values := map[string]catalog.Value{"CONNAME": {repository.ConnName}, "DESCR": {autoSenderMark}}
	for _, a := range catalog.ClusterSender.Attrs() {
		if values[a.Name] == nil && catalog.ClusterReceiver.Attr(a.Name) != nil && !slices.Contains(notInherited, a.Name) {
			values[a.Name] = receiver.List(a.Name)
		}
	}
	return catalog.New(catalog.ClusterSender, name).WithAll(values), nil
}

// notInherited are the attributes that mean something else at the other end of a channel.
var notInherited = []string{"ALTDATE", "ALTTIME", "LOCLADDR", "MCAUSER"}

func (h uniformMember) defineSender(ctx context.Context, sender *catalog.Object) error {
	old := h.qm.Object(sender.Key())
	switch {
	case old == nil:
	case old.Type() != catalog.ClusterSender:
		return fmt.Errorf("channel %s has type %s, and AutoCluster needs its name for a CLUSSDR: delete it", old.Name(),
			old.Type())
	case old.Text("DESCR") != autoSenderMark, !slices.ContainsFunc(sender.Type().Attrs(), func(a *catalog.Attr) bool {
		return !slices.Contains(notInherited, a.Name) && old.Text(a.Name) != sender.Text(a.Name)
	}):
		return nil
	}
	return h.qm.Define(ctx, h.stamp(sender, old), old != nil)
}
