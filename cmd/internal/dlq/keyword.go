package dlq

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/typographic"
)

var controlKeywords = map[string]func(t *Table, value string) error{
	"INPUTQ":  func(t *Table, value string) error { return setName(&t.Queue, value) },
	"INPUTQM": func(t *Table, value string) error { return setName(&t.QueueManager, value) },
	"RETRYINT": func(t *Table, value string) error {
		n, err := number(value, 0)
		t.retryInterval = time.Duration(n) * time.Second
		return err
	},
	"WAIT": func(t *Table, value string) error {
		n, err := number(value, 0)
		t.wait = time.Duration(n) * time.Second
		if err == nil {
			return nil
		}
		forever, err := choose(value, "YES", "NO")
		if err != nil {
			return errors.New("give YES, NO or a number of seconds")
		}
		if forever {
			t.wait = client.WaitForever
		}
		return nil
	},
}

var ruleKeywords = map[string]func(r *rule, value string) error{
	"APPLIDAT": textPattern(mq.ApplIdentityDataLength, func(l *deadLetter) string { return l.AppIdentityData }),
	"APPLNAME": textPattern(mq.ApplNameLength, func(l *deadLetter) string { return l.PutAppName }),
	"DESTQ":    namesPattern(func(l *deadLetter) string { return l.header.Queue }),
	"DESTQM":   namesPattern(func(l *deadLetter) string { return l.header.QueueManager }),
	"FORMAT":   textPattern(mq.FormatLength, func(l *deadLetter) string { return l.original.Format }),
	"REPLYQ":   namesPattern(func(l *deadLetter) string { return l.ReplyToQueue }),
	"REPLYQM":  namesPattern(func(l *deadLetter) string { return l.ReplyToQueueManager }),
	"USERID":   textPattern(mq.UserIDLength, func(l *deadLetter) string { return l.UserID }),
	"APPLTYPE": numberPattern(func(l *deadLetter) int { return l.PutAppType }, "MQAT_UNIX", "MQAT_"),
	"FEEDBACK": numberPattern(func(l *deadLetter) int { return l.Feedback }, "MQFB_COA", "MQFB_", "MQRC"),
	"MSGTYPE":  numberPattern(func(l *deadLetter) int { return int(l.Type) }, "MQMT_REQUEST", "MQMT_"),
	"PERSIST":  numberPattern(persistence, "MQPER_PERSISTENT", "MQPER_"),
	"REASON":   numberPattern(func(l *deadLetter) int { return int(l.header.Reason) }, "MQRC_Q_FULL", "MQRC", "MQFB_"),

	"ACTION": func(r *rule, value string) error {
		if r.action = action(strings.ToUpper(value)); !slices.Contains([]action{discard, ignore, retry, forward}, r.action) {
			return errors.New("give DISCARD, IGNORE, RETRY or FWD")
		}
		return nil
	},
	"FWDQ":   func(r *rule, value string) error { return setName(&r.queue, value, "&DESTQ", "&REPLYQ") },
	"FWDQM":  func(r *rule, value string) error { return setName(&r.queueManager, value, "&DESTQM", "&REPLYQM") },
	"HEADER": func(r *rule, value string) (err error) { r.dropHeader, err = choose(value, "NO", "YES"); return err },
	"PUTAUT": func(r *rule, value string) (err error) { r.asSender, err = choose(value, "CTX", "DEF"); return err },
	"RETRY":  func(r *rule, value string) (err error) { r.attempts, err = number(value, 1); return err },
}

func ruleKeywordList() string { return strings.Join(slices.Sorted(maps.Keys(ruleKeywords)), ", ") }

func persistence(l *deadLetter) int {
	if l.Persistence == client.Persistent {
		return mq.Persistent
	}
	return mq.NotPersistent
}

var namePattern = regexp.MustCompile(`^[\w./%]{0,48}$`)

func setName(name *string, value string, inserts ...string) error {
	if !namePattern.MatchString(value) && !slices.Contains(inserts, value) {
		return errors.New(
			strings.Join(append([]string{"give a name of up to 48 of A-Z a-z 0-9 . _ / %"}, inserts...), ", or "))
	}
	*name = value
	return nil
}

// choose reports whether value is the first of two words.
func choose(value, first, second string) (bool, error) {
	if !strings.EqualFold(value, first) && !strings.EqualFold(value, second) {
		return false, fmt.Errorf("give %s or %s", first, second)
	}
	return strings.EqualFold(value, first), nil
}

func number(value string, least int) (int, error) {
	const most = 999_999_999
	n, err := strconv.Atoi(value)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("give a number from %d to %d", least, most)
	}
	return n, nil
}

var wildcards = strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".")

var genericName = regexp.MustCompile(`^[\w./%*?]*$`)

// namesPattern is textPattern for the names of queues and queue managers.
func namesPattern(field func(*deadLetter) string) func(*rule, string) error {
	add := textPattern(mq.NameLength, field)
	return func(r *rule, value string) error {
		if err := typographic.Check(value); err != nil {
			return err
		}
		if !genericName.MatchString(value) {
			return errors.New("this would match no name: use A-Z a-z 0-9 . _ / % and the wildcards * and ?")
		}
		return add(r, value)
	}
}

// textPattern refuses a pattern that is too long for its field, since the message that it was meant
// for would go on to a later rule.
func textPattern(width int, field func(*deadLetter) string) func(*rule, string) error {
	return func(r *rule, value string) error {
		if len(value)-strings.Count(value, "*") > width {
			return fmt.Errorf("this would match nothing, since a message has only %d bytes of it", width)
		}
		pattern, err := regexp.Compile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(value)) + "$")
		if err != nil {
			return err
		}
		r.pattern = append(r.pattern, func(l *deadLetter) bool { return pattern.MatchString(field(l)) })
		return nil
	}
}

func numberPattern(field func(*deadLetter) int, example string, families ...string) func(*rule, string) error {
	return func(r *rule, value string) error {
		if value == "*" {
			return nil
		}
		name := strings.ToUpper(value)
		wanted, ok := mq.Constant(name)
		if !ok || !slices.ContainsFunc(families, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			var err error
			if wanted, err = number(value, 0); err != nil {
				return fmt.Errorf("give a number, * or a known name such as %s", example)
			}
		}
		r.pattern = append(r.pattern, func(l *deadLetter) bool { return field(l) == wanted })
		return nil
	}
}
