package admin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mqsc"
)

// InstanceStatus is what DISPLAY QMSTATUS shows of the instance on which a tenure runs.
type InstanceStatus struct {
	control.Status
	Paths   layout.QueueManager
	LogSize config.Log
}

func (e *Executor) displayQMgrStatus(c *mqsc.Command) *mqsc.Result {
	var s InstanceStatus
	if e.Instance != nil {
		s = e.Instance()
	}
	r := report{command: c, id: "AMQ8705I", heading: "Display Queue Manager Status Details."}
	none := mqsc.Failure("AMQ8147E", "Troika object %s not found.", e.qm.Name())
	self := e.selfRow(s)
	switch kind := c.Option("TYPE"); {
	case kind == "NATIVEHA":
		if s.Instance == "" {
			return mqsc.Failure(idNotDone, "Queue manager %s is a single instance, not a Native HA group.", e.qm.Name())
		}
		r.whole = len(c.Show) == 0
		for _, row := range groupRows(s.Status) {
			r.add(row)
		}
		return r.result(none)
	case kind == "LOG":
		r.whole, self.fields = len(c.Show) == 0, logFields(s)
	default:
		self.fields = append(self.fields, logFields(s)...)
	}
	r.add(unmeasured(c, self))
	return r.result(none)
}

func (e *Executor) selfRow(s InstanceStatus) row {
	status := "RUNNING"
	select {
	case <-e.qm.Quiescing():
		status = "QUIESCING"
	default:
	}
	host, _ := os.Hostname() // blank if unknown
	r := row{
		identity: []mqsc.Field{field("QMNAME", e.qm.Name()), field("STATUS", status)},
		fields: append([]mqsc.Field{
			count("CONNS", e.qm.Connections()), field("HOSTNAME", host), field("DATPATH", s.Paths.DataDir),
			field("INSTNAME", config.InstallationName), field("INSTPATH", layout.InstallationPath()),
		}, since("STARTDA", "STARTTI", e.started)...),
	}
	// Channels and commands are served whenever the instance is active, and no LDAP server is used.
	r.fields = slices.Concat(r.fields,
		[]mqsc.Field{field("CHINIT", "RUNNING"), field("CMDSERV", "RUNNING"), field("INSTDESC"), field("LDAPCONN", "INACTIVE")},
		fileSystemFields("DATFS", s.Paths.DataDir), fileSystemFields("QMFS", s.Paths.DataDir))
	standby := "NOPERMIT"
	if s.StandbyPermitted {
		standby = "PERMIT"
	}
	r.fields = append(r.fields, field("STANDBY", standby),
		field("AUTOCLUS", either(e.uniformCluster() != "", "UNIFORM", "NONE")), field("UNICLUS", e.uniformCluster()))
	if restored := s.Restored; !restored.Time.IsZero() {
		r.identity = append(r.identity, field("RESTORED", restored.Time.Format(time.RFC3339)),
			field("BACKEDUP", restored.BackupTime.Format(time.RFC3339)), yesNo("HELD", restored.Held))
	}
	return r
}

// logFields gives sizes in MB, but an extent's in KB, and shares of the primary extents in percent.
func logFields(s InstanceStatus) []mqsc.Field {
	extent := int64(s.LogSize.FilePages) * disk.PageSize
	primary := extent * int64(s.LogSize.PrimaryFiles)
	if primary == 0 {
		return nil
	}
	use, kind := s.Log, "CIRCULAR"
	if s.Instance != "" {
		kind = "REPLICATED"
	}
	path := s.Paths.LogDir
	if !s.Paths.Shared {
		path = filepath.Join(path, "active")
	}
	held := int64(use.CurrentExtent-use.FirstExtent+1) * extent
	fields := []mqsc.Field{
		field("CURRLOG", control.ExtentName(use.CurrentExtent)), field("RECLOG", control.ExtentName(use.RestartExtent)),
		field("MEDIALOG", control.ExtentName(use.FirstExtent)),
		megabytes("RECSZ", use.RestartBytes), megabytes("MEDIASZ", use.DiskBytes),
		count("LOGINUSE", int(100*use.RestartBytes/primary)), count("LOGUTIL", int(100*held/primary)),
		count("LOGEXTSZ", int(extent>>10)), count("LOGPRIM", s.LogSize.PrimaryFiles), count("LOGSEC", s.LogSize.SecondaryFiles),
		field("LOGTYPE", kind), field("LOGPATH", path+"/"),
		field("ARCHLOG"), count("ARCHSZ", 0), // No extent waits to be archived.
	}
	return append(fields, fileSystemFields("LOGFS", s.Paths.LogDir)...)
}

// fileSystemFields gives the size in MB of the file system that holds a directory, and the percentage in use.
func fileSystemFields(prefix, dir string) []mqsc.Field {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil || fs.Blocks == 0 {
		return nil
	}
	used := fs.Blocks - fs.Bfree
	return []mqsc.Field{
		megabytes(prefix+"SZ", int64(fs.Blocks*uint64(fs.Bsize))), count(prefix+"USE", int(100*used/max(used+fs.Bavail, 1))),
	}
}

// groupRows returns a row for the group, and one for each instance.
func groupRows(s control.Status) []row {
	kind := field("TYPE", "NATIVEHA")
	rows := []row{{
		identity: []mqsc.Field{field("INSTANCE", s.Instance), kind},
		fields: []mqsc.Field{
			field("ROLE", strings.ToUpper(s.Role)), field("QUORUM", fmt.Sprintf("%d/%d", s.Quorum, config.GroupSize)),
			field("GRPLSN", control.FormatLSN(s.LSN)), field("GRPNAME"), field("GRPROLE", "LIVE"),
		},
	}}
	for _, m := range s.Members {
		synced := ""
		if !m.SyncTime.IsZero() {
			synced = m.SyncTime.UTC().Format(control.SyncTimeLayout)
		}
		rows = append(rows, row{
			identity: []mqsc.Field{field("INSTANCE", m.Name), kind},
			fields: []mqsc.Field{
				field("ROLE", strings.ToUpper(m.Role)), field("REPLADDR", m.Host()), yesNo("CONNACTV", m.ConnectedToActive),
				yesNo("INSYNC", m.InSync), count("BACKLOG", int(m.BacklogKB())), yesNo("CONNINST", m.Connected),
				field("ACKLSN", control.FormatLSN(m.LSN)), field("HASTATUS", strings.ToUpper(strings.ReplaceAll(m.Health(), " ", ""))),
				field("SYNCTIME", synced),
			},
		})
	}
	return rows
}

func megabytes(name string, bytes int64) mqsc.Field {
	return field(name, strconv.FormatInt((bytes+1<<20-1)>>20, 10))
}

func yesNo(name string, set bool) mqsc.Field {
	if set {
		return field(name, "YES")
	}
	return field(name, "NO")
}
