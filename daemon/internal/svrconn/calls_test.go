package svrconn

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

func TestAMessageKeepsItsDescriptorOnEveryPath(t *testing.T) {
	a := newRig(t).connect(client.Options{AppName: "orders"})
	sent := client.Message{
		Body: []byte("body"), Persistence: client.Persistent, Priority: new(7), ID: client.ID{1}, CorrelID: client.ID{2},
		Type: client.Request, Format: client.FormatString, CCSID: 819, Encoding: 0x111,
		ReplyToQueue: "REPLY", ReplyToQueueManager: "QM2", Sequence: 1,
	}
	check := func(got client.Message) {
		t.Helper()
		if got.PutAppName != "orders" || time.Since(got.PutTime).Abs() > time.Hour {
			t.Fatalf("context %q, %v", got.PutAppName, got.PutTime)
		}
		got.PutAppName, got.PutAppType, got.PutTime, got.UserID = "", 0, time.Time{}, ""
		if !reflect.DeepEqual(got, sent) {
			t.Fatalf("got %+v, want %+v", got, sent)
		}
	}
	if id := must(a.q.Put(a.ctx, &sent, client.PutOptions{})); id != sent.ID {
		t.Fatalf("id %v", id)
	}
	must(must(a.q.PutAsync(a.ctx, &sent, client.PutOptions{})).Wait(a.ctx))
	check(*must(a.q.Get(a.ctx, client.GetOptions{Browse: client.BrowseFirst})))
	check(*must(a.q.Get(a.ctx, client.GetOptions{Browse: client.BrowseNext})))
	consumer := must(a.q.Consume(a.ctx, client.ConsumeOptions{}))
	check(must(consumer.Next(a.ctx)).Message)
	check(must(consumer.Next(a.ctx)).Message)
}

func TestUnitsMatchingAndInquiry(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	a.put(inUnit, "undone")
	a.ok(a.Backout(a.ctx))
	a.put(inUnit, "one", "two")
	id := must(a.q.Put(a.ctx, text("three"), inUnit))
	a.ok(a.Commit(a.ctx))
	if info := must(a.q.Inquire(a.ctx)); info.Depth != 3 || info.MaxDepth != 999999 || info.MaxMessageLength != 4<<20 {
		t.Fatalf("%+v", info)
	}
	if m := must(a.q.Get(a.ctx, client.GetOptions{ID: id, Wait: time.Minute})); string(m.Body) != "three" {
		t.Fatalf("matched %q", m.Body)
	}
	_, err := a.q.Get(a.ctx, client.GetOptions{CorrelID: client.ID{9}, Wait: 20 * time.Millisecond})
	a.fails(err, client.ErrNoMessage)
	must(a.q.Get(a.ctx, client.GetOptions{Syncpoint: true}))
	a.put(inUnit, "open at the close")
	a.ok(a.Close())
	a.fails(a.Commit(a.ctx), client.ErrConnectionClosed)
	a.connect(client.Options{}).holds("one", "two")
}

func TestErrorsCarryTheReasonAndTheCause(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	_, err := a.Open(a.ctx, "MISSING", everything)
	if e, ok := errors.AsType[*client.Error](err); !ok || e.Reason != 2085 || e.Op != "open" ||
		!strings.Contains(e.Detail, "MISSING") {
		t.Fatalf("%#v", err)
	}
	a.alter(catalog.QLocal.Key("Q"), "MAXDEPTH", "1")
	first, second := must(a.q.PutAsync(a.ctx, text("1"), client.PutOptions{})),
		must(a.q.PutAsync(a.ctx, text("2"), client.PutOptions{}))
	<-second.Done()
	_, err = second.Wait(a.ctx)
	a.fails(err, client.ErrQueueFull)
	must(first.Wait(a.ctx))
	a.holds("1")

	must(a.q.PutAsync(a.ctx, text("fits"), inUnit))
	must(a.q.PutAsync(a.ctx, text("does not"), inUnit))
	a.fails(a.Commit(a.ctx), client.ErrBackedOut)
	a.holds()

	a.ok(a.q.Close(a.ctx))
	_, err = a.q.Get(a.ctx, client.GetOptions{})
	a.fails(err, client.ErrHandleClosed)
}

