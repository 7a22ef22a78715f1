package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"
)

// answerTimeout bounds the work on a question, and the wait for its reply.
const answerTimeout = 20 * time.Second

// A reply is the one message that follows the welcome, when the hello has a question.
type reply struct {
	Answer json.RawMessage `json:",omitempty"`
	Fault  string          `json:",omitempty"`
}

// Ask puts a question to a peer's Config.Answer, on a connection of its own, and decodes the answer.
// The network need not have been started.
func (n *Network) Ask(ctx context.Context, name, question string, answer any) error {
	p, configured := n.Peer(name)
	if !configured {
		return fmt.Errorf("%q is not one of the other instances", name)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	conn, err := n.open(ctx, n.credential(), name, p.Address, hello{Question: question, Of: name})
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var r reply
	switch err := readMessage(conn, &r); {
	case ctx.Err() != nil:
		return ErrAbsent
	case err != nil:
		return err
	case r.Fault != "":
		return errors.New(r.Fault)
	case r.Answer == nil:
		return errors.New("its release takes no questions")
	}
	return json.Unmarshal(r.Answer, answer)
}

// reply answers a question, if it is meant for this instance and comes from another of its three.
func (n *Network) reply(conn net.Conn, h hello, self Identity) {
	ctx, cancel := context.WithTimeout(n.ctx, answerTimeout)
	defer cancel()
	var (
		r      reply
		answer any
		err    error
	)
	switch {
	case h.From.QueueManager != self.QueueManager || h.Of != self.Instance:
		err = fmt.Errorf("instance %q of queue manager %q is at that address", self.Instance, self.QueueManager)
	case n.redial[h.From.Instance] == nil:
		err = errors.New(notConfigured)
	case n.config.Answer != nil:
		if answer, err = n.config.Answer(ctx, h.Question); err == nil {
			r.Answer, err = json.Marshal(answer)
		}
	}
	if err != nil {
		r.Fault = fmt.Sprintf("%.4000s", err)
	}
	_ = conn.SetWriteDeadline(time.Now().Add(n.config.Silence))
	_ = writeMessage(conn, r) // The caller sees the connection close.
}
