package daemon

import (
	"io"

	"github.com/troika-mq/troika/internal/control"
)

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
