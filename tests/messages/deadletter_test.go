package messages

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
)

func (a *app) dead(body, destination string, reason client.Reason) *client.Message {
	a.Helper()
	m, err := text(body).WithDeadLetter(client.DeadLetter{Reason: reason, Queue: destination, QueueManager: a.group.Name})
	a.check(err)
	return m
}

const deadQueues = "DEFINE QLOCAL(DEAD)\nALTER QMGR DEADQ(DEAD)\nDEFINE QLOCAL(Q)\nDEFINE QLOCAL(PARKED)\n"

func TestRunmqdlqFollowsItsTable(t *testing.T) {
	a := start(t, deadQueues+"DEFINE QLOCAL(SHUT) PUT(DISABLED)\nDEFINE QLOCAL(R)")
	full, err := fullMessage().WithDeadLetter(client.DeadLetter{Reason: client.ErrQueueFull, Queue: "Q"})
	a.check(err)
	_, err = a.conn.Put1(t.Context(), "DEAD", "", full, client.PutOptions{Context: client.SetAllContext})
	a.check(err)
	a.put("DEAD", a.dead("shut", "SHUT", client.ErrPutInhibited), a.dead("test", "TEST.1", client.ErrUnknownObject),
		with(a.dead("asked", "GONE", client.ErrUnknownObject),
			func(m *client.Message) { m.Type, m.ReplyToQueue = client.Request, "R" }),
		a.dead("secret", "Q", client.ErrNotAuthorized), text("headless"))
	const rules = `WAIT(NO) RETRYINT(1)
		REASON(MQRC_NOT_AUTHORIZED) ACTION(IGNORE)
		DESTQ(TEST.*) ACTION(DISCARD)
		MSGTYPE(MQMT_REQUEST) ACTION(FWD) FWDQ(&REPLYQ) FWDQM(&REPLYQM) HEADER(NO) PUTAUT(CTX)
		ACTION(RETRY) RETRY(2)
		ACTION(FWD) FWDQ(PARKED)
`
	a.contains(a.run(2, rules+"ACTION(SHRED)", "runmqdlq", "-c"), "no message was touched:\nline 7: ACTION(SHRED)")
	a.contains(a.run(0, rules, "runmqdlq", "-v"), "is valid")
	a.holds("Q")

	a.contains(a.run(0, rules, "runmqdlq", "", a.group.Name), "INPUTQ(DEAD)",
		"attempt 2 of 2 by the rule on line 5 failed", "MQRC_PUT_INHIBITED")
	a.isFull(a.browse("Q")[0])
	a.holds("DEAD", "secret", "headless")
	a.holds("R", "asked")
	a.holds("PARKED", "shut")
	if parked, reply := a.browse("PARKED")[0], a.browse("R")[0]; parked.Format != client.FormatDeadLetter ||
		reply.Format != client.FormatString {
		t.Errorf("formats %q and %q", parked.Format, reply.Format)
	}
	a.dump(0, "", "-I", "PARKED", "-o", "R", "-h")
	if stripped := a.browse("R")[1]; stripped.Format != client.FormatString {
		t.Errorf("%+v", stripped)
	}
}

func TestRunmqdlqNeverGoesRoundInACircle(t *testing.T) {
	a := start(t, models+deadQueues+"DEFINE QALIAS(NICK) TARGET(DEAD)\nALTER QLOCAL(Q) BOTHRESH(1)")
	a.put("DEAD", a.dead("self", "NICK", client.ErrQueueFull), a.dead("model", "TEMP", client.ErrQueueFull))
	a.contains(a.run(0, "WAIT(NO)\nACTION(RETRY)", "runmqdlq", "-c"), "NICK is the queue that the message is on",
		"TEMP is a model queue")
	a.holds("DEAD", "self", "model")

	// A consumer refuses each message, which the queue manager then returns to the dead-letter queue.
	consumer, err := a.open("Q", both).Consume(t.Context(), client.ConsumeOptions{})
	a.check(err)
	a.put("DEAD", a.dead("poison", "Q", client.ErrQueueFull))
	handler := a.spawn("RETRYINT(0)\nDESTQ(Q) ACTION(RETRY) RETRY(2)\nDESTQ(Q) ACTION(DISCARD)", "runmqdlq", "-c")
	for range 2 {
		d, err := consumer.Next(t.Context())
		a.check(err)
		a.check(d.Requeue())
	}
	handler.await("it came back after it was moved")
	if output := handler.stop(); strings.Count(output, "was moved to Q") != 2 {
		t.Error(output)
	}
	a.holds("DEAD", "self", "model", "poison")
}
