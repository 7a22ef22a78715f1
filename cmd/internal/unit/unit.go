// Package unit starts and stops a queue manager's systemd unit, so that the control commands work
// through systemd and never against it.
package unit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	escaping "github.com/coreos/go-systemd/v22/unit"
	"github.com/godbus/dbus/v5"

	"github.com/troika-mq/troika/internal/layout"
)

// ErrNotPermitted means that systemd takes no orders from this user.
var ErrNotPermitted = errors.New("systemd does not let this user manage it")

// A Unit is the service that runs one queue manager.
type Unit struct {
	Name string
	// Enabled says that it starts at boot.
	Enabled bool
	bus     *systemd.Conn // nil if this user cannot reach systemd
}

// Find returns the unit of a queue manager, which the caller closes. It returns nil on a host without
// systemd or without the unit, and for a queue manager outside the unit's data root.
func Find(ctx context.Context, qm layout.QueueManager) *Unit {
	if _, err := os.Stat("/run/systemd/system"); err != nil { // the test of sd_booted(3)
		return nil
	}
	u := &Unit{Name: nameOf(qm), Enabled: isWanted(nameOf(qm))}
	bus, err := systemd.NewWithContext(ctx)
	if err != nil {
		if u.Enabled && qm.Root == layout.DefaultRoot {
			return u
		}
		return nil
	}
	u.bus = bus
	properties := u.properties(ctx)
	environment, _ := properties["Environment"].([]string)
	if state, _ := properties["LoadState"].(string); state == "" || state == "not-found" ||
		rootIn(environment) != qm.Root {
		u.Close()
		return nil
	}
	return u
}

func nameOf(qm layout.QueueManager) string {
	return "troika@" + escaping.UnitNameEscape(qm.Name) + ".service"
}

func isWanted(name string) bool {
	// The pattern is well formed.
	links, _ := filepath.Glob("/etc/systemd/system/*.wants/" + strings.ReplaceAll(name, `\`, `\\`))
	return len(links) > 0
}

// Enabled reports that a queue manager in the default data root starts at boot. It does not ask systemd.
func Enabled(qm layout.QueueManager) bool {
	return qm.Root == layout.DefaultRoot && isWanted(nameOf(qm))
}

// rootIn returns the data root of a process that has this environment.
func rootIn(environment []string) layout.Root {
	root := layout.DefaultRoot
	for _, entry := range environment {
		if dir, ok := strings.CutPrefix(entry, layout.RootVariable+"="); ok && dir != "" {
			root = layout.Root(filepath.Clean(dir))
		}
	}
	return root
}

// Close ends the connection to systemd.
func (u *Unit) Close() {
	if u.bus != nil {
		u.bus.Close()
	}
}

// properties is empty if systemd does not answer.
func (u *Unit) properties(ctx context.Context) map[string]any {
	if u.bus == nil {
		return nil
	}
	properties, _ := u.bus.GetAllPropertiesContext(ctx, u.Name)
	return properties
}

// Busy reports that the unit runs, is about to run again, or has not finished stopping.
func (u *Unit) Busy(ctx context.Context) bool {
	state, _ := u.properties(ctx)["ActiveState"].(string)
	return state != "" && state != "inactive" && state != "failed"
}

// A Failure is a start that the instance did not survive.
type Failure struct {
	// Code is the instance's exit code, or zero if it had none.
	Code int
	// Cause is its last status line.
	Cause string
}

func (f *Failure) Error() string { return f.Cause }

// Start returns when the instance is ready. After a *Failure the unit is left stopped.
func (u *Unit) Start(ctx context.Context) error {
	result, err := u.order(ctx, (*systemd.Conn).StartUnitContext)
	if err != nil || result == "done" {
		return err
	}
	properties, failure := u.properties(ctx), &Failure{}
	failure.Cause, _ = properties["StatusText"].(string)
	if failure.Cause == "" {
		failure.Cause = fmt.Sprintf("the result of its start is %q", result)
	}
	if properties["Result"] == "exit-code" {
		code, _ := properties["ExecMainStatus"].(int32)
		failure.Code = int(code)
	}
	_ = u.Stop(ctx) // At worst systemd goes on trying.
	return failure
}

// Stop returns when the unit has stopped. systemd then restarts nothing.
func (u *Unit) Stop(ctx context.Context) error {
	_, err := u.order(ctx, (*systemd.Conn).StopUnitContext)
	return err
}

// order queues a job, and returns its result.
func (u *Unit) order(ctx context.Context,
	job func(*systemd.Conn, context.Context, string, string, chan<- string) (int, error)) (string, error) {
	if u.bus == nil {
		return "", ErrNotPermitted
	}
	done := make(chan string, 1)
	if _, err := job(u.bus, ctx, u.Name, "replace", done); err != nil {
		if refusal, ok := errors.AsType[dbus.Error](err); ok &&
			(strings.HasSuffix(refusal.Name, ".AccessDenied") ||
				strings.HasSuffix(refusal.Name, ".InteractiveAuthorizationRequired")) {
			return "", ErrNotPermitted
		}
		return "", err
	}
	select {
	case result := <-done:
		return result, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
