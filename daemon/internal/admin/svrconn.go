package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// svrconnChannels controls and shows the channels of clients.
type svrconnChannels struct {
	*definitions
	network Network
}

func (h svrconnChannels) running(channel string) bool {
	return slices.ContainsFunc(h.network.Channels(), func(s ChannelStatus) bool { return s.Channel == channel })
}

// control also answers for a channel that does not exist, or that cannot run.
func (h svrconnChannels) control(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	switch o := h.qm.Object(catalog.SvrConn.Key(c.Name)); {
	case o == nil:
		return notFound(c)
	case o.AwaitsName() && c.Verb == "START": // It starts by itself once it has its name.
		return channelStarted()
	case o.Type() != catalog.SvrConn || c.Option("CHLTYPE") != "":
		return unsupported("running a channel of type " + cmp.Or(c.Option("CHLTYPE"), string(o.Type())))
	case c.Verb == "STOP":
		return h.stop(ctx, c, o)
	case c.Verb != "START":
		return doesNotApply(c, o)
	}
	if failed := h.markChannel(ctx, c, stoppedMark, false); failed != nil {
		return failed
	}
	return channelStarted()
}

func (h svrconnChannels) stop(ctx context.Context, c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	address := c.Option("CONNAME")
	disable := address == "" && c.Option("STATUS") != "INACTIVE"
	running := slices.ContainsFunc(h.network.Channels(), func(s ChannelStatus) bool {
		return s.Channel == c.Name && (address == "" || strings.EqualFold(address, s.Address))
	})
	switch {
	case c.Option("QMNAME") != "":
		return badValues("A SVRCONN channel has no queue manager at its other end. Choose instances with CONNAME.")
	case address != "" && c.Option("STATUS") == "STOPPED":
		return badValues("STATUS(STOPPED) applies to a whole channel, so it cannot be given with CONNAME.")
	case !running && (address != "" || disable && o.Stopped()) && !ignoresState(c):
		return channelInactive.with(c.Name)
	case address == "":
		if failed := h.markChannel(ctx, c, stoppedMark, disable); failed != nil {
			return failed
		}
	}
	h.network.EndChannel(c.Name, strings.ToLower(address), cmp.Or(c.Option("MODE"), "QUIESCE"))
	return channelStopped()
}

// addStatuses adds the running instances, and the stopped channels, to a DISPLAY CHSTATUS.
func (h svrconnChannels) addStatuses(r *report) {
	c := r.command
	if !slices.Contains([]string{"", "ALL", string(catalog.SvrConn)}, c.Option("CHLTYPE")) ||
		c.Option("CURRENT") == "SAVED" || c.Option("XMITQ") != "" || c.Option("CLIENTID") != "" {
		return // These select no SVRCONN channel.
	}
	add := func(name, address, status string, fields ...mqsc.Field) {
		if mqsc.Matches(c.Name, name) && passesOption(c, "CONNAME", address) {
			r.addStatus(row{fields: fields, identity: []mqsc.Field{
				field("CHANNEL", name), field("CHLTYPE", string(catalog.SvrConn)), field("CONNAME", address),
				{Name: "CURRENT", Values: []string{"CURRENT"}, Flag: true}, field("STATUS", status),
				field("SUBSTATE", either(status == "STOPPED", "", "RECEIVE")),
			}})
		}
	}
	for _, s := range h.network.Channels() {
		fields := append(svrconnFields(s), h.commonChannelFields(s.Channel, s.LocalAddress)...)
		add(s.Channel, s.Address, either(s.Stopping, "STOPPING", "RUNNING"), byName(fields)...)
	}
	for _, o := range h.named(catalog.Channels, c.Name) {
		if o.Stopped() && !h.running(o.Name()) {
			add(o.Name(), "", "STOPPED")
		}
	}
}

func svrconnFields(s ChannelStatus) []mqsc.Field {
	return slices.Concat(dateAndTime("CHSTADA", "CHSTATI", s.Started), dateAndTime("LSTMSGDA", "LSTMSGTI", s.LastCall),
		productFields(s.Product), tlsFields(s.Security.Protocol, s.Security.CipherSpec, s.Security.Subject), []mqsc.Field{
			count("BYTSRCVD", s.BytesReceived), count("BYTSSENT", s.BytesSent), count("BUFSRCVD", s.SegmentsReceived),
			count("BUFSSENT", s.SegmentsSent), count("CURSHCNV", s.Conversations), count("MAXSHCNV", s.MaxConversations),
			count("HBINT", int(s.Heartbeat/time.Second)), count("MAXMSGL", s.MaxMessage), field("MCASTAT", "RUNNING"),
			field("MCAUSER", s.User), count("MSGS", s.Calls), field("RAPPLTAG", s.AppName), field("SSLCERTI", s.Security.Issuer),
			yesNo("STOPREQ", s.Stopping),
		})
}