func TestMQSC(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	long := strings.Repeat("x", 200_000)
	if result := must(a.MQSC(a.ctx, long)); !strings.HasSuffix(result.Lines[0], " ran "+long) {
		t.Fatalf("%.80q", result.Lines)
	}
	result, err := a.MQSC(a.ctx, "FAIL")
	if !errors.Is(err, client.ErrCommandFailed) || result.Lines[0] != "AMQ0001E: It failed." {
		t.Fatal(result, err)
	}
}

func TestTheLargestMessage(t *testing.T) {
	r := newRig(t)
	for _, key := range []catalog.Key{catalog.QMgr.Key("QM1"), catalog.SvrConn.Key("APP"), catalog.QLocal.Key("Q")} {
		r.alter(key, "MAXMSGL", strconv.Itoa(mq.MaxMessageLength))
	}
	a := r.connect(client.Options{})
	body := make([]byte, mq.MaxMessageLength)
	_, _ = rand.Read(body)
	must(a.q.Put(a.ctx, &client.Message{Body: body, Persistence: client.NotPersistent}, client.PutOptions{}))
	if !bytes.Equal(must(a.q.Get(a.ctx, client.GetOptions{})).Body, body) {
		t.Fatal("the body changed")
	}
}

func TestAMessageTooLongForTheChannelStays(t *testing.T) {
	r := newRig(t)
	wide, long := r.connect(client.Options{}), strings.Repeat("x", 1001)
	r.alter(catalog.SvrConn.Key("APP"), "MAXMSGL", "1000")
	narrow := r.connect(client.Options{})
	_, err := narrow.q.Put(r.ctx, text(long), client.PutOptions{})
	r.fails(err, client.ErrTooBigForChannel)
	wide.put(client.PutOptions{}, long)
	_, err = narrow.q.Get(r.ctx, client.GetOptions{})
	r.fails(err, client.ErrTooBigForChannel)
	_, err = must(narrow.q.Consume(r.ctx, client.ConsumeOptions{})).Next(r.ctx)
	r.fails(err, client.ErrTooBigForChannel)
	wide.holds(long)
}

func TestCancellingAGetLosesNoMessage(t *testing.T) {
	r := newRig(t)
	getter, putter := r.connect(client.Options{}), r.connect(client.Options{})
	for round := range 200 {
		ctx, cancel := context.WithCancel(r.ctx)
		var got *client.Message
		done := background(func() (err error) {
			got, err = getter.q.Get(ctx, client.GetOptions{Wait: client.WaitForever, Syncpoint: round%2 == 0})
			return err
		})
		r.awaitWaits(1)
		confirm := must(putter.q.PutAsync(r.ctx, text("m"), client.PutOptions{}))
		if round%4 < 2 {
			<-confirm.Done()
		}
		cancel()
		err := <-done
		must(confirm.Wait(r.ctx))
		r.ok(getter.Commit(r.ctx))
		if got != nil {
			putter.holds()
		} else {
			r.fails(err, context.Canceled)
			putter.holds("m")
		}
	}
	if len(getter.events) > 0 {
		t.Fatal("a cancel cost the connection")
	}
}

func TestAWaitingGetHoldsUpNoOtherCall(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	done := background(func() error {
		_, err := a.q.Get(a.ctx, client.GetOptions{Wait: client.WaitForever, Syncpoint: true})
		return err
	})
	a.awaitWaits(1)
	a.put(inUnit, "request")
	a.ok(a.Commit(a.ctx))
	a.ok(<-done)
	a.ok(a.Backout(a.ctx))
	a.holds("request")

	done = background(func() error {
		_, err := a.q.Get(a.ctx, client.GetOptions{Wait: client.WaitForever})
		return err
	})
	a.awaitWaits(1)
	a.ok(a.q.Close(a.ctx))
	a.fails(<-done, client.ErrHandleClosed)
}

