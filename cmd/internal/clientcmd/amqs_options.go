package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
)

// A sampleTarget is the queue that a sample program's arguments name, and how to open and close it.
type sampleTarget struct {
	queue, queueManager string
	open                client.OpenOptions
	close               mq.CloseOptions
}

// setOptionalArgs takes the arguments after the queue manager's name, which are the open options, the close
// options, the queue's own queue manager and a dynamic queue's name.
func (t *sampleTarget) setOptionalArgs(args []string) error {
	if len(args) > 0 {
		bits, err := parseOptions(args[0], "open")
		if err != nil {
			return err
		}
		if t.open, err = openOptions(mq.OpenOptions(bits)); err != nil {
			return err
		}
	}
	if len(args) > 1 {
		bits, err := parseOptions(args[1], "close")
		t.close = mq.CloseOptions(bits) &^ mq.CloseQuiesce
		if err != nil {
			return err
		}
		if t.close != 0 && t.close != mq.CloseDelete && t.close != mq.CloseDeletePurge {
			return errors.New("the close options are 0, 1 to delete a dynamic queue, or 2 to do so even if it holds messages")
		}
	}
	if len(args) > 2 {
		t.open.QueueManager = strings.TrimSpace(args[2])
	}
	if len(args) > 3 {
		t.open.DynamicName = strings.TrimSpace(args[3])
	}
	return nil
}

func (t *sampleTarget) closeQueue(ctx context.Context, q *client.Queue) error {
	if t.close == 0 {
		return nil // The disconnection closes it.
	}
	return q.Delete(context.WithoutCancel(ctx), client.DeleteOptions{Purge: t.close == mq.CloseDeletePurge})
}

func parseOptions(text, kind string) (uint32, error) {
	bits, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("the %s options are a decimal number, the sum of MQ's constants, and not %q", kind, text)
	}
	return uint32(bits), nil
}

// openOptions reads MQOO flags. The queue manager judges whether they go together.
func openOptions(bits mq.OpenOptions) (client.OpenOptions, error) {
	rest := bits &^
		(mq.OpenCooperative | mq.OpenResolveLocalQueue | mq.OpenNoReadAhead | mq.OpenReadAhead |
			mq.OpenResolveNames | mq.OpenNoMulticast)
	take := func(bit mq.OpenOptions) bool {
		rest &^= bit
		return bits&bit != 0
	}
	o := client.OpenOptions{
		Input: take(mq.OpenInputAsQueue), Shared: take(mq.OpenInputShared), Exclusive: take(mq.OpenInputExclusive),
		Browse: take(mq.OpenBrowse), Output: take(mq.OpenOutput), Inquire: take(mq.OpenInquire), Set: take(mq.OpenSet),
		SaveContext: take(mq.OpenSaveAllContext), WhileQuiescing: !take(mq.OpenFailIfQuiescing),
	}
	for bit, mode := range map[mq.OpenOptions]client.ContextMode{
		mq.OpenPassIdentity: client.PassIdentity, mq.OpenPassAllContext: client.PassAllContext,
		mq.OpenSetIdentity: client.SetIdentity, mq.OpenSetAllContext: client.SetAllContext,
	} {
		if take(bit) {
			o.Context = max(o.Context, mode)
		}
	}
	switch { // A second binding is left over, and so refused.
	case take(mq.OpenBindOnOpen):
		o.Bind = client.BindOnOpen
	case take(mq.OpenBindNotFixed):
		o.Bind = client.BindNotFixed
	case take(mq.OpenBindOnGroup):
		o.Bind = client.BindOnGroup
	}
	return o, refuseUnusedOptions(uint32(rest), "open")
}

func refuseUnusedOptions(bits uint32, kind string) error {
	if bits == 0 {
		return nil
	}
	return fmt.Errorf("the %s options hold %d, which this program cannot use beside the others: take that off", kind, bits)
}

// publishOptions reads MQPMO flags. Each publication has a new id, and is confirmed before the next.
func publishOptions(text string) (o client.PutOptions, _ error) {
	number, err := parseOptions(text, "publish")
	if err != nil {
		return o, err
	}
	bits := mq.PutOptions(number)
	o.WhileQuiescing = bits&mq.PutFailIfQuiescing == 0
	if bits&mq.PutNoContext != 0 {
		o.Context = client.NoContext
	}
	const usable = mq.PutFailIfQuiescing | mq.PutNoContext | mq.PutDefaultContext | mq.PutNoSyncpoint | mq.PutNewMsgID |
		mq.PutSyncResponse | mq.PutAsyncResponse
	return o, refuseUnusedOptions(uint32(bits&^usable), "publish")
}

// checkSubscribeOptions reads MQSO flags. Without a name, a subscription can only be new, managed and not durable.
func checkSubscribeOptions(text string) error {
	const create, managed, failIfQuiescing = 0x2, 0x20, 0x2000
	const wildcardTopic, noMulticast, readAheadOrNot = 0x200000, 0x80, 0x18000000
	bits, err := parseOptions(text, "subscribe")
	if err != nil {
		return err
	}
	return refuseUnusedOptions(bits&^(create|managed|failIfQuiescing|wildcardTopic|noMulticast|readAheadOrNot),
		"subscribe")
}
