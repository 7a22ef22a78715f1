package agent

import (
	"fmt"
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
)

func cbdFor(kind, options int32) *cmqc.MQCBD {
	cbd := cmqc.MQCBD_DEFAULT
	cbd.CallbackType, cbd.Options, cbd.CallbackFunction = kind, options, 1
	return &cbd
}

func (c *connection) register(q, options int32, gmo *cmqc.MQGMO) {
	c.Helper()
	c.do(0, verbCallback, cmqc.MQOP_REGISTER, cbdFor(cmqc.MQCBT_MESSAGE_CONSUMER, options), q, textMD(), gmo)
}

func (c *connection) control(operation, state int32) {
	c.Helper()
	equal(c, c.do(0, verbControl, operation, new(cmqc.MQCTLO_DEFAULT)).integer(1), state)
}

// record has each callback noted, and then passed on to act.
func (c *connection) record(act func(note string, cbc *cmqc.MQCBC, r *reply)) *[]string {
	notes := new([]string)
	c.callback = func(cbc *cmqc.MQCBC, r *reply) {
		note := []string{1: "start", "stop", "register", "deregister", fmt.Sprint(cbc.Reason), r.text(4),
			"left " + r.text(4)}[cbc.CallType]
		*notes = append(*notes, note)
		act(note, cbc, r)
	}
	return notes
}

func TestAConsumersLife(t *testing.T) {
	c := newProgram(t).connect(0)
	q, backedOut := c.open("Q"), false
	notes := c.record(func(note string, cbc *cmqc.MQCBC, _ *reply) {
		switch note {
		case "register":
			cbc.CallbackArea = 7
		case "1":
			c.do(0, verbCommit)
		case "2":
			if c.do(0, map[bool]verb{false: verbBackout, true: verbCommit}[backedOut]); !backedOut {
				backedOut = true
			}
		case "2033":
			c.control(cmqc.MQOP_STOP, stopped)
		}
		equal(t, cbc.CallbackArea, 7)
	})
	c.put(q, 0, "1", "2")
	c.register(q, cmqc.MQCBDO_START_CALL|cmqc.MQCBDO_STOP_CALL|cmqc.MQCBDO_REGISTER_CALL|cmqc.MQCBDO_DEREGISTER_CALL,
		gmoWith(cmqc.MQGMO_SYNCPOINT))
	c.control(cmqc.MQOP_START, started)
	equal(t, c.do(0, verbDispatch).integer(1), stopped)
	c.do(0, verbClose, q, 0)
	equal(t, *notes, []string{"register", "start", "1", "2", "2", "2033", "stop", "deregister"})
	c.holds(c.open("Q"))
}

func TestConsumersWaitTogetherAndTakeNothingOnceSuspended(t *testing.T) {
	p := newProgram(t)
	c, other := p.connect(0), p.connect(0)
	q, r, h, pmo := other.open("Q"), other.open("R"), other.newHandle(), pmoWith(0)
	other.setText(h, "colour", "red")
	pmo.NewMsgHandle = h
	notes := c.record(func(note string, _ *cmqc.MQCBC, call *reply) {
		switch note {
		case "left browsed":
			other.do(0, verbPut, q, textMD(), pmo, "taken")
		case "taken":
			equal(t, c.list(structure[cmqc.MQGMO](call, 3).MsgHandle, "%"), []string{"colour=red"})
			p.send(kindWake, c.id, nil)
		}
	})
	c.register(c.open("Q"), 0, gmoWith(cmqc.MQGMO_WAIT|cmqc.MQGMO_PROPERTIES_IN_HANDLE))
	c.register(c.open("R"), 0, gmoWith(cmqc.MQGMO_WAIT|cmqc.MQGMO_BROWSE_FIRST|cmqc.MQGMO_BROWSE_NEXT))
	c.control(cmqc.MQOP_START, started)
	c.start(verbDispatch)
	other.put(r, 0, "browsed")
	equal(t, c.finish(0).integer(1), started)
	c.control(cmqc.MQOP_SUSPEND, suspended)
	other.put(q, 0, "later")
	c.do(0, verbDisconnect)
	equal(t, *notes, []string{"left browsed", "taken"})
	other.holds(q, "later")
}

