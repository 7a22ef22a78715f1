package daemon

import (
	"context"
	"fmt"
	"io"
	"net"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/control"
)

// A controlServer carries out the commands that arrive on the control socket, for administrators only.
type controlServer struct {
	*environment
	instance *instance
}

// Status implements control.Instance.
func (c *controlServer) Status() control.Status { return c.instance.settledStatus() }

// Do implements control.Instance.
func (c *controlServer) Do(ctx context.Context, conn *net.UnixConn, job control.Job, out io.Writer) *control.Refusal {
	user, refusal := c.administrator(conn, fmt.Sprintf("run the job %.40q", job.Task))
	if refusal != nil {
		return refusal
	}
	// These do without the log.
	switch job.Task {
	case control.Doctor:
		return writeJSON(out, c.instance.diagnose(ctx, true, c.instance.askPeer))
	case control.Stacks:
		return writeStacks(out)
	case control.ListProcesses:
		return writeProcesses(out, c.instance.active.Load())
	case control.Reload:
		return c.reload()
	}
	if c.paths.Shared && job.Task == control.SafeToStop {
		return c.instance.sharing.checkPartner()
	}
	if c.paths.Shared && job.Task == control.Switch {
		return refuse(control.NoSwitchOver, "it is on shared storage: run endmqm -s on the host of the active instance")
	}
	if c.instance.sharing.standby.Load() {
		return refuse(control.NotNow, "this is the standby instance: run this on the host of the active one")
	}
	node := c.node.Load()
	if node == nil {
		return refuse(control.NotNow, "the instance is still recovering its log; try again when it has started")
	}
	switch job.Task {
	case control.Switch:
		return c.instance.requestSwitch(ctx, node, user, job.Instance)
	case control.SafeToStop:
		return c.safeToStop(ctx, node)
	case control.Replace:
		return c.replace(node, user, job)
	case control.Force:
		return c.force(ctx, node, user, job.Check)
	case control.Verify:
		return c.verify(ctx, node, user)
	case control.Backup:
		return c.backup(ctx, node, user, out, conn)
	case control.Release:
		return c.release(ctx, node, user, out)
	case control.AddUser, control.SetPassword, control.SetGroups, control.RemoveUser, control.ListUsers:
		return c.manageUsers(ctx, node, user, job, out)
	case control.ShowFormat, control.RaiseFormat:
		return c.format(ctx, node, user, job.Task == control.RaiseFormat, out)
	case control.Overview:
		return c.writeOverview(ctx, node, out)
	case control.Definitions:
		return c.writeDefinitions(out)
	case control.ListTransactions:
		return c.writeTransactions(node, out)
	case control.Resolve:
		return c.resolve(node, user, job.Resolution)
	case control.Image:
		return c.recordImage(ctx, node, user, job)
	}
	return refuse(control.BadRequest, "the instance has no job %.40q: use the commands of the release that runs", job.Task)
}

// activeQueueManager refuses a job that only the active instance can do, if this is another.
func (i *instance) activeQueueManager(node *ha.Node) (*qmgr.QueueManager, *control.Refusal) {
	switch t, active := i.active.Load(), node.Status().ActiveInstance; {
	case t != nil:
		return t.qm, nil
	case active == "" || active == i.name:
		return nil, errNoActive
	default:
		return nil, refuse(control.NotNow, "instance %q is the active one: run this on its host", active)
	}
}

// administrator returns the name of the caller at the other end of conn, who must be one.
func (c *controlServer) administrator(conn *net.UnixConn, attempt string) (string, *control.Refusal) {
	user, err := access.Peer(conn, string(c.paths.Root))
	if err != nil {
		return "", refuse(control.NotPermitted, "the caller cannot be identified: %v", err)
	}
	if !user.Administrator {
		c.logger.Warn("AMQ7077E: A user who is not an administrator has tried to "+attempt+".", "user", user.Name)
		return "", refuse(control.NotPermitted, "user %s is not an administrator; be root, the owner of %s or in group mqm",
			user.Name, c.paths.Root)
	}
	return user.Name, nil
}

// writeProcesses lists the local applications of a tenure, which is nil on an instance that is not active.
func writeProcesses(out io.Writer, t *tenure) *control.Refusal {
	processes, listed := []control.Process{}, map[int]bool{}
	if t != nil {
		for _, c := range t.qm.ConnStatuses() {
			if c.Channel == "" && c.ProcessID != 0 && !listed[c.ProcessID] {
				listed[c.ProcessID] = true
				processes = append(processes, control.Process{PID: c.ProcessID, Application: c.ApplName, User: c.UserID})
			}
		}
	}
	return writeJSON(out, processes)
}
