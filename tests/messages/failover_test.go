package messages

import (
	"testing"

	"github.com/troika-mq/troika/client"
)

func TestHandlesAndResidentToolsGoOnAfterAFailover(t *testing.T) {
	t.Parallel()
	a := startGroup(t, false, models+`DEFINE QLOCAL(Q)
		DEFINE QLOCAL(GROUPS)
		DEFINE QLOCAL(DEAD)
		DEFINE QLOCAL(INIT)
		DEFINE PROCESS(P) APPLICID('/bin/echo started')
		DEFINE QLOCAL(WORK) TRIGGER TRIGTYPE(EVERY) INITQ(INIT) PROCESS(P)`)
	monitor := a.spawn("", "runmqtmc", "-q", "INIT")
	handler := a.spawn("ACTION(RETRY) RETRY(3)\nACTION(DISCARD)", "runmqdlq", "-c", "DEAD")
	monitor.await("Waiting for a trigger message")
	handler.await("AMQ8708I")

	red := a.open("Q", client.OpenOptions{Input: true, Selector: "colour = 'red'"})
	a.put("Q", coloured("sky", "blue"), coloured("cherry", "red"))
	temporary, lasting := a.open("TEMP", both), a.open("PERM", both)
	sameTemporary := a.open(temporary.Name(), both)
	a.put(lasting.Name(), text("kept"))
	committed, undone := a.open("GROUPS", both), a.open("GROUPS", both)
	a.putInOrder(committed, member("a1", client.InGroup))
	_, err := undone.Put(t.Context(), member("b1", client.InGroup), client.PutOptions{LogicalOrder: true, Syncpoint: true})
	a.check(err)

	a.group.Active().Kill()
	a.check(a.conn.Backout(t.Context()))

	if m := a.get(red, client.GetOptions{}); string(m.Body) != "cherry" {
		t.Errorf("the selector let %q through", m.Body)
	}
	a.get(lasting, client.GetOptions{})
	_, err = sameTemporary.Put(t.Context(), &client.Message{Body: []byte("reply")}, client.PutOptions{})
	a.check(err)
	a.get(temporary, client.GetOptions{})
	_, err = committed.Put(t.Context(), member("a2", client.LastInGroup), client.PutOptions{LogicalOrder: true})
	a.refused(err, client.ErrIncompleteGroup)
	a.putInOrder(undone, member("b1", client.LastInGroup))
	a.holds("GROUPS", "a1", "b1")

	monitor.await("Connected again")
	a.put("DEAD", a.dead("job", "WORK", client.ErrQueueFull))
	monitor.await("started TMC    2WORK ")
	a.holds("WORK", "job")
	a.contains(handler.stop(), "Connected again", "was moved to WORK")
	monitor.stop()
}
