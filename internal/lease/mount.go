package lease

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// RightOptions are the options with which to mount shared storage.
const RightOptions = "vers=4.2,hard"

// shortestLease is the least that an NFS server grants.
const shortestLease = 10 * time.Second

// A Mount is the file system in which a directory lies.
type Mount struct {
	Point, Type string
	Options     map[string]string
	// Lease is how long the server keeps the locks of a silent host. It is zero unless this is NFS.
	Lease time.Duration
}

// MountOf finds the file system of a directory.
func MountOf(dir string) (Mount, error) {
	var stat unix.Stat_t
	// The dot sets off an automount.
	if err := unix.Stat(dir+"/.", &stat); err != nil {
		return Mount{}, &os.PathError{Op: "stat", Path: dir, Err: err}
	}
	mounts, err := procfs.GetMounts()
	if err != nil {
		return Mount{}, fmt.Errorf("the mount of %s cannot be checked: %w", dir, err)
	}
	device := fmt.Sprintf("%d:%d", unix.Major(stat.Dev), unix.Minor(stat.Dev))
	for _, info := range mounts {
		if info.MajorMinorVer != device {
			continue
		}
		m := Mount{Point: info.MountPoint, Type: info.FSType, Options: info.SuperOptions}
		if m.NFS() {
			stats, _ := os.ReadFile("/proc/self/mountstats") // The shortest lease is a safe guess.
			m.Lease = leaseIn(string(stats), m.Point)
		}
		return m, nil
	}
	// Only local file systems, such as btrfs, have devices that are not listed.
	return Mount{Point: dir, Type: "local"}, nil
}

var leaseTime = regexp.MustCompile(`\blease_time=(\d{1,6})\b`)

// leaseIn finds a mount's lease in the text of mountstats, where procfs passes over it.
func leaseIn(stats, point string) time.Duration {
	for device := range strings.SplitSeq("\n"+stats, "\ndevice ") {
		if match := leaseTime.FindStringSubmatch(device); match != nil && strings.Contains(device, " mounted on "+point+" with ") {
			seconds, _ := strconv.Atoi(match[1]) // They are digits.
			return max(time.Duration(seconds)*time.Second, shortestLease)
		}
	}
	return shortestLease
}

// NFS reports whether the file system is NFS, of any version.
func (m Mount) NFS() bool { return m.Type == "nfs" || m.Type == "nfs4" }

// Check returns an error if hosts cannot safely share a queue manager through this mount.
func (m Mount) Check() error {
	if !m.NFS() {
		return nil
	}
	var faults []string
	if version := m.Options["vers"]; !strings.HasPrefix(version, "4") {
		faults = append(faults, fmt.Sprintf("vers=%s has no leases, so a dead host keeps its locks", version))
	}
	for _, bad := range []struct{ option, why string }{
		{"soft", "lets a write fail and still arrive later"},
		{"softerr", "lets a write fail and still arrive later"},
		{"nolock", "hides each host's locks from the other"},
		{"nocto", "lets a host read stale data after a takeover"},
	} {
		if _, set := m.Options[bad.option]; set {
			faults = append(faults, bad.option+" "+bad.why)
		}
	}
	if local, set := m.Options["local_lock"]; set && local != "none" {
		faults = append(faults, fmt.Sprintf("local_lock=%s hides each host's locks from the other", local))
	}
	if faults == nil {
		return nil
	}
	return &MountError{m.Point, faults}
}

// A MountError says why a mount is unfit.
type MountError struct {
	Point  string
	Faults []string
}

func (e *MountError) Error() string {
	return fmt.Sprintf("the NFS mount %s is not safe for a queue manager: %s. Mount it with -o %s (or vers=4.1 or 4.0), "+
		"and without soft, nolock, nocto and local_lock", e.Point, strings.Join(e.Faults, "; "), RightOptions)
}

// CheckMounts checks the mounts of directories, and returns the lease of the first, which holds the locks.
func CheckMounts(dirs ...string) (lease time.Duration, err error) {
	for i, dir := range dirs {
		m, err := MountOf(dir)
		if err == nil {
			err = m.Check()
		}
		if err != nil {
			return 0, err
		}
		if i == 0 {
			lease = m.Lease
		}
	}
	return lease, nil
}
