package agent

import (
	"regexp"
	"strings"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
	"github.com/troika-mq/troika/internal/wire"
)

// The calls of the XA switch, besides xa_open.
const (
	xaClose = iota + 1
	xaStart
	xaEnd
	xaPrepare
	xaCommit
	xaRollback
	xaRecover
	xaForget
)

var completions = map[int32]wire.Type{
	xaPrepare: wire.TypeXAPrepare, xaCommit: wire.TypeXACommit, xaRollback: wire.TypeXARollback,
	xaForget: wire.TypeXAForget,
}

// A packedXID is an XID as the library sends it.
type packedXID struct {
	format, globalLength, branchLength int32
	data                               [2 * mq.MaxXIDPart]byte
}

// unpack returns the zero XID, which names no branch, if a length is out of range.
func (x packedXID) unpack() mq.XID {
	if uint32(x.globalLength) > mq.MaxXIDPart || uint32(x.branchLength) > mq.MaxXIDPart {
		return mq.XID{}
	}
	return mq.XID{
		FormatID: x.format, Global: string(x.data[:x.globalLength]),
		Branch: string(x.data[x.globalLength:][:x.branchLength]),
	}
}

func pack(xid mq.XID) *packedXID {
	x := &packedXID{format: xid.FormatID, globalLength: int32(len(xid.Global)), branchLength: int32(len(xid.Branch))}
	copy(x.data[:], xid.Global+xid.Branch)
	return x
}

// A scan is what xa_recover has yet to return.
type scan struct{ rest []mq.XID }

// answerXA replies with the return code of an XA call.
func (s *session) answerXA(c *call, err error) {
	code := mq.XACodeOf(err)
	if code < 0 || code.RolledBack() {
		s.log.add("An XA call", int32(code), err)
	}
	c.reply.addInteger(int32(code))
}

// openSwitch is xa_open.
func openSwitch(s *session, c *call) error {
	opts := s.optionsFor(c.part(0))
	name, err := readOpenString(string(c.part(1)), &opts)
	if err == nil && c.integer(3) != 0 {
		err = mq.XAErrorf(mq.XAInvalid, "xa_open takes no flags")
	}
	if err == nil {
		if err = s.connect(name, opts, 0); err != nil {
			err = mq.XAErrorf(mq.XAResourceError, "%v", err)
		}
	}
	if s.answerXA(c, err); err == nil {
		c.reply.addText(s.conn.QueueManager())
	}
	return nil
}

// settingStart finds the keys of an open string. A comma that no key follows is part of a value, as in a CONNAME.
var settingStart = regexp.MustCompile(`(?:^|,)\s*([A-Za-z]+)\s*=`)

// readOpenString reads "QMNAME=QM1,CHANNEL=APP,CONNAME=host(1414)", or only a queue manager's name.
func readOpenString(text string, opts *mqi.Options) (queueManager string, err error) {
	found := settingStart.FindAllStringSubmatchIndex(text, -1)
	if len(found) == 0 {
		return strings.TrimSpace(text), nil
	}
	transport, unused := "TCP", ""
	fields := map[string]*string{
		"QMNAME": &queueManager, "CHANNEL": &opts.Channel, "CONNAME": &opts.ConnName, "TRPTYPE": &transport,
		"UID": &opts.User, "PWD": &opts.Password,
		"TPM": &unused, "AXLIB": &unused, // they serve dynamic registration
	}
	for i, at := range found {
		end := len(text)
		if i+1 < len(found) {
			end = found[i+1][0]
		}
		field := fields[strings.ToUpper(text[at[2]:at[3]])]
		if field == nil || found[0][0] != 0 { // the text is not shown, since it may be part of a password
			return "", mq.XAErrorf(mq.XAInvalid,
				"setting %d of the open string is none of QMNAME, CHANNEL, CONNAME, TRPTYPE, UID, PWD, TPM and AXLIB", i+1)
		}
		*field = strings.TrimSpace(text[at[1]:end])
	}
	if !strings.EqualFold(transport, "TCP") || (opts.Channel == "") != (opts.ConnName == "") {
		return "", mq.XAErrorf(mq.XAInvalid, "an open string has both CHANNEL and CONNAME or neither, and TRPTYPE is TCP")
	}
	return queueManager, nil
}

// callSwitch is every other call of the XA switch.
func callSwitch(s *session, c *call) error {
	flags, xid := mq.XAFlags(c.integer(1)), load(&c.request, 2, packedXID{}).unpack()
	switch kind := c.integer(0); kind {
	case xaClose:
		s.answerXA(c, s.closeSwitch())
	case xaStart:
		err := s.conn.XAStart(s.ctx, xid, flags, 0)
		if err == nil {
			s.unit = unit{branch: xid}
		}
		s.answerXA(c, err)
	case xaEnd:
		s.answerXA(c, s.endBranch(xid, flags))
	case xaPrepare, xaCommit, xaRollback, xaForget:
		s.answerXA(c, s.conn.XAComplete(s.ctx, completions[kind], xid, flags))
	case xaRecover:
		s.recoverBranches(c, flags, int(c.integer(3)))
	default:
		s.answerXA(c, mq.XAErrorf(mq.XAInvalid, "the XA switch has no call %d", kind))
	}
	return nil
}

func (s *session) closeSwitch() error {
	if s.conn.InBranch() && s.conn.Err() == nil {
		return mq.XAErrorf(mq.XAProtocol, "the thread has not ended its work on branch %s", s.unit.branch)
	}
	_ = disconnect(s, new(call)) // the connection ends either way, and xa_close has no code for a local unit
	return nil
}

// endBranch is xa_end. A branch that lacks one of its asynchronous puts is rolled back.
func (s *session) endBranch(xid mq.XID, flags mq.XAFlags) error {
	if xid != s.unit.branch {
		return s.conn.XAEnd(s.ctx, xid, flags)
	}
	if err := s.async.settleUnit(s); err != nil {
		return err
	}
	if s.unit.refusal != nil {
		flags = mq.XAFail
	}
	err := s.conn.XAEnd(s.ctx, xid, flags)
	if !s.conn.InBranch() {
		s.unit = unit{}
	}
	return err
}

// recoverBranches is xa_recover, whose return code is the number of XIDs that follow.
func (s *session) recoverBranches(c *call, flags mq.XAFlags, count int) {
	if count < 0 || flags&^(mq.XAStartScan|mq.XAEndScan) != 0 || flags&mq.XAStartScan == 0 && s.scan == nil {
		s.answerXA(c, mq.XAErrorf(mq.XAInvalid, "xa_recover needs a count, and TMSTARTRSCAN unless a scan is open"))
		return
	}
	if flags&mq.XAStartScan != 0 {
		all, err := s.conn.XARecover(s.ctx)
		if s.scan = nil; err != nil {
			s.answerXA(c, err)
			return
		}
		s.scan = &scan{all}
	}
	count = min(count, len(s.scan.rest))
	var packed []byte
	for _, xid := range s.scan.rest[:count] {
		packed = append(packed, cmqc.Bytes(pack(xid))...)
	}
	if s.scan.rest = s.scan.rest[count:]; flags&mq.XAEndScan != 0 {
		s.scan = nil
	}
	c.reply.addInteger(int32(count))
	c.reply.addData(packed)
}
