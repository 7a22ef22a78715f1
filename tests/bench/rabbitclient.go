package main

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/troika-mq/troika/tools/load"
)

// A rabbitChannel is a connection with one channel.
type rabbitChannel struct {
	*amqp.Channel
	conn    *amqp.Connection
	release func() bool
}

// connectRabbit ties the socket to ctx, because most of the library's calls take no context.
func connectRabbit(ctx context.Context, address string, config *tls.Config) (rabbitChannel, error) {
	socket, err := dial(ctx, address, config)
	if err != nil {
		return rabbitChannel{}, err
	}
	c := rabbitChannel{release: context.AfterFunc(ctx, func() { _ = socket.Close() })}
	c.conn, err = amqp.DialConfig("amqp://"+address,
		amqp.Config{Dial: func(_, _ string) (net.Conn, error) { return socket, nil }})
	if err == nil {
		c.Channel, err = c.conn.Channel()
	}
	if err != nil {
		c.release()
		_ = socket.Close()
	}
	return c, err
}

func (c rabbitChannel) Close() error {
	defer c.release()
	return c.conn.CloseDeadline(time.Now().Add(10 * time.Second))
}

type rabbitQueue struct {
	address string
	name    string
	tls     *tls.Config
}

func (q rabbitQueue) Producer(ctx context.Context) (load.Producer, error) {
	c, err := connectRabbit(ctx, q.address, q.tls)
	if err != nil {
		return nil, err
	}
	if err := c.Confirm(false); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return rabbitProducer{c, q.name}, nil
}

func (q rabbitQueue) Consumer(ctx context.Context, prefetch int) (load.Consumer, error) {
	channel, err := connectRabbit(ctx, q.address, q.tls)
	if err != nil {
		return nil, err
	}
	c := &rabbitConsumer{rabbitChannel: channel}
	if err = c.Qos(prefetch, 0, false); err == nil {
		c.deliveries, err = c.Consume(q.name, rabbitTag, false, false, false, false, nil)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

type rabbitProducer struct {
	rabbitChannel
	queue string
}

func (p rabbitProducer) Put(ctx context.Context, body []byte) error {
	confirm, err := p.PutAsync(ctx, body)
	if err != nil {
		return err
	}
	return confirm(ctx)
}

func (p rabbitProducer) PutAsync(ctx context.Context, body []byte) (load.Confirm, error) {
	confirmation, err := p.PublishWithDeferredConfirmWithContext(ctx, "", p.queue, false, false,
		amqp.Publishing{DeliveryMode: amqp.Persistent, Body: body})
	return func(ctx context.Context) error {
		confirmed, err := confirmation.WaitContext(ctx)
		if err == nil && !confirmed {
			return errors.New("RabbitMQ refused a message or closed the channel")
		}
		return err
	}, err
}

const rabbitTag = "worker"

type rabbitConsumer struct {
	rabbitChannel
	deliveries <-chan amqp.Delivery
	last       uint64
}

func (c *rabbitConsumer) Next(ctx context.Context) ([]byte, error) {
	select {
	case delivery, open := <-c.deliveries:
		if !open {
			return nil, amqp.ErrClosed
		}
		c.last = delivery.DeliveryTag
		return delivery.Body, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *rabbitConsumer) Ack(context.Context) error { return c.Channel.Ack(c.last, false) }

// Flush cancels the consumer. AMQP confirms no acknowledgement, but the queue answers this after them.
func (c *rabbitConsumer) Flush(context.Context) error { return c.Cancel(rabbitTag, false) }
