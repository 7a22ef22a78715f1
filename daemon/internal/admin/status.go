package admin

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mqsc"
)

func since(dateField, timeField string, t time.Time) []mqsc.Field {
	return []mqsc.Field{field(dateField, t.Format(time.DateOnly)), field(timeField, t.Format(timeLayout))}
}

// unmeasured returns, blank, the fields that a status display names and that a row lacks.
func unmeasured(c *mqsc.Command, r row) row {
	for _, name := range c.Show {
		if _, ok := r.value(name); !ok && c.IsField(name) {
			r.fields = append(r.fields, field(name))
		}
	}
	return r
}

func (e *Executor) displayQueueStatus(c *mqsc.Command) *mqsc.Result {
	if c.Option("TYPE") == "HANDLE" {
		return e.displayHandles(c)
	}
	r := report{command: c, id: "AMQ8450I", heading: "Display queue status details.", whole: len(c.Show) == 0}
	for _, o := range e.named(catalog.Queues, c.Name) {
		s, local := e.qm.QueueStatus(o.Name())
		if !local {
			continue
		}
		uncommitted := count("UNCOM", s.Uncommitted)
		if s.Uncommitted == 0 {
			uncommitted = field("UNCOM", "NO")
		}
		age := field("MSGAGE")
		if r.whole || c.Shows("MSGAGE") { // It may take a read of the log.
			if oldest, known := e.qm.OldestAge(o.Name(), true); known {
				age = count("MSGAGE", int(oldest/time.Second))
			}
		}
		r.add(unmeasured(c, row{
			identity: []mqsc.Field{field("QUEUE", o.Name()), field("TYPE", "QUEUE"), count("CURDEPTH", s.Depth)},
			fields: slices.Concat(
				[]mqsc.Field{count("IPPROCS", s.OpenInput), count("OPPROCS", s.OpenOutput), uncommitted},
				sinceIfEver("LGETDATE", "LGETTIME", s.LastGet), sinceIfEver("LPUTDATE", "LPUTTIME", s.LastPut),
				[]mqsc.Field{e.monitoring("MONQ", o), age, indicator("QTIME", s.TimeOnQueue)}),
		}))
	}
	return r.result(notFound(c))
}

// maxStatusNumber is the most that MQ shows of an indicator.
const maxStatusNumber = 999999999

// indicator shows a pair of averages, which are blank until there has been a sample.
func indicator(name string, i qmgr.Indicator) mqsc.Field {
	if !i.Sampled {
		return mqsc.Field{Name: name, Values: []string{" ", " "}}
	}
	whole := func(average float64) string { return strconv.Itoa(int(min(math.Round(average), maxStatusNumber))) }
	return field(name, whole(i.Recent), whole(i.Long))
}

// monitoring shows the level of MONQ or MONCHL that applies to an object, which may be nil.
func (e *Executor) monitoring(attr string, o *catalog.Object) mqsc.Field {
	level := e.self().Text(attr)
	switch {
	case level == "NONE":
		level = "OFF"
	case o != nil && o.Text(attr) != "QMGR":
		level = o.Text(attr)
	}
	return field(attr, level)
}

// commonChannelFields are the same for every current channel, since none has exits, compression or key resets.
func (e *Executor) commonChannelFields(channel, localAddress string) []mqsc.Field {
	return []mqsc.Field{
		field("COMPHDR", "NONE", "NONE"), field("COMPMSG", "NONE", "NONE"), field("COMPRATE", "0", "0"),
		field("COMPTIME", "0", "0"), field("EXITTIME", "0", "0"), field("JOBNAME", fmt.Sprintf("%08X%08X", os.Getpid(), 0)),
		field("LOCLADDR", config.FormatAddress(localAddress)), e.monitoring("MONCHL", e.qm.Object(catalog.SvrConn.Key(channel))),
		field("SSLKEYDA"), field("SSLKEYTI"), count("SSLRKEYS", 0), field("STATCHL", "OFF"),
	}
}

func channelStatusNotFound() *mqsc.Result {
	return mqsc.Failure("AMQ8420I", "Channel Status not found.")
}

