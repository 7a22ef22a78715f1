package daemon

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troika-mq/troika/daemon/internal/uptime"
)

func TestAStandbyTrustsOnlyAnUptimeThatItSeesArrive(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		var clock uptime.Clock
		reading := uptime.Reading{Boot: "the active's", Uptime: time.Hour}
		write := func() {
			content, _ := json.Marshal(reading)
			if err := os.WriteFile(filepath.Join(dir, uptimeFile), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write()
		ctx, cancel := context.WithCancel(t.Context())
		var reader sync.WaitGroup
		reader.Go(func() { readUptime(ctx, dir, &clock) })
		defer reader.Wait()
		defer cancel()

		time.Sleep(10 * uptimeInterval) // on the bubble's clock
		synctest.Wait()
		if _, known := clock.Since(reading); known {
			t.Fatal("a file of unknown age is trusted")
		}
		reading.Uptime += uptimeInterval
		write()
		time.Sleep(uptimeInterval)
		if _, known := clock.Since(reading); !known {
			t.Fatal("a new reading is not heard")
		}
	})
}
