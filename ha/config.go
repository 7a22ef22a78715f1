package ha

import (
	"context"
	"log/slog"
	"time"

	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/internal/pki"
)

// DefaultHeartbeatTimeout is the shortest timeout at which a loaded group holds no needless
// election.
const DefaultHeartbeatTimeout = 500 * time.Millisecond

// Config describes one instance. The caller has validated it.
type Config struct {
	QueueManager string
	// Instance names this instance among Members. It is empty for a single instance.
	Instance string
	// Members lists the three instances of a Native HA group, and is empty for a single instance.
	Members []Member
	// ListenAddress overrides the local member's Address as the place to listen for peers.
	ListenAddress string
	// Dir holds the log. Nothing else writes there.
	Dir string
	// ExtentPages is the size of an extent in 4 KB pages, fixed at creation.
	ExtentPages int
	// PrimaryExtents are made ahead of need, and SecondaryExtents more may be added. Together they
	// bound open units of work and the log that is held for a lagging replica.
	PrimaryExtents, SecondaryExtents int
	// HeartbeatTimeout is how long a replica waits in silence before it calls an election.
	// Zero means DefaultHeartbeatTimeout.
	HeartbeatTimeout time.Duration
	// Keys holds this instance's credential, or is nil for replication without TLS.
	Keys       *pki.Holder
	CipherSpec pki.CipherSpec
	// AllowPlainText lets an instance that has Keys work with peers that have none.
	AllowPlainText bool
	// Refresh, if set, is called when another instance calls RefreshPeers.
	Refresh func() error
	// Answer, if set, answers another instance's Ask with what encoding/json can encode.
	Answer func(ctx context.Context, question string) (any, error)
	// Synced, if set, is told how long each write of the log took, and Committed how long each of
	// this instance's entries took to reach a majority. They must not block.
	Synced, Committed func(time.Duration)
	Logger            *slog.Logger

	fs disk.FS
	// fence is set by Fence.Take.
	fence *Fence
}

// A Member is one configured instance of a group.
type Member struct {
	Name string
	// Address is where it listens for replication, as host:port.
	Address string
}

// A MismatchError says that a peer does not belong with this instance, so that the caller can
// point at the setting to correct.
type MismatchError struct {
	// Member is the configured instance whose address gave the wrong answer.
	Member string
	// ExtentPages is true when the two differ in nothing but the extent size.
	ExtentPages bool
	// Cause says what differs and what to do.
	Cause string
}

func (e *MismatchError) Error() string { return e.Cause }
