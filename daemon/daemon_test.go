package daemon

import (
	"testing"

	"github.com/troika-mq/troika/internal/control"
)

func TestHeadroom(t *testing.T) {
	for _, c := range []struct {
		live, headroom uint64
		want           int
	}{
		{0, busyHeadroom, 800},
		{16 << 20, busyHeadroom, 200},
		{1 << 30, busyHeadroom, 15},
		{1 << 20, idleHeadroom, 50},
		{1 << 30, idleHeadroom, 15},
	} {
		if got := headroomPercent(c.live, c.headroom); got != c.want {
			t.Errorf("%d bytes live and %d of headroom: got %d%%, want %d%%", c.live, c.headroom, got, c.want)
		}
	}
}

func TestALaterStopCannotSoftenAnEarlierOne(t *testing.T) {
	s := newStopper()
	s.request(control.Stop{Urgency: control.Immediate, SwitchOver: true})
	s.request(control.Stop{Urgency: control.Controlled})
	if ending, ended := s.states(); ending != control.EndingImmediately || ended != control.EndedImmediately ||
		s.reconnect.Err() == nil {
		t.Errorf("the stop is %q, then %q; reconnect: %v", ending, ended, s.reconnect.Err() != nil)
	}
}
