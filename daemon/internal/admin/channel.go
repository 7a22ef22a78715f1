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

// controlChannel runs a command that acts on a channel between queue managers, and returns nil for any other.
func (e *Executor) controlChannel(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	if e.Channels == nil || c.Object != "CHANNEL" || !slices.Contains([]string{"START", "STOP", "PING", "RESET", "RESOLVE"}, c.Verb) {
		return nil
	}
	o := e.Channels.Definition(c.Name)
	if o == nil {
		return nil
	}
	if typ := c.Option("CHLTYPE"); typ != "" {
		return wrongType(o, catalog.Type(typ))
	}
	number := func(option string, otherwise int) int {
		n, _ := strconv.Atoi(c.Option(option)) // the parser has checked it
		return cmp.Or(n, otherwise)
	}
	switch c.Verb {
	case "START":
		return channelResult(c, e.Channels.Start(ctx, o), mqsc.Success("AMQ8018I", "Start Troika channel accepted."))
	case "STOP":
		return e.stopPartnerChannel(c, o)
	case "PING":
		return channelResult(c, e.Channels.Ping(ctx, o, number("DATALEN", 16)), mqsc.Success("AMQ8020I", "Ping Troika channel complete."))
	case "RESET":
		return channelResult(c, e.Channels.Reset(ctx, o, uint32(number("SEQNUM", 1))), mqsc.Success("AMQ8023I", "Troika channel reset."))
	default:
		return channelResult(c, e.Channels.Resolve(ctx, o, c.Option("ACTION") == "COMMIT"), mqsc.Success("AMQ8017I", "Troika channel resolved."))
	}
}

func (e *Executor) stopPartnerChannel(c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	how := mca.Stop{Force: cmp.Or(c.Option("MODE"), "QUIESCE") != "QUIESCE", Address: c.Option("CONNAME"), Partner: c.Option("QMNAME")}
	chosen := how.Address != "" || how.Partner != ""
	if chosen && c.Option("STATUS") == "STOPPED" {
		return badValues("STATUS(STOPPED) applies to a whole channel, so it cannot be given with CONNAME or QMNAME.")
	}
	how.Disable = !chosen && c.Option("STATUS") != "INACTIVE"
	return channelResult(c, e.Channels.Stop(o, how), mqsc.Success("AMQ8019I", "Stop Troika channel accepted."))
}

func channelResult(c *mqsc.Command, err error, success *mqsc.Result) *mqsc.Result {
	switch {
	case err == nil, ignoresState(c) && c.Verb != "DELETE" && (errors.Is(err, mca.ErrActive) || errors.Is(err, mca.ErrInactive)):
		return success
	case errors.Is(err, mca.ErrActive) && c.Verb == "START":
		return mqsc.Failure("AMQ9514E", "Channel '%s' is in use.", c.Name)
	case errors.Is(err, mca.ErrActive):
		return mqsc.Failure("AMQ9514E", "Channel '%s' is in use. Stop it first.", c.Name)
	case errors.Is(err, mca.ErrInactive):
		return mqsc.Failure("AMQ9533W", "Channel '%s' is not currently active.", c.Name)
	case errors.Is(err, mca.ErrInDoubt):
		return mqsc.Failure("AMQ9507E", "Channel '%s' is currently in-doubt. Start it, which settles that, or use RESOLVE CHANNEL.", c.Name)
	case errors.Is(err, mca.ErrNoDoubt):
		return mqsc.Failure("AMQ9549W", "Channel '%s' has no batch in doubt.", c.Name)
	case c.Verb != "PING" && errors.As(err, new(mq.Reason)):
		return failure(err, c.Name)
	default:
		return mqsc.Failure("AMQ9540E", "%s CHANNEL(%s) has failed: %v.", c.Verb, c.Name, err)
	}
}

// remove deletes a definition, and with a channel what the log holds of it. It returns nil if it has.
func (e *Executor) remove(ctx context.Context, c *mqsc.Command, o *catalog.Object) *mqsc.Result {
	remove := func() error { return e.qm.Delete(ctx, o.Key(), c.Has("PURGE")) }
	if e.Channels != nil && o.Type().CarriesMessages() {
		return channelResult(c, e.Channels.Delete(ctx, o, remove), nil)
	}
	if err := remove(); err != nil {
		return failure(err, o.Name())
	}
	return nil
}

