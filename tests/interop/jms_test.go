//go:build interop

package interop

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
)

func TestJMS(t *testing.T) { jmsFeatures(t, "?"+qpidOptions) }

func TestJMSOnDefaultSettings(t *testing.T) { jmsFeatures(t, "") }

func jmsFeatures(t *testing.T, query string) {
	cases := strings.Fields(`bodies headers acknowledgements transactions listeners selectors browsing requestReply
		poison throwing recovering errors spring withGo topics subscriptions delay`)
	g := rig.StartAMQP(t, rig.Options{Single: true})
	script := "DEFINE QLOCAL(FULL) MAXDEPTH(0)\nDEFINE QLOCAL(BACKOUT)\nDEFINE QLOCAL(GO.IN)\n"
	for _, name := range cases {
		script += "DEFINE QLOCAL(" + name + ") BOTHRESH(3) BOQNAME(BACKOUT)\n"
	}
	g.MQSC(script)
	conn := connect(t, g)
	in, out := open(t, conn, "GO.IN"), open(t, conn, "WITHGO")
	answered := make(chan error, 1)
	go func() { answered <- answerJMS(t, in, out) }()
	runCases(t, "Features", "amqp://"+g.Address()+query, cases)
	if !t.Failed() {
		check(t, <-answered)
	}
}

func answerJMS(t *testing.T, in, out *client.Queue) error {
	m, err := in.Get(t.Context(), client.GetOptions{Wait: patience})
	if err != nil {
		return err
	}
	got := fmt.Sprintln(string(m.Body), m.Format, m.Properties["colour"], m.Properties["mcd.Msd"], *m.Priority,
		m.Persistence == client.Persistent, m.ReplyToQueue)
	if want := `<map><elt name="horses" dt="i4">3</elt></map> MQSTR grey jms_map 6 true WITHGO` + "\n"; got != want {
		err = fmt.Errorf("Go has got %s, want %s", got, want)
	}
	for _, reply := range []*client.Message{
		{Body: []byte(`<map><elt name="bells" dt="i8">2</elt></map>`), Format: client.FormatString,
			Properties: map[string]any{"mcd.Msd": "jms_map"}},
		{Body: []byte("from Go"), Format: client.FormatString, CorrelID: m.ID, Properties: map[string]any{"count": int32(3)}},
	} {
		_, putErr := out.Put(t.Context(), reply, client.PutOptions{})
		err = errors.Join(err, putErr)
	}
	return err
}

// The first connection has one transacted session, and the second has two. Each has a producer on
// another client's temporary queue.
func TestJMSOnDefaultSettingsCommitsNothingTwiceAfterAnInterruptedTransaction(t *testing.T) {
	g := rig.StartAMQP(t, rig.Options{})
	queues := []string{"ALONE", "FIRST", "SECOND"}
	var want, got []string
	conn := connect(t, g)
	for _, name := range queues {
		g.MQSC("DEFINE QLOCAL(" + name + ") DEFPSIST(YES)")
		q := open(t, conn, name)
		for _, body := range strings.Fields("1 2 3 4 5 6 7 8 9 10 11 12") {
			must(q.Put(t.Context(), &client.Message{Body: []byte(body), Format: client.FormatString}, client.PutOptions{}))
			want = append(want, name+" "+body)
		}
	}
	url := "failover:(amqp://" + g.Address() + ")?failover.maxReconnectDelay=100"
	cmd := command(t, java(t, "Interrupted", url, "ALONE", "FIRST,SECOND")...)
	cmd.Stderr = os.Stderr
	input, output := must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))
	check(t, cmd.Start())
	if !output.Scan() {
		t.Fatal(cmd.Wait())
	}
	g.Active().Kill()
	g.Active()
	for _, name := range queues {
		rig.Eventually(t, name+" is delivered again", func() bool {
			return !strings.Contains(g.MQSC("DISPLAY QLOCAL("+name+") CURDEPTH"), "CURDEPTH(12)")
		})
	}
	check(t, input.Close())
	for output.Scan() {
		got = append(got, output.Text())
	}
	check(t, cmd.Wait())
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("committed %q, want each message once", got)
	}
}

