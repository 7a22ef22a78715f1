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
	// The trailing dot triggers an automount.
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
	return unlisted(dir)
}

// localMagic names the local file systems by the numbers that statfs gives.
var localMagic = map[uint32]string{
	unix.BTRFS_SUPER_MAGIC: "btrfs", unix.BCACHEFS_SUPER_MAGIC: "bcachefs", unix.EXT4_SUPER_MAGIC: "ext4",
	unix.XFS_SUPER_MAGIC: "xfs", unix.TMPFS_MAGIC: "tmpfs", unix.OVERLAYFS_SUPER_MAGIC: "overlay", 0x2fc12fc1: "zfs",
}

// unlisted describes a directory whose device is not among the mounts, as in a subvolume or a chroot.
// Its options are unknown, so only a local file system will do.
func unlisted(dir string) (Mount, error) {
	var volume unix.Statfs_t
	if err := unix.Statfs(dir, &volume); err != nil {
		return Mount{}, &os.PathError{Op: "statfs", Path: dir, Err: err}
	}
	kind, local := localMagic[uint32(volume.Type)]
	if !local {
		return Mount{}, fmt.Errorf("the mount of %s cannot be checked: it is not in /proc/self/mountinfo", dir)
	}
	return Mount{Point: dir, Type: kind}, nil
}

var leaseTime = regexp.MustCompile(`\blease_time=(\d{1,6})\b`)

// leaseIn finds a mount's lease in the text of mountstats, which the procfs package does not parse.
func leaseIn(stats, point string) time.Duration {
	for device := range strings.SplitSeq("\n"+stats, "\ndevice ") {
		if match := leaseTime.FindStringSubmatch(device); match != nil &&
			strings.Contains(device, " mounted on "+point+" with ") {
			seconds, _ := strconv.Atoi(match[1]) // They are digits.
			return max(time.Duration(seconds)*time.Second, shortestLease)
		}
	}
	return shortestLease
}

// NFS reports whether the file system is NFS, of any version.
func (m Mount) NFS() bool { return m.Type == "nfs" || m.Type == "nfs4" }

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
