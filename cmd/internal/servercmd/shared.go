package servercmd

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/lease"
)

// sharingFlags declares -md and -ld, and returns what applies them to the paths of a new queue manager.
func sharingFlags(call *cli.Call) func(layout.QueueManager) (layout.QueueManager, error) {
	parents := []struct {
		flag string
		dir  *string
		code int
	}{
		{"md", call.Flags.String("md", "", "keep qm.ini and the locks below this shared `DIR`"), exitNoDirectories},
		{"ld", call.Flags.String("ld", "", "keep the log, which holds the messages, below this shared `DIR`"),
			exitBadLogPath},
	}
	return func(qm layout.QueueManager) (layout.QueueManager, error) {
		if !call.Given("md") && !call.Given("ld") {
			return qm, nil
		}
		if call.Given("lr") {
			return qm, call.Usagef("-lr cannot be used with -md or -ld: a Native HA instance shares nothing, "+
				"and %s moves its data", layout.RootVariable)
		}
		for _, parent := range parents {
			if !call.Given(parent.flag) {
				continue
			}
			dir, err := filepath.Abs(*parent.dir)
			if err != nil || *parent.dir == "" || strings.ContainsFunc(dir, unicode.IsControl) {
				return qm, call.Usagef("-%s is %q: give the path of a directory", parent.flag, *parent.dir)
			}
			// Making it could put the data on the local disk, below a mount point that is not in use.
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return qm, exitf(parent.code, "AMQ7064E: -%s is %s, which is no directory: mount the shared file system, "+
					"and make the directory.", parent.flag, dir)
			}
			*parent.dir = dir
		}
		return qm.Share(*parents[0].dir, *parents[1].dir), nil
	}
}

// holdersTimeout is how long dspmq waits for shared storage.
const holdersTimeout = 2 * time.Second

// becomeOwnerIfShared makes root switch to the owner of the data root before shared storage is read, since an NFS
// server may map root to nobody.
func becomeOwnerIfShared(list ...layout.QueueManager) {
	if slices.ContainsFunc(list, func(qm layout.QueueManager) bool { return qm.Shared }) {
		_ = installer.BecomeOwner(list[0].Root) // Root may be allowed all the same.
	}
}

// asGroup presents an active instance and its standby as the members of a group.
func asGroup(status control.Status) control.Status {
	if !status.StandbyPermitted || status.ActiveHost == "" {
		return status
	}
	status.Active = status.ActiveHost
	status.Members = []control.Member{
		{Name: status.ActiveHost, Role: "Active", InSync: true, DiskFull: status.Log.Full},
		{Name: cmp.Or(status.StandbyHost, "(no standby)"), InSync: status.StandbyHost != ""},
	}
	return status
}

// withOtherHosts adds to an instance's status what the locks on shared storage say. Whoever cannot
// read them sees only this host.
func withOtherHosts(qm layout.QueueManager, status control.Status) control.Status {
	if !qm.Shared {
		return status
	}
	active, standby, _ := lease.HoldersWithin(qm.DataDir, holdersTimeout)
	if active != nil {
		status.ActiveHost, status.StandbyPermitted = active.Host, active.PermitsStandby
		if status.State.Ended() {
			status.State = control.Elsewhere
		}
	}
	if standby != nil {
		status.StandbyHost = standby.Host
	}
	return status
}
