package console

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/rest"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	pageLength = 25
	// maxSkip is bounded because each page walks the queue from its head.
	maxSkip = 5000
	// headerRoom is read in addition to what is shown of a body.
	headerRoom = 60 << 10
)

type page struct {
	Messages []message `json:"messages"`
	More     bool      `json:"more"`
	Length   int       `json:"pageLength"`
	MaxSkip  int       `json:"maxSkip"`
}

// messages browses one page of a queue. The name is in the query, since it may be ".." or have a slash.
func (c *console) messages(w http.ResponseWriter, r *rest.Request) error {
	query := r.URL.Query()
	name := query.Get("queue")
	if name == "" {
		return badRequest("The query names no queue.")
	}
	if err := catalog.CheckName(name, mq.NameLength); err != nil {
		return badRequest(fmt.Sprintf("The name of the queue %v.", err))
	}
	skip, err := strconv.Atoi(query.Get("skip"))
	if query.Has("skip") && (err != nil || skip < 0 || skip > maxSkip) {
		return badRequest(fmt.Sprintf("skip takes 0 to %d.", maxSkip))
	}
	conn, err := c.api.Connect(r)
	if err != nil {
		return err
	}
	defer conn.Close()
	handle, err := conn.Open(qmgr.Target{Type: mq.ObjectQueue, Name: name}, mq.OpenBrowse|mq.OpenFailIfQuiescing)
	if err != nil {
		return err
	}
	p := page{Messages: []message{}, Length: pageLength, MaxSkip: maxSkip}
	for n := 0; !p.More && r.Context().Err() == nil; n++ {
		get := qmgr.GetRequest{Options: mq.GetBrowseNext | mq.GetAcceptTruncated | mq.GetPropertiesAsRFH2 | mq.GetFailIfQuiescing}
		shown := n >= skip && n < skip+pageLength
		if shown {
			get.MaxLength = headerRoom + maxShown
		}
		msg, err := handle.Get(r.Context(), get)
		if errors.Is(err, mq.NoMsgAvailable) {
			break
		} else if err != nil && !errors.Is(err, mq.TruncatedMsgAccepted) {
			return err
		}
		if p.More = n == skip+pageLength; shown {
			p.Messages = append(p.Messages, describe(msg.Descriptor, msg.Body, msg.Length))
		}
	}
	rest.WriteJSON(w, http.StatusOK, p)
	return nil
}