func TestWhatSuspendsOrStopsAConsumer(t *testing.T) {
	p := newProgram(t)
	c := p.connect(0)
	q := c.open("Q")
	c.put(q, 0, "long")
	p.group.MQSC("ALTER QLOCAL(Q) GET(DISABLED)")
	notes := c.record(func(note string, _ *cmqc.MQCBC, _ *reply) {
		switch note {
		case "2016":
			p.group.MQSC("ALTER QLOCAL(Q) GET(ENABLED)")
		case "long":
			p.group.Instances[0].Kill()
		}
	})
	short := cbdFor(cmqc.MQCBT_MESSAGE_CONSUMER, 0)
	short.MaxMsgLength = 2
	c.do(cmqc.MQRC_CALLBACK_NOT_REGISTERED, verbCallback, cmqc.MQOP_RESUME, short, q)
	c.do(0, verbCallback, cmqc.MQOP_REGISTER, short, q, textMD(), gmoWith(cmqc.MQGMO_WAIT))
	c.do(0, verbCallback, cmqc.MQOP_REGISTER, cbdFor(cmqc.MQCBT_EVENT_HANDLER, 0), 0)
	c.control(cmqc.MQOP_START, started)
	c.do(cmqc.MQRC_NO_CALLBACKS_ACTIVE, verbDispatch)
	c.register(q, 0, gmoWith(cmqc.MQGMO_WAIT))
	c.control(cmqc.MQOP_RESUME, started)
	equal(t, c.do(cmqc.MQRC_CONNECTION_BROKEN, verbDispatch).integer(1), stopped)
	equal(t, *notes, []string{"2016", "2494", "left lo", "long", "2009", "2009"})
}

// Each gets a message at the same moment, and whichever is called first disconnects, which commits.
func TestNoMessageIsTakenForAConsumerWhileAnotherMayBeCalled(t *testing.T) {
	p := newProgram(t)
	c, other := p.connect(0), p.connect(0)
	q, r, gmo := other.open("Q"), other.open("R"), gmoWith(cmqc.MQGMO_WAIT|cmqc.MQGMO_SYNCPOINT)
	gmo.MatchOptions = cmqc.MQMO_MATCH_MSG_SEQ_NUMBER
	notes := c.record(func(string, *cmqc.MQCBC, *reply) {
		c.do(anyReason, verbDisconnect)
	})
	c.register(c.open("Q"), 0, gmo)
	c.register(c.open("R"), 0, gmo)
	c.control(cmqc.MQOP_START, started)
	c.start(verbDispatch)
	p.awaitStatus("Q", "IPPROCS(2)") // time for both to wait
	other.put(q, cmqc.MQPMO_SYNCPOINT, "q")
	other.put(r, cmqc.MQPMO_SYNCPOINT, "r")
	other.do(0, verbCommit)
	c.finish(anyReason)
	equal(t, len(*notes), 1)
	other.holds(map[string]int32{"q": r, "r": q}[(*notes)[0]], map[string]string{"q": "r", "r": "q"}[(*notes)[0]])
}

func TestAConsumerThatBacksOutAtEachEventGetsAMessageOnce(t *testing.T) {
	p := newProgram(t)
	c := p.connect(0)
	q := c.open("Q")
	c.put(q, 0, "once")
	p.group.MQSC("ALTER QLOCAL(Q) GET(DISABLED)")
	notes := c.record(func(note string, cbc *cmqc.MQCBC, _ *reply) {
		c.do(0, map[bool]verb{true: verbBackout, false: verbCommit}[cbc.CallType == cmqc.MQCBCT_EVENT_CALL])
		switch note {
		case "2016":
			p.group.MQSC("ALTER QLOCAL(Q) GET(ENABLED)")
		case "2033":
			c.control(cmqc.MQOP_STOP, stopped)
		}
	})
	c.register(q, 0, gmoWith(cmqc.MQGMO_SYNCPOINT))
	c.control(cmqc.MQOP_START, started)
	c.do(0, verbDispatch)
	equal(t, *notes, []string{"2016", "2494", "once", "2033"})
}
