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

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mqsc"
)

// A Script is an instance's AutoConfig MQSC, with its inserts replaced.
type Script struct {
	steps []step
	// switches are the steps that start and stop listeners and services, which last for one tenure.
	switches []step
	mark     catalog.ScriptMark
}

type step struct {
	path string
	mqsc.Statement
}

var switchPattern = regexp.MustCompile(`(?i)^[\s\pZ,]*(START|STA|STOP)[\s\pZ,]+(LISTENER|LSTR|SERVICE)\b`)

// NewScript cuts files, which were read at the given time, into commands.
func NewScript(files []config.File, inserts map[string]string, read time.Time) *Script {
	s, digest := &Script{}, sha256.New()
	for _, file := range files {
		for _, next := range stepsOf(file) {
			next.Text = mqsc.Expand(next.Text, inserts)
			s.steps = append(s.steps, next)
			fmt.Fprintln(digest, next.Text)
			if switchPattern.MatchString(next.Text) {
				s.switches = append(s.switches, next)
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
// It returns early if ctx or the tenure ends.
func (e *Executor) Apply(ctx context.Context, s *Script, takeover bool, log *slog.Logger) {
	if takeover && !supersedes(s.mark, e.self().ScriptMark()) {
		e.runSteps(ctx, s.switches, log)
		return
	}
	log.Info("AMQ8942I: Starting to process the automatic MQSC configuration script.")
	// Without a mark, whoever takes over from a script that is half done runs it again.
	if !e.markScript(ctx, catalog.ScriptMark{}, log) {
		return
	}
	if failures, finished := e.runSteps(ctx, s.steps, log); finished {
		e.markScript(ctx, s.mark, log)
		log.Info(fmt.Sprintf("AMQ8939I: The automatic MQSC configuration script has completed, and contained %d command(s), of which %d had errors.",
			len(s.steps), failures))
	}
}

// markScript reports whether the script may go on, which it may without its mark on a full disk.
func (e *Executor) markScript(ctx context.Context, mark catalog.ScriptMark, log *slog.Logger) bool {
	err := e.qm.Update(ctx, catalog.QMgr.Key(e.qm.Name()), func(self *catalog.Object) (*catalog.Object, error) {
		return self.WithScriptMark(mark), nil
	})
	if err != nil && !e.over(ctx) {
		log.Warn("The progress of the automatic MQSC configuration script cannot be recorded.", "cause", err)
	}
	return !e.over(ctx)
}

func (e *Executor) over(ctx context.Context) bool {
	select {
	case <-e.qm.Done():
		return true
	default:
		return ctx.Err() != nil
	}
}

func (e *Executor) runSteps(ctx context.Context, steps []step, log *slog.Logger) (failures int, finished bool) {
	warned := map[string]bool{} // a dump repeats one warning hundreds of times
	for _, next := range steps {
		var result *mqsc.Result
		if next.Err != nil {
			result = next.Err.Result()
		} else {
			result = e.Execute(ctx, next.Text)
		}
		if e.over(ctx) {
			return failures, false
		}
		if result.Outcome != mqsc.Succeeded {
			failures++
			log.Error("AMQ8940E: An automatic MQSC command was not successful.", "file", next.path, "line", next.Line, "cause", result.Cause())
			continue
		}
		for _, m := range append(result.Messages, next.Warnings...) {
			if strings.HasSuffix(m.ID, "W") && !warned[m.Text] {
				warned[m.Text] = true
				log.Warn(m.ID+": "+m.Text, "file", next.path, "line", next.Line)
			}
		}
	}
	return failures, true
}
