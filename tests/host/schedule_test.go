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
	for _, name := range append([]string{"QM1-20200101T000000Z.backup", "QM1-20200102T000000Z.backup"}, strangers...) {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	hosts := g.Settled()
	active, replica := hosts[0], hosts[1]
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
