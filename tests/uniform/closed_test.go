package uniform

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

func TestOneSharedLineAdmitsAllMembers(t *testing.T) {
	t.Parallel()
	u := rig.CreateUniform(t, rig.UniformOptions{Options: rig.Options{Single: true}, Members: 3,
		MQSC: `ALTER QMGR CHLAUTH(ENABLED)
SET CHLAUTH('+AUTOCL+_*') TYPE(QMGRMAP) QMNAME('*') ADDRESS('127.0.0.1') USERSRC(CHANNEL) ACTION(REPLACE)
DEFINE QLOCAL(Q1) CLUSTER('+AUTOCL+') REPLACE
`})
	for _, member := range u.Members {
		member.Instances[0].Start() // starting the group would disable CHLAUTH
	}
	for _, member := range u.Members[:2] {
		rig.Eventually(t, member.Name+" knows every member's queue", func() bool {
			output, _ := member.Group.MQSC(t.Context(), "DISPLAY QCLUSTER(Q1) CLUSQMGR\nDISPLAY QMGR CHLAUTH")
			return strings.Count(output, "CLUSQMGR(") == 3 && strings.Contains(output, "CHLAUTH(ENABLED)")
		})
	}
}