func (e *Executor) displayChannelStatus(c *mqsc.Command) *mqsc.Result {
	none := channelStatusNotFound()
	r := report{command: c, id: "AMQ8417I", heading: "Display Channel Status details."}
	if err := e.addPartnerChannels(&r); err != nil {
		return failure(err, c.Name)
	}
	if !slices.Contains([]string{"", "ALL", string(catalog.SvrConn)}, c.Option("CHLTYPE")) ||
		c.Option("CURRENT") == "SAVED" || c.Option("XMITQ") != "" || c.Option("CLIENTID") != "" {
		return r.result(none) // these select no SVRCONN channel
	}
	add := func(name, address, status string, fields ...mqsc.Field) {
		if want := c.Option("CONNAME"); mqsc.Matches(c.Name, name) && (want == "" || mqsc.Matches(want, address)) {
			r.add(unmeasured(c, row{fields: fields, identity: []mqsc.Field{
				field("CHANNEL", name), field("CHLTYPE", string(catalog.SvrConn)), field("CONNAME", address),
				{Name: "CURRENT", Values: []string{"CURRENT"}, Flag: true}, field("STATUS", status),
				field("SUBSTATE", either(status == "STOPPED", "", "RECEIVE")),
			}}))
		}
	}
	for _, s := range e.network.Channels() {
		add(s.Name, s.ConnName, either(s.Stopping, "STOPPING", "RUNNING"), byName(append(channelFields(s), e.commonChannelFields(s.Name, s.LocalAddress)...))...)
	}
	for _, o := range e.named(catalog.Channels, c.Name) {
		if o.Stopped() && !e.running(o.Name()) {
			add(o.Name(), "", "STOPPED")
		}
	}
	return r.result(none)
}

func channelFields(s ChannelStatus) []mqsc.Field {
	total := func(name string, n uint64) mqsc.Field { return field(name, strconv.FormatUint(n, 10)) }
	split := min(4, len(s.Product))
	return slices.Concat([]mqsc.Field{total("BYTSRCVD", s.BytesReceived), total("BYTSSENT", s.BytesSent)},
		since("CHSTADA", "CHSTATI", s.Started), sinceIfEver("LSTMSGDA", "LSTMSGTI", s.LastCall), []mqsc.Field{
			total("BUFSRCVD", s.SegmentsReceived), total("BUFSSENT", s.SegmentsSent), count("CURSHCNV", s.Conversations),
			count("HBINT", int(s.Heartbeat/time.Second)), count("MAXMSGL", s.MaxMessage), count("MAXSHCNV", s.MaxConversations),
			field("MCASTAT", "RUNNING"), field("MCAUSER", s.UserID), total("MSGS", s.Calls),
			field("RAPPLTAG", s.ApplName), field("RPRODUCT", s.Product[:split]), field("RVERSION", s.Product[split:]),
			field("SECPROT", cmp.Or(s.Protocol, "NONE")), field("SSLCERTI", s.Issuer), field("SSLCIPH", s.CipherSpec), field("SSLPEER", s.Subject),
			field("STOPREQ", either(s.Stopping, "YES", "NO")),
		})
}

func (e *Executor) displayListenerStatus(c *mqsc.Command) *mqsc.Result {
	r := report{command: c, id: "AMQ8631I", heading: "Display listener status details.", whole: len(c.Show) == 0}
	for _, s := range e.network.Listeners() {
		if !mqsc.Matches(c.Name, s.Name) {
			continue
		}
		definition := e.qm.Object(catalog.Listener.Key(s.Name))
		if definition == nil { // the instance's own port, from crtmqm -p
			definition = catalog.New(catalog.Listener, s.Name).With("CONTROL", "QMGR")
		}
		if s.Address == "" {
			s.Address = "*"
		}
		r.add(unmeasured(c, row{
			identity: []mqsc.Field{field("LISTENER", s.Name), field("STATUS", "RUNNING"), count("PID", os.Getpid())},
			fields: append(since("STARTDA", "STARTTI", s.Started), field("DESCR", definition.Text("DESCR")), field("TRPTYPE", "TCP"),
				field("CONTROL", definition.Text("CONTROL")), field("IPADDR", s.Address), count("PORT", s.Port),
				field("BACKLOG", definition.Text("BACKLOG"))),
		}))
	}
	return r.result(notFound(c))
}
