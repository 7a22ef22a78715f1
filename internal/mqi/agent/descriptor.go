package agent

import (
	"crypto/rand"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// An MQMD has the same bytes in memory as on the wire, so the wire's codec translates it.

// readDescriptor fills in d from an MQMD. Texts that d holds already are not allocated again.
func readDescriptor(d *wire.MD, md cmqc.MQMD) {
	md.StrucId, md.Version = cmqc.MQMD_DEFAULT.StrucId, cmqc.MQMD_VERSION_2
	in := wire.Decoder(cmqc.Bytes(&md), wire.LittleEndian)
	d.Code(&in)
}

// descriptorOf returns d as an MQMD that claims the given version.
func descriptorOf(d *mq.Descriptor, version int32) (md cmqc.MQMD) {
	out := wire.Encoder(make([]byte, 0, cmqc.MQMD_LENGTH_2), wire.LittleEndian)
	(&wire.MD{Version: cmqc.MQMD_VERSION_2, Descriptor: *d}).Code(&out)
	copy(cmqc.Bytes(&md), out.Bytes())
	md.Version = version
	return md
}

// storePutFields copies to md the fields that a put fills in.
func storePutFields(md *cmqc.MQMD, d *mq.Descriptor) {
	put := descriptorOf(d, md.Version)
	md.MsgId, md.CorrelId = put.MsgId, put.CorrelId
	md.UserIdentifier, md.AccountingToken = put.UserIdentifier, put.AccountingToken
	md.ApplIdentityData, md.ApplOriginData = put.ApplIdentityData, put.ApplOriginData
	md.PutApplType, md.PutApplName, md.PutDate, md.PutTime = put.PutApplType, put.PutApplName, put.PutDate, put.PutTime
	md.GroupId, md.MsgSeqNumber, md.Offset = put.GroupId, put.MsgSeqNumber, put.Offset
}

// newID returns an id that no other message has.
func newID() (id mq.ID) {
	_, _ = rand.Read(id[copy(id[:], "AMQ "):]) // it never fails
	return id
}
