package client_test

import (
	"context"
	"fmt"
	"time"

	"github.com/troika-mq/troika/client"
)

// A selector chooses messages by their properties, and leaves the others on the queue.
func ExampleOpenOptions_selector() {
	ctx := context.Background()
	conn, err := client.Connect(ctx, "QM1", client.Options{})
	check(err)
	defer conn.Close()
	parcels, err := conn.Open(ctx, "SYSTEM.DEFAULT.MODEL.QUEUE",
		client.OpenOptions{Input: true, Output: true, Selector: "kg > 20"})
	check(err)

	for _, kg := range []int{2, 30} {
		_, err = parcels.Put(ctx, &client.Message{Properties: map[string]any{"kg": kg}}, client.PutOptions{})
		check(err)
	}
	heavy, err := parcels.Get(ctx, client.GetOptions{})
	check(err)
	fmt.Println(heavy.Properties)
	// Output: map[kg:30]
}

// A requester makes a temporary queue for its replies, and the server answers without opening it.
func ExampleConn_Put1() {
	ctx := context.Background()
	conn, err := client.Connect(ctx, "QM1", client.Options{})
	check(err)
	defer conn.Close()
	replies, err := conn.Open(ctx, "SYSTEM.DEFAULT.MODEL.QUEUE", client.OpenOptions{Input: true})
	check(err)
	id, err := conn.Put1(ctx, "ORDERS", "", &client.Message{Type: client.Request, ReplyToQueue: replies.Name()},
		client.PutOptions{})
	check(err)

	orders, err := conn.Open(ctx, "ORDERS", client.OpenOptions{Input: true})
	check(err)
	request, err := orders.Get(ctx, client.GetOptions{})
	check(err)
	answer := &client.Message{Type: client.Reply, CorrelID: request.ID, Body: []byte("on its way")}
	_, err = conn.Put1(ctx, request.ReplyToQueue, request.ReplyToQueueManager, answer, client.PutOptions{})
	check(err)

	reply, err := replies.Get(ctx, client.GetOptions{CorrelID: id, Wait: 5 * time.Second})
	check(err)
	fmt.Printf("%s\n", reply.Body)
	// Output: on its way
}

// In logical order the queue manager numbers a group's messages, and hands them over together.
func ExamplePutOptions_logicalOrder() {
	ctx := context.Background()
	conn, err := client.Connect(ctx, "QM1", client.Options{})
	check(err)
	defer conn.Close()
	orders, err := conn.Open(ctx, "ORDERS", client.OpenOptions{Input: true, Output: true})
	check(err)

	for _, m := range []*client.Message{{Body: []byte("sleigh"), Flags: client.InGroup},
		{Body: []byte("bells"), Flags: client.LastInGroup}} {
		_, err = orders.Put(ctx, m, client.PutOptions{LogicalOrder: true, Syncpoint: true})
		check(err)
	}
	check(conn.Commit(ctx))

	for last := false; !last; {
		m, err := orders.Get(ctx, client.GetOptions{LogicalOrder: true, WholeGroups: true, Syncpoint: true})
		check(err)
		fmt.Printf("%d %s\n", m.Sequence, m.Body)
		last = m.Flags&client.LastInGroup != 0
	}
	check(conn.Commit(ctx))
	// Output:
	// 1 sleigh
	// 2 bells
}
