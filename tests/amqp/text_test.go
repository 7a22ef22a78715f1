package amqp

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ccsid"
	"github.com/troika-mq/troika/tests/rig"
)

const webPassword = "three horses abreast"

func (s *site) request(method, contentType string, body []byte) (*http.Response, []byte) {
	s.Helper()
	url := s.Active().WebURL() + "/ibmmq/rest/v3/messaging/qmgr/QM1/queue/Q/message"
	request := must(http.NewRequestWithContext(s.ctx, method, url, strings.NewReader(string(body))))
	request.SetBasicAuth("web", webPassword)
	request.Header.Set("ibm-mq-rest-csrf-token", "x")
	request.Header.Set("Content-Type", contentType)
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	s.equal(response.StatusCode/100, 2)
	return response, must(io.ReadAll(response.Body))
}

func TestTextInEachCCSIDGoesInAndOutByEachWay(t *testing.T) {
	const text = "Zoë [1] ¬!|^ ¢"
	s := startWith(t, rig.Options{Single: true, Web: true}, "")
	s.Active().Run(webPassword+"\n", "user", "add", "QM1", "web", "--group", "mqm")
	conn := must(client.Connect(s.ctx, "QM1", client.Options{ConnName: s.ConnName(), Channel: rig.Channel}))
	defer conn.Close()
	q, session := must(conn.Open(s.ctx, "Q", client.OpenOptions{Input: true, Output: true})), s.session(nil)
	send := func(address string, m *amqp.Message) {
		sender := must(session.NewSender(s.ctx, address, nil))
		s.check(sender.Send(s.ctx, m, nil))
		s.check(sender.Close(s.ctx))
	}
	decode := func(contentType string, data []byte) string {
		_, parameters, _ := mime.ParseMediaType(contentType)
		set, _ := ccsid.Named(parameters["charset"])
		return string(must(set.Decode(data)))
	}

	waysIn := map[string]func(label string, set ccsid.Set, data []byte){
		"client": func(_ string, set ccsid.Set, _ []byte) {
			m := &client.Message{Body: []byte(text), Format: "MQSTR", Properties: map[string]any{"colour": "bay"}}
			s.check(m.Convert(int(set.CCSID), int(set.Encoding)))
			must(q.Put(s.ctx, m, client.PutOptions{}))
		},
		"REST": func(label string, _ ccsid.Set, data []byte) { s.request("POST", "text/plain;charset="+label, data) },
		"AMQP data": func(label string, _ ccsid.Set, data []byte) {
			send("Q", &amqp.Message{Data: [][]byte{data},
				Properties: &amqp.MessageProperties{ContentType: new("text/plain;charset=" + label)}})
		},
		"AMQP string": func(_ string, set ccsid.Set, _ []byte) {
			send(fmt.Sprintf("queue:///Q?targetClient=1&CCSID=%d&encoding=%d", set.CCSID, set.Encoding),
				&amqp.Message{Value: text})
		},
	}
	waysOut := map[string]func(set ccsid.Set) string{
		"client": func(set ccsid.Set) string {
			m := must(q.Get(s.ctx, client.GetOptions{}))
			s.equal(m.CCSID, set.CCSID)
			return must(m.Text())
		},
		"REST": func(ccsid.Set) string {
			response, body := s.request("DELETE", "", nil)
			return decode(response.Header.Get("Content-Type"), body)
		},
		"AMQP": func(ccsid.Set) string {
			receiver := must(session.NewReceiver(s.ctx, "Q", nil))
			m := must(receiver.Receive(s.ctx, nil))
			s.check(cmp.Or(receiver.AcceptMessage(s.ctx, m), receiver.Close(s.ctx)))
			if m.Value == nil {
				return decode(*m.Properties.ContentType, m.GetData())
			}
			return fmt.Sprint(m.Value)
		},
	}
	for label := range strings.FieldsSeq(
		"UTF-8 ISO-8859-1 windows-1252 IBM437 IBM850 UTF-16LE UTF-16BE IBM037 IBM500 IBM1047 IBM01140") {
		set, _ := ccsid.Named(label)
		for in, put := range waysIn {
			for out, get := range waysOut {
				put(label, set, must(set.Encode([]byte(text))))
				if got := get(set); got != text {
					t.Errorf("%s from %s to %s is %q", label, in, out, got)
				}
			}
		}
	}
}
