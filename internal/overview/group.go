// Package overview is a queue manager at a glance, as plain data: what troika status and troika ha
// status print, and what the web console draws. Scripts rely on its JSON, so fields are only ever
// added. It holds no secret and no part of a message.
package overview

import (
	"cmp"
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
)

// An Overview is one instance's view of its queue manager.
type Overview struct {
	Group
	// Work is nil when no active instance has answered, and Missing then says why.
	Work    *Work  `json:"work"`
	Missing string `json:"missing,omitempty"`
}

// A Health is the one word for a queue manager.
type Health string

// The words.
const (
	Healthy      Health = "healthy"
	Degraded     Health = "degraded"
	Unavailable  Health = "unavailable"
	Held         Health = "held"
	Stopped      Health = "stopped"
	Unresponsive Health = "unresponsive"
)

// Meaning says what the word stands for.
func (h Health) Meaning() string {
	return map[Health]string{
		Healthy:      "every instance is in sync and has room",
		Degraded:     "it serves, but an instance is not in sync or its disk is full",
		Unavailable:  "this instance knows of no active one",
		Held:         "it was restored, and refuses remote applications until troika release",
		Stopped:      "this host's instance is not running",
		Unresponsive: "this host's instance does not answer",
	}[h]
}

func healthOf(s control.Status) Health {
	unhealthy := func(m control.Member) bool { return !m.InSync || m.DiskFull }
	switch {
	case s.State.Ended(), s.State == control.Elsewhere:
		return Stopped
	case s.State == control.NotAvailable:
		return Unresponsive
	case s.State != control.Running && (s.Active == "" || s.Active == s.Instance):
		return Unavailable
	case s.Restored.Held:
		return Held
	case s.Log.Full || slices.ContainsFunc(s.Members, unhealthy):
		return Degraded
	}
	return Healthy
}

// stateOf is the one word for an instance.
func stateOf(m control.Member) string {
	switch {
	case m.Role == "Active":
		return "active"
	case m.InSync:
		return "in-sync"
	case m.ConnectedToActive:
		return "catching-up"
	case m.Connected:
		return "waiting"
	}
	return "unreachable"
}

// A Group is the instances of a queue manager. A single instance lists none.
type Group struct {
	Version      int        `json:"version"`
	QueueManager string     `json:"queueManager"`
	Health       Health     `json:"health"`
	Instance     string     `json:"instance"`
	Active       string     `json:"active"`
	Waiting      string     `json:"waiting"`
	Log          Log        `json:"log"`
	Restored     Restored   `json:"restored,omitzero"`
	Instances    []Instance `json:"instances"`
	Elections    []Election `json:"elections"` // the latest first
}

// Log is the answering instance's use of its disk.
type Log struct {
	LiveBytes int64 `json:"liveBytes"`
	DiskBytes int64 `json:"diskBytes"`
	DiskFull  bool  `json:"diskFull"`
}

// Restored says that the queue manager came from a backup.
type Restored struct {
	Time       time.Time `json:"time"`
	BackupTime time.Time `json:"backupTime"`
	Held       bool      `json:"held"`
}

// An Instance is one member of the group.
type Instance struct {
	Name         string    `json:"name"`
	State        string    `json:"state"`
	Address      string    `json:"address"`
	BacklogBytes int64     `json:"backlogBytes"`
	DiskFull     bool      `json:"diskFull"`
	LastHeard    time.Time `json:"lastHeard,omitzero"`
}

// An Election is one change of the active instance.
type Election struct {
	Term   uint64    `json:"term"`
	Time   time.Time `json:"time"`
	From   string    `json:"from"`
	To     string    `json:"to"`
	Reason string    `json:"why"`
}

// GroupOf sums up an instance's status.
func GroupOf(name string, s control.Status) Group {
	g := Group{
		Version: 1, QueueManager: name, Health: healthOf(s), Instance: s.Instance, Active: s.Active, Waiting: s.Waiting,
		Log: Log{s.Log.LiveBytes, s.Log.DiskBytes, s.Log.Full}, Restored: Restored(s.Restored),
		Instances: []Instance{}, Elections: []Election{},
	}
	if s.State == control.Starting {
		g.Waiting = cmp.Or(g.Waiting, "it is recovering its log")
	}
	for _, m := range s.Members {
		g.Instances = append(g.Instances,
			Instance{m.Name, stateOf(m), config.FormatAddress(m.Address), m.BacklogBytes, m.DiskFull, m.SeenTime.UTC()})
	}
	for _, e := range slices.Backward(s.Elections) {
		g.Elections = append(g.Elections, Election(e))
	}
	return g
}
