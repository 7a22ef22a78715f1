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
	seconds := func(n int) time.Duration { return time.Duration(n) * time.Second }
	for _, step := range []struct{ put, now, want int }{{0, 0, 0}, {10, 1, 4}, {20, 5, 5}, {4, 11, 0}, {6, 11, 1}} {
		m := &client.Message{PutTime: start.Add(seconds(step.put))}
		if got := d.before(m, start.Add(seconds(step.now))); got != seconds(step.want) {
			t.Errorf("%+v: %v", step, got)
		}
	}
}
