//go:build tshark

package tshark

import (
	"fmt"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/pcf"
	"github.com/troika-mq/troika/tests/rig"
)

func TestTsharkDecodesTheCommandServersReplies(t *testing.T) {
	decodes(t, sendCommands,
		"MQGET_REPLY", "MQCFT_RESPONSE", "MQCMD_INQUIRE_Q", "MQCA_Q_NAME", "ORDERS", "MQIA_MAX_Q_DEPTH", "5000",
		"MQGET_REPLY", "MQCMD_INQUIRE_Q_STATUS", "MQIACF_Q_TIME_INDICATOR",
		"MQGET_REPLY", "MQCMD_INQUIRE_Q_NAMES", "MQCACF_Q_NAMES", "ORDERS",
		"MQGET_REPLY", "MQCMD_CREATE_Q", "MQRCCF_OBJECT_ALREADY_EXISTS")
}

func sendCommands(t *testing.T, port int) {
	ok := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	conn, err := client.Connect(t.Context(), "QM1", client.Options{ConnName: fmt.Sprintf("127.0.0.1(%d)", port),
		Channel: rig.Channel, Reconnect: client.ReconnectOff, SilenceLimit: time.Minute})
	ok(conn, err)
	defer conn.Close()
	replies, err := conn.Open(t.Context(), "ORDERS", client.OpenOptions{Input: true})
	ok(replies, err)
	for _, command := range []int32{cmqc.MQCMD_INQUIRE_Q, cmqc.MQCMD_INQUIRE_Q_STATUS, cmqc.MQCMD_INQUIRE_Q_NAMES,
		cmqc.MQCMD_CREATE_Q} {
		body := pcf.New(cmqc.MQCFT_COMMAND, command, pcf.String(cmqc.MQCA_Q_NAME, "ORDERS")).Bytes()
		ok(conn.Put1(t.Context(), catalog.CommandQueue, "",
			&client.Message{Format: pcf.FormatAdmin, Body: body, ReplyToQueue: "ORDERS"}, client.PutOptions{}))
		ok(replies.Get(t.Context(), client.GetOptions{Wait: time.Minute}))
	}
}