func TestPipelinedPutsStreamToAConsumerInOrder(t *testing.T) {
	const count = 20_000 // more than the put window, and than the byte credit
	r := newRig(t)
	producer, a := r.connect(client.Options{}), r.connect(client.Options{})
	produced := background(func() error {
		m := &client.Message{}
		for i := range count {
			m.Body = fmt.Appendf(m.Body[:0], "%-600d", i)
			must(producer.q.PutAsync(r.ctx, m, client.PutOptions{}))
		}
		return producer.Close()
	})
	consumer := must(a.q.Consume(r.ctx, client.ConsumeOptions{}))
	for i := range count {
		d := must(consumer.Next(r.ctx))
		if string(bytes.TrimSpace(d.Body)) != strconv.Itoa(i) {
			t.Fatalf("delivery %d is %.10q", i, d.Body)
		}
		r.ok(d.Ack())
	}
	r.ok(consumer.Flush(r.ctx))
	r.ok(<-produced)
	r.failOver()
	a.awaitEvent(client.Reconnected)
	if depth := r.status().Depth; depth != 0 {
		t.Fatalf("%d acknowledged messages came back", depth)
	}
}

func TestAConsumerHoldsNoMoreThanItsPrefetch(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	a.put(client.PutOptions{}, "1", "2", "3", "4")
	consumer := must(a.q.Consume(a.ctx, client.ConsumeOptions{Prefetch: 2}))
	first, second := must(consumer.Next(a.ctx)), must(consumer.Next(a.ctx))
	a.holds("3", "4")
	a.ok(first.Requeue())
	again := must(consumer.Next(a.ctx))
	if string(again.Body) != "1" || again.BackoutCount != 1 {
		t.Fatalf("%q, backed out %d times", again.Body, again.BackoutCount)
	}
	a.ok(again.Ack())
	a.fails(again.Ack(), client.ErrHandleClosed)
	a.ok(consumer.Close(a.ctx))
	a.fails(second.Ack(), client.ErrHandleClosed)
	a.holds("2")
}

func TestGoroutinesShareAConnection(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() {
			id := client.ID{byte(i + 1)}
			for range 20 {
				must(a.q.Put(a.ctx, &client.Message{Body: id[:], CorrelID: id}, client.PutOptions{}))
				if m := must(a.q.Get(a.ctx, client.GetOptions{CorrelID: id, Wait: patience})); !bytes.Equal(m.Body, id[:]) {
					t.Errorf("goroutine %d got %x", i, m.Body)
				}
			}
		})
	}
	all.Wait()
	a.holds()
}

// The properties leave the body on the way, and still count against the credit.
func TestAConsumerOutlastsItsCreditOnMessagesWithProperties(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	const size = 32 << 10
	m := &client.Message{Properties: map[string]any{"text": strings.Repeat("x", size)}, Persistence: client.NotPersistent}
	consumer := must(a.q.Consume(a.ctx, client.ConsumeOptions{}))
	ctx, cancel := context.WithTimeout(a.ctx, patience)
	defer cancel()
	for range 2 * wire.InitialCredit / size {
		must(a.q.Put(ctx, m, client.PutOptions{}))
		d, err := consumer.Next(ctx)
		a.ok(err)
		a.ok(d.Ack())
	}
}

func TestAGetBeyondTheLimitOnWaitsIsRefusedAlone(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	ended := make(chan error, maxTasks+1)
	for range cap(ended) {
		go func() { _, err := a.q.Get(a.ctx, client.GetOptions{Wait: client.WaitForever}); ended <- err }()
	}
	select {
	case err := <-ended:
		a.fails(err, client.Reason(mq.CallInProgress))
	case e := <-a.events:
		t.Fatal(e.Err)
	}
}
