package daemon

import (
	"testing"
	"time"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/disk"
)

func TestImageDue(t *testing.T) {
	const month = 30 * 24 * time.Hour
	for _, c := range []struct {
		schedule, interval, length string
		elapsed                    time.Duration
		operations, bytes          int64
		want                       string
	}{
		{"AUTO", "60", "10", time.Hour, 100, 1, "IMGINTVL"},
		{"AUTO", "60", "10", time.Hour - time.Second, 100, 1, ""},
		{"AUTO", "60", "10", month, 99, 1, ""},
		{"AUTO", "60", "10", -month, 100, 1, ""},
		{"AUTO", "60", "10", 0, 1, 10 << 20, "IMGLOGLN"},
		{"AUTO", "60", "10", 0, 1, 10<<20 - 1, ""},
		{"AUTO", "60", "10", month, 0, 10 << 20, ""},
		{"AUTO", "OFF", "OFF", month, 1000, 1 << 40, ""},
		{"AUTO", "999999999", "999999999", month, 1000, 1 << 40, ""},
		{"MANUAL", "60", "10", month, 1000, 1 << 40, ""},
	} {
		qmgr := catalog.New(catalog.QMgr, "QM1").With("IMGSCHED", c.schedule).With("IMGINTVL", c.interval).With("IMGLOGLN",
			c.length)
		last := time.Unix(1_000_000_000, 0)
		status := ha.Status{LSN: ha.LSN(500 + c.operations),
			Log: ha.LogUse{CheckpointLSN: 500, CheckpointTime: last, RestartBytes: c.bytes}}
		if got := imageDue(qmgr, status, last.Add(c.elapsed)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestImageLogLengthStartsAtAQuarterOfTheFreeSpace(t *testing.T) {
	dir := t.TempDir()
	got := int64(withImageSchedule(catalog.New(catalog.QMgr, "QM1"), dir).Int("IMGLOGLN")) << 20
	// Others write to the file system meanwhile.
	if free, err := (disk.OS{}).Free(dir); err != nil || got < free/5 || got > free/3 {
		t.Errorf("IMGLOGLN is %d bytes with %d free: %v", got, free, err)
	}
}
