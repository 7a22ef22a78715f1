package agent

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/tests/rig/wait"
)

func sdWith(options int32) *cmqc.MQSD {
	sd := cmqc.MQSD_DEFAULT
	sd.Options = options
	return &sd
}

func (c *connection) publish(topic, body string) {
	c.Helper()
	c.publishWith(0, topic, body)
}

func (c *connection) publishWith(options int32, topic, body string) {
	c.Helper()
	od := odFor("")
	od.ObjectType = cmqc.MQOT_TOPIC
	c.do(0, verbPut1, od, topic, nil, nil, textMD(), pmoWith(options), body)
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

func TestRetainedPublicationsAreSentAtOnceOrOnRequest(t *testing.T) {
	c := newProgram(t).connect(0)
	const managed = cmqc.MQSO_CREATE | cmqc.MQSO_MANAGED
	c.publishWith(cmqc.MQPMO_RETAIN, "prices/oats", "oats")
	c.publishWith(cmqc.MQPMO_RETAIN, "prices/rye", "rye")
	c.holds(c.do(0, verbSubscribe, 0, sdWith(managed), "prices/+").integer(1), "oats", "rye")
	c.holds(c.do(0, verbSubscribe, 0, sdWith(managed|cmqc.MQSO_NEW_PUBLICATIONS_ONLY), "prices/+").integer(1))
	spelt := c.do(0, verbSubscribe, 0, sdWith(managed|cmqc.MQSO_WILDCARD_CHAR), "pr*/r?e").integer(1)
	r := c.do(0, verbSubscribe, 0, sdWith(managed|cmqc.MQSO_PUBLICATIONS_ON_REQUEST), "prices/#")
	c.publish("prices/oats", "not retained")
	c.publish("prices/rue", "rue")
	c.holds(spelt, "rye", "rue")
	c.holds(r.integer(1))
	sro := cmqc.MQSRO_DEFAULT
	requested := c.do(0, verbRequestPublications, r.integer(2), cmqc.MQSR_ACTION_PUBLICATION, &sro)
	equal(t, structure[cmqc.MQSRO](requested, 1).NumPubs, 2)
	c.holds(r.integer(1), "oats", "rye")

	equal(t, strings.Contains(c.group.MQSC("DISPLAY TPSTATUS('prices/rye') RETAINED"), "RETAINED(YES)"), true)
	c.group.MQSC("CLEAR TOPICSTR('prices/*') CLTRTYPE(RETAINED)")
	c.do(cmqc.MQRC_NO_RETAINED_MSG, verbRequestPublications, r.integer(2), cmqc.MQSR_ACTION_PUBLICATION, &sro)
}

func TestASubscriptionsTermsAreAlteredAndResumed(t *testing.T) {
	c := newProgram(t).connect(0)
	q := c.do(0, verbOpen, cmqc.MQOO_INPUT_EXCLUSIVE|cmqc.MQOO_OUTPUT, odFor("R")).integer(1)
	r := c.do(0, verbSubscribe, q, sdWith(cmqc.MQSO_CREATE|cmqc.MQSO_DURABLE), "news", "S", "first")
	id := structure[cmqc.MQSD](r, 3).SubCorrelId
	equal(t, id != cmqc.MQBYTE24{}, true)
	equal(t, strings.Contains(c.group.MQSC("DISPLAY CONN(*) TYPE(ALL) ALL"), "OBJNAME(R)"), true)
	alter := sdWith(cmqc.MQSO_ALTER | cmqc.MQSO_DURABLE)
	alter.PubPriority, alter.SubExpiry = 7, 36000
	c.do(cmqc.MQRC_SUBSCRIPTION_IN_USE, verbSubscribe, q, alter, nil, "S")
	c.do(0, verbClose, r.integer(2), 0)
	c.do(cmqc.MQRC_TOPIC_NOT_ALTERABLE, verbSubscribe, q, alter, "other", "S")
	c.do(cmqc.MQRC_SELECTOR_NOT_ALTERABLE, verbSubscribe, q, alter, nil, "S", nil, "a = 1")
	c.do(cmqc.MQRC_DURABILITY_NOT_ALTERABLE, verbSubscribe, q, sdWith(cmqc.MQSO_ALTER), nil, "S")
	c.do(0, verbClose, c.do(0, verbSubscribe, q, alter, nil, "S", "second").integer(2), 0)

	resume := sdWith(cmqc.MQSO_RESUME)
	resume.SubUserData.VSBufSize = 100
	r = c.do(0, verbSubscribe, 0, resume, nil, "S")
	sd := structure[cmqc.MQSD](r, 3)
	equal(t, []any{sd.Options, sd.SubCorrelId, sd.PubPriority, sd.SubExpiry > 30000, r.text(6), r.text(8)},
		[]any{int32(cmqc.MQSO_RESUME | cmqc.MQSO_DURABLE), id, int32(7), true, "second", "news"})
	c.publish("news", "item")
	md := structure[cmqc.MQMD](c.do(0, verbGet, q, textMD(), gmoWith(0), 1000), 1)
	equal(t, []any{md.CorrelId, md.Priority}, []any{id, int32(7)})
}

func TestAManagedQueueOutlivesItsSubscriptionsHandle(t *testing.T) {
	c := newProgram(t).connect(0)
	for _, options := range []int32{0, cmqc.MQSO_DURABLE} {
		r := c.do(0, verbSubscribe, 0, sdWith(cmqc.MQSO_CREATE|cmqc.MQSO_MANAGED|options), "news", "S")
		c.publish("news", "before")
		c.do(0, verbClose, r.integer(2), cmqc.MQCO_REMOVE_SUB)
		c.publish("news", "after")
		c.holds(r.integer(1), "before")
		c.do(0, verbClose, r.integer(1), 0)
	}
	wait.Until(t, "the managed queues have gone", func() bool {
		return !strings.Contains(c.group.MQSC("DISPLAY QLOCAL(*)"), "SYSTEM.MANAGED")
	})
}

func TestAReconnectionResumesADurableSubscriptionAndMakesAnotherAgain(t *testing.T) {
	c := newProgram(t).connect(cmqc.MQCNO_RECONNECT)
	const managed = cmqc.MQSO_CREATE | cmqc.MQSO_MANAGED
	c.group.MQSC("ALTER TOPIC(SYSTEM.BASE.TOPIC) DEFPSIST(YES)")
	c.publishWith(cmqc.MQPMO_RETAIN, "news", "kept")
	durable := c.do(0, verbSubscribe, 0, sdWith(managed|cmqc.MQSO_DURABLE), "news", "S").integer(1)
	passing := c.do(0, verbSubscribe, 0, sdWith(managed), "news").integer(1)
	c.group.Active().Kill()
	c.group.Start()
	c.group.Active()
	c.publish("news", "later")
	c.holds(durable, "kept", "later")
	c.holds(passing, "kept", "later")
}
