package installer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/layout"
)

const (
	backupStamp     = "20060102T150405Z"
	backupExtension = ".backup"
	// workPrefix begins the name of all that a backup in progress keeps in its directory.
	workPrefix = ".troika-backup-"
	// abandonedAfter is how long such a file must have been left alone to count as a crash's.
	abandonedAfter = 24 * time.Hour
	// checkRoom is for the empty log in which a backup is checked.
	checkRoom = 128 << 20
)

// A BackupSeries is one queue manager's scheduled backups in a directory, each named by its time.
type BackupSeries struct {
	QM  layout.QueueManager
	Dir string
}

// Path names the backup of a moment.
func (s BackupSeries) Path(moment time.Time) string {
	return filepath.Join(s.Dir, s.QM.Directory+"-"+moment.UTC().Format(backupStamp)+backupExtension)
}

func (s BackupSeries) holds(name string) bool {
	stamp := strings.TrimSuffix(strings.TrimPrefix(name, s.QM.Directory+"-"), backupExtension)
	moment, err := time.Parse(backupStamp, stamp)
	return err == nil && filepath.Base(s.Path(moment)) == name
}

// CheckRoom refuses a backup of so many bytes unless it fits twice, since it is checked by restoring
// it. Where the log is on the same file system, a tenth of that must stay free too.
func (s BackupSeries) CheckRoom(bytes int64) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(s.Dir, &disk); err != nil {
		return fmt.Errorf("%s: %w", s.Dir, err)
	}
	need, free := 2*uint64(bytes)+checkRoom, disk.Bavail*uint64(disk.Bsize)
	var here, log unix.Stat_t
	if unix.Stat(s.Dir, &here) == nil && unix.Stat(s.QM.LogDir, &log) == nil && here.Dev == log.Dev {
		need += min(disk.Blocks*uint64(disk.Bsize)/10, 1<<30)
	}
	if need > free {
		return fmt.Errorf("the backup and its check need %d MB, and %s has %d MB free: %w",
			need>>20, s.Dir, free>>20, unix.ENOSPC)
	}
	return nil
}

// Scratch makes a directory for checking a backup, which the caller removes.
func (s BackupSeries) Scratch() (string, error) { return os.MkdirTemp(s.Dir, workPrefix) }

// Sweep removes what crashed backups have left, which may take the room of the next.
func (s BackupSeries) Sweep() error {
	entries, err := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if abandoned(entry) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.Dir, entry.Name())))
		}
	}
	return err
}

// Prune deletes all but so many of the backups up to the one at latest, and returns those that it has
// deleted. Later ones stay, so two runs at once cannot delete each other's. So do those of another
// queue manager of the same name, which may be all that is left of it.
func (s BackupSeries) Prune(keep int, latest string) (deleted []string, err error) {
	id, err := backupOf(latest)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil {
		return nil, err
	}
	var earlier []string // oldest first
	for _, entry := range entries {
		path := filepath.Join(s.Dir, entry.Name())
		if !entry.Type().IsRegular() || !s.holds(entry.Name()) || path >= latest {
			continue
		}
		if theirs, err := backupOf(path); err == nil && theirs == id {
			earlier = append(earlier, path)
		}
	}
	deleted = earlier[:max(len(earlier)-(keep-1), 0)]
	for _, path := range deleted {
		err = errors.Join(err, os.Remove(path))
	}
	return deleted, err
}

// backupOf returns the id of the queue manager whose backup is at path.
func backupOf(path string) (id string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := ha.ReadBackupInfo(file)
	return info.ID, err
}

func abandoned(entry os.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && strings.HasPrefix(entry.Name(), workPrefix) && time.Since(info.ModTime()) > abandonedAfter
}

// backupRecord holds the time of this host's latest scheduled backup in seconds since 1970, or 0.
func backupRecord(qm layout.QueueManager) string { return filepath.Join(qm.RunDir, "last-backup") }

// RecordBackup notes when this host took its latest scheduled backup. Zero says only that it has a schedule.
func RecordBackup(qm layout.QueueManager, seconds int64) error {
	return layout.ReplaceFile(backupRecord(qm), fmt.Appendln(nil, seconds), 0o644)
}

// LastBackup returns what RecordBackup has noted, if anything.
func LastBackup(qm layout.QueueManager) (seconds int64, scheduled bool) {
	text, err := os.ReadFile(backupRecord(qm))
	seconds, _ = strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64) // What cannot be read counts as never.
	return seconds, err == nil
}
