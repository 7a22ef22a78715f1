// Package mq holds the vocabulary of the message queue interface: the message descriptor, reason
// codes, options and selectors. Every number has IBM's value, because applications and the channel
// protocol carry them. The package imports only the standard library.
package mq

import (
	"encoding/hex"
	"time"
)

// An ID is a message, correlation or group identifier. The zero ID means none.
type ID [24]byte

// IsZero reports whether the ID is none.
func (id ID) IsZero() bool { return id == ID{} }

// String returns the ID in hexadecimal.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// A Descriptor is the message descriptor, MQMD version 2. Text fields carry no trailing blanks.
// Start from NewDescriptor: the zero value has no valid MsgType or Expiry.
type Descriptor struct {
	Report       int32
	MsgType      int32
	Expiry       int32 // tenths of a second, or ExpiryUnlimited
	Feedback     int32
	Encoding     int32
	CCSID        int32
	Format       string // up to FormatLength bytes
	Priority     int32  // 0 to MaxPriority, or PriorityAsQueue
	Persistence  int32
	MsgID        ID
	CorrelID     ID
	BackoutCount int32
	ReplyToQ     string // up to NameLength bytes
	ReplyToQMgr  string // up to NameLength bytes

	// Identity context.
	UserID           string // up to UserIDLength bytes
	AccountingToken  [32]byte
	ApplIdentityData string // up to ApplIdentityDataLength bytes

	// Origin context.
	PutApplType    int32
	PutApplName    string    // up to ApplNameLength bytes
	PutTime        time.Time // PutDate and PutTime, in UTC to 10 ms; zero when blank
	ApplOriginData string    // up to ApplOriginDataLength bytes

	GroupID        ID
	MsgSeqNumber   int32
	Offset         int32
	MsgFlags       int32
	OriginalLength int32

	// DeliveryDelay is how long after its put the message may first be got. It is no part of an MQMD, and is not
	// stored, so a message that is got and put again is not delayed again.
	DeliveryDelay time.Duration
}

// MaxDeliveryDelay is a hundred years.
const MaxDeliveryDelay = 36525 * 24 * time.Hour

// NewDescriptor returns a descriptor with IBM's initial values (MQMD_DEFAULT).
func NewDescriptor() Descriptor {
	return Descriptor{
		MsgType:        MsgTypeDatagram,
		Expiry:         ExpiryUnlimited,
		Encoding:       EncodingNative,
		Priority:       PriorityAsQueue,
		Persistence:    PersistenceAsQueue,
		MsgSeqNumber:   1,
		OriginalLength: LengthUndefined,
	}
}

// Widths of text fields, in bytes.
const (
	NameLength             = 48
	FormatLength           = 8
	UserIDLength           = 12
	ApplIdentityDataLength = 32
	ApplNameLength         = 28
	ApplOriginDataLength   = 4
)

// MaxSelectionLength bounds a message selector, in bytes.
const MaxSelectionLength = 10240

// MaxMessageLength is the largest body that any queue manager accepts: 100 MB.
const MaxMessageLength = 100 << 20

// Values of descriptor fields.
const (
	MsgTypeRequest  = 1
	MsgTypeReply    = 2
	MsgTypeReport   = 4
	MsgTypeDatagram = 8

	NotPersistent      = 0
	Persistent         = 1
	PersistenceAsQueue = 2

	PriorityAsQueue = -1
	MaxPriority     = 9

	ExpiryUnlimited = -1
	LengthUndefined = -1

	EncodingBigEndian = 0x111
	EncodingNative    = 0x222

	CCSIDQueueManager = 0
	CCSIDUTF8         = 1208

	FormatNone   = ""
	FormatString = "MQSTR"

	ApplTypeNoContext = 0
	ApplTypeUnix      = 6
	ApplTypeQMgr      = 7
	ApplTypeJava      = 28
)

// Report options (MQRO). Each kind of report comes plain, with the first 100 bytes of data, or with all.
const (
	ReportPAN                    = 0x1
	ReportNAN                    = 0x2
	ReportActivity               = 0x4
	ReportPassCorrelID           = 0x40
	ReportPassMsgID              = 0x80
	ReportCOA                    = 0x100
	ReportCOAWithData            = 0x300
	ReportCOAWithFullData        = 0x700
	ReportCOD                    = 0x800
	ReportCODWithData            = 0x1800
	ReportCODWithFullData        = 0x3800
	ReportPassDiscardAndExpiry   = 0x4000
	ReportExpiration             = 0x200000
	ReportExpirationWithData     = 0x600000
	ReportExpirationWithFullData = 0xE00000
	ReportException              = 0x1000000
	ReportExceptionWithData      = 0x3000000
	ReportExceptionWithFullData  = 0x7000000
	ReportDiscardMessage         = 0x8000000
)

// Feedback codes (MQFB). An exception report's feedback is a Reason.
const (
	FeedbackQuit       = 256
	FeedbackExpiration = 258
	FeedbackCOA        = 259
	FeedbackCOD        = 260
	FeedbackPAN        = 275
	FeedbackNAN        = 276
)

// Message flags (MQMF).
const (
	FlagSegmentationAllowed = 0x1
	FlagSegment             = 0x2
	FlagLastSegment         = 0x4
	FlagInGroup             = 0x8
	FlagLastInGroup         = 0x10
)

// The part of an encoding that is for integers, and its values.
const integerMask, integerNormal, integerReversed = 0xf, 1, 2

// BigEndian reports whether an encoding puts the most significant byte of an integer first.
func BigEndian(encoding int32) bool { return encoding&integerMask == integerNormal }

// ValidIntegers reports whether an encoding names a byte order.
func ValidIntegers(encoding int32) bool {
	return BigEndian(encoding) || encoding&integerMask == integerReversed
}
