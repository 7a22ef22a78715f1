package localgroup

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

var stoppedThread = regexp.MustCompile(`(?m)^State:\s[Tt]`)

// AwaitFrozen waits until a process has acted on SIGSTOP, or is gone. The kernel hands the signal to
// one thread, and the others run on for as long as that one waits for the disk or for a processor.
func AwaitFrozen(pid int) {
	for !frozenOrGone(pid) {
		time.Sleep(time.Millisecond)
	}
}

// Once one thread has stopped, no other returns to the program's code.
func frozenOrGone(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid)) // The pattern is sound.
	for _, path := range threads {
		if status, err := os.ReadFile(path); err == nil && stoppedThread.Match(status) {
			return true
		}
	}
	return len(threads) == 0
}
