package store

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

var (
	someCaller = CallID{Session: [16]byte{0xaa, 15: 0xbb}, Sequence: 300}
	callerHex  = "aa0000000000000000000000000000bb ac02"
	idsHex     = "01" + strings.Repeat("00", 23) + "02" + strings.Repeat("00", 23)

	plainDescriptor = mq.Descriptor{
		MsgType: 8, Expiry: -1, Encoding: 0x222, CCSID: 1208, Persistence: 1, PutApplType: 6, MsgSeqNumber: 1,
		OriginalLength: -1,
		MsgID:          mq.ID{1}, CorrelID: mq.ID{2},
	}
	fullDescriptor = mq.Descriptor{
		Priority: 1, Persistence: 0, CCSID: 3, Encoding: 4, PutApplType: 5, MsgType: 6, Expiry: 7, Report: 8, Feedback: 9,
		MsgSeqNumber: 10, Offset: 11, MsgFlags: 12, OriginalLength: -13,
		Format: "a", UserID: "b", PutApplName: "c", ReplyToQ: "d", ReplyToQMgr: "e", ApplIdentityData: "f",
		ApplOriginData:  "g",
		AccountingToken: [32]byte{3}, GroupID: mq.ID{4}, PutTime: time.Unix(1, 0).UTC(), MsgID: mq.ID{1}, CorrelID: mq.ID{2},
	}
	plainHead    = Head{QueueID: 1, Length: 2, MsgID: mq.ID{1}, CorrelID: mq.ID{2}}
	sectionsHead = Head{
		QueueID: 1, MsgID: mq.ID{1}, CorrelID: mq.ID{2}, Expires: 1000, ExpiryReport: true,
		GroupPosition: GroupPosition{Group: mq.ID{4}, Sequence: 3, Last: true},
	}
	delayedHead    = Head{QueueID: 1, MsgID: mq.ID{1}, CorrelID: mq.ID{2}, Expires: 1000, Due: 200}
	preparedBranch = Branch{
		XID: mq.XID{FormatID: -2, Global: "g", Branch: "b"}, State: Prepared, Time: time.UnixMilli(1000),
		User: "u", Application: "a", Puts: []ha.LSN{200, 201}, Gets: []ha.LSN{2},
	}
	committedBranch = Branch{XID: mq.XID{FormatID: 1, Global: "g"}, State: Committed}
	chunkedHead     = Head{QueueID: 1, Lane: 9, Staged: true, Length: 1000, MsgID: mq.ID{1}, CorrelID: mq.ID{2},
		Chunks: []ha.LSN{2, 3}}
)

// These bytes are in users' logs, so they never change.
var golden = []struct {
	name    string
	encoded []byte
	hex     string
	want    record
}{
	{"begin", AppendBegin(nil, 1), "0100 01", record{typ: typeBegin, level: 1}},
	{"define", AppendDefine(nil, 1, catalog.New(catalog.QLocal, "Q")), "0200 01 0106514c4f43414c015100",
		record{typ: typeDefine, queueID: 1}},
	{"delete", AppendDelete(nil, catalog.QLocal.Key("Q")), "0300 055155455545 0151",
		record{typ: typeDelete, key: catalog.QLocal.Key("Q")}},
	{"clear", AppendClear(nil, 1), "0400 01", record{typ: typeClear, queueID: 1}},
	{
		"message", append(AppendMessage(nil, someCaller, &plainHead, &plainDescriptor), "hi"...),
		"0501" + callerHex + "01 00 02" + idsHex + "01 00 6869",
		record{typ: typeMessage, call: someCaller, head: plainHead, body: []byte("hi")},
	},
	{
		"staged chunked message", AppendMessage(nil, CallID{}, &chunkedHead, &fullDescriptor),
		"0506 01 09 e807" + idsHex + "5b ffffff03 020006080a0c0e1012141618 19 0161016201630164016501660167" +
			"2003" + strings.Repeat("00", 31) + "1804" + strings.Repeat("00", 23) + "c801 020201",
		record{typ: typeMessage, head: chunkedHead},
	},
	{
		"expiring message in a group", AppendMessage(nil, CallID{}, &sectionsHead, &plainDescriptor),
		"0538 01 00 00" + idsHex + "e807 04" + strings.Repeat("00", 23) + "03 01 01 00",
		record{typ: typeMessage, head: sectionsHead, body: []byte{}},
	},
	{
		"prepared branch", AppendBranch(nil, someCaller, &preparedBranch),
		"0d01" + callerHex + "01 feffffff0f 0167 0162 00 d00f 0175 0161 02c80101 0102",
		record{typ: typeBranch, call: someCaller, branch: &preparedBranch},
	},
	{
		"committed branch", AppendBranch(nil, CallID{}, &committedBranch), "0d00 04 01 0167 00",
		record{typ: typeBranch, branch: &committedBranch},
	},
	{
		"delayed message", AppendMessage(nil, CallID{}, &delayedHead, &plainDescriptor),
		"0588 01 00 00" + idsHex + "e807 c801 01 00", record{typ: typeMessage, head: delayedHead, body: []byte{}},
	},
	{"chunk", append(AppendChunk(nil), "hi"...), "0600 6869", record{typ: typeChunk, body: []byte("hi")}},
	{
		"commit", AppendCommit(nil, someCaller, []ha.LSN{200, 201}, []ha.LSN{2}), "0701" + callerHex + "02c80101 0102",
		record{typ: typeCommit, call: someCaller, reveal: []ha.LSN{200, 201}, remove: []ha.LSN{2}},
	},
	{"discard", AppendDiscard(nil, []ha.LSN{2, 7}), "0800 020205", record{typ: typeDiscard, remove: []ha.LSN{2, 7}}},
	{"backouts", AppendBackouts(nil, 2, 3), "0900 02 03", record{typ: typeBackouts, message: 2, backouts: 3}},
}

