package control

import (
	"fmt"
	"time"
)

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
