package ha

import (
	"context"
	"io"
	"log/slog"

	"github.com/hashicorp/go-hclog"
)

// raftLogger passes raft's own messages on at debug level. They repeat several times a second while
// a peer is down, and this package logs what an operator needs to know.
func raftLogger(logger *slog.Logger) hclog.Logger {
	options := &hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard}
	if logger.Enabled(context.Background(), slog.LevelDebug) {
		options.Level, options.DisableTime = hclog.Debug, true
		options.Output = slog.NewLogLogger(logger.Handler(), slog.LevelDebug).Writer()
	}
	return hclog.New(options)
}
