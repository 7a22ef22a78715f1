package daemon

import (
	"testing"

	"github.com/troika-mq/troika/ha"
)

func TestAnElectionNeedsBothOfTwoReplicas(t *testing.T) {
	for _, c := range []struct {
		roles  []ha.Role // this instance's first
		active string
		want   bool
	}{
		{[]ha.Role{ha.Replica, ha.Replica, ha.Unknown}, "", true},
		{[]ha.Role{ha.Replica, ha.Replica, ha.Replica}, "", false},
		{[]ha.Role{ha.Replica, ha.Unknown, ha.Unknown}, "", false},
		{[]ha.Role{ha.Unknown, ha.Replica, ha.Replica}, "", false},
		{[]ha.Role{ha.Replica, ha.Replica, ha.Active}, "gamma", false},
	} {
		group := ha.Status{Role: c.roles[0], ActiveInstance: c.active}
		for _, role := range c.roles {
			group.Members = append(group.Members, ha.MemberStatus{Role: role})
		}
		if neededToElect(group) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
