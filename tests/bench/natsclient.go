package main

import (
	"context"
	"crypto/tls"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/troika-mq/troika/tools/load"
)

func connectNATS(address string, config *tls.Config) (jetstream.JetStream, error) {
	options := []nats.Option{nats.NoReconnect()}
	if config != nil {
		options = append(options, nats.Secure(config))
	}
	conn, err := nats.Connect("nats://"+address, options...)
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}

type natsQueue struct {
	address string
	stream  string
	tls     *tls.Config
}

func (q natsQueue) Producer(context.Context) (load.Producer, error) {
	js, err := connectNATS(q.address, q.tls)
	return natsProducer{js, q.stream}, err
}

func (q natsQueue) Consumer(ctx context.Context, prefetch int) (load.Consumer, error) {
	js, err := connectNATS(q.address, q.tls)
	if err != nil {
		return nil, err
	}
	c := &natsConsumer{conn: js.Conn()}
	durable, err := js.Consumer(ctx, q.stream, natsDurable)
	if err == nil {
		c.messages, err = durable.Messages(jetstream.PullMaxMessages(prefetch))
	}
	if err != nil {
		c.conn.Close()
		return nil, err
	}
	return c, nil
}

type natsProducer struct {
	js      jetstream.JetStream
	subject string
}

func (p natsProducer) Put(ctx context.Context, body []byte) error {
	_, err := p.js.Publish(ctx, p.subject, body)
	return err
}

func (p natsProducer) PutAsync(_ context.Context, body []byte) (load.Confirm, error) {
	future, err := p.js.PublishAsync(p.subject, body)
	return func(ctx context.Context) error {
		select {
		case <-future.Ok():
			return nil
		case err := <-future.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}, err
}

func (p natsProducer) Close() error {
	p.js.Conn().Close()
	return nil
}

type natsConsumer struct {
	conn     *nats.Conn
	messages jetstream.MessagesContext
	last     jetstream.Msg
}

func (c *natsConsumer) Next(ctx context.Context) ([]byte, error) {
	m, err := c.messages.Next(jetstream.NextContext(ctx))
	if err != nil {
		return nil, err
	}
	c.last = m
	return m.Data(), nil
}

func (c *natsConsumer) Ack(context.Context) error { return c.last.Ack() }

// Flush repeats the last acknowledgement as a request, which is answered after those before it.
func (c *natsConsumer) Flush(ctx context.Context) error {
	if c.last == nil {
		return nil
	}
	_, err := c.conn.RequestWithContext(ctx, c.last.Reply(), []byte("+ACK"))
	return err
}

// Close waits until the server has withdrawn the open pull, so that nothing is sent to it.
func (c *natsConsumer) Close() error {
	defer c.conn.Close()
	c.messages.Stop()
	return c.conn.Flush()
}
