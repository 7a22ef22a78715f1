package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/cluster"
	"github.com/troika-mq/troika/daemon/internal/cluster/workload"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// clusterCommand runs a command about clusters, and returns nil for any other.
func (e *Executor) clusterCommand(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	var run func(context.Context, *mqsc.Command) *mqsc.Result
	switch title := c.Verb + " " + c.Object; {
	case title == "SUSPEND QMGR" || title == "RESUME QMGR":
		run = e.suspend
	case title == "REFRESH CLUSTER":
		run = e.refreshCluster
	case title == "RESET CLUSTER":
		run = e.resetCluster
	case title == "DISPLAY CLUSQMGR":
		run = e.displayMembers
	case title == "DISPLAY QCLUSTER" || title == "DISPLAY QUEUE" && (c.Option("TYPE") == "QCLUSTER" || c.Option("QTYPE") == "QCLUSTER"):
		run = e.displayClusterQueues
	default:
		return nil
	}
	if e.Cluster == nil {
		return notAvailable()
	}
	return run(ctx, c)
}

// exitFlaw says why a definition's CLWLEXIT cannot be stored, or returns "".
func exitFlaw(o *catalog.Object) string {
	if source := o.Text("CLWLEXIT"); source != "" {
		if _, err := workload.CompileExit(source); err != nil {
			return fmt.Sprintf("CLWLEXIT is refused: %v. It takes an expression, such as 'sticky(properties.customer, candidates)', and no library.", err)
		}
	}
	return ""
}

// memberships returns this queue manager's own entries in the clusters that match a name.
func (e *Executor) memberships(pattern string) []cluster.Member {
	return slices.DeleteFunc(e.Cluster.Members(), func(m cluster.Member) bool { return !m.Local || !mqsc.Matches(pattern, m.Cluster) })
}

func notAMember(name string) *mqsc.Result {
	return mqsc.Failure(idNotDone, "This queue manager is not in cluster %s: none of its CLUSRCVR channels names it.", name)
}

// suspend is SUSPEND QMGR and RESUME QMGR. Being suspended is part of the queue manager's definition.
func (e *Executor) suspend(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	clusters, suspending := []string{c.Option("CLUSTER")}, c.Verb == "SUSPEND"
	if name := c.Option("CLUSNL"); (name == "") == (clusters[0] == "") {
		return badValues("Give either CLUSTER or CLUSNL.")
	} else if name != "" {
		list := e.qm.Object(catalog.Namelist.Key(name))
		if list == nil {
			return mqsc.Failure("AMQ8147E", "Troika object %s not found.", name)
		}
		clusters = list.List("NAMES")
	}
	var receivers []string
	for _, name := range clusters {
		own := slices.DeleteFunc(e.memberships("*"), func(m cluster.Member) bool { return m.Cluster != name })
		if len(own) == 0 && !slices.Contains(e.self().SuspendedFrom(), name) {
			return notAMember(name)
		}
		for _, m := range own {
			receivers = append(receivers, m.Channel.Name())
		}
	}
	failed := e.update(ctx, e.self().Key(), func(old *catalog.Object) (*catalog.Object, *mqsc.Result) {
		next := slices.DeleteFunc(old.SuspendedFrom(), func(name string) bool { return slices.Contains(clusters, name) })
		if suspending {
			next = append(next, clusters...)
		}
		return old.WithSuspendedFrom(next), nil
	})
	if failed != nil {
		return failed
	}
	_ = e.Cluster.Flush(ctx) // the definition is stored, so what cannot be published now will be later
	if !suspending {
		return mqsc.Success("AMQ8556I", "Resume Queue Manager Cluster accepted.")
	}
	if c.Option("MODE") == "FORCE" {
		for _, name := range receivers { // a channel that is not running is as the command wants it
			e.dispatch(ctx, &mqsc.Command{Verb: "STOP", Object: "CHANNEL", Name: name, Options: map[string]catalog.Value{
				"MODE": {"FORCE"}, "STATUS": {"INACTIVE"}, "IGNSTATE": {"YES"},
			}})
		}
	}
	return mqsc.Success("AMQ8557I", "Suspend Queue Manager Cluster accepted.")
}

func (e *Executor) refreshCluster(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	own, repositories := e.memberships(c.Name), c.Option("REPOS") == "YES"
	var clusters []string
	for _, m := range own {
		if m.Full && repositories {
			return badValues(fmt.Sprintf("REPOS(YES) is not for a full repository, and this is one of cluster %s. Use REPOS(NO).", m.Cluster))
		}
		clusters = append(clusters, m.Cluster)
	}
	if len(own) == 0 && !strings.HasSuffix(c.Name, "*") { // it may have left, and still remember the others
		clusters = []string{c.Name}
	}
	for _, name := range slices.Compact(clusters) {
		if err := e.Cluster.Refresh(ctx, name, repositories); err != nil {
			return failure(err, name)
		}
	}
	return mqsc.Success("AMQ8558I", "Refresh Cluster accepted.")
}

func (e *Executor) resetCluster(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	name, id, own := c.Option("QMNAME"), c.Option("QMID"), e.memberships(c.Name)
	switch {
	case (name == "") == (id == ""):
		return badValues("Give either QMNAME or QMID.")
	case len(own) == 0:
		return notAMember(c.Name)
	case !own[0].Full:
		return mqsc.Failure(idNotDone, "This queue manager is not a full repository of cluster %s. Run RESET CLUSTER on one that is.", c.Name)
	}
	var ids []string
	for _, m := range e.Cluster.Members() {
		if m.Cluster == c.Name && (m.QMgr == name || m.QMID == id) && !slices.Contains(ids, m.QMID) {
			ids = append(ids, m.QMID)
		}
	}
	switch {
	case len(ids) == 0:
		return mqsc.Failure("AMQ8147E", "Troika object %s not found.", name+id)
	case len(ids) > 1:
		return badValues(fmt.Sprintf("Several queue managers are named %s. Choose one with QMID: %s.", name, catalog.Alternatives(ids)))
	case ids[0] == e.qm.ID():
		return badValues("A queue manager cannot remove itself. To leave, set CLUSTER(' ') on its CLUSRCVR channel.")
	}
	if err := e.Cluster.ForceRemove(ctx, c.Name, ids[0], c.Option("QUEUES") == "YES"); err != nil {
		return failure(err, c.Name)
	}
	return mqsc.Success("AMQ8559I", "Reset Cluster accepted.")
}
