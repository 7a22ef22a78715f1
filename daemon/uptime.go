package daemon

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/uptime"
	"github.com/troika-mq/troika/ha"
)

// An instance that may take over follows the other hosts' uptimes, so that it can tell how old their
// messages are whatever the times of day say.
const (
	askUptime = "uptime"
	// uptimeFile is where the active instance on shared storage writes its host's uptime.
	uptimeFile = "uptime"
	// uptimeInterval is how often that file is written, and an instance that gave no answer is asked again.
	uptimeInterval = 2 * time.Second
	// uptimeRefresh is how often an instance that has answered is asked again.
	uptimeRefresh = 10 * time.Second
	// uptimeTimeout is how long a new active instance waits for the hosts that it has never heard from.
	uptimeTimeout = 200 * time.Millisecond
)

// uptimes is the instance's clock, and what it knows of the others in its group.
type uptimes struct {
	uptime.Clock
	heard sync.Map // has the names of the instances that have ever answered
}

func (u *uptimes) ask(ctx context.Context, node *ha.Node, name string) error {
	var reading uptime.Reading
	if err := node.Ask(ctx, name, askUptime, &reading); err != nil {
		return err
	}
	u.Hear(reading)
	u.heard.Store(name, true)
	return nil
}

// follow keeps asking another instance, until this one ends.
func (u *uptimes) follow(node *ha.Node, name string) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-node.Done()
		cancel()
	}()
	var due time.Time
	repeat(ctx, uptimeInterval/4, func() {
		if member := memberNamed(node.Status(), name); member == nil || !member.Connected {
			due = time.Time{} // It may come back from a reboot.
			return
		}
		if time.Now().Before(due) {
			return
		}
		due = time.Now().Add(uptimeRefresh)
		if err := u.ask(ctx, node, name); err != nil {
			due = time.Now().Add(uptimeInterval)
		}
	})
}

// catchUp asks the instances that have never answered, for an instance that is elected as soon as it has started.
func (u *uptimes) catchUp(node *ha.Node) {
	ctx, cancel := context.WithTimeout(context.Background(), uptimeTimeout)
	defer cancel()
	var asking sync.WaitGroup
	status := node.Status()
	for _, member := range status.Members {
		if _, heard := u.heard.Load(member.Name); !heard && member.Connected && member.Name != status.Instance {
			asking.Go(func() { _ = u.ask(ctx, node, member.Name) }) // Without an answer, the time of day decides.
		}
	}
	asking.Wait()
}

// followUptimes starts following the other instances of a group.
func (i *instance) followUptimes(node *ha.Node) {
	for _, member := range node.Status().Members {
		if member.Name != i.name {
			i.tasks.Go(func() { i.clock.follow(node, member.Name) })
		}
	}
}

// writeUptime keeps the file in dir current. A standby that cannot read it goes by the time of day.
func writeUptime(ctx context.Context, dir string, clock *uptime.Clock) {
	repeat(ctx, uptimeInterval, func() {
		content, _ := json.Marshal(clock.Read()) // It is a text and a number.
		_ = os.WriteFile(filepath.Join(dir, uptimeFile), content, 0o660)
	})
}

// readUptime follows the file in dir. Only a reading that it has seen arrive is known to be recent.
func readUptime(ctx context.Context, dir string, clock *uptime.Clock) {
	var last uptime.Reading
	repeat(ctx, uptimeInterval/4, func() {
		var reading uptime.Reading
		content, err := os.ReadFile(filepath.Join(dir, uptimeFile))
		if err != nil || json.Unmarshal(content, &reading) != nil {
			return
		}
		if last.Boot != "" && reading != last {
			clock.Hear(reading)
		}
		last = reading
	})
}

// onSharedUptime runs writeUptime or readUptime until stop is called. stop does not wait, since the storage may hang.
func (s *sharing) onSharedUptime(job func(context.Context, string, *uptime.Clock)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go job(ctx, s.paths.DataDir, &s.instance.clock.Clock)
	return cancel
}

func repeat(ctx context.Context, interval time.Duration, work func()) {
	for ctx.Err() == nil {
		work()
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}
