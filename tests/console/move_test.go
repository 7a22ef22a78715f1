package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

const (
	deadQueue  = "SYSTEM.DEAD.LETTER.QUEUE"
	deadScript = "ALTER QMGR DEADQ(" + deadQueue + ")\nDEFINE QLOCAL(ORDERS)\nDEFINE QLOCAL(PARKED)\n"
)

type object = map[string]any

// A visitor calls the console's resources as its pages do.
type visitor struct {
	t    *testing.T
	at   *rig.Instance
	user string
}

// try returns the status and the body, or 0 if no answer came. A nil request makes it a GET.
func (v visitor) try(path string, request object) (int, string) {
	method, body := http.MethodGet, []byte(nil)
	if request != nil {
		method = http.MethodPost
		body, _ = json.Marshal(request) // plain data always encodes
	}
	r, err := http.NewRequestWithContext(v.t.Context(), method, v.at.WebURL()+"/console/api/"+path, bytes.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	r.SetBasicAuth(v.user, v.user+v.user)
	r.Header.Set("ibm-mq-rest-csrf-token", "x")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(answer)
}

func (v visitor) want(path string, request object, status int, pattern string) string {
	v.t.Helper()
	got, answer := v.try(path, request)
	if got != status || !regexp.MustCompile(pattern).MatchString(answer) {
		v.t.Fatalf("%s %v gives %d: %.600s", path, request, got, answer)
	}
	return answer
}

func (v visitor) ticket() string {
	v.t.Helper()
	var answer struct{ Ticket string }
	check(v.t, json.Unmarshal([]byte(v.want("ticket", object{}, 200, "")), &answer))
	return answer.Ticket
}

// deadLetters returns the references of the first page.
func (v visitor) deadLetters() (references []any) {
	v.t.Helper()
	var page struct{ Messages []struct{ Reference any } }
	check(v.t, json.Unmarshal([]byte(v.want("messages?queue="+deadQueue, nil, 200, "")), &page))
	for _, m := range page.Messages {
		references = append(references, m.Reference)
	}
	return references
}

func (v visitor) move(reference any, to string) object {
	return object{"ticket": v.ticket(), "queue": deadQueue, "message": reference, "to": to}
}

func deadLetter(t *testing.T, m *client.Message, queue string) *client.Message {
	t.Helper()
	dead, err := m.WithDeadLetter(client.DeadLetter{Reason: 2053, Queue: queue, QueueManager: "QM1"})
	check(t, err)
	return dead
}

// drain gets all the messages of a queue.
func drain(t *testing.T, conn *client.Conn, queue string) (messages []*client.Message) {
	t.Helper()
	q, err := conn.Open(t.Context(), queue, client.OpenOptions{Input: true})
	check(t, err)
	for {
		m, err := q.Get(t.Context(), client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			check(t, q.Close(t.Context()))
			return messages
		}
		check(t, err)
		messages = append(messages, m)
	}
}

func wantBodies(t *testing.T, conn *client.Conn, queue string, want ...string) {
	t.Helper()
	var got []string
	for _, m := range drain(t, conn, queue) {
		if _, original, err := m.DeadLetter(); err == nil {
			got = append(got, "dead "+string(original.Body))
		} else {
			got = append(got, string(m.Body))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has %.40q, not %.40q", queue, got, want)
	}
}

// wantAudit waits for an entry of the error log that has these parts, in this order.
func wantAudit(t *testing.T, i *rig.Instance, parts ...string) {
	t.Helper()
	rig.Eventually(t, fmt.Sprintf("the error log has %q", parts), func() bool {
		log, err := os.ReadFile(filepath.Join(i.Paths.DataDir, "errors", "AMQERR01.LOG"))
		check(t, err)
		return regexp.MustCompile("(?s)" + strings.Join(parts, ".{0,300}")).Match(log)
	})
}

func TestARetryDeliversTheOriginalMessage(t *testing.T) {
	t.Parallel()
	g := startSingle(t, deadScript)
	conn, admin := connect(t, g, "shop"), visitor{t, g.Active(), "admin"}
	// Both have one id, and the second is longer than the console reads, and than one log record.
	first, second := text("first"), text(strings.Repeat("second", 200_000))
	first.ID[0], second.ID[0], second.CorrelID[0], second.Properties = 1, 1, 2, map[string]any{"colour": "red"}
	put(t, conn, deadQueue, deadLetter(t, first, "ORDERS"), deadLetter(t, second, "ORDERS"))
	letters := admin.deadLetters()
	admin.want("move", admin.move(letters[1], ""), 200, `"done":true`)
	admin.want("move", admin.move(letters[1], ""), 404, "no longer on the queue")
	got := drain(t, conn, "ORDERS")
	if len(got) != 1 {
		t.Fatalf("%d messages have arrived", len(got))
	}
	if m := got[0]; !bytes.Equal(m.Body, second.Body) || m.ID != second.ID || m.CorrelID != second.CorrelID ||
		m.Properties["colour"] != "red" || m.PutAppName != "shop" || m.Persistence != client.Persistent {
		t.Errorf("%d bytes have arrived as %.300v", len(m.Body), *m)
	}
	wantBodies(t, conn, deadQueue, "dead first")
}

func TestAMoveThatIsRefusedLeavesTheMessage(t *testing.T) {
	t.Parallel()
	g := startSingle(t, deadScript+"DEFINE QLOCAL(FULL) MAXDEPTH(0)\nDEFINE QALIAS(DEAD) TARGET("+deadQueue+")\n"+
		"SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('viewer') AUTHADD(CONNECT)\n")
	conn, admin, viewer := connect(t, g, "shop"), visitor{t, g.Active(), "admin"}, visitor{t, g.Active(), "viewer"}
	put(t, conn, deadQueue, deadLetter(t, text("letter"), "GONE"), text("headless"))
	letters := admin.deadLetters()
	admin.want("move", admin.move(letters[0], ""), 404, "MQRC_UNKNOWN_OBJECT_NAME")
	admin.want("move", admin.move(letters[1], ""), 400, "no dead-letter header")
	admin.want("move", admin.move(letters[0], "FULL"), 503, "MQRC_Q_FULL")
	admin.want("move", admin.move(letters[0], "DEAD"), 400, "on that queue already")
	admin.want("move", admin.move(letters[0], "SYSTEM.DEFAULT.MODEL.QUEUE"), 400, "model queue")
	admin.want("move", admin.move(object{"id": ""}, "PARKED"), 400, "names no message")
	for _, grant := range [][2]string{{deadQueue, "BROWSE"}, {deadQueue, "GET"}, {"PARKED", "PUT"},
		{"PARKED", "PASSALL"}} {
		viewer.want("move", viewer.move(letters[0], "PARKED"), 403, "2035")
		g.MQSC(fmt.Sprintf("SET AUTHREC PROFILE(%s) OBJTYPE(QUEUE) PRINCIPAL('viewer') AUTHADD(%s)\n", grant[0], grant[1]))
	}
	if page := admin.want("messages?queue="+deadQueue, nil, 200, ""); strings.Count(page, `"backouts":0`) != 2 {
		t.Errorf("a refused move has counted as a backout: %s", page)
	}
	wantBodies(t, conn, "PARKED")
	keeping := viewer.move(letters[0], "PARKED")
	keeping["keepHeader"] = true
	viewer.want("move", keeping, 200, "")
	viewer.want("move", viewer.move(letters[1], "PARKED"), 200, "")
	wantBodies(t, conn, "PARKED", "dead letter", "headless")
	wantBodies(t, conn, deadQueue)
}

func TestATicketServesOnceAndNotAfterItsOutcomeIsTold(t *testing.T) {
	t.Parallel()
	g := startSingle(t, deadScript+viewerScript)
	admin, viewer := visitor{t, g.Active(), "admin"}, visitor{t, g.Active(), "viewer"}
	request := func(ticket string) object {
		return object{"ticket": ticket, "queue": "ORDERS", "text": "once", "persistent": true}
	}
	used, asked, early := admin.ticket(), admin.ticket(), admin.ticket()
	done := regexp.QuoteMeta(admin.want("put", request(used), 200, `"done":true,"messageId"`))
	admin.want("put", request(used), 502, "has been used")
	admin.want("outcome", object{"ticket": used}, 200, done)
	viewer.want("outcome", object{"ticket": used}, 200, `"done":false,"forgotten":true`)
	admin.want("outcome", object{"ticket": asked}, 200, `^\{"done":false\}`)
	admin.want("put", request(asked), 502, "no longer valid")

	admin.at.Kill()
	g.Start()
	admin.want("put", request(early), 502, "no longer valid")
	admin.want("outcome", object{"ticket": early}, 200, `^\{"done":false,"failedOver":true\}`)
	admin.want("outcome", object{"ticket": used}, 200, done)
	wantBodies(t, connect(t, g, "shop"), "ORDERS", "once")
}

// Two requests race for each dead letter, and the active instance is killed when the first has been answered.
func TestMovesAcrossAKillLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	const letters = 20
	g := startGroup(t, deadScript)
	conn, admin := connect(t, g, "shop"), visitor{t, g.Active(), "admin"}
	for n := range letters {
		put(t, conn, deadQueue, deadLetter(t, text(fmt.Sprint(n)), "ORDERS"))
	}
	var requests []object
	for _, reference := range admin.deadLetters() {
		requests = append(requests, admin.move(reference, ""), admin.move(reference, ""))
	}
	statuses := make([]int, len(requests))
	var moving sync.WaitGroup
	kill := sync.OnceFunc(admin.at.Kill)
	for n, request := range requests {
		moving.Go(func() {
			if statuses[n], _ = admin.try("move", request); statuses[n] == http.StatusOK {
				kill()
			}
		})
	}
	moving.Wait()
	kill()

	admin.at = g.Active()
	var moved, left []string
	for letter := range letters {
		times := 0
		for n := 2 * letter; n < 2*letter+2; n++ {
			done := strings.Contains(admin.want("outcome", object{"ticket": requests[n]["ticket"]}, 200, ""), `"done":true`)
			if done {
				times++
			} else if statuses[n] == http.StatusOK {
				t.Errorf("the move of %d was confirmed, and is said not to be done", letter)
			}
		}
		moved = append(moved, slices.Repeat([]string{fmt.Sprint(letter)}, times)...)
		if times == 0 {
			left = append(left, fmt.Sprint("dead ", letter))
		}
	}
	conn = connect(t, g, "shop")
	var arrived []string
	for _, m := range drain(t, conn, "ORDERS") {
		arrived = append(arrived, string(m.Body))
	}
	slices.Sort(moved)
	slices.Sort(arrived)
	if !slices.Equal(arrived, moved) || len(moved) == 0 || len(moved)+len(left) != letters {
		t.Errorf("%q have arrived, and %q are said to have been moved", arrived, moved)
	}
	wantBodies(t, conn, deadQueue, left...)
}

// A publication that nobody subscribes to is discarded.
func TestAMoveToATopicIsRefused(t *testing.T) {
	t.Parallel()
	g := startSingle(t, deadScript+"DEFINE TOPIC(NEWS) TOPICSTR('news')\n"+
		"DEFINE QALIAS(TO.NEWS) TARGET(NEWS) TARGTYPE(TOPIC)\n")
	conn, admin := connect(t, g, "shop"), visitor{t, g.Active(), "admin"}
	put(t, conn, deadQueue, deadLetter(t, text("letter"), "ORDERS"))
	admin.want("move", admin.move(admin.deadLetters()[0], "TO.NEWS"), 400, "alias of a topic")
	wantBodies(t, conn, deadQueue, "dead letter")
}

func TestTheOutcomeOfAMoveIsTrueForEitherPersistence(t *testing.T) {
	t.Parallel()
	g := startSingle(t, deadScript+"DEFINE QLOCAL(FULL) MAXDEPTH(0)\n")
	conn, admin := connect(t, g, "shop"), visitor{t, g.Active(), "admin"}
	for _, m := range []*client.Message{text("letter"), {Body: []byte("letter"), Persistence: client.NotPersistent}} {
		m.Properties = map[string]any{"a": 1, "b": "two", "c": true, "d": 4.5} // Their order must not change the digest.
		put(t, conn, deadQueue, deadLetter(t, m, "ORDERS"))
		letter := admin.deadLetters()[0]
		refused, done := admin.move(letter, "FULL"), admin.move(letter, "")
		admin.want("move", refused, 503, "MQRC_Q_FULL")
		admin.want("outcome", object{"ticket": refused["ticket"]}, 200, `^\{"done":false\}`)
		admin.want("move", done, 200, "")
		admin.want("move", done, 502, "has been used")
		admin.want("outcome", object{"ticket": done["ticket"]}, 200, `^\{"done":true\}`)
		wantBodies(t, conn, "ORDERS", "letter")
		wantBodies(t, conn, deadQueue)
	}
}
