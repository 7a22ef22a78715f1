package console

import (
	"errors"
	"net/http"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/rest"
	"github.com/troika-mq/troika/internal/mq"
)

// put puts a test message.
func (c *console) put(w http.ResponseWriter, r *rest.Request) error {
	var request struct {
		Ticket, Queue, Text string
		Persistent          bool
	}
	if err := r.ReadJSON(&request); err != nil {
		return err
	}
	if err := checkQueueName(request.Queue); err != nil {
		return err
	}
	conn, err := c.redeem(r, request.Ticket)
	if err != nil {
		return err
	}
	defer conn.Close()
	md := mq.NewDescriptor()
	md.Format, md.CCSID, md.Persistence = mq.FormatString, mq.CCSIDUTF8, mq.NotPersistent
	if request.Persistent {
		md.Persistence = mq.Persistent
	}
	target := qmgr.Target{Type: mq.ObjectQueue, Name: request.Queue}
	err = conn.Put1(r.Context(), target, &md, mq.PutNoSyncpoint|mq.PutFailIfQuiescing, []byte(request.Text))
	c.audit(r, err, "TRK8110I: A test message has been put from the console.",
		"TRK8111I: A test message may have been put from the console.",
		"queue", request.Queue, "messageId", md.MsgID.String())
	if err != nil {
		return err
	}
	rest.WriteJSON(w, http.StatusOK, Outcome{Done: true, MessageID: md.MsgID.String()})
	return nil
}

// audit logs a request that has taken effect, or may have.
func (c *console) audit(r *rest.Request, err error, done, inDoubt string, details ...any) {
	details = append(r.Caller.Origin(), details...)
	if err == nil {
		c.Logger.Info(done, details...)
	} else if errors.Is(err, mq.CallInterrupted) {
		c.Logger.Info(inDoubt, details...)
	}
}
