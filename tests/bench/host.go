package main

import (
	"fmt"
	"os"
	"path"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A host is the machine that a run was made on.
type host struct {
	CPU        string  `json:"cpu"`
	Cores      int     `json:"cores"`
	MemoryMB   float64 `json:"memory_mb"`
	Kernel     string  `json:"kernel"`
	FileSystem string  `json:"file_system"`
	// Load is the load average when the run began.
	Load float64 `json:"load"`
}

func describeHost(data string) (host, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(data, &fs); err != nil {
		return host{}, fmt.Errorf("-data %s: %w", data, err)
	}
	if fs.Type == unix.TMPFS_MAGIC {
		return host{}, fmt.Errorf("%s is in memory, where a sync costs nothing: give -data a directory on a disk", data)
	}
	h := host{CPU: runtime.GOARCH, Cores: runtime.NumCPU(), FileSystem: fmt.Sprintf("%#x", fs.Type)}
	if name, ok := map[int64]string{
		unix.EXT4_SUPER_MAGIC: "ext4", unix.XFS_SUPER_MAGIC: "xfs", unix.BTRFS_SUPER_MAGIC: "btrfs",
		unix.OVERLAYFS_SUPER_MAGIC: "overlay",
	}[fs.Type]; ok {
		h.FileSystem = name
	}
	if model, err := field("/proc/cpuinfo", "model name"); err == nil {
		h.CPU = model
	}
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		h.Kernel = "Linux " + unix.ByteSliceToString(name.Release[:])
	}
	var info unix.Sysinfo_t
	err := unix.Sysinfo(&info)
	h.Load = float64(info.Loads[0]) / (1 << unix.SI_LOAD_SHIFT)
	h.MemoryMB = float64(info.Totalram * uint64(info.Unit) >> 20)
	return h, err
}

// field returns the value on the line "name: value" of a file.
func field(file, name string) (string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", file, name)
}

func residentMegabytes(pid int) (float64, error) {
	value, err := field(fmt.Sprintf("/proc/%d/status", pid), "VmRSS")
	if err != nil {
		return 0, err
	}
	kilobytes, err := strconv.ParseFloat(strings.TrimSuffix(value, " kB"), 64)
	return kilobytes / 1024, err
}

// clientVersions returns the versions of Go and of the peers' client libraries.
func clientVersions() map[string]string {
	versions := map[string]string{"go": runtime.Version()}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if name := path.Base(module.Path); name == "nats.go" || name == "amqp091-go" || name == "go-amqp" {
				versions[name] = module.Version
			}
		}
	}
	return versions
}
