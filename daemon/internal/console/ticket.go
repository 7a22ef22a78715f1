package console

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/rest"
	"github.com/troika-mq/troika/internal/mq"
)

// A page takes a ticket before it puts or moves a message. The ticket names a session in the log, like
// that of a client that reconnects, so whichever instance is active can tell what became of the request.
// A ticket serves one request, in the tenure that gave it, and only until its outcome is asked for.
const (
	// askedMark is the sequence number of no call. A session has received it once its outcome has been asked for.
	askedMark = 1
	// firstCall is the sequence number of the request's first call.
	firstCall = 2

	applName = "Troika console"
)

// An Outcome is what became of a ticket's request. If none of its fields is set, the request has had
// no effect, and never will have.
type Outcome struct {
	Done      bool   `json:"done"`
	MessageID string `json:"messageId,omitempty"`
	// Forgotten says that the ticket is too old, or was never given.
	Forgotten bool `json:"forgotten,omitempty"`
	// FailedOver says that a non-persistent message would have left no trace.
	FailedOver bool `json:"failedOver,omitempty"`
}

// sessionOf includes the user, so that no ticket leads to the session of anybody else.
func sessionOf(r *rest.Request, ticket string) [16]byte {
	sum := sha256.Sum256([]byte(r.User + "\x00" + ticket))
	return [16]byte(sum[:16])
}

// connect returns a connection with the user's authority, which the caller closes. session may be zero.
func (c *console) connect(r *rest.Request, session [16]byte) (*qmgr.Conn, error) {
	if err := c.AdmitRemote(); err != nil {
		return nil, err
	}
	return r.QM.Connect(qmgr.Identity{
		Caller: r.Caller, UserID: r.User, ApplName: applName, Channel: "HTTP", Address: r.Address.String(), Session: session,
	})
}

func (c *console) giveTicket(w http.ResponseWriter, r *rest.Request) error {
	ticket := rand.Text()
	conn, err := c.connect(r, sessionOf(r, ticket))
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.Resume(0, 0); err != nil {
		return mq.Errorf(mq.QMgrNotAvailable, "this instance is no longer the active one")
	}
	rest.WriteJSON(w, http.StatusOK, map[string]string{"ticket": ticket})
	return nil
}

// redeem returns the connection for a ticket's request, which the caller closes.
func (c *console) redeem(r *rest.Request, ticket string) (*qmgr.Conn, error) {
	if ticket == "" {
		return nil, badRequest("The request has no ticket.")
	}
	conn, err := c.connect(r, sessionOf(r, ticket))
	if err != nil {
		return nil, err
	}
	known, err := conn.Resume(firstCall, 0)
	if err == nil && (len(known.List) > 0 || known.Forgotten > 0 || known.Doubtful > 0) {
		// A browser may send a request again by itself, so the page has to ask what became of the first.
		err = mq.Errorf(mq.CallInterrupted, "the ticket has been used, or is no longer valid")
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	conn.SetSequence(firstCall)
	return conn, nil
}

// outcome also answers on an instance that has ceased to be active, which is where the question arises.
func (c *console) outcome(w http.ResponseWriter, r *rest.Request) error {
	var request struct{ Ticket string }
	if err := r.ReadJSON(&request); err != nil {
		return err
	}
	session := sessionOf(r, request.Ticket)
	outcome, err := c.Outcome(r.Context(), hex.EncodeToString(session[:]))
	if err != nil {
		return mq.Errorf(mq.QMgrNotAvailable, "no active instance has told the outcome: %v", err)
	}
	rest.WriteJSON(w, http.StatusOK, outcome)
	return nil
}

// Settle ends the request of a session, whose id is in hexadecimal, and returns what became of it.
func Settle(qm *qmgr.QueueManager, session string) (Outcome, error) {
	id, err := hex.DecodeString(session)
	if err != nil || len(id) != 16 {
		return Outcome{}, fmt.Errorf("%.40q is not the id of a session", session)
	}
	conn, err := qm.Connect(qmgr.Identity{ApplName: applName, Session: [16]byte(id)})
	if err != nil {
		return Outcome{}, err
	}
	defer conn.Close()
	known, err := conn.Resume(firstCall, askedMark)
	if err != nil {
		return Outcome{}, err
	}
	for _, call := range known.List {
		if call.Staged { // it counts only with its commit
			continue
		}
		outcome := Outcome{Done: true}
		if !call.MsgID.IsZero() {
			outcome.MessageID = call.MsgID.String()
		}
		return outcome, nil
	}
	return Outcome{Forgotten: known.Forgotten >= firstCall, FailedOver: known.Doubtful >= firstCall}, nil
}
