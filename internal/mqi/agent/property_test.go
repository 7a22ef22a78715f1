package agent

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/header"
)

func (c *connection) newHandle() int64 {
	return c.do(0, verbCreateHandle, new(cmqc.MQCMHO_DEFAULT)).handle(1)
}

func (c *connection) set(want int32, h int64, name string, kind int32, value any) {
	c.Helper()
	c.do(want, verbSetProperty, h, new(cmqc.MQSMPO_DEFAULT), name, new(cmqc.MQPD_DEFAULT), kind, value)
}

func (c *connection) setText(h int64, name, value string) {
	c.Helper()
	c.set(0, h, name, cmqc.MQTYPE_STRING, value)
}

func (c *connection) inquire(want int32, h int64, name string, options, kind int32, room int) *reply {
	c.Helper()
	impo := cmqc.MQIMPO_DEFAULT
	impo.Options, impo.ReturnedName.VSBufSize = options, 20
	return c.do(want, verbInquireProperty, h, &impo, name, new(cmqc.MQPD_DEFAULT), kind, room)
}

// list returns the properties that a pattern matches, as "name=value", with each value converted to text.
func (c *connection) list(h int64, pattern string) (list []string) {
	for place := int32(cmqc.MQIMPO_INQ_FIRST); ; place = cmqc.MQIMPO_INQ_NEXT {
		r := c.inquire(anyReason, h, pattern, place|cmqc.MQIMPO_CONVERT_TYPE, cmqc.MQTYPE_STRING, 1000)
		if r.reason() != 0 {
			equal(c, r.reason(), cmqc.MQRC_PROPERTY_NOT_AVAILABLE)
			return list
		}
		list = append(list, r.text(2)+"="+r.text(6))
	}
}

// withoutQueueManager returns the socket on which handles of no connection are made.
func withoutQueueManager(t *testing.T) *connection {
	p := &program{T: t}
	p.startAgent()
	return p.attach()
}

func TestPropertiesKeepTheirTypesAndOrderAndTakeNoRoomInTheBuffer(t *testing.T) {
	p := newProgram(t)
	c, unassociated := p.connect(0), p.attach()
	q, h := c.open("Q"), unassociated.newHandle()
	c.setText(h, "zone", strings.Repeat("<", 500))
	c.set(0, h, "usr.flag", cmqc.MQTYPE_BOOLEAN, 1)
	c.set(0, h, "big", cmqc.MQTYPE_INT64, int64(-5))
	c.set(0, h, "raw", cmqc.MQTYPE_BYTE_STRING, "\x00\xff")
	pmo, gmo := pmoWith(0), gmoWith(cmqc.MQGMO_CONVERT)
	pmo.NewMsgHandle, gmo.MsgHandle = h, c.newHandle()
	c.do(0, verbPut, q, textMD(), pmo, "12345")

	r := c.do(cmqc.MQRC_TRUNCATED_MSG_FAILED, verbGet, q, textMD(), gmo, 4)
	equal(t, []any{r.integer(3), r.text(4)}, []any{int32(5), "1234"})
	equal(t, c.do(0, verbGet, q, textMD(), gmoWith(cmqc.MQGMO_BROWSE_FIRST), 5000).text(4)[:4], "RFH ")
	r = c.do(0, verbGet, q, textMD(), gmo, 5)
	equal(t, []any{r.text(4), structure[cmqc.MQMD](r, 1).Format}, []any{"12345", textMD().Format})
	equal(t, c.list(gmo.MsgHandle, "%"), []string{"zone=" + strings.Repeat("<", 500), "flag=TRUE", "big=-5", "raw=00FF"})
	equal(t, c.inquire(0, gmo.MsgHandle, "big", 0, 0, 8).integer(4), cmqc.MQTYPE_INT64)
	equal(t, c.list(gmo.MsgHandle, "Root.MQMD.Format"), []string{"Root.MQMD.Format=MQSTR   "})
	c.holds(q)
	c.do(0, verbDisconnect)
	unassociated.inquire(0, h, "raw", 0, 0, 2)
}

func TestAReplyIsMadeFromTheRequestsHandle(t *testing.T) {
	c := newProgram(t).connect(0)
	q, request, amendment, pd := c.open("Q"), c.newHandle(), c.newHandle(), cmqc.MQPD_DEFAULT
	pd.CopyOptions = cmqc.MQCOPY_REPLY
	c.do(0, verbSetProperty, request, new(cmqc.MQSMPO_DEFAULT), "order", &pd, cmqc.MQTYPE_INT32, 7)
	c.setText(request, "private", "x")
	c.set(0, amendment, "Root.MQMD.Priority", cmqc.MQTYPE_INT32, 6)
	pmo, gmo := pmoWith(0), gmoWith(0)
	pmo.OriginalMsgHandle, gmo.MsgHandle = request, request
	id := structure[cmqc.MQMD](c.do(0, verbPut, q, textMD(), pmo, "?"), 1).MsgId
	c.do(0, verbGet, q, nil, gmo, 1)
	pmo.Action, pmo.NewMsgHandle = cmqc.MQACTP_REPLY, amendment
	c.do(0, verbPut, q, nil, pmo, "!")
	md := structure[cmqc.MQMD](c.do(0, verbGet, q, textMD(), gmo, 1), 1)
	equal(t, []any{md.CorrelId, int(md.MsgType), int(md.Priority), c.list(request, "%")},
		[]any{id, cmqc.MQMT_REPLY, 6, []string{"order=7"}})
}

