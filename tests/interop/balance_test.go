//go:build interop

package interop

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

// startAMQP gives a member an AMQP channel, and returns its port.
func startAMQP(t *testing.T, m *rig.Group) int {
	port := must(localgroup.ReservePort())
	t.Cleanup(port.Release)
	m.MQSC(fmt.Sprintf("DEFINE CHANNEL(%s) CHLTYPE(AMQP) LOCLADDR('127.0.0.1') PORT(%d)\nSTART CHANNEL(%[1]s)",
		rig.AMQPChannel, port.Number))
	return port.Number
}

func TestAForcedMoveRollsBackAndSaysSo(t *testing.T) {
	members := rig.StartUniform(t,
		rig.UniformOptions{Options: rig.Options{Single: true}, Members: 2, MQSC: "DEFINE QLOCAL(Q) REPLACE"}).Members
	cmd := command(t, java(t, "Forced", fmt.Sprintf("amqp://127.0.0.1:%d", startAMQP(t, members[0])), qpidOptions)...)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	check(t, cmd.Start())
	holds := func(m *rig.Group, depth string) bool {
		return strings.Contains(m.MQSC("DISPLAY QLOCAL(Q) CURDEPTH"), "CURDEPTH("+depth+")")
	}
	rig.Eventually(t, "two transactions are open", func() bool { return holds(members[0], "2") })
	startAMQP(t, members[1])
	members[0].MQSC("SUSPEND QMGR CLUSTER(" + localgroup.ClusterName + ")")
	err := cmd.Wait()
	t.Log(output.String())
	if check(t, err); !holds(members[0], "0") || !holds(members[1], "1") {
		t.Error("only the repeated transaction should have left a message, on the second member")
	}
}

// All start on the first member, which has the only AMQP channel, and move under transacted load.
func TestJMSConnectionsAreBalanced(t *testing.T) {
	cluster := rig.StartUniform(t, rig.UniformOptions{Options: rig.Options{Single: true}, Members: 3,
		MQSC: "DEFINE QLOCAL(Q) DEFPSIST(YES) MAXDEPTH(999999) REPLACE"})
	members := cluster.Members
	url := fmt.Sprintf("failover:(amqp://127.0.0.1:%d)?jms.clientIDPrefix=ORDERS&%s",
		startAMQP(t, members[0]), qpidOptions)
	cmd := command(t, java(t, "Balanced", url)...)
	cmd.Stderr = os.Stderr
	input, output := must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))
	check(t, cmd.Start())
	var book ledger.Ledger
	var received, failed atomic.Int64
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		for output.Scan() {
			switch outcome, body, _ := strings.Cut(output.Text()+"\n", " "); outcome {
			case "ok":
				book.Got(must(ledger.Parse([]byte(body))), ledger.Confirmed)
				received.Add(1)
			case "failed":
				book.Got(must(ledger.Parse([]byte(body))), ledger.Undone)
				failed.Add(1)
			default:
				close(ready)
			}
		}
		ended <- cmd.Wait()
	}()
	select {
	case <-ready:
	case err := <-ended:
		t.Fatal(err)
	}

	// Each message is a producer of its own, since 36 consumers keep no order.
	q, sent := must(
		connect(t, &rig.AMQPGroup{Group: members[0]}).Open(t.Context(), "Q", client.OpenOptions{Output: true})), 0
	var counts []int
	spread := func(want ...int) func() bool {
		return func() bool {
			for range 20 {
				m := ledger.Message{Queue: "Q", Producer: sent}
				must(q.Put(t.Context(), &client.Message{Body: m.Body(0), Format: client.FormatString}, client.PutOptions{}))
				book.Put(m, ledger.Confirmed)
				sent++
			}
			counts, _ = cluster.Counts(t.Context(), members[0].Group, "ORDERS")
			return slices.Equal(counts, want)
		}
	}
	defer func() { t.Logf("%d messages; the counts are %v", sent, counts) }()
	rig.Eventually(t, "all twelve are on the first member", spread(12, 0, 0))
	began := time.Now()
	startAMQP(t, members[1])
	startAMQP(t, members[2])
	rig.Eventually(t, "they are 4/4/4", spread(4, 4, 4))
	t.Logf("4/4/4 after %v", time.Since(began).Round(100*time.Millisecond))
	for _, m := range members {
		rig.Eventually(t, m.Name+" has twelve Sessions",
			func() bool { return strings.Contains(m.MQSC("DISPLAY QSTATUS(Q)"), "IPPROCS(12)") })
	}
	rig.Eventually(t, "every message is received", func() bool { return received.Load() >= int64(sent) })
	check(t, input.Close())
	check(t, <-ended)
	check(t, book.Check().Err())
	if failed.Load() > 0 {
		t.Errorf("the moves have interrupted %d of %d transactions", failed.Load(), sent)
	}
}
