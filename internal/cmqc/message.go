package cmqc

// MQMD describes a message.
type MQMD struct {
	StrucId          MQCHAR4
	Version          MQLONG
	Report           MQLONG
	MsgType          MQLONG
	Expiry           MQLONG
	Feedback         MQLONG
	Encoding         MQLONG
	CodedCharSetId   MQLONG
	Format           MQCHAR8
	Priority         MQLONG
	Persistence      MQLONG
	MsgId            MQBYTE24
	CorrelId         MQBYTE24
	BackoutCount     MQLONG
	ReplyToQ         MQCHAR48
	ReplyToQMgr      MQCHAR48
	UserIdentifier   MQCHAR12
	AccountingToken  MQBYTE32
	ApplIdentityData MQCHAR32
	PutApplType      MQLONG
	PutApplName      MQCHAR28
	PutDate          MQCHAR8
	PutTime          MQCHAR8
	ApplOriginData   MQCHAR4
	GroupId          MQBYTE24
	MsgSeqNumber     MQLONG
	Offset           MQLONG
	MsgFlags         MQLONG
	OriginalLength   MQLONG
}

var MQMD_DEFAULT = MQMD{
	StrucId:        MQCHAR4([]byte(MQMD_STRUC_ID)),
	Version:        MQMD_VERSION_1,
	MsgType:        MQMT_DATAGRAM,
	Expiry:         MQEI_UNLIMITED,
	Encoding:       MQENC_NATIVE,
	Format:         MQCHAR8([]byte(MQFMT_NONE)),
	Priority:       MQPRI_PRIORITY_AS_Q_DEF,
	Persistence:    MQPER_PERSISTENCE_AS_Q_DEF,
	MsgSeqNumber:   1,
	OriginalLength: MQOL_UNDEFINED,
}

// MQMD1 is an MQMD of version 1.
type MQMD1 struct {
	StrucId          MQCHAR4
	Version          MQLONG
	Report           MQLONG
	MsgType          MQLONG
	Expiry           MQLONG
	Feedback         MQLONG
	Encoding         MQLONG
	CodedCharSetId   MQLONG
	Format           MQCHAR8
	Priority         MQLONG
	Persistence      MQLONG
	MsgId            MQBYTE24
	CorrelId         MQBYTE24
	BackoutCount     MQLONG
	ReplyToQ         MQCHAR48
	ReplyToQMgr      MQCHAR48
	UserIdentifier   MQCHAR12
	AccountingToken  MQBYTE32
	ApplIdentityData MQCHAR32
	PutApplType      MQLONG
	PutApplName      MQCHAR28
	PutDate          MQCHAR8
	PutTime          MQCHAR8
	ApplOriginData   MQCHAR4
}

var MQMD1_DEFAULT = MQMD1{
	StrucId:     MQCHAR4([]byte(MQMD_STRUC_ID)),
	Version:     MQMD_VERSION_1,
	MsgType:     MQMT_DATAGRAM,
	Expiry:      MQEI_UNLIMITED,
	Encoding:    MQENC_NATIVE,
	Format:      MQCHAR8([]byte(MQFMT_NONE)),
	Priority:    MQPRI_PRIORITY_AS_Q_DEF,
	Persistence: MQPER_PERSISTENCE_AS_Q_DEF,
}

// MQMD2 is an MQMD of version 2.
type MQMD2 struct {
	StrucId          MQCHAR4
	Version          MQLONG
	Report           MQLONG
	MsgType          MQLONG
	Expiry           MQLONG
	Feedback         MQLONG
	Encoding         MQLONG
	CodedCharSetId   MQLONG
	Format           MQCHAR8
	Priority         MQLONG
	Persistence      MQLONG
	MsgId            MQBYTE24
	CorrelId         MQBYTE24
	BackoutCount     MQLONG
	ReplyToQ         MQCHAR48
	ReplyToQMgr      MQCHAR48
	UserIdentifier   MQCHAR12
	AccountingToken  MQBYTE32
	ApplIdentityData MQCHAR32
	PutApplType      MQLONG
	PutApplName      MQCHAR28
	PutDate          MQCHAR8
	PutTime          MQCHAR8
	ApplOriginData   MQCHAR4
	GroupId          MQBYTE24
	MsgSeqNumber     MQLONG
	Offset           MQLONG
	MsgFlags         MQLONG
	OriginalLength   MQLONG
}

var MQMD2_DEFAULT = MQMD2{
	StrucId:        MQCHAR4([]byte(MQMD_STRUC_ID)),
	Version:        MQMD_VERSION_2,
	MsgType:        MQMT_DATAGRAM,
	Expiry:         MQEI_UNLIMITED,
	Encoding:       MQENC_NATIVE,
	Format:         MQCHAR8([]byte(MQFMT_NONE)),
	Priority:       MQPRI_PRIORITY_AS_Q_DEF,
	Persistence:    MQPER_PERSISTENCE_AS_Q_DEF,
	MsgSeqNumber:   1,
	OriginalLength: MQOL_UNDEFINED,
}

// MQPMO holds the options of MQPUT and MQPUT1.
type MQPMO struct {
	StrucId           MQCHAR4
	Version           MQLONG
	Options           MQLONG
	Timeout           MQLONG
	Context           MQHOBJ
	KnownDestCount    MQLONG
	UnknownDestCount  MQLONG
	InvalidDestCount  MQLONG
	ResolvedQName     MQCHAR48
	ResolvedQMgrName  MQCHAR48
	RecsPresent       MQLONG
	PutMsgRecFields   MQLONG
	PutMsgRecOffset   MQLONG
	ResponseRecOffset MQLONG
	PutMsgRecPtr      MQPTR
	ResponseRecPtr    MQPTR
	OriginalMsgHandle MQHMSG
	NewMsgHandle      MQHMSG
	Action            MQLONG
	PubLevel          MQLONG
}

var MQPMO_DEFAULT = MQPMO{
	StrucId:  MQCHAR4([]byte(MQPMO_STRUC_ID)),
	Version:  MQPMO_VERSION_1,
	Timeout:  -1,
	PubLevel: 9,
}

// MQGMO holds the options of MQGET.
type MQGMO struct {
	StrucId        MQCHAR4
	Version        MQLONG
	Options        MQLONG
	WaitInterval   MQLONG
	Signal1        MQLONG
	Signal2        MQLONG
	ResolvedQName  MQCHAR48
	MatchOptions   MQLONG
	GroupStatus    MQCHAR
	SegmentStatus  MQCHAR
	Segmentation   MQCHAR
	Reserved1      MQCHAR
	MsgToken       MQBYTE16
	ReturnedLength MQLONG
	Reserved2      MQLONG
	MsgHandle      MQHMSG
}

var MQGMO_DEFAULT = MQGMO{
	StrucId:        MQCHAR4([]byte(MQGMO_STRUC_ID)),
	Version:        MQGMO_VERSION_1,
	MatchOptions:   MQMO_MATCH_MSG_ID | MQMO_MATCH_CORREL_ID,
	GroupStatus:    MQGS_NOT_IN_GROUP,
	SegmentStatus:  MQSS_NOT_A_SEGMENT,
	Segmentation:   MQSEG_INHIBITED,
	Reserved1:      ' ',
	ReturnedLength: MQRL_UNDEFINED,
}
