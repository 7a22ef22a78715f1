package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/Azure/go-amqp"

	"github.com/troika-mq/troika/tools/load"
)

// An amqpQueue is a queue on any server of AMQP 1.0.
type amqpQueue struct {
	server  string
	address string
	tls     *tls.Config
}

func (q amqpQueue) connect(ctx context.Context) (*amqp.Conn, *amqp.Session, error) {
	socket, err := dial(ctx, q.server, q.tls)
	if err != nil {
		return nil, nil, err
	}
	conn, err := amqp.NewConn(ctx, socket, &amqp.ConnOptions{SASLType: amqp.SASLTypeAnonymous()})
	if err != nil {
		return nil, nil, errors.Join(err, socket.Close())
	}
	session, err := conn.NewSession(ctx, nil)
	if err != nil {
		return nil, nil, errors.Join(err, conn.Close())
	}
	return conn, session, nil
}

func (q amqpQueue) Producer(ctx context.Context) (load.Producer, error) {
	conn, session, err := q.connect(ctx)
	if err != nil {
		return nil, err
	}
	sender, err := session.NewSender(ctx, q.address, nil)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return amqpProducer{conn, sender}, nil
}

func (q amqpQueue) Consumer(ctx context.Context, prefetch int) (load.Consumer, error) {
	conn, session, err := q.connect(ctx)
	if err != nil {
		return nil, err
	}
	receiver, err := session.NewReceiver(ctx, q.address, &amqp.ReceiverOptions{Credit: int32(prefetch)})
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &amqpConsumer{Conn: conn, receiver: receiver}, nil
}

type amqpProducer struct {
	*amqp.Conn
	sender *amqp.Sender
}

func (p amqpProducer) Put(ctx context.Context, body []byte) error {
	confirm, err := p.PutAsync(ctx, body)
	if err != nil {
		return err
	}
	return confirm(ctx)
}

func (p amqpProducer) PutAsync(ctx context.Context, body []byte) (load.Confirm, error) {
	receipt, err := p.sender.SendWithReceipt(ctx,
		&amqp.Message{Header: &amqp.MessageHeader{Durable: true, Priority: 4}, Data: [][]byte{body}}, nil)
	return func(ctx context.Context) error {
		state, err := receipt.Wait(ctx)
		if _, accepted := state.(*amqp.StateAccepted); err == nil && !accepted {
			return fmt.Errorf("a message was answered with %#v", state)
		}
		return err
	}, err
}

type amqpConsumer struct {
	*amqp.Conn
	receiver *amqp.Receiver
	last     *amqp.Message
}

func (c *amqpConsumer) Next(ctx context.Context) (body []byte, err error) {
	if c.last, err = c.receiver.Receive(ctx, nil); err != nil {
		return nil, err
	}
	return c.last.GetData(), nil
}

func (c *amqpConsumer) Ack(ctx context.Context) error { return c.receiver.AcceptMessage(ctx, c.last) }

// Flush closes the link, which the server answers after the acknowledgements.
func (c *amqpConsumer) Flush(ctx context.Context) error { return c.receiver.Close(ctx) }
