package ha

import (
	"time"

	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
)

// A Role is what an instance is doing in its group.
type Role string

// The roles. An instance is Unknown while it has no group or cannot be reached.
const (
	Active  Role = "Active"
	Replica Role = "Replica"
	Unknown Role = "Unknown"
)

// Status is one instance's view of itself and its group. Only the active's view is authoritative.
type Status struct {
	// ID identifies the queue manager on all its instances. It is empty until the group has formed.
	ID       string
	Instance string
	Role     Role
	// ActiveInstance names the active instance, if one is known.
	ActiveInstance string
	InSync         bool
	// Quorum counts the instances that are in sync, the active included.
	Quorum int
	// LSN is the last record applied here.
	LSN LSN
	// Waiting says what keeps the instance from its group, if anything does.
	Waiting string
	// Members holds the configured instances in their order, this one included.
	Members []MemberStatus
	// Elections holds the latest changes of the active instance, oldest first.
	Elections []Election
	Log       LogUse
}

// LogUse says how an instance's log uses its disk.
type LogUse = storage.Use

// An Election is one change of the active instance.
type Election = peer.Election

// MemberStatus is what one instance knows of another.
type MemberStatus struct {
	Member
	Role Role
	// Connected says that this instance reaches it.
	Connected bool
	// ConnectedToActive says that it is the active or follows it.
	ConnectedToActive bool
	InSync            bool
	DiskFull          bool
	// Unfit is what it last gave to SetUnfit.
	Unfit string
	// BacklogBytes is how much log it lacks.
	BacklogBytes int64
	// LSN is the last record that it has applied.
	LSN LSN
	// SyncTime is when it was last in sync, and SeenTime when it was last heard from.
	SyncTime, SeenTime time.Time
}
