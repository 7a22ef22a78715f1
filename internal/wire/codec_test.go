package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

type coder interface{ Code(*Codec) }

type inquireRequest struct{ Inquire }

func (q *inquireRequest) Code(c *Codec) { q.Inquire.Code(c, false) }

type inquireReply struct{ Inquire }

func (q *inquireReply) Code(c *Codec) { q.Inquire.Code(c, true) }

type openRequest struct{ SPIOpen }

func (o *openRequest) Code(c *Codec) { o.SPIOpen.Code(c, false) }

var fullDescriptor = mq.Descriptor{
	Report: 1, MsgType: 2, Expiry: 3, Feedback: 4, Encoding: 5, CCSID: 6, Format: "FORMAT78", Priority: 7, Persistence: 1,
	MsgID: mq.ID{8}, CorrelID: mq.ID{9}, BackoutCount: 10, ReplyToQ: "RQ", ReplyToQMgr: "RM", UserID: "user",
	AccountingToken: [32]byte{11}, ApplIdentityData: "who", PutApplType: 12, PutApplName: "app", ApplOriginData: "from",
	PutTime: time.Date(2031, 12, 30, 23, 59, 58, 970e6, time.UTC),
	GroupID: mq.ID{13}, MsgSeqNumber: 14, Offset: 15, MsgFlags: 16, OriginalLength: 17,
}

