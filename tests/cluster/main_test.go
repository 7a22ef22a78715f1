// Package cluster runs clusters of real queue managers.
package cluster

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// A member is a queue manager and an application's connection to it. Any failure fails the test.
type member struct {
	*rig.Group
	t       *testing.T
	conn    *client.Conn
	retries int
}

func start(t *testing.T, name string) *member {
	return startWith(t, rig.Options{Name: name, Single: true})
}

func startWith(t *testing.T, options rig.Options) *member {
	options.CreateFlags = []string{"-lf", "256"}
	m := &member{Group: rig.Start(t, options), t: t}
	m.connect()
	return m
}

func (m *member) connect() {
	m.t.Helper()
	conn, err := client.Connect(m.t.Context(), m.Name, client.Options{ConnName: m.ConnName(), Channel: rig.Channel})
	m.check(err)
	m.t.Cleanup(func() { conn.Close() })
	m.conn = conn
}

func (m *member) kill() {
	m.conn.Close()
	m.Instances[0].Kill()
}

func (m *member) restart() {
	m.Start()
	m.connect()
}

// form starts members of cluster C, of which the first two are its full repositories, and gives each
// nothing but a receiver and a sender.
func form(t *testing.T, size int) []*member {
	var members []*member
	for i := range size {
		members = append(members, start(t, fmt.Sprint("QM", i+1)))
	}
	for i, m := range members {
		if i < 2 {
			m.MQSC("ALTER QMGR REPOS(C)")
		}
		m.join("C", members[1-i%2])
	}
	return members
}

func (m *member) join(cluster string, repository *member) {
	m.MQSC(fmt.Sprintf("DEFINE CHANNEL(%[1]s.%[2]s) CHLTYPE(CLUSRCVR) CONNAME('%[3]s') CLUSTER(%[1]s) REPLACE",
		cluster, m.Name, m.ConnName()))
	if repository != m {
		m.MQSC(fmt.Sprintf("DEFINE CHANNEL(%[1]s.%[2]s) CHLTYPE(CLUSSDR) CONNAME('%[3]s') CLUSTER(%[1]s)",
			cluster, repository.Name, repository.ConnName()))
	}
}

func (m *member) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatalf("%s: %v", m.Name, err)
	}
}

// display returns the output of a command, which may fail.
func (m *member) display(command string) string {
	result, _ := m.conn.MQSC(m.t.Context(), command)
	return strings.Join(result.Lines, "\n")
}

// MQSC runs a command from each line, which must succeed. One that an election cuts off is repeated.
func (m *member) MQSC(script string) (output string) {
	m.t.Helper()
	for command := range strings.Lines(script) {
		result, err := m.conn.MQSC(m.t.Context(), strings.TrimSpace(command))
		for len(m.Instances) > 1 && err != nil && m.t.Context().Err() == nil && m.retries < 10 {
			m.retries++
			m.Active()
			result, err = m.conn.MQSC(m.t.Context(), strings.TrimSpace(command))
		}
		if output += strings.Join(result.Lines, "\n"); err != nil {
			m.t.Fatalf("%s on %s: %v\n%s", command, m.Name, err, output)
		}
	}
	return output
}

// pause stops a sender with no batch in doubt.
func (m *member) pause(channel string) {
	m.t.Helper()
	rig.Eventually(m.t, channel+" has stopped between batches", func() bool {
		m.MQSC("STOP CHANNEL(" + channel + ") IGNSTATE(YES)")
		m.shows("DISPLAY CHSTATUS("+channel+")", 1, "STATUS(STOPPED)")
		if !strings.Contains(m.display("DISPLAY CHSTATUS("+channel+") INDOUBT"), "INDOUBT(YES)") {
			return true
		}
		m.MQSC("START CHANNEL(" + channel + ")")
		m.drained()
		return false
	})
}

// drained waits until all that the member had to send has arrived. The messages of a batch leave
// CURDEPTH before they are in doubt, and count in UNCOM until it is settled.
func (m *member) drained() {
	m.t.Helper()
	rig.Eventually(m.t, m.Name+" has nothing left to send", func() bool {
		status := m.display("DISPLAY QSTATUS(SYSTEM.CLUSTER.TRANSMIT.QUEUE) CURDEPTH UNCOM")
		return strings.Contains(status, "CURDEPTH(0)") && strings.Contains(status, "UNCOM(NO)")
	})
}

// shows waits until a command's output has a text so many times.
func (m *member) shows(command string, times int, text string) {
	m.t.Helper()
	var output string
	defer func() {
		if m.t.Failed() {
			m.t.Log(output)
		}
	}()
	rig.Eventually(m.t, fmt.Sprintf("%s on %s shows %s %d times", command, m.Name, text, times), func() bool {
		output = m.display(command)
		return strings.Count(output, text) == times
	})
}