// A commit that a crash cuts off may have happened, though Qpid JMS reports it as rolled back.
func TestJMSAcrossCrashes(t *testing.T) {
	trafficAcross(t, "", ledger.Unknown, func(g *rig.AMQPGroup) {
		active := g.Active()
		active.Kill()
		g.Active()
		active.Start()
	})
}

func TestJMSAcrossSwitches(t *testing.T) {
	trafficAcross(t, "&"+qpidOptions, ledger.Undone, func(g *rig.AMQPGroup) { g.Active().Run("", "ha", "switch", g.Name) })
}

// trafficAcross checks the ledger of Traffic.java after 20 failovers. A commit that fails counts as
// failed says. The client is given one address, and learns of the others from the server.
func trafficAcross(t *testing.T, options string, failed ledger.Outcome, failOver func(*rig.AMQPGroup)) {
	const failovers, workers = 20, 8
	g := rig.StartAMQP(t, rig.Options{})
	g.MQSC("DEFINE QLOCAL(PLAIN) MAXDEPTH(999999999)\nDEFINE QLOCAL(UNITS) MAXDEPTH(999999999)")
	cmd := command(t, java(t, "Traffic", "failover:(amqp://"+g.Address()+")?failover.maxReconnectDelay=100"+options)...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	input, output := must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))
	check(t, cmd.Start())
	var book ledger.Ledger
	var progress [workers]atomic.Int64
	ended := make(chan error, 1)
	go func() {
		for output.Scan() {
			words := strings.SplitN(output.Text(), " ", 4)
			m, outcome := must(ledger.Parse([]byte(words[3]+"\n"))), failed
			if words[2] == "ok" {
				outcome = ledger.Confirmed
				progress[must(strconv.Atoi(words[0]))].Add(1)
			}
			if words[1] == "put" {
				book.Put(m, outcome)
			} else {
				book.Got(m, outcome)
			}
		}
		ended <- cmd.Wait()
	}()
	for round := 0; round <= failovers && len(ended) == 0; round++ {
		if g.Settled(); round > 0 {
			failOver(g)
			g.Settled()
		}
		for worker := range progress {
			before := progress[worker].Load()
			rig.Eventually(t, fmt.Sprint("worker ", worker, " goes on"),
				func() bool { return len(ended) > 0 || progress[worker].Load() > before+20 })
		}
	}
	check(t, input.Close())
	if err := <-ended; err != nil {
		t.Fatalf("%v\n%s", err, &complaints)
	}
	conn := connect(t, g)
	for _, name := range []string{"PLAIN", "UNITS"} {
		drain(t, conn, open(t, conn, name), &book)
	}
	drain(t, conn, must(conn.Subscribe(t.Context(), "", client.SubscribeOptions{Name: "AMQP::news", Shared: true})), &book)
	report := book.Check()
	t.Logf("%d failovers: %d puts confirmed, %d rolled back, %d unknown; %d received; "+
		"%d failed commits name MQRC_BACKED_OUT or MQRC_CALL_INTERRUPTED",
		failovers, report.Confirmed, report.Undone, report.Unknown, report.Received,
		strings.Count(complaints.String(), "MQRC_BACKED_OUT")+strings.Count(complaints.String(), "MQRC_CALL_INTERRUPTED"))
	check(t, report.Err())
}

func drain(t *testing.T, conn *client.Conn, q *client.Queue, book *ledger.Ledger) {
	for n := 1; ; n++ {
		m, err := q.Get(t.Context(), client.GetOptions{Syncpoint: true})
		if errors.Is(err, client.ErrNoMessage) {
			check(t, conn.Commit(t.Context()))
			return
		}
		check(t, err)
		if book.Got(must(ledger.Parse(m.Body)), ledger.Confirmed); n%1000 == 0 {
			check(t, conn.Commit(t.Context()))
		}
	}
}
