package installer

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/layout"
)

// levelFile holds a format level above the first as one line of digits, for those who cannot open the log: the
// packages' scripts, Ansible and troika doctor. The log itself decides what can run it.
func levelFile(qm layout.QueueManager) string { return filepath.Join(qm.DataDir, "format-level") }

// RecordLevel notes that a queue manager's log has reached a format level. The caller has claimed it.
func RecordLevel(qm layout.QueueManager, level uint64) error {
	return layout.ReplaceFile(levelFile(qm), fmt.Appendln(nil, level), 0o640)
}

// RecordedLevel returns what RecordLevel has noted, or zero.
func RecordedLevel(qm layout.QueueManager) uint64 {
	text, _ := os.ReadFile(levelFile(qm)) // There is none at the first level.
	level, _ := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	return level
}