// knows waits until the member has heard of so many instances of a queue.
func (m *member) knows(queue string, instances int) {
	m.t.Helper()
	if q, err := m.conn.Open(m.t.Context(), queue, client.OpenOptions{Inquire: true}); err == nil { // it asks
		m.check(q.Close(m.t.Context()))
	}
	m.shows("DISPLAY QCLUSTER("+queue+")", instances, "CLUSQMGR(")
}

func (m *member) open(queue string, bind client.Binding) *client.Queue {
	m.t.Helper()
	q, err := m.conn.Open(m.t.Context(), queue, client.OpenOptions{Output: true, Bind: bind})
	m.check(err)
	return q
}

func text(body any) *client.Message {
	return &client.Message{Body: fmt.Append(nil, body), Format: client.FormatString, Persistence: client.Persistent}
}

// send puts the numbers from 0 up to count in one unit of work.
func (m *member) send(q *client.Queue, count int) {
	m.t.Helper()
	for i := range count {
		_, err := q.Put(m.t.Context(), text(i), client.PutOptions{Syncpoint: true})
		m.check(err)
	}
	m.check(m.conn.Commit(m.t.Context()))
}

func (m *member) put(queue, qmgr string, message *client.Message) {
	m.t.Helper()
	m.check(m.tryPut(queue, qmgr, message))
}

var errUnanswered = client.Reason(mq.ClusterResolutionError)

// tryPut puts again while the full repositories are slow to answer.
func (m *member) tryPut(queue, qmgr string, message *client.Message) (err error) {
	m.t.Helper()
	rig.Eventually(m.t, "a full repository has answered", func() bool {
		_, err = m.conn.Put1(m.t.Context(), queue, qmgr, message, client.PutOptions{})
		return !errors.Is(err, errUnanswered)
	})
	return err
}

func (m *member) refuses(queue, qmgr string, want client.Reason) {
	m.t.Helper()
	if err := m.tryPut(queue, qmgr, text("refused")); !errors.Is(err, want) {
		m.t.Fatalf("%s: got %v, want %v", m.Name, err, want)
	}
}

// take waits for so many messages on a local queue, and removes them.
func (m *member) take(queue string, count int) (messages []*client.Message) {
	m.t.Helper()
	q, err := m.conn.Open(m.t.Context(), queue, client.OpenOptions{Input: true})
	m.check(err)
	for range count {
		message, err := q.Get(m.t.Context(), client.GetOptions{Wait: rig.Patience, Syncpoint: true})
		m.check(err)
		messages = append(messages, message)
	}
	m.check(errors.Join(m.conn.Commit(m.t.Context()), q.Close(m.t.Context())))
	return messages
}

var curDepth = regexp.MustCompile(`CURDEPTH\((\d+)\)`)

func (m *member) depth(queue string) int {
	m.t.Helper()
	depth, err := strconv.Atoi(curDepth.FindStringSubmatch(m.MQSC("DISPLAY QLOCAL(" + queue + ") CURDEPTH"))[1])
	m.check(err)
	return depth
}

// collect waits until the members hold total messages among them, and takes each one's.
func collect(t *testing.T, queue string, total int, members ...*member) (shares [][]*client.Message) {
	t.Helper()
	depths := make([]int, len(members))
	rig.Eventually(t, fmt.Sprintf("%d messages have reached %s", total, queue), func() bool {
		sum := 0
		for i, m := range members {
			depths[i] = m.depth(queue)
			sum += depths[i]
		}
		if sum > total {
			t.Fatalf("%s holds %v, and %d were put", queue, depths, total)
		}
		return sum == total
	})
	for i, m := range members {
		shares = append(shares, m.take(queue, depths[i]))
	}
	return shares
}

func bodies(messages []*client.Message) string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, string(m.Body))
	}
	return strings.Join(texts, " ")
}

// reaches checks how many messages each member gets.
func reaches(t *testing.T, queue string, members []*member, want ...int) {
	t.Helper()
	total, got := 0, []int{}
	for _, n := range want {
		total += n
	}
	for _, share := range collect(t, queue, total, members...) {
		got = append(got, len(share))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s got %v messages, want %v", queue, got, want)
	}
}

// warm has the channels from a member to others running, so that a slow start costs none its turn.
func (m *member) warm(others ...*member) {
	m.t.Helper()
	for _, other := range others {
		other.MQSC("DEFINE QLOCAL(WARM) REPLACE")
		m.shows("DISPLAY CLUSQMGR("+other.Name+")", 1, "QMTYPE(")
		m.put("WARM", other.Name, text("warm"))
		other.take("WARM", 1)
		m.shows("DISPLAY CLUSQMGR("+other.Name+")", 1, "STATUS(RUNNING)")
	}
}

func (m *member) logs(text string) {
	m.t.Helper()
	rig.Eventually(m.t, m.Name+" logs "+text, func() bool {
		output, _ := os.ReadFile(m.Instances[0].OutputFile())
		return strings.Contains(string(output), text)
	})
}
