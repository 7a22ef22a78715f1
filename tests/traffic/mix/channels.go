package mix

import (
	"context"
	"fmt"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

// Messages cross a channel to a second queue manager and another back, once and in order. So the group
// is both a sender and a receiver.
var channels = feature{
	name:        "channels",
	definitions: "DEFINE QLOCAL(RETURNED)\n",
	start:       startChannels,
}

// channelEnd defines the channels to and from another queue manager, which soon retry after a failure.
func channelEnd(own, other, connName, queue, target string) string {
	return fmt.Sprintf(`DEFINE QLOCAL(%[2]s) USAGE(XMITQ)
DEFINE QREMOTE(%[4]s) RNAME(%[5]s) RQMNAME(%[2]s)
DEFINE CHANNEL(%[2]s.%[1]s) CHLTYPE(RCVR) HBINT(1) MRTMR(100)
DEFINE CHANNEL(%[1]s.%[2]s) CHLTYPE(SDR) XMITQ(%[2]s) CONNAME('%[3]s') HBINT(1) SHORTTMR(1) SHORTRTY(100000) DISCINT(0)
START CHANNEL(%[1]s.%[2]s)
`, own, other, connName, queue, target)
}

func startChannels(a *application) exercise {
	options := a.mix.options
	group := options.Group
	partner := rig.Start(a.mix.t, rig.Options{
		Binary: options.Binary, Name: "PARTNER", Single: true, CreateFlags: []string{"-lf", "256"},
		Hosts: []localgroup.Host{{Address: options.Address}},
	})
	partner.MQSC(channelEnd(partner.Name, group.Name, group.ConnName(), "TURN", "RETURNED"))
	group.MQSC(channelEnd(group.Name, partner.Name, partner.ConnName(), "OUTBOUND", "TURN"))
	return &roundTrip{
		backlog:  backlog{application: a, queue: a.open("RETURNED", readWrite)},
		outbound: a.open("OUTBOUND", client.OpenOptions{Output: true}),
	}
}

type roundTrip struct {
	backlog
	outbound *client.Queue
}

func (x *roundTrip) produce(ctx context.Context) error {
	m, err := x.send(ctx, x.outbound, "traveller", nil)
	if err == nil {
		x.due = append(x.due, m)
	}
	return err
}

func (x *roundTrip) consume(ctx context.Context, all bool) error {
	return x.consumeArrived(ctx, all, func(ledger.Message) client.GetOptions { return client.GetOptions{} })
}
