//go:build jms

package jms

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Azure/go-amqp"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

// echo starts java/Echo.java on the queue REQUESTS, and ends it with the test.
func echo(t *testing.T, g *rig.Group, classPath string) {
	g.MQSC("DEFINE QLOCAL(REQUESTS)\nDEFINE QLOCAL(REPLIES)")
	cmd := command(t, javaWith(classPath, "Echo", g.ConnName(), "REQUESTS")...)
	cmd.Stderr = os.Stderr
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
}

func equal(t *testing.T, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestGoAndJakartaUnderstandEachOther(t *testing.T) {
	exchangeWithGo(t, provider()+":"+programs(), "3.1")
}

func TestGoAndJavaxUnderstandEachOther(t *testing.T) {
	dir := t.TempDir()
	source, classPath := filepath.Join(dir, "Echo.java"), dir+":"+jar("troika-jms-javax.jar")+":"+programs()
	text := strings.ReplaceAll(string(must(os.ReadFile("java/Echo.java"))), "jakarta.jms", "javax.jms")
	check(t, os.WriteFile(source, []byte(text), 0o600))
	compile(dir, classPath, source)
	exchangeWithGo(t, classPath, "2.0")
}

func exchangeWithGo(t *testing.T, classPath, version string) {
	g := rig.Start(t, rig.Options{Single: true})
	echo(t, g, classPath)
	conn := connect(t, g)
	requests := open(t, conn, "REQUESTS")
	// JMS replies persistently, which a temporary queue refuses.
	replies := open(t, conn, "SYSTEM.DEFAULT.MODEL.QUEUE")
	ask := func(m client.Message) *client.Message {
		m.ReplyToQueue = replies.Name()
		id := must(requests.Put(t.Context(), &m, client.PutOptions{}))
		reply := must(replies.Get(t.Context(), client.GetOptions{Wait: rig.Patience}))
		equal(t, fmt.Sprint(id)+" 6", reply.CorrelID, *reply.Priority)
		return reply
	}

	reply := ask(client.Message{Body: []byte{0xC1, 0x51}, Format: client.FormatString, CCSID: 37})
	equal(t, "Aé! MQSTR 1208 0", string(reply.Body), reply.Format, reply.CCSID, len(reply.Properties))

	reply = ask(client.Message{Body: []byte{1, 0, 0, 0}})
	equal(t, "[0 0 0 2] 273", reply.Body, reply.Encoding)

	reply = ask(client.Message{
		Body: []byte(`<map><elt name="horses" dt="i4">2</elt></map>`), Format: client.FormatString,
		Properties: map[string]any{"mcd.Msd": "jms_map", "JMSType": "<order>", "JMSCorrelationID": "c", "count": 1.5},
	})
	equal(t, `<map><elt name="horses" dt="i8">3</elt></map> jms_map `+version+" <order> c 1.5 3", string(reply.Body),
		reply.Properties["mcd.Msd"], reply.Properties["seen"], reply.Properties["size"].(int16))
}

func TestAMQPAndJMSUnderstandEachOther(t *testing.T) {
	g, ctx := rig.StartAMQP(t, rig.Options{Single: true}), t.Context()
	echo(t, g.Group, provider()+":"+programs())
	conn := must(amqp.Dial(ctx, "amqp://"+g.Address(), nil))
	t.Cleanup(func() { _ = conn.Close() })
	session := must(conn.NewSession(ctx, nil))
	requests, replies := must(session.NewSender(ctx, "REQUESTS", nil)), must(session.NewReceiver(ctx, "REPLIES", nil))
	ask := func(m amqp.Message, kind int8) *amqp.Message {
		m.Annotations = amqp.Annotations{"x-opt-jms-msg-type": kind}
		m.ApplicationProperties = map[string]any{"count": int32(7)}
		m.Properties = &amqp.MessageProperties{
			MessageID: fmt.Sprint("request ", kind), CorrelationID: "c", Subject: new("order"), ReplyTo: new("REPLIES"),
		}
		check(t, requests.Send(ctx, &m, nil))
		reply := must(replies.Receive(ctx, nil))
		check(t, replies.AcceptMessage(ctx, reply))
		equal(t, fmt.Sprint("request ", kind, " 3.1 order c 7 3"), reply.Properties.CorrelationID,
			reply.ApplicationProperties["seen"], reply.ApplicationProperties["size"])
		return reply
	}
	const mapKind, bytesKind, textKind = 2, 3, 5
	equal(t, "тройка!", ask(amqp.Message{Value: "тройка"}, textKind).Value)
	equal(t, "map[horses:3]", ask(amqp.Message{Value: map[string]any{"horses": int32(2)}}, mapKind).Value)
	equal(t, "[0 0 0 2]", ask(amqp.Message{Data: [][]byte{{0, 0, 0, 1}}}, bytesKind).GetData())
}
