package client_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troika-mq/troika/client"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// The examples connect as MQSERVER says, to a queue manager that has a queue ORDERS.
func Example() {
	ctx := context.Background()
	conn, err := client.Connect(ctx, "QM1", client.Options{})
	check(err)
	defer conn.Close()
	orders, err := conn.Open(ctx, "ORDERS", client.OpenOptions{Input: true, Output: true})
	check(err)

	_, err = orders.Put(ctx, &client.Message{Body: []byte("3 horses"), Persistence: client.Persistent},
		client.PutOptions{})
	check(err)
	m, err := orders.Get(ctx, client.GetOptions{Wait: 5 * time.Second})
	check(err)
	fmt.Printf("%s\n", m.Body)

	_, err = orders.Get(ctx, client.GetOptions{})
	fmt.Println(errors.Is(err, client.ErrNoMessage), client.ReasonOf(err))
	// Output:
	// 3 horses
	// true MQRC_NO_MSG_AVAILABLE (2033)
}

// A unit of work that a failover backs out is simply done again.
func ExampleConn_Commit() {
	ctx := context.Background()
	conn, err := client.Connect(ctx, "QM1", client.Options{})
	check(err)
	defer conn.Close()
	orders, err := conn.Open(ctx, "ORDERS", client.OpenOptions{Input: true, Output: true})
	check(err)

	putBoth := func() error {
		for _, part := range []string{"sleigh", "bells"} {
			m := &client.Message{Body: []byte(part), Persistence: client.Persistent}
			if _, err := orders.Put(ctx, m, client.PutOptions{Syncpoint: true}); err != nil {
				return errors.Join(err, conn.Backout(ctx))
			}
		}
		return conn.Commit(ctx)
	}
	err = putBoth()
	for errors.Is(err, client.ErrBackedOut) {
		err = putBoth()
	}
	check(err)

	for range 2 {
		m, err := orders.Get(ctx, client.GetOptions{})
		check(err)
		fmt.Printf("%s\n", m.Body)
	}
	// Output:
	// sleigh
	// bells
}

// Pipelined puts and a consumer share disk writes and round trips among many messages.
func ExampleQueue_Consume() {
	ctx := context.Background()
	conn, err := client.Connect(ctx, "QM1", client.Options{})
	check(err)
	defer conn.Close()
	orders, err := conn.Open(ctx, "ORDERS", client.OpenOptions{Input: true, Output: true})
	check(err)

	var confirms []*client.Confirm
	for n := range 3 {
		m := &client.Message{Body: fmt.Append(nil, "order ", n), Persistence: client.Persistent}
		confirm, err := orders.PutAsync(ctx, m, client.PutOptions{})
		check(err)
		confirms = append(confirms, confirm)
	}
	for _, confirm := range confirms {
		_, err := confirm.Wait(ctx)
		check(err)
	}

	consumer, err := orders.Consume(ctx, client.ConsumeOptions{})
	check(err)
	for range 3 {
		delivery, err := consumer.Next(ctx)
		check(err)
		fmt.Printf("%s\n", delivery.Body)
		check(delivery.Ack())
	}
	check(consumer.Close(ctx))
	// Output:
	// order 0
	// order 1
	// order 2
}

func ExampleConn_MQSC() {
	ctx := context.Background()
	conn, err := client.Connect(ctx, "QM1", client.Options{})
	check(err)
	defer conn.Close()

	result, err := conn.MQSC(ctx, "DEFINE QLOCAL(INVOICES) DEFPSIST(YES) REPLACE")
	check(err)
	fmt.Println(result.Lines[0])
	// Output: AMQ8006I: Troika queue created.
}
