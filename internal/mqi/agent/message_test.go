package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
)

func TestAPutAndAGetFillInTheirStructuresAsFarAsTheirVersions(t *testing.T) {
	c := newProgram(t).connect(0)
	c.group.MQSC("DEFINE QALIAS(A) TARGET(Q)")
	r := c.do(0, verbOpen, everything, odFor("A"))
	q, od := r.integer(1), structure[cmqc.MQOD](r, 2)
	equal(t, cmqc.Text(od.ResolvedQName[:])+"@"+cmqc.Text(od.ResolvedQMgrName[:]), "Q@QM1")

	md, pmo, gmo := cmqc.MQMD_DEFAULT, cmqc.MQPMO_DEFAULT, cmqc.MQGMO_DEFAULT
	md.Priority = 12
	md1, gmo1 := cmqc.Bytes(&md)[:cmqc.MQMD_LENGTH_1], cmqc.Bytes(&gmo)[:cmqc.MQGMO_LENGTH_1]
	r = c.do(cmqc.MQRC_PRIORITY_EXCEEDS_MAXIMUM, verbPut, q, md1, cmqc.Bytes(&pmo)[:cmqc.MQPMO_LENGTH_1], "12345")
	put := structure[cmqc.MQMD](r, 1)
	equal(t, []int{int(r.completion()), len(r.part(1)), len(r.part(2))}, []int{1, cmqc.MQMD_LENGTH_1, cmqc.MQPMO_LENGTH_1})
	equal(t, []any{cmqc.Text(put.PutApplName[:]), put.Persistence, put.CodedCharSetId},
		[]any{"payments", int32(cmqc.MQPER_PERSISTENCE_AS_Q_DEF), int32(cmqc.MQCCSI_Q_MGR)})

	r = c.do(cmqc.MQRC_TRUNCATED_MSG_FAILED, verbGet, q, md1, gmo1, 0)
	equal(t, []any{r.completion(), r.integer(3), r.text(4)}, []any{int32(1), int32(5), ""})
	md.MsgId = cmqc.MQBYTE24{1}
	c.do(cmqc.MQRC_NO_MSG_AVAILABLE, verbGet, q, md1, gmo1, 10)
	md.MsgId, gmo.Options = put.MsgId, cmqc.MQGMO_ACCEPT_TRUNCATED_MSG
	r = c.do(cmqc.MQRC_TRUNCATED_MSG_ACCEPTED, verbGet, q, md1, gmo1, 2)
	got := structure[cmqc.MQMD](r, 1)
	equal(t, []any{r.text(4), len(r.part(2)), got.Version, got.CodedCharSetId, got.PutTime},
		[]any{"12", cmqc.MQGMO_LENGTH_1, int32(1), int32(1208), put.PutTime})

	long := strings.Repeat("0123456789", 300_000)
	c.do(0, verbPut1, odFor("A"), nil, nil, nil, textMD(), pmoWith(0), long)
	if c.do(0, verbGet, q, textMD(), gmoWith(0), len(long)).text(4) != long {
		t.Error("a long message has changed")
	}
}

func TestAGroupReachesAnMQMDOfVersion1InAnMQMDE(t *testing.T) {
	c := newProgram(t).connect(0)
	q, md, old := c.open("Q"), textMD(), cmqc.MQMD_DEFAULT
	md.MsgFlags = cmqc.MQMF_LAST_MSG_IN_GROUP
	group := structure[cmqc.MQMD](c.do(0, verbPut, q, md, pmoWith(cmqc.MQPMO_LOGICAL_ORDER), "last"), 1).GroupId
	r := c.do(0, verbGet, q, cmqc.Bytes(&old)[:cmqc.MQMD_LENGTH_1], gmoWith(0), 100)
	equal(t, []any{len(r.part(4)), structure[cmqc.MQGMO](r, 2).GroupStatus}, []any{76, byte('L')})
	c.do(0, verbPut, q, r.part(1), pmoWith(0), r.part(4))
	r = c.do(0, verbGet, q, textMD(), gmoWith(cmqc.MQGMO_LOGICAL_ORDER), 100)
	equal(t, []any{r.text(4), structure[cmqc.MQMD](r, 1).GroupId}, []any{"last", group})
}

