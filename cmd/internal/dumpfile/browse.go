package dumpfile

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
)

// browseBanner starts the output of amqsbcg.
const browseBanner = "AMQSBCG0"

// browseCodes gives the attribute for each of amqsbcg's field names.
var browseCodes = map[string]string{
	"Version": "VER", "Report": "RPT", "MsgType": "MST", "Expiry": "EXP", "Feedback": "FDB", "Encoding": "ENC",
	"CodedCharSetId": "CCS", "Format": "FMT", "Priority": "PRI", "Persistence": "PER", "MsgId": "MSI", "CorrelId": "COI",
	"BackoutCount": "BOC", "ReplyToQ": "RTQ", "ReplyToQMgr": "RTM", "UserIdentifier": "USR", "AccountingToken": "ACC",
	"ApplIdentityData": "AID", "PutApplType": "PAT", "PutApplName": "PAN", "PutDate": "PTD", "PutTime": "PTT",
	"ApplOriginData": "AOD", "GroupId": "GRP", "MsgSeqNumber": "MSQ", "Offset": "OFF", "MsgFlags": "MSF",
	"OriginalLength": "ORL",
}

var (
	// A text field has its line to itself, so its value runs to the last quote.
	textFieldPattern = regexp.MustCompile(`^(\w+)\s*:\s*'(.*)'$`)
	fieldPattern     = regexp.MustCompile(`^(\w+)\s*:\s*(?:X?'([^']*)'|(-?\d+))\s*`)
	lengthPattern    = regexp.MustCompile(`^length - (\d{1,9})(?: of (\d{1,9}))? bytes$`)
	dataPattern      = regexp.MustCompile(`^([[:xdigit:]]{8}):([[:xdigit:]\s]*)(?:'|$)`)
)

type browseSection int

const (
	betweenMessages browseSection = iota
	inDescriptor
	inProperties
	beforeLength
	inData
)

// A browseParser reads the output of amqsbcg. A message is whole when it has the length that is stated for it.
type browseParser struct {
	section browseSection
	open    *client.Message
	start   int // the line on which it began
	length  int
}

func (p *browseParser) parse(number int, line string) (*client.Message, error) {
	line = strings.Trim(line, padding)
	var err error
	switch heading := strings.Trim(line, "* "); {
	case line == "":
	case heading == "Message descriptor":
		_, err = p.end()
		p.section, p.open, p.start = inDescriptor, new(client.Message), number
	case p.section == betweenMessages && (dataPattern.MatchString(line) || lengthPattern.MatchString(line)):
		err = errors.New("this data belongs to no message")
	case p.section == betweenMessages:
	case heading == "Message properties":
		p.section = inProperties
	case heading == "Message":
		p.section = beforeLength
	case p.section == inDescriptor:
		err = p.fields(line)
	case p.section == inProperties && line != "None":
		err = errors.New("properties that are listed cannot be loaded: run amqsbcg without its third argument")
	case p.section == beforeLength:
		err = p.readLength(line)
	case p.section == inData:
		err = p.data(line)
	}
	if err != nil || p.section != inData || len(p.open.Body) < p.length {
		return nil, err
	}
	p.section = betweenMessages
	return p.open, nil
}

func (p *browseParser) end() (*client.Message, error) {
	if p.section != betweenMessages {
		return nil, fmt.Errorf("the message that starts on line %d is cut short", p.start)
	}
	return nil, nil
}

func (p *browseParser) fields(line string) error {
	switch {
	case strings.HasPrefix(line, "**"), strings.HasPrefix(line, "AccountingToken") && strings.HasSuffix(line, ":"):
		return nil
	case strings.HasPrefix(line, "X'"): // The token is on the line below its name.
		line = "AccountingToken : " + line
	}
	if m := textFieldPattern.FindStringSubmatch(line); m != nil && readable[browseCodes[m[1]]].isText {
		return readable[browseCodes[m[1]]].set(p.open, strings.TrimRight(m[2], " "))
	}
	for line != "" {
		m := fieldPattern.FindStringSubmatch(line)
		if m == nil || browseCodes[m[1]] == "" && m[1] != "StrucId" {
			return fmt.Errorf("%.30q is not a field of a message descriptor", line)
		}
		if a, known := readable[browseCodes[m[1]]]; known {
			if err := a.set(p.open, strings.TrimSpace(m[2]+m[3])); err != nil {
				return err
			}
		}
		line = line[len(m[0]):]
	}
	return nil
}

func (p *browseParser) readLength(line string) error {
	m := lengthPattern.FindStringSubmatch(line)
	if m == nil {
		return fmt.Errorf("%.30q is not the message's length", line)
	}
	p.section = inData
	p.length, _ = strconv.Atoi(m[1]) // The pattern has only digits.
	switch {
	case m[2] != "" && m[2] != m[1]:
		return fmt.Errorf("amqsbcg has shown only %s of the message's %s bytes: unload the queue with dmpmqmsg", m[1], m[2])
	case p.length > mq.MaxMessageLength:
		return fmt.Errorf("the message is longer than %d bytes", mq.MaxMessageLength)
	}
	return nil
}

func (p *browseParser) data(line string) (err error) {
	m := dataPattern.FindStringSubmatch(line)
	if offset := fmt.Sprintf("%08X", len(p.open.Body)); m == nil || !strings.EqualFold(m[1], offset) {
		return fmt.Errorf("the message that starts on line %d lacks its data at offset %s", p.start, offset)
	}
	p.open.Body, err = hex.AppendDecode(p.open.Body, []byte(strings.Join(strings.Fields(m[2]), "")))
	if err != nil || len(p.open.Body) > p.length {
		return fmt.Errorf("%.70q is not pairs of hexadecimal digits within the message's %d bytes", line, p.length)
	}
	return nil
}
