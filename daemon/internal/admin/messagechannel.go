package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/troika-mq/troika/daemon/internal/mca"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

// messageChannels controls and shows the channels between queue managers.
type messageChannels struct {
	*definitions
	agents *mca.Channels
}

func (h messageChannels) control(ctx context.Context, c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	if typ := c.Option("CHLTYPE"); typ != "" {
		return wrongType(o, catalog.Type(typ))
	}
	number := func(option string, otherwise int) int {
		n, _ := strconv.Atoi(c.Option(option)) // the parser has checked it
		return cmp.Or(n, otherwise)
	}
	switch c.Verb {
	case "START":
		return channelResult(c, h.agents.Start(ctx, o), channelStarted())
	case "STOP":
		return h.stop(c, o)
	case "PING":
		err := h.agents.Ping(ctx, o, number("DATALEN", 16))
		return channelResult(c, err, mqsc.Success("AMQ8020I", "Ping Troika channel complete."))
	case "RESET":
		err := h.agents.Reset(ctx, o, uint32(number("SEQNUM", 1)))
		return channelResult(c, err, mqsc.Success("AMQ8023I", "Troika channel reset."))
	default:
		err := h.agents.Resolve(ctx, o, c.Option("ACTION") == "COMMIT")
		return channelResult(c, err, mqsc.Success("AMQ8017I", "Troika channel resolved."))
	}
}

func (h messageChannels) stop(c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	how := mca.Stop{Force: cmp.Or(c.Option("MODE"), "QUIESCE") != "QUIESCE", Address: c.Option("CONNAME"),
		Partner: c.Option("QMNAME")}
	chosen := how.Address != "" || how.Partner != ""
	if chosen && c.Option("STATUS") == "STOPPED" {
		return badValues("STATUS(STOPPED) applies to a whole channel, so it cannot be given with CONNAME or QMNAME.")
	}
	how.Disable = !chosen && c.Option("STATUS") != "INACTIVE"
	return channelResult(c, h.agents.Stop(o, how), channelStopped())
}

func channelResult(c *mqsc.Command, err error, success *mqsc.Result) *mqsc.Result {
	switch {
	case err == nil, ignoresState(c) && c.Verb != "DELETE" &&
		(errors.Is(err, mca.ErrActive) || errors.Is(err, mca.ErrInactive)):
		return success
	case errors.Is(err, mca.ErrActive) && c.Verb == "START":
		return channelInUse.with(c.Name)
	case errors.Is(err, mca.ErrActive):
		return channelInUse.hint("Stop it first.").with(c.Name)
	case errors.Is(err, mca.ErrInactive):
		return channelInactive.with(c.Name)
	case errors.Is(err, mca.ErrInDoubt):
		return mqsc.Failure("AMQ9507E",
			"Channel '%s' is currently in-doubt. Start it, which settles that, or use RESOLVE CHANNEL.", c.Name)
	case errors.Is(err, mca.ErrNoDoubt):
		return mqsc.Failure("AMQ9549W", "Channel '%s' has no batch in doubt.", c.Name)
	case c.Verb != "PING" && errors.As(err, new(mq.Reason)):
		return failure(err, c.Name)
	default:
		return mqsc.Failure("AMQ9540E", "%s CHANNEL(%s) has failed: %v.", c.Verb, c.Name, err)
	}
}

// addStatuses adds the current or the saved statuses to a DISPLAY CHSTATUS.
func (h messageChannels) addStatuses(r *report) (err error) {
	if h.agents == nil {
		return nil
	}
	c, kind := r.command, "CURRENT"
	var list []mca.Status
	if c.Option("CURRENT") == "SAVED" {
		kind = "SAVED"
		list, err = h.agents.Saved()
	} else {
		list = h.agents.Statuses()
	}
	anyType := c.Option("CHLTYPE") == "ALL"
	for _, s := range list {
		if !mqsc.Matches(c.Name, s.Name) || !anyType && !passesOption(c, "CHLTYPE", string(s.Type)) ||
			!passesOption(c, "CONNAME", s.Address) || !passesOption(c, "XMITQ", s.Queue) {
			continue
		}
		identity := []mqsc.Field{
			field("CHANNEL", s.Name), field("CHLTYPE", string(s.Type)), field("CONNAME", s.Address),
			{Name: "CURRENT", Values: []string{kind}, Flag: true}, field("RQMNAME", s.Partner), field("STATUS", string(s.State)),
		}
		fields := savedFields(&s.Saved)
		if kind == "CURRENT" {
			identity = append(identity, field("SUBSTATE", substate(&s)))
			fields = slices.Concat(fields, h.currentFields(c, &s), h.commonChannelFields(s.Name, s.LocalAddress))
		}
		if s.Queue != "" {
			identity = append(identity, field("XMITQ", s.Queue))
		}
		if s.Reason != "" {
			identity = append(identity, mqsc.Field{Name: "REASON", Values: []string{s.Reason}, Alone: true})
		}
		r.addStatus(row{identity: identity, fields: byName(fields)})
	}
	return err
}

