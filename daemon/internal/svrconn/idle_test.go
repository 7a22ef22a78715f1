package svrconn

import (
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
)

func TestDISCINTClosesOnlyAClientThatWaitsForNothing(t *testing.T) {
	r := newRig(t)
	r.alter(catalog.SvrConn.Key("APP"), "DISCINT", "2")
	consuming := r.connect(client.Options{Reconnect: client.ReconnectOff})
	consumer := must(consuming.q.Consume(r.ctx, client.ConsumeOptions{}))
	idle := r.connect(client.Options{Reconnect: client.ReconnectOff})
	r.eventually("a client is closed", func() bool { return r.log.has("the channel's DISCINT") })
	r.eventually("its connection has ended", func() bool { return r.qm.Connections() == 1 })
	if _, err := idle.q.Put(r.ctx, text("late"), client.PutOptions{}); err == nil {
		t.Fatal("the idle client is still connected")
	}
	consuming.put(client.PutOptions{}, "still here")
	must(consumer.Next(r.ctx))
}