func TestBrowsingLockingAndSyncpointIfPersistent(t *testing.T) {
	p := newProgram(t)
	c, other := p.connect(cmqc.MQCNO_RECONNECT), p.connect(0)
	q, otherQ := c.open("Q"), other.open("Q")
	get := func(want, options int32) string {
		t.Helper()
		return c.do(want, verbGet, q, textMD(), gmoWith(options), 100).text(4)
	}
	c.put(q, 0, "1", "2")
	equal(t, get(0, cmqc.MQGMO_BROWSE_FIRST|cmqc.MQGMO_LOCK), "1")
	other.holds(otherQ, "2")
	equal(t, get(0, cmqc.MQGMO_BROWSE_MSG_UNDER_CURSOR|cmqc.MQGMO_LOCK), "1")
	get(0, cmqc.MQGMO_UNLOCK)
	get(cmqc.MQRC_NO_MSG_LOCKED, cmqc.MQGMO_UNLOCK)
	fleeting := textMD()
	fleeting.Persistence = cmqc.MQPER_NOT_PERSISTENT
	c.do(0, verbPut, q, fleeting, pmoWith(0), "fleeting")
	equal(t, get(0, cmqc.MQGMO_SYNCPOINT_IF_PERSISTENT)+get(0, cmqc.MQGMO_SYNCPOINT_IF_PERSISTENT), "1fleeting")
	c.do(0, verbBackout)
	other.holds(otherQ, "1")

	second, gmo := textMD(), gmoWith(cmqc.MQGMO_WAIT)
	second.MsgSeqNumber, gmo.MatchOptions = 2, cmqc.MQMO_MATCH_MSG_SEQ_NUMBER
	other.put(otherQ, 0, "passed over")
	c.start(verbGet, q, second, gmo, 100)
	second.MsgFlags = cmqc.MQMF_MSG_IN_GROUP
	other.do(0, verbPut, otherQ, second, pmoWith(0), "second")
	equal(t, c.finish(0).text(4), "second")
}

func TestAMessageThatCannotBeConvertedIsStillReturned(t *testing.T) {
	c := newProgram(t).connect(0)
	q := c.open("Q")
	for _, m := range []struct {
		ccsid      int32
		body, want string
		room       int
		reason     int32
	}{
		{500, "\xc1\x51", "Aé", 10, 0},
		{819, "\xe9\xe9", "\xe9\xe9", 3, cmqc.MQRC_CONVERTED_MSG_TOO_BIG},
		{4711, "abc", "abc", 10, cmqc.MQRC_SOURCE_CCSID_ERROR},
	} {
		md := textMD()
		md.CodedCharSetId = m.ccsid
		c.do(0, verbPut, q, md, pmoWith(0), m.body)
		r := c.do(m.reason, verbGet, q, textMD(), gmoWith(cmqc.MQGMO_CONVERT), m.room)
		equal(t, []any{r.text(4), r.completion()}, []any{m.want, min(m.reason, cmqc.MQCC_WARNING)})
	}
}

func TestAsynchronousPutsAreCountedAndNoUnitCommitsWithoutOne(t *testing.T) {
	c := newProgram(t).connect(0)
	c.group.MQSC("ALTER QLOCAL(Q) MAXDEPTH(2)")
	q := c.open("Q")
	status := func() []any {
		sts := structure[cmqc.MQSTS](c.do(0, verbStatus, cmqc.MQSTAT_TYPE_ASYNC_ERROR, new(cmqc.MQSTS_DEFAULT)), 1)
		return []any{int(sts.PutSuccessCount), int(sts.PutFailureCount), int(sts.Reason), cmqc.Text(sts.ObjectName[:])}
	}
	id := structure[cmqc.MQMD](c.do(0, verbPut, q, textMD(), pmoWith(cmqc.MQPMO_ASYNC_RESPONSE), "1"), 1).MsgId
	c.put(q, cmqc.MQPMO_ASYNC_RESPONSE, "2", "3", "4")
	equal(t, status(), []any{2, 2, cmqc.MQRC_Q_FULL, "Q"})
	equal(t, status(), []any{0, 0, 0, ""})
	equal(t, structure[cmqc.MQMD](c.do(0, verbGet, q, textMD(), gmoWith(0), 10), 1).MsgId, id)

	inUnit := pmoWith(cmqc.MQPMO_ASYNC_RESPONSE | cmqc.MQPMO_SYNCPOINT)
	c.do(0, verbPut1, odFor("Q"), nil, nil, nil, textMD(), inUnit, "debit")
	c.do(0, verbPut1, odFor("Q"), nil, nil, nil, textMD(), inUnit, "credit")
	c.do(cmqc.MQRC_BACKED_OUT, verbCommit)
	c.do(0, verbPut1, odFor("NONE"), nil, nil, nil, textMD(), inUnit, "")
	c.do(0, verbBackout)
	c.do(0, verbPut1, odFor("Q"), nil, nil, nil, textMD(), inUnit, "whole")
	c.do(0, verbCommit)
	c.holds(q, "2", "whole")
}

