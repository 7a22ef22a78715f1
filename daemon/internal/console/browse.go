package console

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/rest"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	pageLength = 25
	// browseLength leaves room for headers in front of what is shown of a body.
	browseLength  = 60<<10 + maxShown
	browseOptions = mq.GetBrowseNext | mq.GetAcceptTruncated | mq.GetPropertiesAsRFH2 | mq.GetFailIfQuiescing
)

type page struct {
	Messages []listedMessage `json:"messages"`
	// Skip is how many messages come before these, and Total how many the queue has to browse.
	Skip    int  `json:"skip"`
	Total   int  `json:"total"`
	More    bool `json:"more"`
	Length  int  `json:"pageLength"`
	MayMove bool `json:"mayMove"`
}

type listedMessage struct {
	message
	Reference reference `json:"reference"`
	// DeadLetter says that the message starts with a dead-letter header, and so can be retried.
	DeadLetter bool `json:"deadLetter"`
}

// A match has the ids that a message must have. One that is zero matches any.
type match struct{ msgID, correlID mq.ID }

func checkQueueName(name string) error {
	if name == "" {
		return badRequest("The request names no queue.")
	}
	if err := catalog.CheckName(name, mq.NameLength); err != nil {
		return badRequest(fmt.Sprintf("The name of the queue %v.", err))
	}
	return nil
}

func openQueue(conn *qmgr.Conn, name string, options mq.OpenOptions) (*qmgr.Handle, error) {
	if err := checkQueueName(name); err != nil {
		return nil, err
	}
	return conn.Open(qmgr.Target{Type: mq.ObjectQueue, Name: name}, options|mq.OpenFailIfQuiescing)
}

// parseID takes an id in hexadecimal, with or without the prefix that JMS gives it.
func parseID(text string) (id mq.ID, ok bool) {
	b, err := hex.DecodeString(strings.TrimPrefix(text, "ID:"))
	copy(id[:], b)
	return id, err == nil && len(b) == len(id) && !id.IsZero()
}

// parseSearch returns what to look for, in turn. Text that is no id is a correlation id as JMS and
// the REST API pad it, or as a program does that fills it with blanks.
func parseSearch(text string) ([]match, error) {
	if text == "" {
		return []match{{}}, nil
	}
	if id, ok := parseID(text); ok {
		return []match{{msgID: id}, {correlID: id}}, nil
	}
	var zeros, blanks mq.ID
	copy(zeros[:], text)
	copy(blanks[:], text+strings.Repeat(" ", len(blanks)))
	switch {
	case len(text) > len(zeros) || zeros.IsZero():
		return nil, badRequest(
			"An id has 48 hexadecimal digits, not all zero. A correlation id may also be text of up to 24 bytes.")
	case zeros == blanks:
		return []match{{correlID: zeros}}, nil
	}
	return []match{{correlID: zeros}, {correlID: blanks}}, nil
}

func browseNext(ctx context.Context, handle *qmgr.Handle, m match) (msg qmgr.Message, found bool, err error) {
	msg, err = handle.Get(ctx, qmgr.GetRequest{
		Options: browseOptions, MaxLength: browseLength, Match: mq.MatchMsgID | mq.MatchCorrelID, MsgID: m.msgID,
		CorrelID: m.correlID,
	})
	switch {
	case errors.Is(err, mq.NoMsgAvailable):
		return msg, false, nil
	case err != nil && !errors.Is(err, mq.TruncatedMsgAccepted):
		return msg, false, err
	}
	return msg, true, nil
}

// messages browses one page of a queue. The name is in the query, since it may be ".." or have a slash.
func (c *console) messages(w http.ResponseWriter, r *rest.Request) error {
	query := r.URL.Query()
	name, last := query.Get("queue"), query.Get("skip") == "last" && query.Get("id") == ""
	skip, err := strconv.Atoi(query.Get("skip"))
	if query.Has("skip") && !last && (err != nil || skip < 0) {
		return badRequest(`skip takes a number of messages, or without an id "last".`)
	}
	matches, err := parseSearch(query.Get("id"))
	if err != nil {
		return err
	}
	conn, err := c.connect(r, [16]byte{})
	if err != nil {
		return err
	}
	defer conn.Close()
	p := page{Messages: []listedMessage{}, Skip: skip, Length: pageLength, MayMove: couldOpen(r, name, moveOptions)}
	for _, m := range matches {
		handle, err := openQueue(conn, name, mq.OpenBrowse)
		if err != nil {
			return err
		}
		p.Total = handle.Browsable()
		if last {
			skip = max(0, p.Total-pageLength)
			p.Skip = skip
		}
		skipped, err := handle.Skip(skip, m.msgID, m.correlID)
		if err != nil {
			return err
		}
		skip -= skipped
		if err := p.fill(r.Context(), handle, m); err != nil {
			return err
		}
	}
	rest.WriteJSON(w, http.StatusOK, p)
	return nil
}

// fill adds the messages that follow the handle's cursor, until the page is full.
func (p *page) fill(ctx context.Context, handle *qmgr.Handle, m match) error {
	for !p.More {
		msg, found, err := browseNext(ctx, handle, m)
		switch md := msg.Descriptor; {
		case !found:
			return err
		case !m.correlID.IsZero() && md.MsgID == m.correlID: // it has been found by its message id
		case len(p.Messages) == pageLength:
			p.More = true
		default:
			described := describe(md, msg.Body, msg.Length)
			p.Messages = append(p.Messages,
				listedMessage{described, referTo(&msg), described.Dead != nil && md.Format == header.FormatDeadLetter})
		}
	}
	return nil
}
