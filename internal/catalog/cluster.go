package catalog

import "slices"

const oneClusterQueue = "all cluster channels share SYSTEM.CLUSTER.TRANSMIT.QUEUE, where none holds up another"

const suspendedAttr = "suspended"

// SuspendedFrom returns, for the QMgr object, the clusters that SUSPEND QMGR has named.
func (o *Object) SuspendedFrom() []string { return o.List(suspendedAttr) }

// WithSuspendedFrom returns a copy of the QMgr object that is suspended from these clusters alone.
func (o *Object) WithSuspendedFrom(clusters []string) *Object {
	return o.With(suspendedAttr, slices.Compact(slices.Sorted(slices.Values(clusters)))...)
}
