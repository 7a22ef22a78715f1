package dlq

import (
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
)

const table = `* The control data
inputq('my.dlq'), InputQM (qm1) RETRYINT(5) WAIT(no)

REASON(MQRC_Q_FULL) PERSIST(mqper_persistent) ACTION(RETRY) RETRY(3)
DESTQ(PAY.*) DESTQM(QM?) +
* a comment within a rule
    ACT+
    ION(FWD) FWDQ(&REPLYQ) FWDQM(&replyqm) HEADER(NO) PUTAUT(CTX)
  APPLNAME('it''s-
 mine') APPLIDAT(' ') USERID('a.c') FORMAT(MQSTR) ACTION(DISCARD)
MSGTYPE(MQMT_REPORT) FEEDBACK(MQFB_COA) APPLTYPE(*) REPLYQ(*) REPLYQM(*) ACTION(IGNORE)
`

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{
		table, strings.TrimSpace(table), "\ufeff" + strings.ReplaceAll(table, "\n", " \r\n") + "\x1a",
		"\xff\xfe" + strings.Join(strings.Split(table, ""), "\x00") + "\x00",
	} {
		got, err := Parse(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if got.Queue != "my.dlq" || got.QueueManager != "QM1" || got.retryInterval != 5*time.Second || got.wait != 0 ||
			len(got.rules) != 4 {
			t.Errorf("%+v", got)
		}
		r := got.rules[1]
		queue, queueManager := r.destination(
			&deadLetter{Message: &client.Message{ReplyToQueue: "R", ReplyToQueueManager: "RM"}})
		if r.line != 5 || r.action != forward || !r.dropHeader || !r.asSender || r.attempts != 1 || queue != "R" ||
			queueManager != "RM" {
			t.Errorf("%+v goes to %s at %s", r, queue, queueManager)
		}
	}
}

func TestPatterns(t *testing.T) {
	rules, err := Parse(strings.NewReader(table))
	if err != nil {
		t.Fatal(err)
	}
	const none = 4
	for i, c := range []struct {
		header  client.DeadLetter
		message client.Message
		want    int
	}{
		{client.DeadLetter{Reason: client.ErrQueueFull}, client.Message{Persistence: client.Persistent}, 0},
		{client.DeadLetter{Reason: client.ErrQueueFull}, client.Message{Persistence: client.NotPersistent}, none},
		{client.DeadLetter{Queue: "PAY.IN", QueueManager: "QM2"}, client.Message{}, 1},
		{client.DeadLetter{Queue: "PAYXIN", QueueManager: "QM2"}, client.Message{}, none},
		{client.DeadLetter{Queue: "PAY.IN", QueueManager: "QM"}, client.Message{}, none},
		{client.DeadLetter{}, client.Message{PutAppName: "it's mine", UserID: "a.c", Format: "MQSTR"}, 2},
		{client.DeadLetter{},
			client.Message{PutAppName: "it's mine", UserID: "a.c", Format: "MQSTR", AppIdentityData: "x"}, none},
		{client.DeadLetter{}, client.Message{Type: client.Report, Feedback: client.FeedbackArrival}, 3},
	} {
		dead, err := c.message.WithDeadLetter(c.header)
		if err != nil {
			t.Fatal(err)
		}
		if l, err := deadLetterOf(dead); err != nil || rules.next(0, l) != c.want {
			t.Errorf("message %d fits rule %d, want %d: %v", i, rules.next(0, l), c.want, err)
		}
	}
}

func TestEveryNameOfIBMsIsKnown(t *testing.T) {
	const text = "REASON(MQRC_NO_DESTINATIONS_AVAILABLE) FEEDBACK(MQFB_NOT_DELIVERED) APPLTYPE(MQAT_AMQP) ACTION(IGNORE)"
	rules, err := Parse(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	l := &deadLetter{Message: &client.Message{Feedback: 284, PutAppType: 37}, header: client.DeadLetter{Reason: 2270}}
	if !rules.rules[0].matches(l) {
		t.Error("the rule does not match")
	}
}

func TestFaultsAreNamedWithTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"* nothing\nWAIT(YES)":          "no rule",
		"REASON(2053)\nACTION(DISCARD)": "line 1: the rule has no ACTION",
		"DESTQ(A) ACTION(DISCARD) +\n":  "line 1: the entry ends in +",
		"\nACTION(DROP)\nACTION(FWD)": "line 2: ACTION(DROP): give DISCARD, IGNORE, RETRY or FWD\nline 3: " +
			"ACTION(FWD) needs",
		"ACTION(DISCARD) FWDQ(A)":               "FWDQ goes only with ACTION(FWD)",
		"ACTION(FWD) FWDQ(A*)":                  "or &DESTQ, or &REPLYQ",
		"ACTION(RETRY) RETRY(0)":                "from 1 to",
		"ACTION(RETRY) ACTION(IGNORE)":          "given twice",
		"REASON(MQRC_QFULL) ACTION(DISCARD)":    "such as MQRC_Q_FULL",
		"PERSIST(MQMT_REQUEST) ACTION(IGNORE)":  "such as MQPER_PERSISTENT",
		"DEST(A) ACTION(DISCARD)":               "DEST is not a keyword",
		"DESTQ() ACTION(DISCARD)":               "expected KEYWORD(value)",
		"DESTQ(‘PAY’) ACTION(RETRY)":            "‘ is a typographic quote",
		"USERID(\x91app\x92) ACTION(RETRY)":     "‘ is a typographic quote",
		"APPLNAME(“my app”) ACTION(RETRY)":      "“ is a typographic quote",
		"DESTQ('A’) DESTQM(‘B') ACTION(RETRY)":  "’ is a typographic quote",
		"USERID(app\u200b) ACTION(RETRY)":       `holds '\u200b'`,
		"USERID(ren\xe9) ACTION(RETRY)":         "not UTF-8",
		"DESTQ(' PAY') ACTION(RETRY)":           "would match no name",
		"USERID('administrator') ACTION(RETRY)": "only 12 bytes",
		"ACTION(RETRY)\nWAIT(NO)":               "line 2: WAIT is control data",
		"WAIT(NO) ACTION(RETRY)":                "ACTION is not control data",
		"WAIT(SOON)\nACTION(RETRY)":             "YES, NO or a number",
		strings.Repeat("DESTQ(A) +\n", 1000):    "longer than 4096",
	} {
		if _, err := Parse(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", text, err, want)
		}
	}
}

// FuzzParse checks that a table which is accepted has only rules that can be carried out.
func FuzzParse(f *testing.F) {
	f.Add(table)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, r := range parsed.rules {
			r.matches(&deadLetter{Message: new(client.Message), original: new(client.Message)})
			if r.action == "" || r.attempts < 1 || (r.action == forward) != (r.queue != "") {
				t.Fatalf("%+v", r)
			}
		}
	})
}
