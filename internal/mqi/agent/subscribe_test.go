package agent

import (
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
)

func sdWith(options int32) *cmqc.MQSD {
	sd := cmqc.MQSD_DEFAULT
	sd.Options = options
	return &sd
}

func (c *connection) publish(topic, body string) {
	c.Helper()
	od := odFor("")
	od.ObjectType = cmqc.MQOT_TOPIC
	c.do(0, verbPut1, od, topic, nil, nil, textMD(), pmoWith(0), body)
}

func TestADurableSubscriptionIsCreatedResumedAndRemoved(t *testing.T) {
	c := newProgram(t).connect(0)
	const durable = cmqc.MQSO_DURABLE | cmqc.MQSO_MANAGED
	c.do(cmqc.MQRC_NO_SUBSCRIPTION, verbSubscribe, 0, sdWith(durable|cmqc.MQSO_RESUME), "prices/#", "S")
	r := c.do(0, verbSubscribe, 0, sdWith(durable|cmqc.MQSO_CREATE), "prices/#", "S")
	equal(t, r.text(8), "prices/#")
	c.do(cmqc.MQRC_HOBJ_ERROR, verbGet, r.integer(2), textMD(), gmoWith(0), 0)
	c.do(0, verbClose, r.integer(2), cmqc.MQCO_KEEP_SUB)
	c.do(0, verbClose, r.integer(1), 0)
	c.publish("prices/fruit", "apple")
	c.do(cmqc.MQRC_SUB_ALREADY_EXISTS, verbSubscribe, 0, sdWith(durable|cmqc.MQSO_CREATE), "prices/#", "S")
	r = c.do(0, verbSubscribe, 0, sdWith(durable|cmqc.MQSO_CREATE|cmqc.MQSO_RESUME), "other", "S")
	c.holds(r.integer(1), "apple")
	c.do(0, verbClose, r.integer(2), cmqc.MQCO_REMOVE_SUB)
	c.do(0, verbClose, r.integer(1), 0)
	c.do(cmqc.MQRC_NO_SUBSCRIPTION, verbSubscribe, 0, sdWith(durable|cmqc.MQSO_RESUME), nil, "S")
}

func TestASubscriptionToTheProgramsOwnQueueEndsWithItsHandle(t *testing.T) {
	c := newProgram(t).connect(0)
	q := c.open("R")
	r := c.do(0, verbSubscribe, q, sdWith(cmqc.MQSO_CREATE), "news")
	equal(t, r.integer(1), q)
	c.publish("news", "first")
	c.do(0, verbClose, r.integer(2), 0)
	c.publish("news", "second")
	c.holds(q, "first")
}