// structures has one of each, with the size that the protocol gives it.
var structures = []struct {
	value coder
	size  int
}{
	{&ID{Level: 3, Channel: "C", PlainHeaders: true, PlainData: true}, 44},
	{&ID{Level: 8, QueueManager: "QM", HeartbeatSeconds: 3, PlainHeaders: true, PlainData: true}, 102},
	{&ID{Level: 10, Conversations: 5, Product: Product, PlainHeaders: true, PlainData: true}, 208},
	{&ID{Level: 17, Capabilities: [3]uint8{1, 2, 3}, Refused: [3]uint8{4, 5, 6}, Errors: [2]uint8{7, 8}, SegmentSize: 9,
		MessageSize: 10, QueueManagerID: "ID", PlainHeaders: true, PlainData: true}, 240},
	{&UserID{Short: "APP", Long: "application"}, 132},
	{&Credentials{User: "app", Password: "secret"}, 36},
	{new(StatusStandby), 8},
	{&SocketAction{Conversation: 3, Request: 1, Kind: ActionEnd}, 20},
	{&Connect{QueueManager: "QM", AppName: "app", Options: ConnectReconnect, Size: 120}, 120},
	{&Connect{Version: 4, Flags: 4, ConnectionID: mq.ID{1}, Size: 472}, 472},
	{&Connect{Version: 3, Tag: Tag{0: 1, 127: 2}, Size: 472}, 472},
	{&SPI{Verb: VerbOpen, Version: 2, Room: 296}, 12},
	{&SPIVerbs{11: {1, 2, 3, 4, 5}}, 268},
	{&openRequest{SPIOpen{BlockVersion: 2, Version: LPOOVersion, Options: 1, Internal: 2, Defaults: NoDefaults,
		OD: OD{Version: 2}, PolicyLength: 3}}, 312},
	{&MessageRequest{Handle: 2, MaxLength: -1, Options: 3, WaitMillis: 4, Flags: RequestOne}, 40},
	{&MessageRequest{Flags: RequestSelection,
		Selection: Selection{Index: 1, MDVersion: 2, Match: 6, CorrelID: mq.ID{3}, GroupID: mq.ID{4}}}, 112},
	{&AsyncMessage{Handle: 2, Index: 3, GlobalIndex: 4, Token: [16]byte{5}, ResolvedName: "Q",
		MD: MD{Version: 2, Descriptor: fullDescriptor}}, 424},
	{&AsyncMessage{Segment: 1, SegmentLength: 2, Selection: 3}, 24},
	{&Notification{Handle: 2, Kind: NotifyCheckMessage, Reason: mq.NoMsgAvailable}, 16},
	{&XA{Result: mq.XAResourceError, Flags: 1, Resource: 2}, 16},
	{&API{Reason: mq.QFull, Handle: NoHandle}, 16},
	{&OD{Version: 1, Type: 1, Name: "Q", QueueManager: "QM", DynamicName: "D*", AlternateUser: "u"}, 168},
	{&OD{Version: 2, KnownDestinations: 1}, 200},
	{&OD{Version: 3, ResolvedName: "Q", ResolvedQueueManager: "QM"}, 336},
	{&OD{Version: 4}, 400},
	{&OD{Version: 4, Selection: "a = 1"}, 408},
	{&OD{Version: 4, Type: mq.ObjectTopic, ObjectString: "a/b/c", ObjectStringLength: 5, Selection: "a = 1"}, 416},
	{&Subscribe{Version: 1, Flags: SubscribeDurable, Queue: "Q", Name: "orders"}, 72},
	{&FOPA{Version: 2, Defaults: Defaults{1, 2, 3, 4}}, 84},
	{&MD{Version: 1, Descriptor: mq.NewDescriptor()}, 324},
	{&MD{Version: 2, Descriptor: fullDescriptor}, 364},
	{&PMO{Version: 1, Options: 2, ResolvedName: "Q"}, 128},
	{&PMO{Version: 2, Context: 4}, 152},
	{&PMO{Version: 3}, 176},
	{&GMO{Version: 1, Options: 1, WaitMillis: -1, Match: 3}, 72},
	{&GMO{Version: 2, Match: 2, GroupStatus: 'L'}, 80},
	{&GMO{Version: 3, ReturnedLength: 5}, 100},
	{&GMO{Version: 4}, 112},
	{&Put{MD: MD{Version: 2}, PMO: PMO{Version: 1}, Length: 1}, 496},
	{&Get{MD: MD{Version: 2}, GMO: GMO{Version: 2}, Length: 1}, 448},
	{&inquireRequest{Inquire{Selectors: []mq.Selector{3, 2016}, IntegerCount: 1, TextLength: 48}}, 20},
	{&inquireReply{Inquire{Selectors: []mq.Selector{3}, IntegerCount: 1, Integers: []int32{7}}}, 20},
	{&Hello{Version: 1, Features: BaseFeatures, Session: [16]byte{1}}, 40},
	{&Hello{Version: 1, Features: AllFeatures, Balancing: Balancing{Flags: BalanceStay, TimeoutMillis: -1}}, 52},
	{new(Delay(time.Hour)), DelaySize},
	{&XIDs{{FormatID: -2, Global: "g"}, {Global: "gl", Branch: "b"}}, 24},
	{&XARequest{XID: mq.XID{FormatID: 1, Global: "g", Branch: "b"}}, 24},
	{&Stretch{Factor: 10}, 4},
	{&Move{ID: 1, Flags: MoveForce, WaitMillis: 1 << 40, QueueManager: "QM2"}, 64},
	{&Stay{ID: 1, Reason: StayNoRoute}, 8},
	{&Resume{Last: 9, Received: 7}, 16},
	{&Resumed{Forgotten: 7, Doubtful: 9, Flags: ResumedReloaded}, 17},
	{&Outcome{Kind: OutcomeDone, Descriptor: mq.Descriptor{MsgID: mq.ID{1}}}, 28},
	{&Outcome{Kind: OutcomeGot, Descriptor: fullDescriptor}, 207},
	{&PutAsync{Handle: 2, Options: 4, Descriptor: mq.NewDescriptor()}, 27},
	{&PutAsync{Handle: 2, Options: mq.PutPassAllContext, Descriptor: mq.NewDescriptor(), Context: 6}, 31},
	{&Deliver{Consumer: 1, Tag: 1 << 40, Flags: DeliverInMemory, Descriptor: fullDescriptor}, 216},
	{&Consume{Consumer: 1, Handle: 2, Window: 3}, 12},
	{&Settle{Consumer: 1, Tag: 2, Action: SettleAck}, 16},
	{&Settled{Consumer: 1, Count: 2, Reason: 3}, 12},
	{&Credit{Consumer: 1, Bytes: 2}, 8},
	{&Ended{Consumer: 1, Reason: 2}, 8},
	{&Await{Handle: 1, WaitMillis: 2, MsgID: mq.ID{3}, CorrelID: mq.ID{4}, GroupID: mq.ID{5}, Options: 6}, 84},
	{&Stop{Consumer: 1, Seen: 1 << 40}, 12},
	{&Leave{Reason: 1, Flags: LeaveReconnect}, 8},
}

