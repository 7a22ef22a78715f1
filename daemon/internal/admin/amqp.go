package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/amqp"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// AMQP is the instance's side of channels of CHLTYPE(AMQP). *amqp.Server is one.
type AMQP interface {
	StartChannel(definition *catalog.Object) error
	StopChannel(name string, force bool)
	EndClients(channel string, chosen func(amqp.Client) bool, force bool) int
	Channels() []amqp.Channel
}

// amqpChannels controls and shows the channels of CHLTYPE(AMQP).
type amqpChannels struct {
	*definitions
	server AMQP
}

// addressed returns the AMQP channel that a command names, or nil.
func (h amqpChannels) addressed(c *mqsc.Command) *catalog.Object {
	o := h.qm.Object(catalog.AMQP.Key(c.Name))
	if h.server == nil || o == nil || o.Type() != catalog.AMQP || cmp.Or(c.Option("CHLTYPE"), "AMQP") != "AMQP" {
		return nil
	}
	return o
}

func (h amqpChannels) control(ctx context.Context, c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	switch c.Verb {
	case "START":
		return h.start(ctx, c, o)
	case "STOP":
		return h.stop(ctx, c, o)
	case "PURGE":
		id := c.Option("CLIENTID")
		h.server.EndClients(c.Name, func(client amqp.Client) bool { return id == "" || id == client.ID }, true)
		return mqsc.Success("AMQ8019I", "Purge Troika channel accepted.")
	default:
		return doesNotApply(c, o)
	}
}

func (h amqpChannels) start(ctx context.Context, c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	if failed := h.markChannel(ctx, c, startedMark, true); failed != nil {
		return failed
	}
	if err := h.server.StartChannel(o); err != nil {
		if failed := h.markChannel(ctx, c, startedMark, o.Started()); failed != nil {
			return failed
		}
		return notDone("Channel %s could not start: %v.", c.Name, err)
	}
	return channelStarted()
}

func (h amqpChannels) stop(ctx context.Context, c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	force, address := cmp.Or(c.Option("MODE"), "QUIESCE") != "QUIESCE", c.Option("CONNAME")
	active := o.Started()
	switch {
	case c.Option("QMNAME") != "":
		return badValues("An AMQP channel has no queue manager at its other end. Choose connections with CONNAME.")
	case address != "" || c.Option("STATUS") == "INACTIVE":
		chosen := func(client amqp.Client) bool { return address == "" || address == client.Address }
		active = h.server.EndClients(c.Name, chosen, force) > 0
	default:
		if failed := h.markChannel(ctx, c, startedMark, false); failed != nil {
			return failed
		}
		h.server.StopChannel(c.Name, force)
	}
	if !active && !ignoresState(c) {
		return channelInactive.with(c.Name)
	}
	return channelStopped()
}

// addStatuses adds channels, or with CLIENTID their connections, to a DISPLAY CHSTATUS.
func (h amqpChannels) addStatuses(r *report) {
	c, running := r.command, h.server.Channels()
	r.showAll = len(c.Show) == 0
	for _, o := range h.named(catalog.Channels, c.Name) {
		if o.Type() != catalog.AMQP {
			continue
		}
		s, status := amqp.Channel{Port: o.Int("PORT")}, "STOPPED"
		if i := slices.IndexFunc(running, func(s amqp.Channel) bool { return s.Name == o.Name() }); i >= 0 {
			s, status = running[i], either(running[i].Listening, "RUNNING", "RETRYING")
		}
		identity := []mqsc.Field{field("CHANNEL", o.Name()), field("CHLTYPE", string(catalog.AMQP)), field("STATUS", status)}
		if c.Option("CLIENTID") == "" {
			fields := append([]mqsc.Field{count("CONNECTIONS", len(s.Clients)), count("PORT", s.Port)},
				attrFields(o, "AMQPKA TPROOT USECLTID")...)
			if s.Listening {
				fields = append(fields, dateAndTime("CHSTADA", "CHSTATI", s.Started)...)
			}
			r.addStatus(row{identity: identity, fields: fields})
			continue
		}
		for _, client := range s.Clients {
			if mqsc.Matches(c.Option("CLIENTID"), client.ID) && passesOption(c, "CONNAME", client.Address) {
				fields := slices.Concat(dateAndTime("CHSTADA", "CHSTATI", client.Started), []mqsc.Field{
					field("CONNAME", client.Address), field("MCAUSER", client.User), field("RAPPLTAG", client.Application),
					count("AMQPKA", client.IdleTimeout.Milliseconds()), count("MSGS", client.Received+client.Sent),
				}, tlsFields(client.Protocol, client.CipherSpec, client.Subject))
				r.addStatus(row{identity: append(slices.Clip(identity), field("CLIENTID", client.ID)), fields: fields})
			}
		}
	}
}
