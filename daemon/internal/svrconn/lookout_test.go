package svrconn

import (
	"net"
	"sync/atomic"
	"testing"

	"github.com/troika-mq/troika/client"
)

func TestOneSessionSearchesForAll(t *testing.T) {
	t.Parallel()
	const sessions, rounds = 30, 10
	r := newRig(t)
	y, bystander := r.relay(), must(net.Listen("tcp", "127.0.0.1:0"))
	defer bystander.Close()
	var dials, retries, lost atomic.Int64
	go func() {
		for socket, err := bystander.Accept(); err == nil; socket, err = bystander.Accept() {
			dials.Add(1)
			_ = socket.Close()
		}
	}()
	conn := must(client.Connect(r.ctx, "QM1", client.Options{
		ConnName: connName(y.address, bystander.Addr().String()), Channel: "APP", SilenceLimit: patience,
		OnEvent: func(e client.Event) {
			if e.Kind == client.Reconnecting && e.Attempt == 1 {
				lost.Add(1)
			} else if e.Kind == client.Reconnecting {
				retries.Add(1)
			}
		},
	}))
	defer conn.Close()
	all := []*client.Conn{conn}
	for len(all) < sessions {
		all = append(all, must(conn.Session(r.ctx)))
	}
	before := dials.Load()
	r.crash()
	r.eventually("the search has gone on", func() bool { return lost.Load() >= sessions && retries.Load() >= rounds })
	// A search may begin again as the sessions let go, so some dials are not rounds.
	if made := dials.Load() - before; made > retries.Load()+sessions/2 {
		t.Errorf("%d dials in %d rounds", made, retries.Load())
	}
	r.start()
	for _, session := range all {
		must(session.Open(r.ctx, "Q", everything))
	}
}
