package console

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/rest"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// moveOptions are those with which a move opens the queue that the message is on.
const moveOptions = mq.OpenBrowse | mq.OpenInputShared | mq.OpenSaveAllContext

// A reference names a message that has been browsed. Several may have one id, so it has a digest too.
type reference struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
}

// referTo takes a message as browseOptions and browseLength return it.
func referTo(msg *qmgr.Message) reference {
	md, digest := &msg.Descriptor, sha256.New()
	fmt.Fprintln(digest, md.CorrelID, md.PutTime.UnixMilli(), md.Format, msg.Length)
	digest.Write(msg.Body)
	return reference{md.MsgID.String(), hex.EncodeToString(digest.Sum(nil))}
}

type moveRequest struct {
	Ticket, Queue string
	Message       reference
	// To is blank for a retry, which goes to the destination in the dead-letter header.
	To         string
	KeepHeader bool
}

func (m *moveRequest) check() error {
	switch {
	case m.To != "":
		return checkQueueName(m.To)
	case m.KeepHeader:
		return badRequest("A retry does not keep the dead-letter header.")
	}
	return nil
}

func isTopicAlias(qm *qmgr.QueueManager, name string) bool {
	o := qm.Object(catalog.QAlias.Key(name))
	return o != nil && o.Type() == catalog.QAlias && o.Text("TARGTYPE") == "TOPIC"
}

var errGone = &rest.Error{Status: http.StatusNotFound, ID: "TRK9404E", Reason: mq.NoMsgAvailable,
	Message: "The message is no longer on the queue, or an application is getting it.", Action: "Browse again."}

// move retries or moves a dead letter. Its get and put are one unit of work, which the end of the
// connection backs out unless it has been committed.
func (c *console) move(w http.ResponseWriter, r *rest.Request) error {
	var request moveRequest
	if err := r.ReadJSON(&request); err != nil {
		return err
	}
	if err := request.check(); err != nil {
		return err
	}
	conn, err := c.redeem(r, request.Ticket)
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.Withhold() // A move that is refused is no backout.
	source, err := openQueue(conn, request.Queue, moveOptions)
	if err != nil {
		return err
	}
	ctx := r.Context()
	msg, err := take(ctx, source, request.Message)
	if err != nil {
		return err
	}
	target, err := request.redirect(&msg)
	if err != nil {
		return err
	}
	if (target.QMgr == "" || target.QMgr == c.Name) && r.QM.ResolvedName(target.Name) == source.ResolvedName() {
		return badRequest("The message is on that queue already.")
	}
	// A publication is discarded if nobody subscribes, so only a retry may go to a topic.
	if request.To != "" && isTopicAlias(r.QM, request.To) {
		return badRequest("That is an alias of a topic, and a message can be moved only to a queue.")
	}
	conn.PassContextFrom(source)
	err = conn.Put1(ctx, target, &msg.Descriptor, mq.PutSyncpoint|mq.PutPassAllContext|mq.PutFailIfQuiescing, msg.Body)
	if mq.ReasonOf(err).Completion() == mq.CompletionFailed {
		return err
	}
	err = conn.Commit(context.WithoutCancel(ctx))
	c.audit(r, err, "TRK8112I: A message has been moved from the console.",
		"TRK8113I: A message may have been moved from the console.",
		"from", request.Queue, "to", address(target.Name, target.QMgr), "messageId", msg.Descriptor.MsgID.String())
	if err != nil {
		return err
	}
	rest.WriteJSON(w, http.StatusOK, Outcome{Done: true})
	return nil
}

// take gets the whole of a message, in the connection's unit of work.
func take(ctx context.Context, source *qmgr.Handle, wanted reference) (qmgr.Message, error) {
	id, ok := parseID(wanted.ID)
	if !ok {
		return qmgr.Message{}, badRequest("The request names no message.")
	}
	for {
		msg, found, err := browseNext(ctx, source, match{msgID: id})
		if err != nil {
			return msg, err
		} else if !found {
			return msg, errGone
		} else if referTo(&msg) == wanted {
			break
		}
	}
	msg, err := source.Get(ctx, qmgr.GetRequest{
		Options:   mq.GetUnderCursor | mq.GetSyncpoint | mq.GetPropertiesAsRFH2 | mq.GetFailIfQuiescing,
		MaxLength: mq.MaxMessageLength,
	})
	if errors.Is(err, mq.NoMsgUnderCursor) {
		return msg, errGone
	}
	return msg, err
}

// redirect returns where the message is to go, and takes its dead-letter header off unless that is to stay.
func (m *moveRequest) redirect(msg *qmgr.Message) (qmgr.Target, error) {
	target, md := qmgr.Target{Type: mq.ObjectQueue, Name: m.To}, msg.Descriptor
	dead, body, err := header.TakeDeadLetter(&md, msg.Body)
	if err == nil && !m.KeepHeader {
		msg.Descriptor, msg.Body = md, body
	}
	if m.To != "" {
		return target, nil // a message without a header goes as it is
	}
	target.Name, target.QMgr = dead.DestQ, dead.DestQMgr
	return target, err
}