func encode(value coder, order Order) []byte {
	c := Encoder(nil, order)
	value.Code(&c)
	return c.Bytes()
}

func decodeLike(like coder, data []byte, order Order) (coder, error) {
	value := reflect.New(reflect.TypeOf(like).Elem()).Interface().(coder)
	c := Decoder(data, order)
	value.Code(&c)
	return value, c.Err()
}

func TestStructuresHaveTheirSizesAndSurviveBothByteOrders(t *testing.T) {
	for _, s := range structures {
		for _, order := range []Order{BigEndian, LittleEndian} {
			data := encode(s.value, order)
			got, err := decodeLike(s.value, data, order)
			if len(data) != s.size || err != nil || !reflect.DeepEqual(got, s.value) {
				t.Errorf("%T: %d bytes, want %d; %v\n got %+v\nwant %+v", s.value, len(data), s.size, err, got, s.value)
			}
			if _, optional := s.value.(*FOPA); !optional {
				if _, err := decodeLike(s.value, data[:min(5, len(data)-1)], order); !errors.Is(err, ErrMalformed) {
					t.Errorf("%T was read from too few bytes: %v", s.value, err)
				}
			}
		}
	}
}

func TestFieldsLieWhereOtherPeersExpectThem(t *testing.T) {
	md := encode(&MD{Version: 2, Descriptor: fullDescriptor}, BigEndian)
	for offset, want := range map[int]string{
		0: "MD  \x00\x00\x00\x02", 32: "FORMAT78", 100: "RQ  ", 196: "user ", 276: "app ", 304: "2031123023595897from",
	} {
		if !bytes.HasPrefix(md[offset:], []byte(want)) {
			t.Errorf("offset %d has %.20q, want %q", offset, md[offset:], want)
		}
	}
	id := encode(&ID{Level: 17, HeartbeatSeconds: 300, Conversations: 10, Product: "MQMM"}, LittleEndian)
	if binary.LittleEndian.Uint32(id[96:]) != 300 || binary.LittleEndian.Uint32(id[128:]) != 10 ||
		string(id[148:152]) != "MQMM" {
		t.Errorf("% x", id)
	}
}

func TestDecodingAgainLeavesNothingBehindAndAllocatesNothing(t *testing.T) {
	var deliver Deliver
	decode := func(data []byte) {
		c := Decoder(data, LittleEndian)
		deliver.Code(&c)
	}
	usual := mq.NewDescriptor()
	usual.Format, usual.UserID, usual.PutApplName = "MQSTR", "user", "app"
	for _, want := range []mq.Descriptor{fullDescriptor, mq.NewDescriptor(), usual} {
		if decode(encode(&Deliver{Descriptor: want}, LittleEndian)); deliver.Descriptor != want {
			t.Fatalf("got %+v, want %+v", deliver.Descriptor, want)
		}
	}
	data := encode(&deliver, LittleEndian)
	if allocations := testing.AllocsPerRun(10, func() { decode(data) }); allocations > 0 {
		t.Fatalf("%v allocations", allocations)
	}
}

// FuzzStructures checks that whatever decodes can be sent on, and then reads the same each time.
func FuzzStructures(f *testing.F) {
	for i, s := range structures {
		f.Add(uint8(i), encode(s.value, LittleEndian))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		value, err := decodeLike(structures[int(which)%len(structures)].value, data, LittleEndian)
		if err != nil {
			return
		}
		once := encode(value, BigEndian)
		if value, err = decodeLike(value, once, BigEndian); err != nil || !bytes.Equal(encode(value, BigEndian), once) {
			t.Fatalf("%+v changed on the way: %v", value, err)
		}
	})
}
