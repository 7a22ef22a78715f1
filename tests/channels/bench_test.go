package channels

import (
	"context"
	"fmt"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

// BenchmarkChannel times a channel that drains persistent 1 KB messages from its transmission queue.
func BenchmarkChannel(b *testing.B) {
	for _, instances := range []int{1, 3} {
		for _, size := range []int{50, 1000} {
			b.Run(fmt.Sprintf("instances=%d/BATCHSZ=%d", instances, size), func(b *testing.B) {
				from := adopt(b, rig.Start(b, rig.Options{Name: "A", Single: instances == 1}))
				to := adopt(b, rig.Start(b, rig.Options{Name: "B", Single: instances == 1}))
				link(from, to, to.ConnName(), fmt.Sprintf("BATCHSZ(%d)", size))
				to.do("DEFINE QLOCAL(IN) MAXDEPTH(999999999)\nDEFINE QLOCAL(DONE)\nALTER CHANNEL(A.B) CHLTYPE(RCVR) BATCHSZ(%d)",
					size)
				out, err := from.conn.Open(from.patient(), "IN", client.OpenOptions{Output: true, QueueManager: "B"})
				must(b, err)
				m := &client.Message{Body: make([]byte, 1024), Persistence: client.Persistent}
				for range b.N {
					_, err := out.PutAsync(context.Background(), m, client.PutOptions{})
					must(b, err)
				}
				from.send("DONE", "B", m)
				b.ResetTimer()
				from.do("START CHANNEL(A.B)")
				to.get("DONE")
				b.StopTimer()
				contains(b, to.says("DISPLAY QLOCAL(IN) CURDEPTH"), fmt.Sprintf("CURDEPTH(%d)", b.N))
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "msgs/s")
			})
		}
	}
}
