package installer

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

// ErrIBM means that files belong to an IBM MQ queue manager, which Troika neither reads nor changes.
var ErrIBM = errors.New("was made by IBM MQ")

// What IBM MQ keeps in a queue manager's log and data directories, and Troika never does.
var (
	ibmLogFiles  = []string{"amqhlctl.lfh"}
	ibmDataFiles = []string{"amqalchk.fil", "qmstatus.ini", "qmanager/QMQMOBJCAT", "@ipcc"}
)

// RefuseIBM returns an error that wraps ErrIBM if a queue manager's directories are IBM MQ's.
func RefuseIBM(qm layout.QueueManager) error {
	path := ibmFile(qm)
	if path == "" {
		path = ibmFileOfStanza(qm)
	}
	if path == "" {
		return nil
	}
	return fmt.Errorf("queue manager '%s' %w, as %s shows. Troika cannot open its files, and has changed none. "+
		"Keep them, but move %s aside before you use Troika on this host. "+
		"To bring its definitions and messages over, follow /usr/share/doc/troika-runtime/docs/start/migration.md", qm.Name,
		ErrIBM, path, qm.Root)
}

func ibmFile(qm layout.QueueManager) string {
	// Shared storage may hang, and a host on which Troika has listed the queue manager has these two.
	if qm.Shared && present(qm.HostDir()) && present(qm.RunDir) {
		return ""
	}
	for _, name := range ibmLogFiles {
		if path := filepath.Join(qm.LogDir, name); present(path) {
			return path
		}
	}
	// The data directory of a queue manager with Troika's log may hold copies of anything.
	if present(filepath.Join(qm.LogDir, "instance.db")) {
		return ""
	}
	for _, name := range ibmDataFiles {
		if path := filepath.Join(qm.DataDir, name); present(path) {
			return path
		}
	}
	return ""
}

// RefuseIBMRoot is RefuseIBM for a new queue manager. It needs a stanza in mqs.ini, which is IBM MQ's
// file while it lists one of IBM's queue managers.
func RefuseIBMRoot(qm layout.QueueManager) error {
	if err := RefuseIBM(qm); err != nil {
		return err
	}
	host, err := config.ReadHost(qm.Root)
	if err != nil {
		return err
	}
	for _, name := range host.QueueManagers() {
		listed, err := host.Locate(qm.Root, name)
		if err != nil {
			continue // The commands that name it report that.
		}
		if err := RefuseIBM(listed); err != nil {
			return err
		}
	}
	return nil
}
