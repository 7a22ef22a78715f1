package client_test

import (
	"testing"

	"github.com/troika-mq/troika/client"
)

// BenchmarkCalls shows what each kind of call allocates.
func BenchmarkCalls(b *testing.B) {
	a := newServer(b).connect(client.Options{})
	m := &client.Message{Body: make([]byte, 2048), Persistence: client.NotPersistent}
	b.Run("put and get", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(a.q.Put(a.ctx, m, client.PutOptions{}))
			must(a.q.Get(a.ctx, client.GetOptions{}))
		}
	})
	b.Run("put1, waiting get and commit", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(a.Put1(a.ctx, "Q", "", m, client.PutOptions{}))
			must(a.q.Get(a.ctx, client.GetOptions{Syncpoint: true, Wait: patience}))
			a.ok(a.Commit(a.ctx))
		}
	})
	consumer := must(a.q.Consume(a.ctx, client.ConsumeOptions{}))
	b.Run("pipelined put and delivery", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(a.q.PutAsync(a.ctx, m, client.PutOptions{}))
			a.ok(must(consumer.Next(a.ctx)).Ack())
		}
	})
}
