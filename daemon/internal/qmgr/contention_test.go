package qmgr

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

var contestedNames = []string{"Q", "A", "B", "DEAD"}

// Applications and administrators fight over a few names, which are in turn queues of every kind.
// Any call may fail, but no record may contradict the store, and nothing may leak.
func TestNoRaceOverANameWritesABadRecord(t *testing.T) {
	for seed := range uint64(15) {
		r := withDeadLetterQueue(newRig(t))
		r.defineObject(catalog.Process, "P")
		r.defineObject(catalog.QModel, "TEMPDYN", "SHARE=SHARE", "BOTHRESH=1", "BOQNAME=A")
		r.defineObject(catalog.QModel, "PERMDYN", "SHARE=SHARE", "BOTHRESH=1", "BOQNAME=B", "DEFTYPE=PERMDYN")
		for tenure := range uint64(3) {
			var contenders sync.WaitGroup
			for n := range uint64(6) {
				c := &contender{rig: r, Rand: rand.New(rand.NewPCG(seed, tenure*10+n))}
				contenders.Go(func() { c.contend(n == 0 && tenure < 2) })
			}
			if contenders.Wait(); tenure < 2 {
				r.log.replica.restore()
				r.failOver()
			}
		}
		for _, name := range contestedNames {
			r.eventually(func() bool { // the sweeper may be moving a message
				return mq.ReasonOf(r.m.Delete(t.Context(), catalog.QLocal.Key(name), true)) != mq.ObjectInUse
			})
		}
		r.m.sweep()
		r.keepsOnlyDefinitions()
	}
}

type contender struct {
	*rig
	*rand.Rand
	conn   *Conn
	handle *Handle
}

func (c *contender) name() string { return contestedNames[c.IntN(len(contestedNames))] }

func (c *contender) contend(endsTenure bool) {
	for range 40 {
		var err error
		if c.conn, err = c.m.Connect(Identity{}); err != nil {
			return
		}
		c.administer()
		target := Target{Type: mq.ObjectQueue, Name: []string{c.name(), c.name(), "TEMPDYN", "PERMDYN"}[c.IntN(4)],
			DynamicName: c.name()}
		if c.handle, err = c.conn.Open(target, openAll); err == nil {
			for range c.IntN(12) {
				c.call()
			}
			_ = c.handle.Close(mq.CloseDeletePurge)
		}
		if c.IntN(2) == 0 {
			_ = c.conn.Commit(c.Context())
		}
		c.conn.Close()
		if endsTenure && c.IntN(20) == 0 {
			break
		}
	}
	if endsTenure {
		c.log.end()
	}
}

func (c *contender) administer() {
	switch ctx, name := c.Context(), c.name(); c.IntN(8) {
	case 0:
		_ = c.m.Clear(ctx, name)
	case 1, 2:
		_ = c.m.Delete(ctx, catalog.QLocal.Key(name), c.IntN(4) > 0)
	case 3:
		_ = c.m.Define(ctx, with(catalog.New(catalog.QAlias, name), "TARGET="+c.name()), true)
	case 4:
		_ = c.m.Define(ctx, with(catalog.New(catalog.QLocal, name), "BOTHRESH=1", "BOQNAME="+c.name(), "MAXDEPTH=20",
			"TRIGGER=TRIGGER", "TRIGTYPE="+[]string{"EVERY", "DEPTH"}[c.IntN(2)], "PROCESS=P", "INITQ="+c.name()), true)
	case 5:
		c.clock.advance(time.Duration(c.IntN(20)) * time.Second)
		signal(c.m.sweepDue)
	}
}

func (c *contender) call() {
	switch ctx, h := c.Context(), c.handle; c.IntN(8) {
	case 0, 1, 2, 3:
		md := asking([]int32{0, mq.ReportCOAWithFullData, mq.ReportCODWithFullData,
			mq.ReportExpirationWithFullData | mq.ReportExceptionWithFullData}[c.IntN(4)])
		md.ReplyToQ, md.Persistence, md.Expiry = c.name(), c.Int32N(2), 1+c.Int32N(300)
		_ = h.Put(ctx, md, mq.PutSyncpoint*mq.PutOptions(c.IntN(2)), []byte(strings.Repeat("x", c.IntN(2)*3*testMaxRecord)))
	case 4, 5:
		options := []mq.GetOptions{0, mq.GetSyncpoint, mq.GetBrowseNext | mq.GetLock, mq.GetUnderCursor}[c.IntN(4)]
		_, _ = h.Get(ctx, GetRequest{Options: options, MaxLength: c.IntN(2) * mq.MaxMessageLength})
	case 6:
		_ = c.conn.Backout(ctx)
	default:
		k, err := h.Consume(ConsumeRequest{Window: 3})
		if err != nil {
			return
		}
		defer k.Close()
		brief, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		if got, err := k.Next(brief, nil); err == nil && c.IntN(2) == 0 {
			_ = k.Ack(got[0].Tag)
		}
	}
}
