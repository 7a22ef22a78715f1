package console

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	// maxShown bytes of a text are shown, and maxDumped of any other body.
	maxShown, maxDumped = 4096, 512
)

// A message is what the console shows of one.
type message struct {
	ID          string            `json:"id"`
	CorrelID    string            `json:"correlationId,omitempty"`
	Time        time.Time         `json:"time,omitzero"`
	User        string            `json:"user"`
	Application string            `json:"application"`
	Format      string            `json:"format"`
	Persistent  bool              `json:"persistent"`
	Priority    int32             `json:"priority"`
	Backouts    int32             `json:"backouts"`
	ReplyTo     string            `json:"replyTo,omitempty"`
	Destination string            `json:"destination,omitempty"` // of a dead letter, or on a transmission queue
	Dead        *deadLetterReason `json:"dead,omitempty"`
	Properties  map[string]string `json:"properties"`
	// Length is that of the body, without headers. Body has its first Shown bytes, as a dump if Binary.
	Length int    `json:"length"`
	Shown  int    `json:"shown"`
	Binary bool   `json:"binary"`
	Body   string `json:"body"`
}

// describe takes the start of a message's data. A header that cannot be read counts as body.
func describe(md mq.Descriptor, data []byte, length int) message {
	m, unread := message{Properties: map[string]string{}}, length-len(data)
	if md.Format == header.FormatTransmission {
		if h, rest, err := header.TakeTransmission(&md, data); err == nil {
			md, data, m.Destination = h.Descriptor, rest, address(h.Queue, h.QMgr)
		}
	}
	if h, rest, err := header.TakeDeadLetter(&md, data); err == nil {
		data, m.Destination, m.Dead = rest, address(h.DestQ, h.DestQMgr), explain(h)
	}
	properties, folders, data := header.Split(&md, data)
	for name, value := range properties {
		m.Properties[name] = formatValue(value)
	}
	for i, folder := range folders {
		m.Properties[header.FolderName(i)] = folder
	}
	m.ID, m.Time, m.User, m.Application, m.Format = md.MsgID.String(), md.PutTime, md.UserID, md.PutApplName, md.Format
	m.Persistent, m.Priority, m.Backouts = md.Persistence == mq.Persistent, md.Priority, md.BackoutCount
	if !md.CorrelID.IsZero() {
		m.CorrelID = md.CorrelID.String()
	}
	if md.ReplyToQ != "" {
		m.ReplyTo = address(md.ReplyToQ, md.ReplyToQMgr)
	}
	m.Length = len(data) + unread
	set := ccsid.UTF8 // many applications leave the format of their text blank
	if md.Format == mq.FormatString || ccsid.Of(&md).EBCDIC() {
		set = ccsid.Of(&md)
	}
	if m.setBody(data[:min(len(data), maxShown)], set); m.Binary && md.Format == mq.FormatString {
		m.Format = fmt.Sprintf("%s in CCSID %d", md.Format, md.CCSID)
	}
	return m
}

func address(queue, qmgr string) string {
	if qmgr == "" {
		return queue
	}
	return queue + " on " + qmgr
}

func formatValue(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case []byte:
		return hex.EncodeToString(value)
	}
	return fmt.Sprint(value)
}

// setBody shows data as text if it is printable in the set, and otherwise as a dump.
func (m *message) setBody(data []byte, set ccsid.Set) {
	m.Shown = len(data)
	text, err := set.Decode(data)
	// the cut may have split a character
	for err != nil && len(data) < m.Length && m.Shown > max(0, len(data)-utf8.UTFMax+1) {
		m.Shown--
		text, err = set.Decode(data[:m.Shown])
	}
	unprintable := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	if m.Body = string(text); err != nil || strings.ContainsFunc(m.Body, unprintable) {
		m.Binary, m.Shown = true, min(len(data), maxDumped)
		m.Body = hex.Dump(data[:m.Shown])
	}
}
