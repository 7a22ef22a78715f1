package lease

import (
	"fmt"
	"slices"
	"strings"
)

// localTypes are the file systems that one kernel alone uses, so that all who use them see its locks.
var localTypes = []string{
	"ext2", "ext3", "ext4", "xfs", "btrfs", "bcachefs", "zfs", "f2fs", "jfs", "nilfs2", "tmpfs", "ramfs", "overlay",
}

// A badOption is a mount option, as "name" or "name=value", that makes shared storage unsafe.
type badOption struct{ option, why string }

const (
	hidesLocks = "hides each host's locks from the other"
	lateWrites = "lets a write fail and still arrive later"
	staleReads = "lets a host read stale data after a takeover"
)

var (
	badForNFS = []badOption{
		{"soft", lateWrites}, {"softerr", lateWrites}, {"nolock", hidesLocks}, {"nocto", staleReads},
		{"local_lock=all", hidesLocks}, {"local_lock=posix", hidesLocks}, {"local_lock=flock", hidesLocks},
	}
	badForSMB = []badOption{
		{"nobrl", hidesLocks}, {"soft", lateWrites}, {"cache=loose", staleReads}, {"cache=singleclient", staleReads},
		{"nostrictsync", "lets a sync end before the server has the data"},
	}
)

// sharedTypes are the file systems whose locks hold between hosts, unless they have one of these
// options. Any other is refused, since no test on one host can show that its locks reach another.
var sharedTypes = map[string][]badOption{
	"nfs": badForNFS, "nfs4": badForNFS, "cifs": badForSMB, "smb3": badForSMB,
	"gfs2":   {{"localflocks", hidesLocks}},
	"ocfs2":  {{"localflocks", hidesLocks}, {"cluster_stack=o2cb", hidesLocks}},
	"lustre": {{"localflock", hidesLocks}, {"noflock", "turns locks off"}},
	"ceph":   nil,
	"gpfs":   nil,
}

func (m Mount) has(option string) bool {
	name, want, valued := strings.Cut(option, "=")
	value, set := m.Options[name]
	return set && (!valued || value == want)
}

// Check returns an error if hosts cannot safely share a queue manager through this mount.
func (m Mount) Check() error {
	if slices.Contains(localTypes, m.Type) {
		return nil
	}
	var faults []string
	badOptions, known := sharedTypes[m.Type]
	switch {
	case strings.HasPrefix(m.Type, "fuse") || m.Type == "virtiofs":
		faults = append(faults, "FUSE keeps locks on one host unless its program passes them on, which cannot be seen")
	case !known:
		faults = append(faults, "its locks are not known to hold between hosts")
	case m.NFS() && !strings.HasPrefix(m.Options["vers"], "4"):
		faults = append(faults, fmt.Sprintf("vers=%s has no leases, so a dead host keeps its locks", m.Options["vers"]))
	case m.Type == "ocfs2" && !m.has("cluster_stack") && !m.has("heartbeat=none"):
		faults = append(faults, "the default cluster stack "+hidesLocks)
	}
	for _, bad := range badOptions {
		if m.has(bad.option) {
			faults = append(faults, bad.option+" "+bad.why)
		}
	}
	if faults == nil {
		return nil
	}
	return &MountError{m, faults}
}

// A MountError says why a mount is unfit.
type MountError struct {
	Mount  Mount
	Faults []string
}

func (e *MountError) Error() string {
	kind, remedy := e.Mount.Type, "Use NFSv4, mounted with -o "+RightOptions
	if e.Mount.NFS() {
		kind = "NFS"
		remedy = "Mount it with -o " + RightOptions + " (or vers=4.1 or 4.0), and without soft, nolock, nocto and local_lock"
	}
	return fmt.Sprintf("the %s mount %s is not safe for a queue manager: %s. %s",
		kind, e.Mount.Point, strings.Join(e.Faults, "; "), remedy)
}