func TestObjectsAreInquiredAboutSetAndDeleted(t *testing.T) {
	c := newProgram(t).connect(0)
	q := c.open("Q")
	selectors := []int32{cmqc.MQIA_INHIBIT_PUT, cmqc.MQCA_Q_NAME, cmqc.MQIA_CURRENT_Q_DEPTH}
	c.do(0, verbSet, q, selectors[:1], []int32{cmqc.MQQA_PUT_INHIBITED}, nil)
	r := c.do(0, verbInquire, q, selectors, 2, 100)
	equal(t, []any{integersOf[int32](r.part(1)), r.text(2)}, []any{[]int32{1, 0}, fmt.Sprintf("%-48s", "Q")})
	equal(t, c.do(cmqc.MQRC_INT_ATTR_COUNT_TOO_SMALL, verbInquire, q, selectors, 1, 48).completion(), 1)
	equal(t, c.do(cmqc.MQRC_CHAR_ATTRS_TOO_SHORT, verbInquire, q, selectors, 2, 1).text(2), "Q")
	od := odFor("")
	od.ObjectType = cmqc.MQOT_Q_MGR
	manager := c.do(0, verbOpen, cmqc.MQOO_INQUIRE, od).integer(1)
	equal(t, c.do(0, verbInquire, manager, []int32{cmqc.MQCA_VERSION}, 0, 8).text(2), "09040000")

	c.group.MQSC("DEFINE QMODEL(M) DEFTYPE(PERMDYN)")
	r = c.do(0, verbOpen, everything, odFor("M"))
	dynamic, made := r.integer(1), structure[cmqc.MQOD](r, 2)
	c.put(dynamic, 0, "x")
	c.do(cmqc.MQRC_Q_NOT_EMPTY, verbClose, dynamic, cmqc.MQCO_DELETE)
	c.put(dynamic, 0, "still open")
	equal(t, c.do(0, verbClose, dynamic, cmqc.MQCO_DELETE_PURGE).integer(1), cmqc.MQHO_UNUSABLE_HOBJ)
	c.do(cmqc.MQRC_UNKNOWN_OBJECT_NAME, verbOpen, everything, &made)
}

func TestBadInputGetsIBMsReason(t *testing.T) {
	p := newProgram(t)
	c, other := p.connect(0), p.connect(0)
	q, stale, foreign := c.open("Q"), c.open("Q"), other.open("Q")
	c.do(0, verbClose, stale, 0)
	waitless, list, handled := gmoWith(cmqc.MQGMO_WAIT), odFor("Q"), pmoWith(0)
	waitless.WaitInterval, list.RecsPresent, handled.OriginalMsgHandle = -2, 1, other.newHandle()
	c.do(cmqc.MQRC_HOBJ_ERROR, verbPut, stale, textMD(), pmoWith(0), "")
	c.do(cmqc.MQRC_HOBJ_ERROR, verbGet, foreign, textMD(), gmoWith(0), 0)
	c.do(cmqc.MQRC_BUFFER_LENGTH_ERROR, verbGet, q, textMD(), gmoWith(0), -1)
	c.do(cmqc.MQRC_WAIT_INTERVAL_ERROR, verbGet, q, textMD(), waitless, 0)
	c.do(cmqc.MQRC_OPTIONS_ERROR, verbGet, q, textMD(), gmoWith(cmqc.MQGMO_WAIT|cmqc.MQGMO_SET_SIGNAL), 0)
	c.do(cmqc.MQRC_OPTIONS_ERROR, verbPut, q, textMD(), pmoWith(1<<29), "12345678")
	c.do(cmqc.MQRC_HMSG_ERROR, verbGet, q, textMD(), gmoWith(cmqc.MQGMO_PROPERTIES_IN_HANDLE), 0)
	c.do(cmqc.MQRC_HMSG_ERROR, verbPut, q, textMD(), handled, "")
	c.do(cmqc.MQRC_MD_ERROR, verbPut, q, nil, new(cmqc.MQPMO_DEFAULT), "")
	c.do(cmqc.MQRC_WRONG_MD_VERSION, verbPut, q, new(cmqc.MQMD_DEFAULT), pmoWith(cmqc.MQPMO_LOGICAL_ORDER), "")
	c.do(cmqc.MQRC_FUNCTION_NOT_SUPPORTED, verbOpen, cmqc.MQOO_OUTPUT, list)
	c.do(cmqc.MQRC_SELECTOR_LIMIT_EXCEEDED, verbInquire, q, make([]int32, 257), 0, 0)
	c.do(cmqc.MQRC_STAT_TYPE_ERROR, verbStatus, 9, new(cmqc.MQSTS_DEFAULT))
	c.do(cmqc.MQRC_ENVIRONMENT_ERROR, verbBegin)
	c.do(cmqc.MQRC_FUNCTION_NOT_SUPPORTED, 99)
	c.holds(q)
}
