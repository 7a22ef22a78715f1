package topics

import (
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestARetainedPublicationFailsOverUntilItIsCleared(t *testing.T) {
	s := startWith(t, rig.Options{}, "")
	a := s.connect()
	s.ok(errorOf(a.topic("prices/oats").Put(s.ctx, text("3 roubles"), client.PutOptions{Retain: true})))
	s.Active().Kill()
	s.Active()

	a = s.connect()
	if m := s.holds(a.subscribe("prices/#", passing), "3 roubles")[0]; !m.Retained() || m.Topic() != "prices/oats" {
		t.Errorf("the copy has the properties %v", m.Properties)
	}
	s.holds(a.subscribe("prices/#", client.SubscribeOptions{NewOnly: true}))
	s.contains(s.says("CLEAR TOPICSTR('prices') CLTRTYPE(RETAINED)"), "AMQ8472E")
	s.MQSC("CLEAR TOPICSTR('prices/oats') CLTRTYPE(RETAINED)")
	s.holds(a.subscribe("prices/#", passing))
}
