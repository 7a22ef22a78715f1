package host

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon"
	"github.com/troika-mq/troika/tests/rig"
)

var backupMetric = regexp.MustCompile(`(?m)^troika_backup_last_success_timestamp_seconds\S* (\S+)`)

// lastBackup returns the metric's value, or nothing if the page lacks it.
func lastBackup(t *testing.T, host *rig.Instance) string {
	t.Helper()
	response, err := http.Get(host.WebURL() + "/metrics")
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	if found := backupMetric.FindSubmatch(page); found != nil {
		return string(found[1])
	}
	return ""
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestAScheduledBackupIsTakenOnceAndOldOnesGo(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{CreateFlags: smallLog, Web: true})
	g.MQSC("DEFINE QLOCAL(KEPT) DEFPSIST(YES) REPLACE")
	dir := t.TempDir()
	strangers := []string{"QM1-monday.backup", "QM10-20200101T000000Z.backup"}
	hosts := g.Settled()
	active, replica := hosts[0], hosts[1]
	for _, name := range strangers {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	await(t, replica, "backup QM1 "+dir+"/QM1-20200101T000000Z.backup", 0)
	await(t, active, "backup QM1 "+dir+"/QM1-20200102T000000Z.backup", 0)
	if value := lastBackup(t, replica); value != "" {
		t.Errorf("without a schedule the metric is %s", value)
	}
	before := namesIn(t, dir)
	await(t, replica, "scheduled-backup --keep 1 QM1 "+dir, 0, "is not the active one")
	await(t, active, "scheduled-backup --keep 1 QM1 "+dir+"/missing", 71, "missing: no such file")
	if after := namesIn(t, dir); !slices.Equal(before, after) {
		t.Fatalf("with no new backup, %v became %v", before, after)
	}
	for _, host := range hosts[:2] {
		rig.Eventually(t, "the metric says never", func() bool { return lastBackup(t, host) == "0" })
	}

	await(t, active, "scheduled-backup --keep 2 QM1 "+dir, 0, "passed a trial restore",
		"QM1-20200101T000000Z.backup' has been deleted")
	names := namesIn(t, dir)
	if len(names) != 4 || names[0] != "QM1-20200102T000000Z.backup" || !slices.Equal(names[2:], strangers) {
		t.Fatalf("the directory holds %v", names)
	}
	rig.Eventually(t, "the metric has a time", func() bool { return strings.Contains(lastBackup(t, active), "e+09") })

	// The check notices a changed byte wherever it is, and a lost end.
	path := filepath.Join(dir, names[1])
	whole, err := os.ReadFile(path)
	must(t, err)
	must(t, daemon.CheckBackup(t.Context(), path, t.TempDir()))
	faulty := [][]byte{whole[:len(whole)-1]}
	for _, at := range []int{20, len(whole) / 2, len(whole) - 1} {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1
		faulty = append(faulty, flipped)
	}
	for n, content := range faulty {
		must(t, os.WriteFile(path, content, 0o600))
		if daemon.CheckBackup(t.Context(), path, t.TempDir()) == nil {
			t.Errorf("damaged backup %d passes the check", n)
		}
	}
}

func TestRetentionDeletesOnlyEarlierBackupsOfTheSameQueueManager(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := func(year string) string { return filepath.Join(dir, "QM1-"+year+"0101T000000Z.backup") }
	namesake := rig.Start(t, rig.Options{CreateFlags: smallLog}).Settled()[0]
	await(t, namesake, "backup QM1 "+path("2001"), 0)
	active := rig.Start(t, rig.Options{CreateFlags: smallLog}).Settled()[0]
	for _, year := range []string{"2002", "2003", "2999"} {
		await(t, active, "backup QM1 "+path(year), 0)
	}
	must(t, os.WriteFile(path("2004"), []byte("not a backup"), 0o600))
	must(t, os.Symlink(path("2003"), path("2005")))
	remains := filepath.Join(dir, ".troika-backup-1")
	must(t, os.Mkdir(remains, 0o700))
	must(t, os.Chtimes(remains, time.Time{}, time.Now().Add(-48*time.Hour)))

	await(t, active, "scheduled-backup --keep 2 QM1 "+dir, 0, "passed a trial restore")
	for name, stays := range map[string]bool{
		path("2001"): true, path("2002"): false, path("2003"): true, path("2004"): true, path("2005"): true,
		path("2999"): true, remains: false,
	} {
		if _, err := os.Lstat(name); (err == nil) != stays {
			t.Errorf("%s should stay: %t, and looking for it gives %v", filepath.Base(name), stays, err)
		}
	}
}
