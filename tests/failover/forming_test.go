package failover

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/traffic"
)

// proveGroup shows that the three instances are one group: work confirmed by one outlives it.
func proveGroup(t *testing.T, g *rig.Group) {
	t.Helper()
	g.Start()
	tr := traffic.Start(t, g, *seed, traffic.Heavy)
	tr.AwaitWork(0)
	g.Active().Kill()
	tr.AwaitWork(0)
	tr.Check()
}

func TestGroupFormsInEveryStartOrder(t *testing.T) {
	t.Parallel()
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		t.Run(fmt.Sprintf("%d%d%d", order[0], order[1], order[2]), func(t *testing.T) {
			t.Parallel()
			g := rig.Create(t, smallLog)
			for _, i := range order[:2] {
				instance := g.Instances[i]
				instance.Start()
				rig.Eventually(t, instance.Name+" waiting for its group", func() bool {
					status := instance.Status(t.Context())
					if status.State == control.Running {
						t.Fatalf("%s is active before all three instances have met", instance.Name)
					}
					return status.Waiting != ""
				})
			}
			proveGroup(t, g)
		})
	}
}

func TestGroupFormsAfterKillsWhileForming(t *testing.T) {
	t.Parallel()
	for trial := range 8 {
		t.Run(fmt.Sprint(trial), func(t *testing.T) {
			t.Parallel()
			g, random := rig.Create(t, smallLog), newRandom(1+trial)
			// The steps of forming crowd into its first moments, so each delay is a multiple of the last.
			for delay := 5.0; delay < 500; delay *= math.Pow(3, random.Float64()) {
				for _, i := range random.Perm(3) {
					if g.Instances[i].PID() == 0 {
						if err := g.Instances[i].Failure(); err != nil {
							t.Fatal(err)
						}
						g.Instances[i].Start()
					}
				}
				time.Sleep(time.Duration(delay * float64(time.Millisecond)))
				victims := random.Perm(3)[:1+random.IntN(3)]
				for _, i := range victims {
					g.Instances[i].Kill()
				}
				t.Logf("killed %v after %.0f ms", victims, delay)
			}
			proveGroup(t, g)
		})
	}
}