func TestTheCursorOfAHandle(t *testing.T) {
	c := withoutQueueManager(t)
	h := c.newHandle()
	for _, name := range []string{"a", "b", "mcd.Msd"} {
		c.setText(h, name, "12")
	}
	equal(t, c.list(h, "usr.%"), []string{"a=12", "b=12"})
	equal(t, c.inquire(cmqc.MQRC_PROPERTY_VALUE_TOO_BIG, h, "%", 0, 0, 1).integer(5), 2)
	equal(t, c.inquire(0, h, "%", cmqc.MQIMPO_INQ_PROP_UNDER_CURSOR, 0, 2).text(2), "a")
	c.do(0, verbDeleteProperty, h, new(cmqc.MQDMPO_DEFAULT), "a")
	equal(t, c.inquire(0, h, "%", cmqc.MQIMPO_INQ_NEXT|cmqc.MQIMPO_QUERY_LENGTH, 0, 0).text(2), "b")
	smpo := cmqc.MQSMPO_DEFAULT
	smpo.Options, smpo.ValueCCSID = cmqc.MQSMPO_SET_PROP_BEFORE_CURSOR, 819
	c.do(0, verbSetProperty, h, &smpo, "b", new(cmqc.MQPD_DEFAULT), cmqc.MQTYPE_STRING, "\xe9")
	equal(t, c.list(h, "b"), []string{"b=é", "b=12"})
	equal(t, c.inquire(0, h, "mcd.Msd", cmqc.MQIMPO_CONVERT_TYPE, cmqc.MQTYPE_INT16, 2).text(6), "\x0c\x00")

	c.inquire(cmqc.MQRC_PROP_NUMBER_FORMAT_ERROR, h, "b", cmqc.MQIMPO_CONVERT_TYPE, cmqc.MQTYPE_INT8, 1)
	c.inquire(cmqc.MQRC_PROPERTY_NAME_LENGTH_ERR, h, "", 0, 0, 0)
	c.setText(h, "a_name_of_more_than_twenty_bytes", "")
	c.inquire(cmqc.MQRC_PROPERTY_NAME_TOO_BIG, h, "a%", 0, 0, 0)
	c.set(cmqc.MQRC_PROPERTY_NAME_ERROR, h, "two words", cmqc.MQTYPE_NULL, nil)
	c.set(cmqc.MQRC_PROPERTY_NAME_ERROR, h, "Like", cmqc.MQTYPE_NULL, nil)
	c.set(cmqc.MQRC_BUFFER_LENGTH_ERROR, h, "n", cmqc.MQTYPE_INT64, 1)
	c.set(cmqc.MQRC_PROPERTY_TYPE_ERROR, h, "n", 3, 1)
	c.set(cmqc.MQRC_PROPERTIES_TOO_BIG, h, "n", cmqc.MQTYPE_BYTE_STRING, make([]byte, header.MaxPropertiesLength))
	c.do(0, verbDeleteHandle, h, new(cmqc.MQDMHO_DEFAULT))
	c.set(cmqc.MQRC_HMSG_ERROR, h, "n", cmqc.MQTYPE_NULL, nil)
}

func TestPropertiesGoToABufferAndBack(t *testing.T) {
	c := withoutQueueManager(t)
	from, to, mhbo := c.newHandle(), c.newHandle(), cmqc.MQMHBO_DEFAULT
	mhbo.Options |= cmqc.MQMHBO_DELETE_PROPERTIES
	c.setText(from, "colour", "red")
	c.setText(from, "mcd.Msd", "jms_text")
	length := c.do(cmqc.MQRC_PROPERTY_VALUE_TOO_BIG, verbHandleToBuffer, from, &mhbo, "usr.%", textMD(), 10).integer(2)
	r := c.do(0, verbHandleToBuffer, from, &mhbo, "usr.%", textMD(), length)
	r = c.do(0, verbBufferToHandle, to, new(cmqc.MQBMHO_DEFAULT), r.part(1), r.text(3)+"body")
	equal(t, []any{r.text(3), structure[cmqc.MQMD](r, 1).Format, c.list(to, "%"), c.list(from, "%")},
		[]any{"body", textMD().Format, []string{"colour=red"}, []string{"mcd.Msd=jms_text"}})
}
