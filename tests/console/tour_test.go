//go:build console

package console

import (
	"context"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

const shopScript = `ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)
DEFINE QLOCAL(ORDERS) MAXDEPTH(2000) DESCR('New orders from the shop')
DEFINE QLOCAL(INVOICES) MAXDEPTH(100) DESCR('For the nightly run')
DEFINE QLOCAL(SHIPMENTS) GET(DISABLED) DESCR('Parcels to be picked up')
DEFINE QLOCAL(DEPOT) USAGE(XMITQ)
DEFINE CHANNEL(QM1.DEPOT) CHLTYPE(SDR) CONNAME('127.0.0.1(%d)') XMITQ(DEPOT)
START CHANNEL(QM1.DEPOT)
`

// trade puts to ORDERS in waves and gets at a steady rate, until the test ends.
func trade(t *testing.T, g *rig.Group) {
	q, err := connect(t, g, "shop").Open(t.Context(), "ORDERS", client.OpenOptions{Input: true, Output: true})
	check(t, err)
	var trading sync.WaitGroup
	t.Cleanup(trading.Wait)
	trading.Go(func() {
		ctx, began := context.WithoutCancel(t.Context()), time.Now()
		for ticks := time.Tick(200 * time.Millisecond); t.Context().Err() == nil; <-ticks {
			// The test looks only at whether there is traffic.
			for range int(26 + 14*math.Sin(time.Since(began).Seconds()/3)) {
				_, _ = q.Put(ctx, &client.Message{Body: []byte(`{"item": "harness"}`), Persistence: client.NotPersistent},
					client.PutOptions{})
			}
			for range 24 {
				_, _ = q.Get(ctx, client.GetOptions{})
			}
		}
	})
}

// With -screenshots this makes the README's picture.
func TestABusyGroupAtAGlance(t *testing.T) {
	closed, err := localgroup.ReservePort()
	check(t, err)
	defer closed.Release()
	g := startGroup(t, fmt.Sprintf(shopScript, closed.Number))
	g.Active().Run("", "ha", "switch", g.Name)
	g.WaitQuorum(3)
	conn := connect(t, g, "billing")
	put(t, conn, "INVOICES", copies(84, text("invoice"))...)
	put(t, conn, "SHIPMENTS", copies(12, text("parcel"))...)
	for n, reason := range []client.Reason{2053, 2085, 2362} {
		dead, err := text(fmt.Sprintf(`{"invoice": %d}`, 1041+n)).WithDeadLetter(client.DeadLetter{Reason: reason,
			Queue: "INVOICES", QueueManager: "QM1", PutAppName: "billing", PutTime: time.Now()})
		check(t, err)
		put(t, conn, "SYSTEM.DEAD.LETTER.QUEUE", dead)
	}
	trade(t, g)

	b := openBrowser(t)
	b.visit(g.Active().WebURL())
	b.logIn("admin")
	b.see(".legend", `put [1-9][\d,.]* got [1-9]`)
	b.see(".tiles", "Dead letters 3")
	if *screenshots != "" {
		b.await(`document.querySelector(".chart polyline").points.length > 24`, "true")
	}
	b.shoot("overview")
	b.turnTo("2", "Queues")
	b.see("tbody", "INVOICES 84% full .*For the nightly run 84 84% .*SHIPMENTS .*get inhibited")
	b.shoot("queues")
	b.turnTo("3", "Dead letters")
	b.see(".message", "The queue was full.*The queue did not exist.*backed out too often")
	b.activate("summary")
	b.shoot("dead-letters")
	b.turnTo("4", "Channels")
	b.see("main", "QM1.DEPOT sender retrying .*refused.*APP.SVRCONN server connection running 2 ")
	b.shoot("channels")
}

func TestTheClusterIsDrawnWithItsBalance(t *testing.T) {
	u := rig.StartUniform(t, rig.UniformOptions{Options: rig.Options{Single: true, Web: true}, Members: 3})
	for range 9 {
		conn, err := client.Connect(t.Context(), "*"+localgroup.ClusterName,
			client.Options{CCDTURL: u.Table, AppName: "picker"})
		check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
	}
	addUser(u.Members[0], "admin", "--group", "mqm")
	b := openBrowser(t)
	b.visit(u.Members[0].Active().WebURL() + "/console/#/cluster")
	b.logIn("admin")
	const dots = `[...document.querySelectorAll(".member")].map(m => m.querySelector(".name").textContent + "=" + m.querySelectorAll("circle").length)`
	b.see("tbody", "picker balanced QM1 3 ?QM2 3 ?QM3 3 9 9")
	b.await(dots, "^QM1=3,QM2=3,QM3=3$")
	b.shoot("cluster")
	u.Members[2].Active().Kill()
	b.await(dots, "^QM1=[45],QM2=[45],QM3=0$")
	b.see(".link.bad", "retrying")
	b.shoot("cluster-ailing")
}
