package admin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mqsc"
)

// A Script is an instance's AutoConfig MQSC, with its inserts replaced.
type Script struct {
	steps []step
	// startsAndStops are the steps for listeners and services, whose effect a failover undoes.
	startsAndStops []step
	mark           catalog.ScriptMark
}

type step struct {
	path string
	mqsc.Statement
}

var startOrStop = regexp.MustCompile(`(?i)^[\s\pZ,]*(START|STA|STOP)[\s\pZ,]+(LISTENER|LSTR|SERVICE)\b`)

// NewScript cuts files, which were read at the given time, into commands.
func NewScript(files []config.File, inserts map[string]string, read time.Time) *Script {
	s, digest := &Script{}, sha256.New()
	for _, file := range files {
		for _, next := range stepsOf(file) {
			next.Text = mqsc.Expand(next.Text, inserts)
			s.steps = append(s.steps, next)
			fmt.Fprintln(digest, next.Text)
			if startOrStop.MatchString(next.Text) {
				s.startsAndStops = append(s.startsAndStops, next)
			}
		}
	}
	s.mark = catalog.ScriptMark{Digest: fmt.Sprintf("%x", digest.Sum(nil)), Read: read.UnixMilli()}
	return s
}

// stepsOf ends with a failing step where a file stops being text.
func stepsOf(file config.File) (steps []step) {
	script := mqsc.NewScript(mqsc.NewLineReader(bytes.NewReader(file.Content)))
	for {
		statement, err := script.Next()
		switch {
		case errors.Is(err, io.EOF) || statement.Ends():
			return steps
		case err != nil:
			cause := &mqsc.SyntaxError{ID: mqsc.IDSyntax, Cause: fmt.Sprintf("The rest of the file cannot be read: %v.", err)}
			return append(steps, step{file.Path, mqsc.Statement{Err: cause}})
		}
		steps = append(steps, step{file.Path, statement})
	}
}

// supersedes reports whether an instance that takes over must run its script. The time keeps one
// that has yet to be restarted from undoing a newer script.
func supersedes(own, last catalog.ScriptMark) bool {
	return last.Digest == "" || own.Digest != last.Digest && own.Read > last.Read
}

// Apply runs a script and logs each command that fails. On a takeover it runs only what starts and
// stops listeners and services, unless the script is newer than the last one that ran to its end.
// It returns early if ctx ends or the queue manager stops.
func (e *Executor) Apply(ctx context.Context, s *Script, takeover bool, log *slog.Logger) {
	run := scriptRunner{e.defs.qm, e.Execute, log}
	if takeover && !supersedes(s.mark, e.defs.self().ScriptMark()) {
		run.steps(ctx, s.startsAndStops)
		return
	}
	log.Info("AMQ8942I: Starting to process the automatic MQSC configuration script.")
	// Clearing the mark has the next active instance run a script again that was left half done.
	run.mark(ctx, catalog.ScriptMark{})
	if run.interrupted(ctx) {
		return
	}
	failures := run.steps(ctx, s.steps)
	if !run.interrupted(ctx) {
		run.mark(ctx, s.mark)
		log.Info(fmt.Sprintf("AMQ8939I: The automatic MQSC configuration script has completed, "+
			"and contained %d command(s), of which %d had errors.", len(s.steps), failures))
	}
}

// A scriptRunner runs AutoConfig's commands, and records how far it has come.
type scriptRunner struct {
	qm      *qmgr.QueueManager
	execute func(context.Context, string) *mqsc.Result
	log     *slog.Logger
}

// mark only warns if it fails, so that a script also runs on a full disk.
func (r scriptRunner) mark(ctx context.Context, mark catalog.ScriptMark) {
	err := r.qm.Update(ctx, catalog.QMgr.Key(r.qm.Name()), func(self *catalog.Object) (*catalog.Object, error) {
		return self.WithScriptMark(mark), nil
	})
	if err != nil && !r.interrupted(ctx) {
		r.log.Warn("The progress of the automatic MQSC configuration script cannot be recorded.", "cause", err)
	}
}

func (r scriptRunner) interrupted(ctx context.Context) bool {
	return ctx.Err() != nil || isClosed(r.qm.Done())
}

func (r scriptRunner) steps(ctx context.Context, steps []step) (failures int) {
	warned := map[string]bool{} // a dump repeats one warning hundreds of times
	for _, next := range steps {
		var result *mqsc.Result
		if next.Err != nil {
			result = next.Err.Result()
		} else {
			result = r.execute(ctx, next.Text)
		}
		if r.interrupted(ctx) {
			return failures
		}
		if result.Outcome != mqsc.Succeeded {
			failures++
			r.log.Error("AMQ8940E: An automatic MQSC command was not successful.", "file", next.path, "line", next.Line, "cause",
				result.Cause())
			continue
		}
		for _, m := range append(result.Messages, next.Warnings...) {
			if strings.HasSuffix(m.ID, "W") && !warned[m.Text] {
				warned[m.Text] = true
				r.log.Warn(m.ID+": "+m.Text, "file", next.path, "line", next.Line)
			}
		}
	}
	return failures
}
