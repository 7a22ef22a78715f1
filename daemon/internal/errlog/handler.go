// Package errlog writes an instance's error log, AMQERR01.LOG, in the form that MQ administrators
// read. Whatever a message holds, it stays on its own line and cannot pass for another entry. The
// log takes at most three files of a set size, and a log that cannot be written stops nothing.
package errlog

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/coreos/go-systemd/v22/journal"

	"github.com/troika-mq/troika/internal/version"
)

// maxText bounds a message and each of its values, in bytes.
const maxText = 2048

// A Log is an error log, with a one-line copy of each entry on a console.
type Log struct {
	origin       string // the header lines that every entry shares
	queueManager string
	journal      func(string, journal.Priority, map[string]string) error // nil outside systemd

	mu      sync.Mutex
	file    file
	console io.Writer
}

// Open opens the error log at path, which ends in 01.LOG. console may be io.Discard.
func Open(path, queueManager string, maxSize int64, console io.Writer) (*Log, error) {
	account := strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		account = current.Username
	}
	host, _ := os.Hostname() // An entry does without.
	l := &Log{file: file{path: path, maxSize: maxSize}, console: console, queueManager: queueManager}
	l.origin = fmt.Sprintf("Process(%d) User(%s) Program(troika)\n%sHost(%s) VRMF(%s) QMgr(%s)",
		os.Getpid(), escape(account), indent, escape(host), version.Number, queueManager)
	return l, l.file.open()
}

// Logger returns a logger that writes entries of level Info and above.
func (l *Log) Logger() *slog.Logger { return slog.New(handler{log: l}) }

// Close closes the file.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.close()
}

const indent = "                    "

var rule = strings.Repeat("-", 79)

type handler struct {
	log    *Log
	attrs  string // formatted already
	prefix string // the open groups, each with a dot
}

func (handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.attrs += format(h.prefix, attr)
	}
	return h
}

func (h handler) WithGroup(name string) slog.Handler {
	h.prefix += name + "."
	return h
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	text := escape(record.Message) + h.attrs
	record.Attrs(func(attr slog.Attr) bool {
		text += format(h.prefix, attr)
		return true
	})
	utc := record.Time.UTC().Format("2006-01-02T15:04:05.000Z")
	entry := fmt.Sprintf("%s - %s\n%sTime(%s) Severity(%s)\n\n%s\n%s\n",
		record.Time.Format("01/02/06 15:04:05"), h.log.origin, indent, utc, severity(record.Level), text, rule)

	h.log.mu.Lock()
	defer h.log.mu.Unlock()
	if !h.log.sendToJournal(record, text) {
		fmt.Fprintf(h.log.console, "%s %s %s\n", utc, severity(record.Level)[:1], text)
	}
	return h.log.file.write(entry)
}

func severity(level slog.Level) string {
	switch {
	case level >= slog.LevelError:
		return "Error"
	case level >= slog.LevelWarn:
		return "Warning"
	}
	return "Information"
}

// format writes an attribute as " key(value)".
func format(prefix string, attr slog.Attr) string {
	value := attr.Value.Resolve()
	if value.Kind() == slog.KindGroup {
		if attr.Key != "" {
			prefix += attr.Key + "."
		}
		var text strings.Builder
		for _, member := range value.Group() {
			text.WriteString(format(prefix, member))
		}
		return text.String()
	}
	if attr.Key == "" {
		return ""
	}
	return " " + escape(prefix+attr.Key) + "(" + escape(value.String()) + ")"
}

// escape spells out all that a terminal would not show as it is.
func escape(text string) string {
	if len(text) > maxText {
		text = text[:maxText] + "..."
	}
	var out strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(c) && c != utf8.RuneError {
			out.WriteRune(c)
		} else {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return out.String()
}
