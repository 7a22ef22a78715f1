package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/version"
)

// programPatience leaves the rest of a survey time to reach the instance that has asked for it.
const programPatience = 3 * time.Second

// A program is the one that an instance's next start runs.
type program struct {
	release string
	// highest is the format level that it reads.
	highest uint64
	// replaced says that it is not the program of this process.
	replaced bool
	err      error
}

// installed asks the file from which this process was started, if that has been replaced since.
func installed(ctx context.Context, subject Subject) program {
	path, err := os.Executable()
	if err != nil || isThisProgram(path) {
		return program{release: version.Number, highest: subject.Format.Highest}
	}
	ctx, cancel := context.WithTimeout(ctx, programPatience)
	defer cancel()
	ask := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Args[0], cmd.Env = "troika", []string{}
		output, err := cmd.Output()
		return strings.TrimSpace(string(output)), err
	}
	next := program{replaced: true}
	if next.release, next.err = ask("dspmqver", "-b", "-f", "2"); next.err != nil {
		return next
	}
	level, err := ask("format", "--reads")
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.Exited() {
		level = "1" // Only releases that read no other level lack the flag.
	}
	next.highest, next.err = strconv.ParseUint(level, 10, 64)
	return next
}

func isThisProgram(path string) bool {
	running, err := os.Stat("/proc/self/exe")
	if err != nil {
		return true
	}
	file, err := os.Stat(path)
	return err == nil && os.SameFile(running, file)
}

func (s *Survey) checkRelease(subject Subject, next program) {
	const setting = "installed release"
	switch level := max(subject.Format.Level, installer.RecordedLevel(subject.Paths)); {
	case next.err != nil:
		s.fault(setting, "the program has been replaced, and the new one does not run: "+next.err.Error(),
			"install Troika again before the instance is restarted")
	case next.highest < level:
		s.fault(setting,
			fmt.Sprintf("the next start will fail: %s is installed, which reads format level %d, and the log has level %d",
				next.release, next.highest, level),
			"install a release that reads that level, and do not restart the instance until then")
	case next.replaced && next.release != version.Number:
		s.advise(setting, fmt.Sprintf("%s is installed, and the instance runs %s", next.release, version.Number),
			"restart the instance when troika ha safe-to-stop agrees")
	}
}
