package config

import (
	"path/filepath"
	"time"

	"github.com/troika-mq/troika/internal/layout"
)

const sharedStanza = "SharedStorage"

// DefaultHangTimeout outlasts the reboot of an NFS server and its grace period of 90 s.
const DefaultHangTimeout = 5 * time.Minute

var hangTimeout = bound{"HangTimeout", 5, 24 * 60 * 60}

func (qm *QueueManager) readSharedStorage(f *iniFile) error {
	if set, _ := f.merged(logStanza).get("LogPath"); set.value != "" {
		qm.LogPathAt = set.Position
	}
	seconds := int64(DefaultHangTimeout / time.Second)
	err := read(f.merged(sharedStanza), hangTimeout, &seconds)
	qm.HangTimeout = time.Duration(seconds) * time.Second
	return err
}

// WithLogPath completes the paths of a queue manager on shared storage from its qm.ini, whatever
// else is wrong with that. It is apart from Host.Locate because it waits for the storage.
func WithLogPath(qm layout.QueueManager) (layout.QueueManager, error) {
	if !qm.Shared {
		return qm, nil
	}
	file, err := readIni(qm.Ini())
	if err != nil {
		return qm, err
	}
	set, _ := file.merged(logStanza).get("LogPath")
	if !filepath.IsAbs(set.value) {
		return qm, set.Errorf("LogPath is %.80q: put back the absolute path of the log's directory", set.value)
	}
	qm.LogDir = filepath.Clean(set.value)
	return qm, nil
}

// Locate returns the paths of a queue manager, listed or not, with the DataPath of its stanza.
func (h *Host) Locate(root layout.Root, name string) (layout.QueueManager, error) {
	qm, err := root.QueueManager(name)
	if err != nil {
		return qm, err
	}
	for _, s := range h.file.all("QueueManager") {
		switch set, _ := s.get("DataPath"); {
		case s.value("Name") != name, set.value == "":
		case !filepath.IsAbs(set.value):
			return qm, set.Errorf("DataPath is %.80q: write an absolute path", set.value)
		default:
			qm.DataDir, qm.Shared = filepath.Clean(set.value), true
		}
	}
	return qm, nil
}

// StatedDir returns where the Prefix and Directory of a queue manager's stanza put its data. IBM MQ goes
// by them, and Troika by the data root and the name.
func (h *Host) StatedDir(qm layout.QueueManager) string {
	for _, s := range h.file.all("QueueManager") {
		if s.value("Name") == qm.Name && filepath.IsAbs(s.value("Prefix")) && s.value("Directory") != "" {
			return filepath.Join(s.value("Prefix"), "qmgrs", s.value("Directory"))
		}
	}
	return qm.HostDir()
}

// Stanza returns the settings of a queue manager's stanza in mqs.ini.
func Stanza(qm layout.QueueManager) []Attribute {
	settings := []Attribute{{Name: "Name", Value: qm.Name}, {Name: "Directory", Value: qm.Directory},
		{Name: "Prefix", Value: string(qm.Root)}}
	if qm.Shared {
		settings = append(settings, Attribute{Name: "DataPath", Value: qm.DataDir})
	}
	return append(settings, Attribute{Name: "InstallationName", Value: InstallationName})
}

// pathLine is the line of an ini file that reads back as that path.
func pathLine(key, path string) string {
	if parseValue(path) != path {
		path = `"` + path + `"`
	}
	return "   " + key + "=" + path
}
