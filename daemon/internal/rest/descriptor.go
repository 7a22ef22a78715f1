package rest

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"math"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/troika-mq/troika/daemon/internal/amqp/convert"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

const (
	mdPrefix    = "ibm-mq-md-"
	idPrefix    = "ID:"
	delayHeader = "troika-delivery-delay"
	// tenth is the unit of a descriptor's expiry, in milliseconds.
	tenth = 100
	// maxCorrelation bounds an application's own correlation id.
	maxCorrelation      = 1024
	correlationProperty = "JMSCorrelationID"
	binaryType          = "application/octet-stream"
)

// An apiVersion is v1, v2 or v3. They differ in how they write identifiers.
type apiVersion struct{ prefixed bool }

func versionOf(r *Request) apiVersion { return apiVersion{strings.HasPrefix(r.URL.Path, root+"v3/")} }

// readID takes 48 hexadecimal digits. Version 3 also takes an application's own text as a correlation id.
func (d apiVersion) readID(name, text string) (id mq.ID, err error) {
	digits, prefixed := strings.CutPrefix(text, idPrefix)
	switch b, err := hex.DecodeString(digits); {
	case text == "":
	case err == nil && len(b) == len(id):
		copy(id[:], b)
	case d.prefixed && !prefixed && name == "correlationId":
		if len(text) > maxCorrelation || !printable(text) {
			return id, badRequest("The %s %.60q is not printable text of at most %d bytes.", name, text, maxCorrelation)
		}
		id = convert.CorrelID(text)
	default:
		return id, badRequest("The %s %.60q is not %d hexadecimal digits.", name, text, 2*len(id))
	}
	return id, nil
}

func (d apiVersion) writeID(id mq.ID) string {
	if d.prefixed {
		return idPrefix + id.String()
	}
	return id.String()
}

