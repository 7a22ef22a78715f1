package clientcmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/cmd/internal/dumpfile"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	browseUsage = "QUEUE [QMGR [PROPERTIES]]"
	browseHelp  = `PROPERTIES is 1 to list a message's properties, 2 to leave them out, and otherwise 0, 3 or 4: they
are then dumped as the MQRFH2 header that carries them.
` + exitHelp
)

var amqsbcg = cli.Command{
	Name: "amqsbcg", Usage: browseUsage, Help: browseHelp,
	Summary: "Browse a queue of this host: descriptors and data.",
	Run:     tool{name: "amqsbcg"}.browse,
}

var amqsbcgc = cli.Command{
	Name: "amqsbcgc", Usage: browseUsage, Help: browseHelp + "\nIt connects by MQSERVER or a channel table.",
	Summary: "Browse a queue, as a client.",
	Run:     tool{name: "amqsbcgc", remote: true}.browse,
}

func (t tool) browse(ctx context.Context, call *cli.Call) error {
	args, err := call.Parse(1, 3)
	if err != nil {
		return err
	}
	args = append(args, "", "")
	properties := cmp.Or(args[2], "0")
	if !slices.Contains([]string{"0", "1", "2", "3", "4"}, properties) {
		return call.Usagef("PROPERTIES is a number from 0 to 4, not %q", properties)
	}
	if t.login, err = sampleLogin(call); err != nil {
		return call.Usagef("MQSAMP_USER_ID is set, but %v", err)
	}
	out := bufio.NewWriter(call.Stdout)
	defer out.Flush()
	failed := func(verb string, err error) error {
		reason := int(client.ReasonOf(err))
		fmt.Fprintf(out, "\n %s failed with CompCode:2, Reason:%d\n", verb, reason)
		return cli.Exit(max(reason%256, 1), err)
	}
	fmt.Fprint(out, "\nAMQSBCG0 - starts here\n**********************\n \n")
	conn, err := t.connect(ctx, call, args[1])
	if err != nil {
		return failed("MQCONNX", err)
	}
	defer conn.Close()
	fmt.Fprintf(out, " MQOPEN - '%s'\n", padded(args[0], 0))
	queue, err := conn.Open(ctx, args[0],
		client.OpenOptions{Browse: true, RawHeaders: properties != "1" && properties != "2"})
	if err != nil {
		return failed("MQOPEN", err)
	}
	for n := 1; ; n++ {
		m, err := queue.Get(ctx, client.GetOptions{Browse: client.BrowseNext})
		if errors.Is(err, client.ErrNoMessage) {
			fmt.Fprint(out, " \n \n \n No more messages \n MQCLOSE\n MQDISC\n")
			return out.Flush()
		}
		if err != nil {
			return failed("MQGET", err)
		}
		fmt.Fprintf(out, " \n \n MQGET of message number %d, CompCode:0 Reason:0\n", n)
		printDescriptor(out, m)
		if properties == "1" {
			printProperties(out, m.Properties)
		}
		printData(out, m.Body)
		if err := out.Flush(); err != nil {
			return err
		}
	}
}

// padded returns a text field as printable ASCII of its full width.
func padded(s string, width int) string {
	return fmt.Sprintf("%-*s", width, dumpfile.Visible([]byte(s)))
}

const descriptorLayout = `****Message descriptor****

  StrucId  : 'MD  '  Version : 2
  Report   : %d  MsgType : %d
  Expiry   : %d  Feedback : %d
  Encoding : %d  CodedCharSetId : %d
  Format : '%s'
  Priority : %d  Persistence : %d
  MsgId : X'%X'
  CorrelId : X'%X'
  BackoutCount : %d
  ReplyToQ       : '%s'
  ReplyToQMgr    : '%s'
  ** Identity Context
  UserIdentifier : '%s'
  AccountingToken : ` + `
   X'%X'
  ApplIdentityData : '%s'
  ** Origin Context
  PutApplType    : '%d'
  PutApplName    : '%s'
  PutDate  : '%-8s'    PutTime  : '%-8s'
  ApplOriginData : '%s'

  GroupId : X'%X'
  MsgSeqNumber   : '%d'
  Offset         : '%d'
  MsgFlags       : '%d'
  OriginalLength : '%d'
`

func printDescriptor(out io.Writer, m *client.Message) {
	persistence, date, clock := mq.NotPersistent, "", ""
	if m.Persistence == client.Persistent {
		persistence = mq.Persistent
	}
	if t := m.PutTime.UTC(); !t.IsZero() {
		date, clock = t.Format("20060102"), strings.Replace(t.Format("150405.00"), ".", "", 1)
	}
	fmt.Fprintf(out, descriptorLayout,
		m.Report, m.Type, cmp.Or(m.Expiry/(time.Second/10), mq.ExpiryUnlimited), m.Feedback, m.Encoding, m.CCSID,
		padded(m.Format, mq.FormatLength), *m.Priority, persistence, m.ID[:], m.CorrelID[:], m.BackoutCount,
		padded(m.ReplyToQueue, mq.NameLength), padded(m.ReplyToQueueManager, mq.NameLength),
		padded(m.UserID, mq.UserIDLength), m.AccountingToken, padded(m.AppIdentityData, mq.ApplIdentityDataLength),
		m.PutAppType, padded(m.PutAppName, mq.ApplNameLength), date, clock, padded(m.AppOriginData, mq.ApplOriginDataLength),
		m.GroupID[:], m.Sequence, m.Offset, m.Flags, cmp.Or(m.OriginalLength, mq.LengthUndefined))
}

func printProperties(out io.Writer, properties map[string]any) {
	fmt.Fprint(out, " \n****Message properties****\n\n")
	if len(properties) == 0 {
		fmt.Fprint(out, "  None\n")
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		var text string
		switch value := properties[name].(type) {
		case nil:
			text = "NULL"
		case string:
			text = "'" + value + "'"
		case []byte:
			text = fmt.Sprintf("X'%X'", value)
		default:
			text = strings.ToUpper(fmt.Sprint(value))
		}
		fmt.Fprintf(out, "  %s\n", padded(name+" : "+text, 0))
	}
}

func printData(out io.Writer, data []byte) {
	const perLine = 16
	fmt.Fprintf(out, " \n****   Message      ****\n \n length - %d of %[1]d bytes\n \n", len(data))
	for offset := 0; offset < len(data); offset += perLine {
		line := data[offset:min(offset+perLine, len(data))]
		var pairs []byte
		for pair := range slices.Chunk(line, 2) {
			pairs = fmt.Appendf(pairs, "%X ", pair)
		}
		fmt.Fprintf(out, "%08X:  %-46s'%s'\n", offset, pairs, padded(string(line), perLine))
	}
}