// addPartnerChannels adds the channels between queue managers to a DISPLAY CHSTATUS.
func (e *Executor) addPartnerChannels(r *report) (err error) {
	if e.Channels == nil {
		return nil
	}
	c, kind := r.command, "CURRENT"
	var list []mca.Status
	if c.Option("CURRENT") == "SAVED" {
		kind = "SAVED"
		list, err = e.Channels.Saved()
	} else {
		list = e.Channels.Statuses()
	}
	wants := func(option, value string) bool {
		return c.Option(option) == "" || option == "CHLTYPE" && c.Option(option) == "ALL" || mqsc.Matches(c.Option(option), value)
	}
	for _, s := range list {
		if !mqsc.Matches(c.Name, s.Name) || !wants("CHLTYPE", string(s.Type)) || !wants("CONNAME", s.Address) || !wants("XMITQ", s.Queue) {
			continue
		}
		identity := []mqsc.Field{
			field("CHANNEL", s.Name), field("CHLTYPE", string(s.Type)), field("CONNAME", s.Address),
			{Name: "CURRENT", Values: []string{kind}, Flag: true}, field("RQMNAME", s.Partner), field("STATUS", string(s.State)),
		}
		if kind == "CURRENT" {
			identity = append(identity, field("SUBSTATE", substate(&s)))
		}
		if s.Queue != "" {
			identity = append(identity, field("XMITQ", s.Queue))
		}
		if s.Reason != "" {
			identity = append(identity, mqsc.Field{Name: "REASON", Values: []string{s.Reason}, Alone: true})
		}
		fields := savedFields(&s.Saved)
		if kind == "CURRENT" {
			fields = slices.Concat(fields, e.partnerFields(c, &s), e.commonChannelFields(s.Name, s.LocalAddress))
		}
		r.add(unmeasured(c, row{identity: identity, fields: byName(fields)}))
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
		unit("CURLUWID", current.ID), count("CURMSGS", int(saved.Doubted.Count)), count("CURSEQNO", int(current.Sequence)),
		yesNo("INDOUBT", saved.InDoubt()), unit("LSTLUWID", saved.Last.ID), count("LSTSEQNO", int(saved.Last.Sequence)),
	}
}

func (e *Executor) partnerFields(c *mqsc.Command, s *mca.Status) []mqsc.Field {
	total := func(name string, n uint64) mqsc.Field { return field(name, strconv.FormatUint(n, 10)) }
	split := min(4, len(s.Product))
	fields := slices.Concat(sinceIfEver("CHSTADA", "CHSTATI", s.Started), sinceIfEver("LSTMSGDA", "LSTMSGTI", s.LastMessage), []mqsc.Field{
		total("BATCHES", s.Batches), count("BATCHSZ", s.BatchSize), total("BYTSRCVD", s.BytesReceived), total("BYTSSENT", s.BytesSent),
		total("BUFSRCVD", s.SegmentsReceived), total("BUFSSENT", s.SegmentsSent), indicator("XBATCHSZ", s.MessagesPerBatch),
		count("HBINT", int(s.Heartbeat/time.Second)), count("MAXMSGL", s.MaxMessage),
		field("MCASTAT", either(s.State == mca.Stopped || s.State == mca.Inactive, "NOT RUNNING", "RUNNING")), field("MCAUSER", s.User),
		total("MSGS", s.Messages), field("NPMSPEED", either(s.Fast, "FAST", "NORMAL")),
		field("RPRODUCT", s.Product[:split]), field("RVERSION", s.Product[split:]),
		field("SECPROT", cmp.Or(s.Protocol, "NONE")), field("SSLCERTI", s.Issuer), field("SSLCIPH", s.CipherSpec), field("SSLPEER", s.Subject),
		field("STOPREQ", either(s.State == mca.Stopping, "YES", "NO")),
	})
	if s.Queue != "" {
		fields = append(fields, count("LONGRTS", s.LongRetries), count("SHORTRTS", s.ShortRetries),
			indicator("NETTIME", s.NetworkTime), indicator("XQTIME", s.TimeOnQueue))
	}
	if s.State == mca.Retrying {
		fields = append(fields, since("RETRYDA", "RETRYTI", s.NextAttempt)...)
	}
	if s.Queue != "" && c.Shows("XQMSGSA") {
		fields = append(fields, e.waitingMessages(s))
	}
	return fields
}

// waitingMessages is XQMSGSA. A cluster sender's are counted, since it shares its transmission queue.
func (e *Executor) waitingMessages(s *mca.Status) mqsc.Field {
	if s.Queue != qmgr.ClusterTransmitQueue {
		status, _ := e.qm.QueueStatus(s.Queue) // A missing queue holds nothing.
		return count("XQMSGSA", status.Depth)
	}
	conn := e.qm.ConnectInternal("Troika command server")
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
func (e *Executor) displayRoute(ctx context.Context, c *mqsc.Command) *mqsc.Result {
	if e.Channels == nil {
		return unsupported("DISPLAY ROUTE")
	}
	lines, err := e.Channels.Trace(ctx, qmgr.Destination{Queue: c.Name, QMgr: c.Option("RQMNAME")})
	result := mqsc.Success("AMQ8653I", "Display route details.")
	result.Messages[0].Detail = lines
	if err != nil {
		result.Outcome = mqsc.Failed
		result.Messages = append(result.Messages, mqsc.Message{ID: "AMQ8659E", Text: fmt.Sprintf("The route is not open: %v.", err)})
	}
	return result
}
