package daemon

import (
	"fmt"
	"strings"
	"sync"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/control"
)

// A notifier sends notifications to systemd. Outside a unit it does nothing.
type notifier struct {
	mu    sync.Mutex
	ended bool
}

// notify sends lines of sd_notify(3), unless the last have been sent.
func (m *notifier) notify(last bool, lines ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.ended {
		m.ended = last
		_, _ = systemd.SdNotify(false, strings.Join(lines, "\n")) // systemd acts on the silence.
	}
}

func statusNotice(text string) string {
	return fmt.Sprintf("STATUS=%.1000s", strings.Join(strings.Fields(text), " "))
}

func (m *notifier) ready(status control.Status) {
	m.notify(false, systemd.SdNotifyReady, statusNotice(statusLine(status)))
}

// report feeds the watchdog, unless the instance is stuck.
func (m *notifier) report(status control.Status, stuck error) {
	if stuck != nil {
		m.notify(false, statusNotice("Stuck: "+stuck.Error()))
		return
	}
	m.notify(false, systemd.SdNotifyWatchdog, statusNotice(statusLine(status)))
}

// end comes only when the work is over. A unit that says it is stopping is killed after
// TimeoutStopSec and gets no SIGTERM at a reboot, while endmqm may wait for applications for hours.
// A failure's text is for strmqm to show.
func (m *notifier) end(state control.State, failure error) {
	if failure != nil {
		m.notify(true, statusNotice(failure.Error()))
		return
	}
	m.notify(true, systemd.SdNotifyStopping, statusNotice(string(state)))
}

// reload is "systemctl reload", which unlike a signal learns of a failure.
func (c *controlServer) reload() *control.Refusal {
	refresh := c.instance.keys.refresh
	if c.node.Load() == nil {
		refresh = c.instance.keys.loadWeb // The channels' keys are read when the instance becomes active.
	}
	return failure(refresh())
}

// statusLine is what "systemctl status" shows, in the fields of dspmq.
func statusLine(status control.Status) string {
	line := fmt.Sprintf("STATUS(%s)", status.State)
	if len(status.Members) > 0 {
		inSync := "no"
		if status.InSync {
			inSync = "yes"
		}
		line = fmt.Sprintf("ROLE(%s) INSTANCE(%s) INSYNC(%s) QUORUM(%d/%d) %s", status.Role, status.Instance, inSync,
			status.Quorum, len(status.Members), line)
	}
	switch {
	case status.Waiting != "" && status.Role != string(ha.Active):
		line += " waiting: " + status.Waiting
	case status.Restored.Held:
		line += " held until troika release"
	}
	return line
}

// TellSystemd gives the reason why no instance was run, for "systemctl status" and strmqm to show.
func TellSystemd(failure error) { new(notifier).end("", failure) }
