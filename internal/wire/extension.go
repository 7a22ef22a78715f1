package wire

import (
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// Product is the product id of Troika's client, and of its server when it answers that client.
// It tells each that the other understands Hello.
const Product = "TRKA01000000"

// IsTroika reports whether a product id is Troika's.
func IsTroika(product string) bool { return strings.HasPrefix(product, Product[:4]) }

// The extensions' segment types. A request that is answered carries a Header.Sequence, and so does
// its answer. A decoder ignores what follows the fields that it knows, unless a tail is named.
const (
	TypeHello    Type = 0xE0 // both ways: Hello
	TypeDetail   Type = 0xE1 // to the client: the text of the failure in the reply that follows
	TypeResult   Type = 0xE2 // to the client: a reason, then the answer or the text of the failure
	TypePutAsync Type = 0xE3 // PutAsync, then the body; the Result holds the message id
	TypeConsume  Type = 0xE4 // Consume; answered by a Result
	TypeDeliver  Type = 0xE5 // to the client: Deliver, then the body
	TypeSettle   Type = 0xE6 // Settle; covered by a Settled
	TypeSettled  Type = 0xE7 // to the client: Settled
	TypeCredit   Type = 0xE8 // Credit; not answered
	TypeStop     Type = 0xE9 // Stop; answered by a Result
	TypeEnded    Type = 0xEA // to the client: Ended, then text
	TypeAwait    Type = 0xEB // Await; answered by a Result
	TypeCancel   Type = 0xEC // no body: ends the wait of the call with this sequence number
	TypeCommand  Type = 0xED // an MQSC command; the Result holds its encoded outcome
	TypeLeave    Type = 0xEE // to the client: Leave
	TypeResume   Type = 0xEF // Resume; answered by Outcomes and a Result
	TypeOutcome  Type = 0xF0 // to the client: Outcome, then the body of a got message
	TypeReceived Type = 0xF1 // no body: Resume.Received has risen to this sequence number
	TypeMove     Type = 0xF8 // to the client: Move, then an address to try first
	TypeStay     Type = 0xF9 // Stay
)

// ExtensionVersion is the newest version of the extensions. The lower of the two ends' applies.
const ExtensionVersion = 1

// Features are the extensions that an end offers. Those that both offer apply.
type Features uint32

// The features.
const (
	FeatureSession  Features = 1 << iota // session id and sequence numbers, Detail, Leave
	FeaturePipeline                      // PutAsync
	FeatureConsume                       // Consume and what goes with it
	FeatureCancel                        // Await and Cancel
	FeatureLiveness                      // a heartbeat whenever the server is silent for BeatInterval
	FeatureCommands                      // Command
	FeatureOutcomes                      // Resume, Outcome and Received
	FeatureMove                          // Balancing in the Hello, Move and Stay
	FeatureStretch                       // a Stretch in heartbeats
	FeatureDefaults                      // the persistence in the reply to an MQPUT1, and PutUnrecorded
	FeatureXA                            // Details and Outcomes of XA calls
	FeatureDelay                         // PutDelayed

	// FeatureUncounted is mq.GetPropertiesUncounted.
	FeatureUncounted Features = 0x1000
	// FeatureMQSUB is version 2 of Subscribe, and SubscribeNewOnly.
	FeatureMQSUB Features = 0x4000
	// FeatureJMS asks for the rules of JMS. The server applies BOTHRESH to gets and Awaits, as it does to consumers.
	FeatureJMS Features = 0x8000

	// BaseFeatures are those of version 1, all of which our client needs.
	BaseFeatures = FeatureOutcomes<<1 - 1
	// AllFeatures are those that this release offers.
	AllFeatures = BaseFeatures | FeatureMove | FeatureStretch | FeatureDefaults | FeatureXA | FeatureDelay |
		FeatureUncounted | FeatureMQSUB | FeatureJMS
)

// Limits of the extensions.
const (
	// BeatInterval is the longest that a running server stays silent under FeatureLiveness.
	BeatInterval = 250 * time.Millisecond
	// MaxStretch bounds a Stretch.
	MaxStretch = 32
	// InitialCredit is how many body bytes a consumer is sent before its first Credit.
	InitialCredit = 8 << 20
	// MaxCommand bounds an MQSC command.
	MaxCommand = 1 << 20
	// MaxWindow bounds a consumer's unsettled deliveries.
	MaxWindow = 65535
)

// A Hello opens the extensions for one conversation, before its MQCONN.
//
//	0 version   4 features   8 session (16)   [24 connection tag (16)]   [40 balancing, with FeatureMove]
type Hello struct {
	Version   uint32
	Features  Features
	Session   [16]byte
	Tag       [16]byte // shared by the connections that reconnect together
	Balancing Balancing
}

func (h *Hello) Code(c *Codec) {
	Word(c, &h.Version)
	Word(c, &h.Features)
	c.raw(h.Session[:])
	if c.more(len(h.Tag)) {
		c.raw(h.Tag[:])
	}
	if h.Features&FeatureMove != 0 && c.more(balancingSize) {
		h.Balancing.Code(c)
	}
}

// A Stretch is the body of a heartbeat from a server with many clients. From then on the server may be
// silent for Factor times BeatInterval, and its clients wait that much longer before they probe it.
//
//	0 factor
type Stretch struct{ Factor uint32 }

func (s *Stretch) Code(c *Codec) { Word(c, &s.Factor) }

// A PutAsync is a put in compact form.
//
//	0 handle   4 options   8 compact descriptor   [context handle, if the options pass context]
type PutAsync struct {
	Handle     Handle
	Options    mq.PutOptions
	Descriptor mq.Descriptor
	Context    Handle
}

// PutUnrecorded is an option of MQPUT1 under FeatureDefaults. It says that the client does not take the
// queue's default for persistent, and so needs no record of a message that is not.
const PutUnrecorded mq.PutOptions = 1 << 30

// PutDelayed is an option of any put under FeatureDelay. A Delay then precedes the body, and counts in its length.
const PutDelayed mq.PutOptions = 1 << 29

// A Delay is a delivery delay, in milliseconds. One that is out of range is decoded as one that is just so.
//
//	0 delay (8)
type Delay time.Duration

// DelaySize is the length of a Delay.
const DelaySize = 8

func (d *Delay) Code(c *Codec) {
	millis := uint64((time.Duration(*d) + time.Millisecond - 1).Milliseconds())
	c.u64(&millis)
	if c.decoding {
		*d = Delay(min(millis, uint64(mq.MaxDeliveryDelay.Milliseconds())+1)) * Delay(time.Millisecond)
	}
}

// PassesContext are the put options that need a context handle.
const PassesContext = mq.PutPassIdentity | mq.PutPassAllContext

func (p *PutAsync) Code(c *Codec) {
	Word(c, &p.Handle)
	Word(c, &p.Options)
	codeCompact(c, &p.Descriptor)
	if p.Options&PassesContext != 0 {
		Word(c, &p.Context)
	}
}

// A ConsumerID names a consumer within one conversation. The client chooses it.
type ConsumerID uint32

// A Consume starts a consumer.
//
//	0 consumer   4 handle   8 window
type Consume struct {
	Consumer ConsumerID
	Handle   Handle
	Window   uint32
}

func (k *Consume) Code(c *Codec) {
	Word(c, &k.Consumer)
	Word(c, &k.Handle)
	Word(c, &k.Window)
}

// DeliverInMemory marks a message that a failover loses, whatever its descriptor says.
const DeliverInMemory = 1

// A Deliver brings a consumer one message.
//
//	0 consumer   4 tag (8)   12 flags (1)   13 compact descriptor
type Deliver struct {
	Consumer   ConsumerID
	Tag        uint64
	Flags      uint8
	Descriptor mq.Descriptor
}

func (d *Deliver) Code(c *Codec) {
	Word(c, &d.Consumer)
	c.u64(&d.Tag)
	c.u8(&d.Flags)
	codeCompact(c, &d.Descriptor)
}

// The ways to settle a delivery.
const (
	SettleAck     = 1
	SettleRequeue = 2
)

// A Settle acknowledges or returns one delivery.
//
//	0 consumer   4 tag (8)   12 action
type Settle struct {
	Consumer ConsumerID
	Tag      uint64
	Action   uint32
}

func (s *Settle) Code(c *Codec) {
	Word(c, &s.Consumer)
	c.u64(&s.Tag)
	Word(c, &s.Action)
}

// A Settled gives the outcome of a consumer's oldest Count Settles that had none yet.
//
//	0 consumer   4 count   8 reason
type Settled struct {
	Consumer ConsumerID
	Count    uint32
	Reason   mq.Reason
}

func (s *Settled) Code(c *Codec) {
	Word(c, &s.Consumer)
	Word(c, &s.Count)
	Word(c, &s.Reason)
}

// A Credit lets the server send a consumer more body bytes.
//
//	0 consumer   4 bytes
type Credit struct {
	Consumer ConsumerID
	Bytes    uint32
}

func (k *Credit) Code(c *Codec) {
	Word(c, &k.Consumer)
	Word(c, &k.Bytes)
}

// A Stop ends a consumer. Deliveries with a tag above Seen never reached the application, and so
// return to the queue with their backout counts as they were.
//
//	0 consumer   4 seen (8)
type Stop struct {
	Consumer ConsumerID
	Seen     uint64
}

func (s *Stop) Code(c *Codec) {
	Word(c, &s.Consumer)
	c.u64(&s.Seen)
}

// An Ended says that a consumer gets no more deliveries. It may still settle those that it has.
//
//	0 consumer   4 reason
type Ended struct {
	Consumer ConsumerID
	Reason   mq.Reason
}

func (e *Ended) Code(c *Codec) {
	Word(c, &e.Consumer)
	Word(c, &e.Reason)
}

// An Await waits until a get would find a message, and takes none. A zero id matches any.
//
//	0 handle   4 wait, ms   8 message id   32 correlation id   56 group id   80 get options
type Await struct {
	Handle          Handle
	WaitMillis      int32
	MsgID, CorrelID mq.ID
	GroupID         mq.ID
	Options         mq.GetOptions
}

func (a *Await) Code(c *Codec) {
	Word(c, &a.Handle)
	Word(c, &a.WaitMillis)
	c.raw(a.MsgID[:])
	c.raw(a.CorrelID[:])
	c.raw(a.GroupID[:])
	Word(c, &a.Options)
}

// LeaveReconnect in a Leave asks the client to connect again. Without it the client is not to.
const LeaveReconnect = 1

// A Leave asks the client to finish its calls and close the socket.
//
//	0 reason   4 flags
type Leave struct {
	Reason mq.Reason
	Flags  uint32
}

func (l *Leave) Code(c *Codec) {
	Word(c, &l.Reason)
	Word(c, &l.Flags)
}
