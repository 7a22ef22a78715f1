package agent

import (
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
)

func TestAConnectionThatReconnectsReassemblesOnlyUnderSyncpoint(t *testing.T) {
	p := newProgram(t)
	plain, reconnecting := p.connect(0), p.connect(cmqc.MQCNO_RECONNECT)
	q, same := plain.open("Q"), reconnecting.open("Q")
	for _, flags := range []int32{cmqc.MQMF_SEGMENT, cmqc.MQMF_LAST_SEGMENT, cmqc.MQMF_SEGMENT, cmqc.MQMF_LAST_SEGMENT} {
		md := textMD()
		md.MsgFlags = flags
		reconnecting.do(0, verbPut, same, md, pmoWith(cmqc.MQPMO_LOGICAL_ORDER), "half")
	}
	const complete = cmqc.MQGMO_COMPLETE_MSG
	equal(t, plain.do(0, verbGet, q, textMD(), gmoWith(complete), 100).text(4), "halfhalf")
	reconnecting.do(cmqc.MQRC_UOW_NOT_AVAILABLE, verbGet, same, textMD(), gmoWith(complete), 100)
	r := reconnecting.do(0, verbGet, same, textMD(), gmoWith(complete|cmqc.MQGMO_SYNCPOINT), 100)
	equal(t, r.text(4), "halfhalf")
}

func TestAMarkedMessageIsGotByItsToken(t *testing.T) {
	c := newProgram(t).connect(0)
	q := c.do(0, verbOpen, everything|cmqc.MQOO_CO_OP, odFor("Q")).integer(1)
	c.group.MQSC("ALTER QMGR MARKINT(NOLIMIT)")
	c.put(q, 0, "a", "b", "c")
	c.do(0, verbGet, q, textMD(), gmoWith(cmqc.MQGMO_BROWSE_CO_OP), 100)
	browsed := structure[cmqc.MQGMO](c.do(0, verbGet, q, textMD(), gmoWith(cmqc.MQGMO_BROWSE_CO_OP), 100), 2)
	gmo := gmoWith(0)
	gmo.MatchOptions, gmo.MsgToken = cmqc.MQMO_MATCH_MSG_TOKEN, browsed.MsgToken
	equal(t, c.do(0, verbGet, q, textMD(), gmo, 100).text(4), "b")
	c.holds(q, "a", "c")
}
