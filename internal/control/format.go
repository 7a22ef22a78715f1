package control

import (
	"fmt"
	"net"
	"time"
)

// FormatLSN writes a log sequence number as MQ does, in four parts of 16 bits.
func FormatLSN(lsn uint64) string {
	return fmt.Sprintf("<%d:%d:%d:%d>", uint16(lsn>>48), uint16(lsn>>32), uint16(lsn>>16), uint16(lsn))
}

// ExtentName is the name of an extent's file.
func ExtentName(number uint64) string { return fmt.Sprintf("S%07d.LOG", number) }

// SyncTimeLayout is the form of MQ's SYNCTIME, which is in UTC.
const SyncTimeLayout = "2006-01-02T15:04:05.000000Z"

// Host is MQ's REPLADDR.
func (m Member) Host() string {
	host, _, _ := net.SplitHostPort(m.Address) // The instance has checked its addresses.
	return host
}

// BacklogKB is MQ's BACKLOG.
func (m Member) BacklogKB() int64 { return (m.BacklogBytes + 1023) >> 10 }

// Health is MQ's HASTATUS.
func (m Member) Health() string {
	switch {
	case !m.ConnectedToActive:
		return "Unknown"
	case m.DiskFull:
		return "Disk full"
	case !m.InSync:
		return "Synchronizing"
	}
	return "Normal"
}

// A Restoration says where a restored queue manager comes from. It is zero for any other.
type Restoration struct {
	Time       time.Time `json:"time"`
	BackupTime time.Time `json:"backupTime"`
	// Held says that remote applications are refused until an administrator releases them.
	Held bool `json:"held"`
}

// Age says in words how old the backup was when it was restored.
func (r Restoration) Age() string {
	const day = 24 * time.Hour
	switch age := max(r.Time.Sub(r.BackupTime), 0); {
	case age >= 2*day:
		return fmt.Sprintf("%d days", age/day)
	case age >= 2*time.Hour:
		return fmt.Sprintf("%d hours", age/time.Hour)
	case age >= 2*time.Minute:
		return fmt.Sprintf("%d minutes", age/time.Minute)
	case age/time.Second == 1:
		return "1 second"
	default:
		return fmt.Sprintf("%d seconds", age/time.Second)
	}
}
