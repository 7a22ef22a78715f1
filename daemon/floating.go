package daemon

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/floating"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

const (
	linkInterval = 50 * time.Millisecond
	// announcements is how many renewals tell the neighbours. They outlast the lease of a frozen
	// predecessor, whose kernel still answers for the address.
	announcements = 10
	// failureMemory is how long an instance that could not add the address leaves it to others.
	failureMemory = time.Minute
	// handOverPause follows a failed hand-over, since each attempt drops the applications.
	handOverPause = 5 * time.Second
)

// A floatingIP is the address that follows the active instance.
type floatingIP struct {
	*environment
	*floating.Address // nil without one
	// failed is when it last could not be added, unless that has worked since.
	failed atomic.Pointer[time.Time]
}

// CleanUp removes what an instance that has crashed leaves on its host. One that runs is left alone.
func CleanUp(paths layout.QueueManager) error {
	settings, err := config.ReadQueueManager(paths.Ini())
	if err != nil || settings.FloatingIP == nil {
		return err
	}
	lock, err := installer.Claim(paths)
	if err != nil {
		return err
	}
	defer lock.Close()
	_, err = clearFloatingIP(settings.FloatingIP)
	return err
}

func clearFloatingIP(settings *config.FloatingIP) (*floating.Address, error) {
	address, err := floating.Find(settings.Address, settings.Interface)
	if err == nil {
		err = floating.Permitted()
	}
	if err == nil {
		_, err = address.Remove()
	}
	if err != nil {
		return nil, settings.Errorf("the floating IP cannot be used: %v", err)
	}
	return address, nil
}

// open starts without the address, whatever the last run has left.
func (f *floatingIP) open() (err error) {
	if f.settings.FloatingIP != nil {
		f.Address, err = clearFloatingIP(f.settings.FloatingIP)
	}
	return err
}

// unfitness says why this host cannot serve the address, or is empty.
func (f *floatingIP) unfitness() string {
	if f.LinkDown() {
		return "the link of its floating IP is down"
	}
	if failed := f.failed.Load(); failed != nil && time.Since(*failed) < failureMemory {
		return "it could not add its floating IP"
	}
	return ""
}

// watchLink tells the group whether this host can serve the address. While it cannot, an active instance hands
// over as soon as a replica can.
func (i *instance) watchLink(node *ha.Node) {
	if i.floating.Address == nil {
		return
	}
	ticker := time.NewTicker(linkInterval)
	defer ticker.Stop()
	var tried time.Time
	for was := ""; !closed(node.Done()); <-ticker.C {
		unfit := i.floating.unfitness()
		node.SetUnfit(unfit)
		if unfit != was && unfit != "" {
			i.logger.Warn("This instance leaves the active role to others, because "+unfit+".", "address", i.floating.String())
		} else if unfit != was {
			i.logger.Info("This instance can hold the floating IP again.", "address", i.floating.String())
		}
		was = unfit
		if unfit == "" || !i.serving.Load() || time.Since(tried) < handOverPause {
			continue
		}
		if slices.ContainsFunc(node.Status().Members, func(m ha.MemberStatus) bool {
			return m.Name != i.name && m.InSync && m.Connected && m.Unfit == ""
		}) {
			ctx, cancel := context.WithTimeout(context.Background(), handOverTimeout)
			if err := i.switchHere(ctx, ""); err != nil {
				tried = time.Now()
				i.logger.Warn("No replica has been seen to take over from this instance.", "cause", err)
			}
			cancel()
		}
	}
}

// hold keeps the address on this host until the tenure ends or release is called.
func (f *floatingIP) hold(writer *ha.Writer) (release func()) {
	if f.Address == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	// The first renewal comes before the listeners, which may name the address.
	renewals := f.renew(writer, 0)
	var holding sync.WaitGroup
	holding.Go(func() {
		defer f.drop()
		ticker := time.NewTicker(floating.RenewEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				renewals = f.renew(writer, renewals)
			case <-writer.Done():
				return
			case <-ctx.Done():
				return
			}
		}
	})
	return func() { cancel(); holding.Wait() }
}

// renew takes and returns the number of renewals in a row.
func (f *floatingIP) renew(writer *ha.Writer, renewals int) int {
	// A thawed instance must not take the address back from its successor.
	if f.LinkDown() || writer.Confirm() != nil {
		f.drop()
		return 0
	}
	if err := f.Renew(); err != nil {
		previous := f.failed.Swap(new(time.Now()))
		if previous == nil || renewals > 0 {
			f.logger.Error("The floating IP cannot be added.", "address", f.String(), "cause", err)
		}
		return 0
	}
	f.failed.Store(nil)
	if renewals == 0 {
		f.logger.Info("This instance holds the floating IP.", "address", f.String())
	}
	if renewals < announcements {
		if err := f.Announce(); err != nil && renewals == 0 {
			f.logger.Warn("The neighbours have not been told of the floating IP.", "cause", err)
		}
	}
	return renewals + 1
}

func (f *floatingIP) drop() {
	if removed, err := f.Remove(); err != nil {
		f.logger.Error("The floating IP cannot be removed, and stays until its lease ends.",
			"address", f.String(), "cause", err)
	} else if removed {
		f.logger.Info("This instance has given up the floating IP.", "address", f.String())
	}
}
