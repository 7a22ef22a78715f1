package installer

import (
	"path/filepath"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

// ibmFileOfStanza recognises a queue manager that IBM MQ has listed in mqs.ini in a way that Troika
// does not: with another Prefix or Directory, or with a DataPath below the data root or not mounted.
func ibmFileOfStanza(qm layout.QueueManager) string {
	host, err := config.ReadHost(qm.Root)
	if err != nil || !host.Has(qm.Name) || present(filepath.Join(qm.LogDir, "instance.db")) {
		return ""
	}
	var paths []string
	if !qm.Shared || qm.DataDir == qm.HostDir() {
		for _, name := range ibmDataFiles {
			paths = append(paths, filepath.Join(qm.DataDir, name), filepath.Join(host.StatedDir(qm), name))
		}
	}
	// Troika makes this directory for every queue manager that it lists.
	if !present(qm.HostDir()) {
		for _, dir := range []string{qm.HostDir(), qm.RunDir} {
			paths = append(paths, filepath.Join(filepath.Dir(dir), "@SYSTEM"))
		}
	}
	for _, path := range paths {
		if present(path) {
			return path
		}
	}
	return ""
}
