package errlog

import (
	"log/slog"
	"regexp"
	"strings"

	"github.com/coreos/go-systemd/v22/journal"
)

// UseJournal sends the console's copy of each entry to the journal instead, with its fields, if that
// is where standard error goes. Call it before the log is used.
func (l *Log) UseJournal() {
	if connected, _ := journal.StderrIsJournalStream(); connected {
		l.journal = journal.Send
	}
}

var messageNumber = regexp.MustCompile(`^AMQ\d{4}[A-Z]`)

// sendToJournal reports whether the journal has taken the entry.
func (l *Log) sendToJournal(record slog.Record, text string) bool {
	if l.journal == nil {
		return false
	}
	fields := map[string]string{}
	record.Attrs(func(attr slog.Attr) bool {
		fields[fieldName(attr.Key)] = escape(attr.Value.Resolve().String())
		return true
	})
	fields["SYSLOG_IDENTIFIER"], fields["TROIKA_QMGR"] = "troika", l.queueManager
	if number := messageNumber.FindString(record.Message); number != "" {
		fields["TROIKA_MESSAGE"] = number
	}
	priority := journal.PriInfo
	if record.Level >= slog.LevelError {
		priority = journal.PriErr
	} else if record.Level >= slog.LevelWarn {
		priority = journal.PriWarning
	}
	return l.journal(text, priority, fields) == nil
}

// fieldName spells a key in the characters that the journal allows.
func fieldName(key string) string {
	return "TROIKA_" + strings.Map(func(c rune) rune {
		if 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			return c
		}
		return '_'
	}, strings.ToUpper(key))
}
