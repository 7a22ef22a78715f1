//go:build interop

package interop

import (
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

// exchanged is what every receiver must print of every sender's messages.
const exchanged = `["тройка",true,"order","c-1",{"colour":"grey"}]
["00ff",true,"order","c-1",{"colour":"grey"}]
[{"horses":3},true,"order","c-1",{"colour":"grey"}]
`

// A peer sends the three messages to Q, or receives and prints them.
type peer func(t *testing.T, g *rig.AMQPGroup, mode string) string

var peers = map[string]peer{
	"proton": func(t *testing.T, g *rig.AMQPGroup, mode string) string {
		return run(t, python(t, "python/peer.py", g.Address(), mode, "Q")...)
	},
	"rhea": func(t *testing.T, g *rig.AMQPGroup, mode string) string {
		return run(t, node(t, "node/peer.js", g.Address(), mode, "Q")...)
	},
	"go-amqp": goAMQP,
	"client":  troikaClient,
}

func TestEveryClientUnderstandsEveryOther(t *testing.T) {
	g := rig.StartAMQP(t, rig.Options{Single: true})
	g.MQSC("DEFINE QLOCAL(Q)")
	for from, send := range peers {
		for to, receive := range peers {
			t.Run(from+" to "+to, func(t *testing.T) {
				send(t, g, "send")
				if got := receive(t, g, "receive"); got != exchanged {
					t.Errorf("got\n%swant\n%s", got, exchanged)
				}
			})
		}
	}
	for _, name := range []string{"proton", "rhea"} {
		t.Run(name+" features", func(t *testing.T) { peers[name](t, g, "features") })
	}
	if status := g.MQSC("DISPLAY QLOCAL(Q) CURDEPTH"); !strings.Contains(status, "CURDEPTH(0)") {
		t.Errorf("messages are left:\n%s", status)
	}
}

func line(fields ...any) string { return string(must(json.Marshal(fields))) + "\n" }

func goAMQP(t *testing.T, g *rig.AMQPGroup, mode string) (output string) {
	ctx := t.Context()
	conn := must(amqp.Dial(ctx, "amqp://"+g.Address(), nil))
	defer conn.Close()
	session := must(conn.NewSession(ctx, nil))
	if mode == "send" {
		sender := must(session.NewSender(ctx, "Q", nil))
		for _, m := range []*amqp.Message{{Value: "тройка"}, amqp.NewMessage([]byte{0, 255}),
			{Value: map[string]any{"horses": 3}}} {
			m.Header, m.ApplicationProperties = &amqp.MessageHeader{Durable: true}, map[string]any{"colour": "grey"}
			m.Properties = &amqp.MessageProperties{Subject: new("order"), CorrelationID: "c-1"}
			check(t, sender.Send(ctx, m, nil))
		}
		return ""
	}
	receiver := must(session.NewReceiver(ctx, "Q", nil))
	for range 3 {
		m := must(receiver.Receive(ctx, nil))
		if m.Value == nil {
			m.Value = hex.EncodeToString(m.GetData())
		}
		output += line(m.Value, m.Header.Durable, m.Properties.Subject, m.Properties.CorrelationID, m.ApplicationProperties)
		check(t, receiver.AcceptMessage(ctx, m))
	}
	check(t, receiver.Close(ctx))
	return output
}

// horses matches a map in XML whose number has any width.
var horses = regexp.MustCompile(`^<map><elt name="horses" dt="i[1248]">3</elt></map>$`)

func troikaClient(t *testing.T, g *rig.AMQPGroup, mode string) (output string) {
	conn := connect(t, g)
	defer conn.Close()
	q := open(t, conn, "Q")
	for n, body := range []string{"тройка", "\x00\xff", `<map><elt name="horses" dt="i4">3</elt></map>`} {
		if mode == "send" {
			m := &client.Message{Body: []byte(body), Persistence: client.Persistent,
				Properties: map[string]any{"colour": "grey", "JMSType": "order"}}
			if copy(m.CorrelID[:], "c-1"); n != 1 {
				m.Format = client.FormatString
			}
			if n == 2 {
				m.Properties["mcd.Msd"] = "jms_map"
			}
			must(q.Put(t.Context(), m, client.PutOptions{}))
			continue
		}
		m := must(q.Get(t.Context(), client.GetOptions{Wait: rig.Patience}))
		var shown any = hex.EncodeToString(m.Body)
		if horses.Match(m.Body) && m.Properties["mcd.Msd"] == "jms_map" {
			shown = map[string]int{"horses": 3}
		} else if m.Format == client.FormatString {
			shown = string(m.Body)
		}
		output += line(shown, m.Persistence == client.Persistent, m.Properties["JMSType"],
			strings.TrimRight(string(m.CorrelID[:]), "\x00"), map[string]any{"colour": m.Properties["colour"]})
	}
	return output
}
