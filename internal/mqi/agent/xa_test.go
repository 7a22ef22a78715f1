package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
)

func (p *program) openSwitch(want mq.XACode, info string) *connection {
	p.Helper()
	c := p.attach()
	equal(p, mq.XACode(c.do(0, verbXAOpen, p.environment(), info, 1, 0).integer(1)), want)
	return c
}

func (c *connection) xa(want mq.XACode, kind int, name string, flags mq.XAFlags) {
	c.Helper()
	xid := pack(mq.XID{FormatID: 7, Global: name, Branch: "\x00b"})
	equal(c, mq.XACode(c.do(0, verbXA, kind, int32(flags), xid, 0).integer(1)), want)
}

func TestPreparedBranchesAreRecoveredAfterACrash(t *testing.T) {
	p := newProgram(t)
	c := p.openSwitch(mq.XAOK, "QM1")
	q := c.open("Q")
	for _, name := range []string{"a", "b", "c"} {
		c.xa(mq.XAOK, xaStart, name, 0)
		c.put(q, cmqc.MQPMO_SYNCPOINT, name)
		c.do(cmqc.MQRC_ENVIRONMENT_ERROR, verbCommit)
		c.xa(mq.XAProtocol, xaClose, "", 0)
		c.xa(mq.XAOK, xaEnd, name, mq.XASuccess)
		c.xa(mq.XAOK, xaPrepare, name, 0)
	}
	p.group.Instances[0].Kill()
	c.xa(mq.XAUnavailable, xaCommit, "a", 0)
	p.openSwitch(mq.XAResourceError, "QM1")
	p.group.Instances[0].Start()
	p.group.Active()

	channel, address, _ := strings.Cut(p.group.MQServer(), "/TCP/")
	p.env = p.env[1:]
	p.openSwitch(mq.XAInvalid, "QMNAME=QM1,SSL=yes")
	c = p.openSwitch(mq.XAOK, fmt.Sprintf("qmname=QM1, channel=%s, conname=%s,%[2]s, trptype=tcp", channel, address))
	equal(t, mq.XACode(c.do(0, verbXA, xaRecover, 0, nil, 2).integer(1)), mq.XAInvalid)
	first := c.do(0, verbXA, xaRecover, int32(mq.XAStartScan), nil, 2)
	last := c.do(0, verbXA, xaRecover, int32(mq.XAEndScan), nil, 2)
	equal(t, []any{int(first.integer(1)), len(first.part(2)), int(last.integer(1))}, []any{2, 280, 1})
	equal(t, structure[packedXID](last, 2).unpack().Branch, "\x00b")
	c.xa(mq.XAOK, xaCommit, "a", 0)
	c.xa(mq.XAOK, xaRollback, "b", 0)
	c.xa(mq.XAOK, xaCommit, "c", 0)
	c.holds(c.open("Q"), "a", "c")
	c.xa(mq.XAOK, xaClose, "", 0)
}

func TestNoBranchCommitsWithoutOneOfItsAsynchronousPuts(t *testing.T) {
	c := newProgram(t).openSwitch(mq.XAOK, "QMNAME=QM1")
	inUnit := pmoWith(cmqc.MQPMO_ASYNC_RESPONSE | cmqc.MQPMO_SYNCPOINT)
	c.xa(mq.XAOK, xaStart, "a", 0)
	c.do(0, verbPut1, odFor("Q"), nil, nil, nil, textMD(), inUnit, "debit")
	c.do(0, verbPut1, odFor("NONE"), nil, nil, nil, textMD(), inUnit, "credit")
	c.do(cmqc.MQRC_ENVIRONMENT_ERROR, verbBackout)
	c.xa(mq.XARolledBack, xaEnd, "a", mq.XASuccess)
	c.xa(mq.XARolledBack, xaCommit, "a", mq.XAOnePhase)
	c.xa(mq.XAOK, xaStart, "b", 0)
	c.do(0, verbPut1, odFor("Q"), nil, nil, nil, textMD(), inUnit, "whole")
	c.xa(mq.XAOK, xaEnd, "b", mq.XASuccess)
	c.xa(mq.XAOK, xaCommit, "b", mq.XAOnePhase)
	c.holds(c.open("Q"), "whole")
}
