package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/overview"
)

func TestChannelInstancesWithTheSameLabelsAreOneSeries(t *testing.T) {
	p := newPage("QM1")
	addChannels(p, []overview.Channel{
		{Name: "IN", Type: "RCVR", State: "PAUSED", Partner: "A\xff", Messages: 1},
		{Name: "IN", Type: "RCVR", State: "RUNNING", Partner: "A\xfe", Messages: 2},
		{Name: "IN", Type: "RCVR", State: "RUNNING", Partner: "B", Messages: 4},
	}, nil)
	messages, states := p.byName["ibmmq_channel_messages"].GetMetric(), p.byName["ibmmq_channel_status"].GetMetric()
	if len(messages) != 2 || messages[0].GetCounter().GetValue() != 3 || states[0].GetGauge().GetValue() != 8 ||
		messages[0].GetLabel()[4].GetValue() != "A\uFFFD" {
		t.Fatal(messages, states)
	}
}

func TestElectionsAreCountedOnceAndOnlySinceTheStart(t *testing.T) {
	start := time.Now()
	e, later := elections{since: start}, start.Add(time.Second)
	history := []control.Election{{Term: 1, Time: start.Add(-time.Hour)}, {Term: 4, Time: later}, {Term: 5, Time: later}}
	if first, again, next := e.count(history[:2]), e.count(history[:2]), e.count(history[2:]); first != 1 ||
		again != 1 || next != 2 {
		t.Fatal(first, again, next)
	}
}

func TestASilentFileSystemLeavesOutOnlyItsOwnMetrics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New(Config{Name: "QM1", Status: func() control.Status { return control.Status{State: control.Standby} }})
		unanswered := make(chan diskState)
		m.disk.answer = unanswered
		w := httptest.NewRecorder()
		m.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		if page := w.Body.String(); !strings.Contains(page, `ibmmq_qmgr_status{qmgr="QM1"} 4`) ||
			strings.Contains(page, "file_system") || m.disk.answer != unanswered {
			t.Fatal(page)
		}
	})
}

func TestACrowdOfScrapersSharesOnePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cost = 100 * time.Millisecond
		pages := 0
		m := New(Config{Name: "QM1", LogDir: t.TempDir(), Status: func() control.Status {
			pages++
			time.Sleep(cost) // on the bubble's clock
			return control.Status{}
		}})
		for want := 1; want <= 2; want++ {
			var crowd sync.WaitGroup
			for range 20 {
				crowd.Go(func() { m.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/metrics", nil)) })
			}
			if crowd.Wait(); pages != want {
				t.Fatalf("%d pages were made, not %d", pages, want)
			}
			time.Sleep(restFactor * cost)
		}
	})
}
