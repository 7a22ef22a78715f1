// Package control lets commands ask an instance on their host how it is, give it jobs, and tell it
// to end.
//
// Every instance serves its control socket from the moment it holds its lock, whatever its role.
// Any local user may ask for status; all else is for administrators. A connection carries one
// request and one reply, each a JSON object with a version, and a job's output between them. Unknown
// fields are ignored, so only a change of meaning needs a new version.
package control

import "time"

const (
	protocolVersion = 1
	// maxMessage bounds a request or a reply, in bytes.
	maxMessage = 64 << 10
)

type request struct {
	Version int    `json:"version"`
	Verb    string `json:"verb"`
	Stop    Stop   `json:"stop,omitzero"`
	Job     Job    `json:"job,omitzero"`
}

const (
	verbStatus = "status"
	verbStop   = "stop"
	verbJob    = "job"
)

type reply struct {
	Version int      `json:"version"`
	Refusal *Refusal `json:"refusal,omitempty"`
	Status  Status   `json:"status,omitzero"`
}

// A State is what dspmq shows as STATUS.
type State string

// The states of an instance.
const (
	Starting           State = "Starting"
	Running            State = "Running"
	Replica            State = "Replica"
	Standby            State = "Running as standby"
	Elsewhere          State = "Running elsewhere"
	Quiescing          State = "Quiescing"
	EndingImmediately  State = "Ending immediately"
	EndingPreemptively State = "Ending pre-emptively"
	EndedNormally      State = "Ended normally"
	EndedImmediately   State = "Ended immediately"
	EndedPreemptively  State = "Ended pre-emptively"
	EndedUnexpectedly  State = "Ended unexpectedly"
	NotAvailable       State = "Status not available"
)

// Ending reports whether the instance has been told to end and has not yet done so.
func (s State) Ending() bool {
	return s == Quiescing || s == EndingImmediately || s == EndingPreemptively
}

// Ended reports whether no process runs the instance.
func (s State) Ended() bool {
	return s == EndedNormally || s == EndedImmediately || s == EndedPreemptively || s == EndedUnexpectedly
}

// Status describes an instance. One that has ended has only State and Instance.
type Status struct {
	// State is Running only while the instance is active and takes applications.
	State State `json:"state"`
	// Instance is its name in a Native HA group, and is empty for a single instance.
	Instance string `json:"instance,omitempty"`
	PID      int    `json:"pid,omitempty"`
	// Release is that of the process, which may no longer be the installed one.
	Release string `json:"release,omitempty"`
	// Ports are those of qm.ini as the process read it, each as host:port.
	Ports []string `json:"ports,omitempty"`
	// Role is Active, Replica or Unknown.
	Role   string `json:"role,omitempty"`
	InSync bool   `json:"inSync,omitempty"`
	// Quorum counts the instances that are in sync.
	Quorum int    `json:"quorum,omitempty"`
	LSN    uint64 `json:"lsn,omitempty"`
	// Waiting says what keeps the instance from its group, if anything does.
	Waiting string   `json:"waiting,omitempty"`
	Members []Member `json:"members,omitempty"`
	// Active names the active instance of a group, if one is known.
	Active string `json:"active,omitempty"`
	// Elections holds the latest changes of the active instance, oldest first.
	Elections []Election  `json:"elections,omitempty"`
	Log       Log         `json:"log,omitzero"`
	Restored  Restoration `json:"restored,omitzero"`
	// StandbyPermitted is true of a multi-instance queue manager. dspmq finds the hosts from its locks.
	StandbyPermitted        bool   `json:"standbyPermitted,omitempty"`
	ActiveHost, StandbyHost string `json:"-"`
}

// An Election is one change of the active instance.
type Election struct {
	Term uint64    `json:"term"`
	Time time.Time `json:"time"`
	// From is empty when the new active knew of none before it.
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
}

// Log says how an instance's log uses its disk.
type Log struct {
	// RestartExtent is the oldest extent that a restart replays, and FirstExtent the oldest of all.
	FirstExtent   uint64 `json:"firstExtent"`
	RestartExtent uint64 `json:"restartExtent"`
	CurrentExtent uint64 `json:"currentExtent"`
	// RestartBytes is the log that has been written since the last checkpoint.
	RestartBytes int64 `json:"restartBytes"`
	// LiveBytes is the size of the messages and definitions, and DiskBytes that of the files.
	LiveBytes int64 `json:"liveBytes"`
	DiskBytes int64 `json:"diskBytes"`
	Full      bool  `json:"full"`
}

// A Member is what an instance knows of one instance of its group.
type Member struct {
	Name string `json:"name"`
	// Address is its replication address, as host:port.
	Address           string    `json:"address"`
	Role              string    `json:"role"`
	Connected         bool      `json:"connected"`
	ConnectedToActive bool      `json:"connectedToActive"`
	InSync            bool      `json:"inSync"`
	DiskFull          bool      `json:"diskFull"`
	BacklogBytes      int64     `json:"backlogBytes"`
	LSN               uint64    `json:"lsn"`
	SyncTime          time.Time `json:"syncTime,omitzero"`
	SeenTime          time.Time `json:"seenTime,omitzero"`
}

// An Urgency says how long an ending instance waits for its applications.
type Urgency int

// The urgencies. A later request can only raise the urgency of a stop.
const (
	// Controlled waits until the applications have disconnected.
	Controlled Urgency = iota
	// Immediate lets calls in progress finish and fails later ones.
	Immediate
	// Preemptive waits for nothing.
	Preemptive
)

// Stop asks an instance to end.
type Stop struct {
	Urgency Urgency `json:"urgency"`
	// Reconnect tells reconnectable clients to reconnect rather than end.
	Reconnect bool `json:"reconnect,omitempty"`
	// SwitchOver has the active instance hand over to a replica. It implies Reconnect.
	SwitchOver bool `json:"switchOver,omitempty"`
	// ReplicaOnly refuses to end the active instance.
	ReplicaOnly bool `json:"replicaOnly,omitempty"`
	// Target is the time after which a controlled stop turns immediate. Zero means never.
	Target time.Duration `json:"targetNanoseconds,omitempty"`
	// Preempt makes it turn pre-emptive instead.
	Preempt bool `json:"preempt,omitempty"`
}

// A Refusal is an instance's reason for not doing what was asked.
type Refusal struct {
	Kind    RefusalKind `json:"kind"`
	Message string      `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// A RefusalKind lets a command choose its exit code.
type RefusalKind string

// The kinds of refusal.
const (
	BadRequest   RefusalKind = "bad-request"
	NotPermitted RefusalKind = "not-permitted"
	NoSwitchOver RefusalKind = "no-switch-over"
	NotAReplica  RefusalKind = "not-a-replica"
	IsStandby    RefusalKind = "is-standby"
	BreaksQuorum RefusalKind = "breaks-quorum"
	// NotNow means that the state of the instance or its group rules the job out.
	NotNow  RefusalKind = "not-now"
	Damaged RefusalKind = "damaged"
	NoMatch RefusalKind = "no-match"
	Failed  RefusalKind = "failed"
)
