package config

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/layout"
)

// InstallationName is the one installation that a host has.
const InstallationName = "Installation1"

// A Host is the content of mqs.ini. Its edits leave every other line as it was.
type Host struct {
	file *iniFile
}

// ReadHost reads the mqs.ini under root. A host without one has no queue managers.
func ReadHost(root layout.Root) (*Host, error) {
	file, err := readIni(root.MQSIni())
	if errors.Is(err, fs.ErrNotExist) {
		file, err = parseIni(root.MQSIni(), []byte("# The queue managers on this host. crtmqm and dltmqm keep this file.\n"+
			"AllQueueManagers:\n   DefaultPrefix="+string(root)+"\n"))
	}
	if err != nil {
		return nil, err
	}
	return &Host{file}, nil
}

// DefaultQueueManager returns the name of the default queue manager under root, or "" if there is
// none.
func DefaultQueueManager(root layout.Root) (string, error) {
	host, err := ReadHost(root)
	if err != nil {
		return "", err
	}
	return host.Default(), nil
}

// Default returns the name of the default queue manager, or "" if there is none.
func (h *Host) Default() string { return h.file.merged("DefaultQueueManager").value("Name") }

// QueueManagers returns the names of the queue managers in the order of their creation.
func (h *Host) QueueManagers() []string {
	var names []string
	for _, s := range h.file.all("QueueManager") {
		if name := s.value("Name"); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Has reports whether the named queue manager exists.
func (h *Host) Has(name string) bool { return slices.Contains(h.QueueManagers(), name) }

// Add lists a queue manager.
func (h *Host) Add(qm layout.QueueManager) error {
	lines := append(slices.Clip(h.file.lines), "QueueManager:", "   Name="+qm.Name, "   Prefix="+string(qm.Root),
		"   Directory="+qm.Directory)
	if qm.Shared {
		lines = append(lines, pathLine("DataPath", qm.DataDir))
	}
	return h.rewrite(append(lines, "   InstallationName="+InstallationName))
}

// SetDefault makes the named queue manager the default one.
func (h *Host) SetDefault(name string) error {
	return h.rewrite(append(h.without(h.file.all("DefaultQueueManager")), "DefaultQueueManager:", "   Name="+name))
}

// Remove forgets the named queue manager, as the default one too.
func (h *Host) Remove(name string) error {
	stanzas := append(h.file.all("QueueManager"), h.file.all("DefaultQueueManager")...)
	return h.rewrite(h.without(slices.DeleteFunc(stanzas, func(s stanza) bool { return s.value("Name") != name })))
}

// Bytes returns the text of the file.
func (h *Host) Bytes() []byte { return joinLines(h.file.lines) }

func (h *Host) without(stanzas []stanza) []string {
	dropped := map[int]bool{}
	for _, s := range stanzas {
		dropped[s.Line] = true
		for _, set := range s.settings {
			dropped[set.Line] = true
		}
	}
	var kept []string
	for i, line := range h.file.lines {
		if !dropped[i+1] {
			kept = append(kept, line)
		}
	}
	return kept
}

func (h *Host) rewrite(lines []string) error {
	file, err := parseIni(h.file.path, joinLines(lines))
	if err == nil {
		h.file = file
	}
	return err
}

func joinLines(lines []string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }
