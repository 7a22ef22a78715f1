package admin

import (
	"cmp"
	"context"
	"slices"
	"strconv"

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

// dispatchAMQP returns nil for a command that is not about a running AMQP channel.
func (e *Executor) dispatchAMQP(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	if e.AMQP == nil || c.Object != "CHANNEL" && c.Object != "CHSTATUS" {
		return nil
	}
	o, named := e.qm.Object(catalog.AMQP.Key(c.Name)), c.Option("CHLTYPE")
	isAMQP := o != nil && o.Type() == catalog.AMQP && (named == "" || named == string(catalog.AMQP))
	switch {
	case c.Object == "CHSTATUS" && (isAMQP || named == string(catalog.AMQP)):
		return e.displayAMQPStatus(c)
	case c.Verb == "PURGE" && !isAMQP:
		return notFound(c)
	case !isAMQP:
		return nil
	}
	switch c.Verb {
	case "START":
		return e.startAMQP(ctx, c, o)
	case "STOP":
		return e.stopAMQP(ctx, c, o)
	case "PURGE":
		id := c.Option("CLIENTID")
		e.AMQP.EndClients(c.Name, func(client amqp.Client) bool { return id == "" || id == client.ID }, true)
		return mqsc.Success("AMQ8019I", "Purge Troika channel accepted.")
	case "PING", "RESET", "RESOLVE":
		return mqsc.Failure("AMQ9540E", "%s does not apply to channel '%s', which is of type AMQP.", c.Verb, c.Name)
	case "DELETE":
		if o.Started() {
			return mqsc.Failure("AMQ9514E", "Channel '%s' is in use. Stop it first.", c.Name)
		}
	}
	return nil
}

// setStarted makes it a part of the definition, so that the next active instance opens the port too.
func (e *Executor) setStarted(ctx context.Context, c *mqsc.Command, started bool) *mqsc.Result {
	return e.update(ctx, catalog.AMQP.Key(c.Name), func(old *catalog.Object) (*catalog.Object, *mqsc.Result) {
		if old == nil {
			return nil, notFound(c)
		}
		return old.WithStarted(started), nil
	})
}

func (e *Executor) startAMQP(ctx context.Context, c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	if failed := e.setStarted(ctx, c, true); failed != nil {
		return failed
	}
	if err := e.AMQP.StartChannel(o); err != nil {
		return cmp.Or(e.setStarted(ctx, c, o.Started()), mqsc.Failure(idNotDone, "Channel %s could not start: %v.", c.Name, err))
	}
	return mqsc.Success("AMQ8018I", "Start Troika channel accepted.")
}

func (e *Executor) stopAMQP(ctx context.Context, c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	force, address := cmp.Or(c.Option("MODE"), "QUIESCE") != "QUIESCE", c.Option("CONNAME")
	active := o.Started()
	switch {
	case c.Option("QMNAME") != "":
		return badValues("An AMQP channel has no queue manager at its other end. Choose connections with CONNAME.")
	case address != "" || c.Option("STATUS") == "INACTIVE":
		active = e.AMQP.EndClients(c.Name, func(client amqp.Client) bool { return address == "" || address == client.Address }, force) > 0
	default:
		if failed := e.setStarted(ctx, c, false); failed != nil {
			return failed
		}
		e.AMQP.StopChannel(c.Name, force)
	}
	if !active && !ignoresState(c) {
		return mqsc.Failure("AMQ9533W", "Channel '%s' is not currently active.", c.Name)
	}
	return mqsc.Success("AMQ8019I", "Stop Troika channel accepted.")
}

// displayAMQPStatus shows channels, or with CLIENTID their connections.
func (e *Executor) displayAMQPStatus(c *mqsc.Command) *mqsc.Result {
	r := report{command: c, id: "AMQ8417I", heading: "Display Channel Status details.", whole: len(c.Show) == 0}
	running := e.AMQP.Channels()
	for _, o := range e.named(catalog.Channels, c.Name) {
		if o.Type() != catalog.AMQP {
			continue
		}
		s, status := amqp.Channel{Port: o.Int("PORT")}, "STOPPED"
		if i := slices.IndexFunc(running, func(s amqp.Channel) bool { return s.Name == o.Name() }); i >= 0 {
			s, status = running[i], either(running[i].Listening, "RUNNING", "RETRYING")
		}
		identity := []mqsc.Field{field("CHANNEL", o.Name()), field("CHLTYPE", string(catalog.AMQP)), field("STATUS", status)}
		if c.Option("CLIENTID") == "" {
			fields := []mqsc.Field{count("CONNECTIONS", len(s.Clients)), count("PORT", s.Port), field("AMQPKA", o.Text("AMQPKA")),
				field("TPROOT", o.Text("TPROOT")), field("USECLTID", o.Text("USECLTID"))}
			if s.Listening {
				fields = append(fields, since("CHSTADA", "CHSTATI", s.Started)...)
			}
			r.add(unmeasured(c, row{identity: identity, fields: fields}))
			continue
		}
		for _, client := range s.Clients {
			if mqsc.Matches(c.Option("CLIENTID"), client.ID) && mqsc.Matches(cmp.Or(c.Option("CONNAME"), "*"), client.Address) {
				r.add(unmeasured(c, row{identity: append(slices.Clip(identity), field("CLIENTID", client.ID)), fields: amqpClientFields(client)}))
			}
		}
	}
	return r.result(channelStatusNotFound())
}

func amqpClientFields(client amqp.Client) []mqsc.Field {
	return append(since("CHSTADA", "CHSTATI", client.Started),
		field("CONNAME", client.Address), field("MCAUSER", client.User), field("RAPPLTAG", client.Application),
		count("AMQPKA", int(client.IdleTimeout.Milliseconds())), field("MSGS", strconv.FormatUint(client.Received+client.Sent, 10)),
		field("SECPROT", cmp.Or(client.Protocol, "NONE")), field("SSLCIPH", client.CipherSpec), field("SSLPEER", client.Subject))
}