// substate says what a channel is waiting for.
func substate(s *mca.Status) string {
	switch {
	case s.State == mca.Binding || s.State == mca.Requesting:
		return "NETCONNECT"
	case s.State == mca.Paused:
		return "MQPUT"
	case s.State != mca.Running && s.State != mca.Stopping:
		return ""
	case s.Queue != "" && !s.Saved.InDoubt():
		return "MQGET"
	default:
		return "RECEIVE"
	}
}

// savedFields are those that the log holds, which are all that DISPLAY CHSTATUS SAVED has.
func savedFields(saved *store.Channel) []mqsc.Field {
	unit := func(name string, id uint64) mqsc.Field { return field(name, fmt.Sprintf("%016X", id)) }
	current := cmp.Or(saved.Doubted, saved.Last)
	return []mqsc.Field{
		unit("CURLUWID", current.ID), count("CURMSGS", saved.Doubted.Count), count("CURSEQNO", current.Sequence),
		yesNo("INDOUBT", saved.InDoubt()), unit("LSTLUWID", saved.Last.ID), count("LSTSEQNO", saved.Last.Sequence),
	}
}

func (h messageChannels) currentFields(c *mqsc.Command, s *mca.Status) []mqsc.Field {
	idle := s.State == mca.Stopped || s.State == mca.Inactive
	fields := slices.Concat(dateAndTime("CHSTADA", "CHSTATI", s.Started),
		dateAndTime("LSTMSGDA", "LSTMSGTI", s.LastMessage),
		productFields(s.Product), tlsFields(s.Protocol, s.CipherSpec, s.Subject), []mqsc.Field{
			count("BYTSRCVD", s.BytesReceived), count("BYTSSENT", s.BytesSent), count("BUFSRCVD", s.SegmentsReceived),
			count("BUFSSENT", s.SegmentsSent), count("BATCHES", s.Batches), count("BATCHSZ", s.BatchSize),
			indicator("XBATCHSZ", s.MessagesPerBatch), count("HBINT", int(s.Heartbeat/time.Second)),
			count("MAXMSGL", s.MaxMessage), field("MCASTAT", either(idle, "NOT RUNNING", "RUNNING")), field("MCAUSER", s.User),
			count("MSGS", s.Messages), field("NPMSPEED", either(s.Fast, "FAST", "NORMAL")), field("SSLCERTI", s.Issuer),
			yesNo("STOPREQ", s.State == mca.Stopping),
		})
	if s.Queue != "" {
		fields = append(fields, count("LONGRTS", s.LongRetries), count("SHORTRTS", s.ShortRetries),
			indicator("NETTIME", s.NetworkTime), indicator("XQTIME", s.TimeOnQueue))
	}
	if s.State == mca.Retrying {
		fields = append(fields, dateAndTime("RETRYDA", "RETRYTI", s.NextAttempt)...)
	}
	if s.Queue != "" && c.Shows("XQMSGSA") {
		fields = append(fields, h.waitingMessages(s))
	}
	return fields
}

// waitingMessages is XQMSGSA. A cluster sender's are counted, since it shares its transmission queue.
func (h messageChannels) waitingMessages(s *mca.Status) mqsc.Field {
	if s.Queue != qmgr.ClusterTransmitQueue {
		status, _ := h.qm.QueueStatus(s.Queue) // A missing queue holds nothing.
		return count("XQMSGSA", status.Depth)
	}
	conn := h.qm.ConnectInternal("Troika command server")
	defer conn.Close()
	queue, err := conn.Open(qmgr.Target{Type: mq.ObjectQueue, Name: s.Queue}, mq.OpenBrowse)
	if err != nil {
		return field("XQMSGSA")
	}
	n, err := queue.Skip(maxStatusNumber, mq.ID{}, qmgr.ChannelID(s.Name))
	if err != nil {
		return field("XQMSGSA")
	}
	return count("XQMSGSA", n)
}

// displayRoute is what dspmqrte shows. It fails, after the hops that it has found, unless a message would arrive.
func (h messageChannels) displayRoute(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	lines, err := h.agents.Trace(ctx, qmgr.Destination{Queue: c.Name, QMgr: c.Option("RQMNAME")})
	result := mqsc.Success("AMQ8653I", "Display route details.")
	result.Messages[0].Detail = lines
	if err != nil {
		result.Fail("AMQ8659E", fmt.Sprintf("The route is not open: %v.", err))
	}
	return result
}