func TestGoldenRecords(t *testing.T) {
	for _, g := range golden {
		if got := hex.EncodeToString(g.encoded); got != strings.ReplaceAll(g.hex, " ", "") {
			t.Errorf("%s encodes as %s, want %s", g.name, got, g.hex)
		}
		var got record
		err := got.decode(g.encoded)
		got.object, got.descriptor = nil, nil
		if err != nil || !reflect.DeepEqual(got, g.want) {
			t.Errorf("%s decodes as %+v, %v", g.name, got, err)
		}
		for length := range len(g.encoded) {
			if g.want.typ != typeChunk && got.decode(g.encoded[:length]) == nil {
				t.Errorf("%s decodes when cut to %d bytes", g.name, length)
			}
		}
	}
}

func TestDescriptorsSurvive(t *testing.T) {
	for _, want := range []mq.Descriptor{plainDescriptor, fullDescriptor} {
		var got mq.Descriptor
		if _, _, err := DecodeMessage(AppendMessage(nil, CallID{}, &chunkedHead, &want), &got); err != nil || got != want {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	newer := fmt.Sprintf("format level %d is unknown", FormatLevel+1)
	for want, err := range map[string]error{
		"log record 1: " + newer:                              newReplica(t).try(AppendBegin(nil, FormatLevel+1)),
		"log record 1: record type 99 is unknown":             newReplica(t).try([]byte{99, 0}),
		"log record 1: record type 5 with flags 0x40 is unkn": newReplica(t).try([]byte{5, 0x40}),
		"checkpoint state: " + newer:                          New().Reset([]byte{FormatLevel + 1, 0, 0}),
	} {
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzDecodeMessage(f *testing.F) {
	for _, g := range golden {
		f.Add(g.encoded)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var md, again mq.Descriptor
		if _, _, err := DecodeMessage(data, &md); err != nil {
			return
		}
		md.PutTime = time.Time{} // not every number is a time that the clock could give
		head := Head{MsgID: md.MsgID, CorrelID: md.CorrelID}
		if _, _, err := DecodeMessage(AppendMessage(nil, CallID{}, &head, &md), &again); err != nil || again != md {
			t.Fatalf("%+v came back as %+v, %v", md, again, err)
		}
	})
}

// Whatever Apply accepts must also restore.
func FuzzApply(f *testing.F) {
	for _, g := range golden {
		f.Add(g.encoded, golden[4].encoded)
	}
	prepared := AppendBranch(nil, CallID{}, &Branch{XID: committedBranch.XID, State: Prepared, Gets: []ha.LSN{2}})
	f.Add(prepared, AppendClear(nil, 1))
	for state := Prepared; state <= Forgotten; state++ {
		f.Add(prepared, AppendBranch(nil, CallID{}, &Branch{XID: committedBranch.XID, State: state}))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		r := newReplica(t)
		r.defineQueue()
		r.put(mq.ID{1}, mq.ID{2})
		if r.try(first) == nil && r.try(second) == nil {
			r.restore()
		}
	})
}

func FuzzReset(f *testing.F) {
	f.Add([]byte{1, 7, 2, 5, 1})
	f.Fuzz(func(t *testing.T, state []byte) {
		if s := New(); s.Reset(state) == nil {
			if err := New().Reset(s.State()); err != nil {
				t.Fatal(err)
			}
		}
	})
}
