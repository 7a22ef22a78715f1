package servercmd

import (
	"fmt"
	"io"
	"time"
)

// progressInterval is the least time between two lines of progress.
const progressInterval = time.Second

// A progress counts the bytes that are written to it, and reports them a line at a time.
type progress struct {
	out         io.Writer
	done, total int64
	reported    time.Time
}

func (p *progress) Write(b []byte) (int, error) {
	p.done += int64(len(b))
	if len(b) > 0 && p.total > 0 && (p.done == p.total || time.Since(p.reported) >= progressInterval) {
		p.reported = time.Now()
		fmt.Fprintf(p.out, "%3d%%  %s of %s\n", min(100*p.done/p.total, 100), formatBytes(p.done), formatBytes(p.total))
	}
	return len(b), nil
}
