package daemon

import (
	"cmp"
	"os"
	"time"

	"github.com/troika-mq/troika/daemon/internal/admin"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/version"
)

// tenureStartTimeout is how long a status waits for a newly elected instance to take applications, so
// that a script that has seen ROLE(Active) can connect.
const tenureStartTimeout = 500 * time.Millisecond

// settledStatus is status, after a short wait if the instance is elected and not yet serving.
func (i *instance) settledStatus() control.Status {
	for deadline := time.Now().Add(tenureStartTimeout); ; time.Sleep(2 * time.Millisecond) {
		status := i.status()
		if status.State != control.Starting || status.Role != string(ha.Active) || time.Now().After(deadline) {
			return status
		}
	}
}

func (i *instance) status() control.Status {
	status := control.Status{
		State: control.Starting, Instance: i.name, PID: os.Getpid(), StandbyPermitted: i.sharing.withStandby,
	}
	status.Release = version.Number
	for _, port := range i.settings.Ports() {
		status.Ports = append(status.Ports, port.Address)
	}
	if i.sharing.standby.Load() {
		status.State = control.Standby
	}
	if node := i.node.Load(); node != nil {
		group := node.Status()
		describe(&status, group)
		status.Restored = i.restoration()
		switch {
		case group.Role == ha.Active && i.serving.Load():
			status.State = control.Running
		case group.Role != ha.Active && i.name != "":
			status.State = control.Replica
		}
	}
	ending, _ := i.stop.states()
	status.State = cmp.Or(ending, status.State)
	return status
}

// instanceStatus is for DISPLAY QMSTATUS.
func (i *instance) instanceStatus() admin.InstanceStatus {
	return admin.InstanceStatus{Status: i.status(), Paths: i.paths, LogSize: i.settings.Log}
}

func describe(status *control.Status, group ha.Status) {
	status.Role = string(group.Role)
	use := group.Log
	status.Log = control.Log{
		FirstExtent: use.FirstExtent, RestartExtent: use.RestartExtent, CurrentExtent: use.CurrentExtent,
		RestartBytes: use.RestartBytes, LiveBytes: use.LiveBytes, DiskBytes: use.DiskBytes, Full: use.Full,
	}
	if status.Instance == "" {
		return
	}
	status.InSync, status.Quorum, status.LSN, status.Waiting = group.InSync, group.Quorum, uint64(group.LSN), group.Waiting
	status.Active = group.ActiveInstance
	for _, e := range group.Elections {
		status.Elections = append(status.Elections, control.Election(e))
	}
	for _, m := range group.Members {
		status.Members = append(status.Members, control.Member{
			Name:              m.Name,
			Address:           m.Address,
			Role:              string(m.Role),
			Connected:         m.Connected,
			ConnectedToActive: m.ConnectedToActive,
			InSync:            m.InSync,
			DiskFull:          m.DiskFull,
			BacklogBytes:      m.BacklogBytes,
			LSN:               uint64(m.LSN),
			SyncTime:          m.SyncTime,
			SeenTime:          m.SeenTime,
		})
	}
}
