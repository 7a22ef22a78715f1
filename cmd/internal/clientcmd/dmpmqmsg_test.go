package clientcmd

import (
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
)

func TestARelativeDelayFollowsThePutTimes(t *testing.T) {
	var d delay
	if err := d.set("r50"); err != nil {
		t.Fatal(err)
	}
	start := time.Unix(1e9, 0)
	for _, step := range []struct{ put, now, want time.Duration }{{0, 0, 0}, {10, 1, 4}, {20, 5, 5}, {4, 11, 0},
		{6, 11, 1}} {
		m := &client.Message{PutTime: start.Add(step.put * time.Second)}
		if got := d.before(m, start.Add(step.now*time.Second)); got != step.want*time.Second {
			t.Errorf("%+v: %v", step, got)
		}
	}
}