func printable(text string) bool {
	return utf8.ValidString(text) && text == strings.TrimSpace(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// ownCorrelation returns a correlation id that readID has taken, if a descriptor cannot spell it.
func (d apiVersion) ownCorrelation(text string) (string, bool) {
	id, _ := d.readID("correlationId", text)
	spelled := strings.EqualFold(strings.TrimPrefix(text, idPrefix), id.String())
	return text, text != "" && !spelled && d.writeCorrelID(id, nil) != text
}

// writeCorrelID returns "" if the message has none.
func (d apiVersion) writeCorrelID(id mq.ID, properties header.Properties) string {
	own, _ := properties[correlationProperty].(string)
	if d.prefixed && own != "" && len(own) <= maxCorrelation && printable(own) && !strings.HasPrefix(own, idPrefix) {
		return own
	}
	if id.IsZero() {
		return ""
	}
	text := string(bytes.TrimRight(id[:], "\x00"))
	plain := !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
	if d.prefixed && plain && !strings.HasPrefix(text, idPrefix) {
		return text
	}
	return d.writeID(id)
}

// readDescriptor makes a new message's descriptor from a request's headers.
func (d apiVersion) readDescriptor(h http.Header) (md mq.Descriptor, err error) {
	md = mq.NewDescriptor()
	if md.MsgID, err = d.readID("messageId", h.Get(mdPrefix+"messageId")); err != nil {
		return md, err
	}
	if md.CorrelID, err = d.readID("correlationId", h.Get(mdPrefix+"correlationId")); err != nil {
		return md, err
	}
	switch text := h.Get(mdPrefix + "persistence"); strings.ToLower(text) {
	case "", "asdestination":
	case "persistent":
		md.Persistence = mq.Persistent
	case "nonpersistent":
		md.Persistence = mq.NotPersistent
	default:
		return md, badRequest("%spersistence takes persistent or nonPersistent, not %.40q.", mdPrefix, text)
	}
	if text := h.Get(mdPrefix + "expiry"); text != "" && !strings.EqualFold(text, "unlimited") {
		const longest = 999_999_999 * tenth
		milliseconds, err := readNumber(mdPrefix+"expiry", text, 1, longest)
		if err != nil {
			return md, err
		}
		md.Expiry = int32(min((milliseconds+tenth-1)/tenth, math.MaxInt32))
	}
	if text := h.Get(mdPrefix + "priority"); text != "" && !strings.EqualFold(text, "asDestination") {
		priority, err := readNumber(mdPrefix+"priority", text, 0, mq.MaxPriority)
		if err != nil {
			return md, err
		}
		md.Priority = int32(priority)
	}
	if text := h.Get(delayHeader); text != "" {
		milliseconds, err := readNumber(delayHeader, text, 0, mq.MaxDeliveryDelay.Milliseconds())
		if err != nil {
			return md, err
		}
		md.DeliveryDelay = time.Duration(milliseconds) * time.Millisecond
	}
	md.ReplyToQ, md.ReplyToQMgr, _ = strings.Cut(h.Get(mdPrefix+"replyTo"), "@")
	for _, name := range []string{md.ReplyToQ, md.ReplyToQMgr} {
		if err := catalog.CheckName(name, mq.NameLength); err != nil {
			return md, badRequest("%sreplyTo takes queue or queue@qmgr, and %.60q %v.", mdPrefix, name, err)
		}
	}
	if md.ReplyToQ != "" {
		md.MsgType = mq.MsgTypeRequest
	}
	return md, nil
}

func readNumber(name, text string, lowest, highest int64) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < lowest || n > highest {
		return 0, badRequest("%s takes %d to %d, not %.40q.", name, lowest, highest, text)
	}
	return n, nil
}

// readFormat marks a body as text, unless its type says that it is bytes.
func readFormat(md *mq.Descriptor, contentType string, body []byte) error {
	media, parameters, _ := mime.ParseMediaType(contentType) // a body of no known type is text
	if media == binaryType {
		return nil
	}
	const action = "Name the body's character set in the charset of its Content-Type, or send the type " + binaryType + "."
	label := cmp.Or(parameters["charset"], "UTF-8")
	set, known := ccsid.Named(label)
	if !known {
		return refuse(http.StatusUnsupportedMediaType, idMediaType, action,
			"The character set %.40q is not one that Troika converts.", label)
	}
	if _, err := set.Decode(body); err != nil {
		return refuse(http.StatusUnsupportedMediaType, idMediaType, action, "The body is not %.40s text.", label)
	}
	md.Format, md.CCSID, md.Encoding = mq.FormatString, set.CCSID, set.Encoding
	return nil
}

// writeFormat describes a body, and returns it as it is to be sent. Its type is never one that a browser would run.
func writeFormat(h http.Header, md *mq.Descriptor, body []byte) []byte {
	if md.Format == mq.FormatString && md.CCSID == ccsid.Latin1 { // every HTTP client knows it
		h.Set("Content-Type", "text/plain;charset=iso-8859-1")
		return body
	}
	if md.Format == mq.FormatString {
		if text, err := ccsid.Of(md).Decode(body); err == nil {
			h.Set("Content-Type", "text/plain;charset=utf-8")
			return text
		}
	}
	h.Set("Content-Type", binaryType)
	if md.Format != mq.FormatNone {
		h["troika-format"], h["troika-ccsid"] = []string{mqsc.Printable(md.Format)}, []string{strconv.Itoa(int(md.CCSID))}
	}
	return body
}

func (d apiVersion) writeDescriptor(h http.Header, md *mq.Descriptor, properties header.Properties) {
	set := func(name, value string) { h[mdPrefix+name] = []string{value} } // in the case that scripts look for
	set("messageId", d.writeID(md.MsgID))
	if id := d.writeCorrelID(md.CorrelID, properties); id != "" {
		set("correlationId", id)
	}
	if set("persistence", "nonPersistent"); md.Persistence == mq.Persistent {
		set("persistence", "persistent")
	}
	if set("expiry", "unlimited"); md.Expiry > 0 {
		set("expiry", strconv.FormatInt(int64(md.Expiry)*tenth, 10))
	}
	set("priority", strconv.Itoa(int(md.Priority)))
	set("backoutCount", strconv.Itoa(int(md.BackoutCount)))
	if md.ReplyToQ != "" {
		set("replyTo", mqsc.Printable(strings.TrimSuffix(md.ReplyToQ+"@"+md.ReplyToQMgr, "@")))
	}
}
