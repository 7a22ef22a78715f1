package client

import (
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// Text returns Body as a string, read in the message's CCSID whatever its Format. It passes over
// an MQRFH2 that is still in Body. It fails with reason 2111 for a CCSID that it does not know, and
// with 2119 if the bytes are not text in that CCSID.
func (m *Message) Text() (string, error) {
	var d mq.Descriptor
	m.describeBody(&d)
	_, _, body := header.Split(&d, m.Body)
	text, err := ccsid.Of(&d).Decode(body)
	if err != nil {
		return "", named("read text", "", adopted(err))
	}
	return string(text), nil
}

// Convert rewrites Body, with any headers in it, in another CCSID, as MQGMO_CONVERT does. encoding is
// as Message.Encoding, and also gives the byte order of UTF-16. After an error m is as it was.
func (m *Message) Convert(toCCSID, encoding int) error {
	var d, to mq.Descriptor
	m.describeBody(&d)
	(&Message{CCSID: toCCSID, Encoding: encoding}).describeBody(&to)
	body, err := header.Convert(&d, m.Body, ccsid.Of(&to))
	if err != nil {
		return named("convert", "", adopted(err))
	}
	m.setBody(&d, body)
	return nil
}
