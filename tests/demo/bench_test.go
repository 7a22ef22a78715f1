package demo

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

func TestBench(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{Single: true})
	instance := g.Instances[0]
	g.MQSC("DEFINE QLOCAL(ORDERS)")
	instance.Run("twelve chairs\n", "amqsput", "ORDERS", g.Name)
	const display = "DISPLAY QLOCAL(*) CURDEPTH"
	before := g.MQSC(display)
	bench := func(args string) *program {
		return start(t, instance.Command(patience(t), strings.Fields("bench "+args)...))
	}

	bench("--workload single --messages 50 --local QM1").end(0, `Messages  50 confirmed in`,
		`Rate +\d+ messages/s`, `p99 \d`)
	bench("--messages 500").end(0, `producers 32, window 1, consumers 8`, `500 confirmed, consumed and acknowledged`)
	bench("--workload pipelined --messages 6000 --consumers 0 --size 16 --non-persistent --channel "+rig.Channel+
		" --conname "+g.ConnName()).
		end(0, `non-persistent messages of 16 bytes`, `6000 confirmed in`)
	bench("--duration 100ms --producers 2 --window 3 --size 1000000").end(0, `producers 2, window 3`, `came back once`)

	endless := bench("--workload single --duration 1h")
	endless.await(`s  confirmed +[1-9]`)
	endless.interrupt()
	endless.end(0, `came back once`)

	bench("--workload quick").end(2, `no workload "quick": choose single`)
	bench("--size 1").end(2, `size is 1: give a number from 16`)
	bench("--duration -1s").end(2, `duration is -1s`)
	bench("--channel X").end(2, `--channel needs --conname`)
	bench("OTHER").end(1, `2058`)

	if after := g.MQSC(display); after != before || !strings.Contains(after, "CURDEPTH(1)") {
		t.Errorf("the queues were\n%s\nand are now\n%s", before, after)
	}
}
