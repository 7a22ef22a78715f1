package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

func (e *Executor) listening(name string) bool {
	return slices.ContainsFunc(e.network.Listeners(), func(l ListenerStatus) bool { return l.Name == name })
}

func (e *Executor) running(channel string) bool {
	return slices.ContainsFunc(e.network.Channels(), func(s ChannelStatus) bool { return s.Name == channel })
}

func (e *Executor) startListener(c *mqsc.Command) *mqsc.Result {
	if c.Name == "" {
		c.Name = catalog.Listener.Template()
	}
	definition := e.qm.Object(catalog.Listener.Key(c.Name))
	switch listening := e.listening(c.Name); {
	case listening && !ignoresState(c):
		return mqsc.Failure("AMQ8730W", "Listener %s already active.", c.Name)
	case listening:
	case definition == nil:
		return notFound(c)
	default:
		if err := e.network.StartListener(definition); err != nil {
			return mqsc.Failure(idNotDone, "Listener %s could not start: %v.", c.Name, err)
		}
	}
	return mqsc.Success("AMQ8021I", "Request to start Troika listener accepted.")
}

func (e *Executor) stopListener(c *mqsc.Command) *mqsc.Result {
	switch {
	case e.listening(c.Name):
		if err := e.network.StopListener(c.Name); err != nil {
			return mqsc.Failure(idNotDone, "Listener %s could not stop: %v.", c.Name, err)
		}
	case e.qm.Object(catalog.Listener.Key(c.Name)) == nil:
		return notFound(c)
	case !ignoresState(c):
		return mqsc.Failure("AMQ8731W", "Listener %s not active.", c.Name)
	}
	return mqsc.Success("AMQ8706I", "Request to stop Troika listener accepted.")
}

// switchChannel starts or stops a SVRCONN channel. Being stopped is part of its definition, so
// that it stays stopped across a failover.
func (e *Executor) switchChannel(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	switch o := e.qm.Object(catalog.SvrConn.Key(c.Name)); {
	case o == nil:
		return notFound(c)
	case o.AwaitsName() && c.Verb == "START": // It starts by itself once it has its name.
		return mqsc.Success("AMQ8018I", "Start Troika channel accepted.")
	case o.Type() != catalog.SvrConn || c.Option("CHLTYPE") != "":
		return unsupported("running a channel of type " + cmp.Or(c.Option("CHLTYPE"), string(o.Type())))
	case c.Verb == "STOP":
		return e.stopChannel(ctx, c, o)
	}
	return cmp.Or(e.setStopped(ctx, c, false), mqsc.Success("AMQ8018I", "Start Troika channel accepted."))
}

func (e *Executor) stopChannel(ctx context.Context, c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	address := c.Option("CONNAME")
	disable := address == "" && c.Option("STATUS") != "INACTIVE"
	running := slices.ContainsFunc(e.network.Channels(), func(s ChannelStatus) bool {
		return s.Name == c.Name && (address == "" || strings.EqualFold(address, s.ConnName))
	})
	switch {
	case c.Option("QMNAME") != "":
		return badValues("A SVRCONN channel has no queue manager at its other end. Choose instances with CONNAME.")
	case address != "" && c.Option("STATUS") == "STOPPED":
		return badValues("STATUS(STOPPED) applies to a whole channel, so it cannot be given with CONNAME.")
	case !running && (address != "" || disable && o.Stopped()) && !ignoresState(c):
		return mqsc.Failure("AMQ9533W", "Channel '%s' is not currently active.", c.Name)
	case address == "":
		if failed := e.setStopped(ctx, c, disable); failed != nil {
			return failed
		}
	}
	e.network.EndChannel(c.Name, strings.ToLower(address), cmp.Or(c.Option("MODE"), "QUIESCE"))
	return mqsc.Success("AMQ8019I", "Stop Troika channel accepted.")
}

func (e *Executor) setStopped(ctx context.Context, c *mqsc.Command, stopped bool) *mqsc.Result {
	return e.update(ctx, catalog.SvrConn.Key(c.Name), func(old *catalog.Object) (*catalog.Object, *mqsc.Result) {
		if old == nil {
			return nil, notFound(c)
		}
		return old.WithStopped(stopped), nil
	})
}

// notForClients answers the commands that concern only channels between queue managers.
func (e *Executor) notForClients(c *mqsc.Command) *mqsc.Result {
	switch o := e.qm.Object(catalog.SvrConn.Key(c.Name)); {
	case o == nil:
		return notFound(c)
	case o.Type() == catalog.SvrConn:
		return mqsc.Failure("AMQ9540E", "%s does not apply to channel '%s', which is of type SVRCONN.", c.Verb, c.Name)
	default:
		return unsupported("running a channel of type " + string(o.Type()))
	}
}

// nudge answers RESET QMGR and REFRESH QMGR, which scheduled jobs issue and which ask for nothing
// that Troika needs to be told.
func nudge(c *mqsc.Command) *mqsc.Result {
	var why string
	switch c.Option("TYPE") {
	case "STATISTICS":
		why = "Troika writes no statistics messages"
	case "CONFIGEV":
		why = "Troika writes no event messages"
	case "ADVANCELOG", "REDUCELOG", "ARCHLOG":
		why = "Troika reclaims log extents by itself"
	default:
		return unsupported(c.Verb + " QMGR TYPE(" + c.Option("TYPE") + ")")
	}
	result := mqsc.Success("AMQ8649I", "Reset Troika Queue Manager accepted.")
	if c.Verb == "REFRESH" {
		result = mqsc.Success("AMQ8724I", "Refresh Troika Queue Manager accepted.")
	}
	result.Messages = append(result.Messages, mqsc.Message{ID: mqsc.IDNoEffect, Text: "The command has no effect: " + why + "."})
	return result
}
