package catalog

import (
	"slices"
	"strings"
)

const oneClusterQueue = "all cluster channels share SYSTEM.CLUSTER.TRANSMIT.QUEUE, where none holds up another"

const suspendedAttr = "suspended"

// SuspendedFrom returns, for the QMgr object, the clusters that SUSPEND QMGR has named.
func (o *Object) SuspendedFrom() []string { return o.List(suspendedAttr) }

// WithSuspendedFrom returns a copy of the QMgr object that is suspended from these clusters alone.
func (o *Object) WithSuspendedFrom(clusters []string) *Object {
	return o.With(suspendedAttr, slices.Compact(slices.Sorted(slices.Values(clusters)))...)
}

// RepositoryInsert stands, in the name of a CLUSSDR channel, for the queue manager that answers at its CONNAME.
const RepositoryInsert = "+QMNAME+"

// SenderName replaces RepositoryInsert in a channel's name, and cuts the result to 20 characters as MQ does.
func SenderName(channel, repository string) string {
	name := strings.ReplaceAll(channel, RepositoryInsert, repository)
	return name[:min(len(name), 20)]
}

// AwaitsName reports whether o is a CLUSSDR channel whose name still holds RepositoryInsert.
func (o *Object) AwaitsName() bool {
	return o.Type() == ClusterSender && strings.Contains(o.Name(), RepositoryInsert)
}
