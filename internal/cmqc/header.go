package cmqc

// MQCIH heads a message for the CICS bridge.
type MQCIH struct {
	StrucId            MQCHAR4
	Version            MQLONG
	StrucLength        MQLONG
	Encoding           MQLONG
	CodedCharSetId     MQLONG
	Format             MQCHAR8
	Flags              MQLONG
	ReturnCode         MQLONG
	CompCode           MQLONG
	Reason             MQLONG
	UOWControl         MQLONG
	GetWaitInterval    MQLONG
	LinkType           MQLONG
	OutputDataLength   MQLONG
	FacilityKeepTime   MQLONG
	ADSDescriptor      MQLONG
	ConversationalTask MQLONG
	TaskEndStatus      MQLONG
	Facility           MQBYTE8
	Function           MQCHAR4
	AbendCode          MQCHAR4
	Authenticator      MQCHAR8
	Reserved1          MQCHAR8
	ReplyToFormat      MQCHAR8
	RemoteSysId        MQCHAR4
	RemoteTransId      MQCHAR4
	TransactionId      MQCHAR4
	FacilityLike       MQCHAR4
	AttentionId        MQCHAR4
	StartCode          MQCHAR4
	CancelCode         MQCHAR4
	NextTransactionId  MQCHAR4
	Reserved2          MQCHAR8
	Reserved3          MQCHAR8
	CursorPosition     MQLONG
	ErrorOffset        MQLONG
	InputItem          MQLONG
	Reserved4          MQLONG
}

var MQCIH_DEFAULT = MQCIH{
	StrucId:           MQCHAR4([]byte(MQCIH_STRUC_ID)),
	Version:           MQCIH_VERSION_2,
	StrucLength:       MQCIH_LENGTH_2,
	Format:            MQCHAR8([]byte(MQFMT_NONE)),
	UOWControl:        MQCUOWC_ONLY,
	GetWaitInterval:   MQCGWI_DEFAULT,
	LinkType:          MQCLT_PROGRAM,
	OutputDataLength:  MQCODL_AS_INPUT,
	Function:          MQCHAR4([]byte("    ")),
	AbendCode:         MQCHAR4([]byte("    ")),
	Authenticator:     MQCHAR8([]byte("        ")),
	Reserved1:         MQCHAR8([]byte("        ")),
	ReplyToFormat:     MQCHAR8([]byte("        ")),
	RemoteSysId:       MQCHAR4([]byte("    ")),
	RemoteTransId:     MQCHAR4([]byte("    ")),
	TransactionId:     MQCHAR4([]byte("    ")),
	FacilityLike:      MQCHAR4([]byte("    ")),
	AttentionId:       MQCHAR4([]byte("    ")),
	StartCode:         MQCHAR4([]byte("    ")),
	CancelCode:        MQCHAR4([]byte("    ")),
	NextTransactionId: MQCHAR4([]byte("    ")),
	Reserved2:         MQCHAR8([]byte("        ")),
	Reserved3:         MQCHAR8([]byte("        ")),
}

// MQDH heads a message for a distribution list on a transmission queue.
type MQDH struct {
	StrucId         MQCHAR4
	Version         MQLONG
	StrucLength     MQLONG
	Encoding        MQLONG
	CodedCharSetId  MQLONG
	Format          MQCHAR8
	Flags           MQLONG
	PutMsgRecFields MQLONG
	RecsPresent     MQLONG
	ObjectRecOffset MQLONG
	PutMsgRecOffset MQLONG
}

var MQDH_DEFAULT = MQDH{
	StrucId: MQCHAR4([]byte(MQDH_STRUC_ID)),
	Version: MQDH_VERSION_1,
	Format:  MQCHAR8([]byte(MQFMT_NONE)),
}

// MQDLH heads a dead letter.
type MQDLH struct {
	StrucId        MQCHAR4
	Version        MQLONG
	Reason         MQLONG
	DestQName      MQCHAR48
	DestQMgrName   MQCHAR48
	Encoding       MQLONG
	CodedCharSetId MQLONG
	Format         MQCHAR8
	PutApplType    MQLONG
	PutApplName    MQCHAR28
	PutDate        MQCHAR8
	PutTime        MQCHAR8
}

var MQDLH_DEFAULT = MQDLH{
	StrucId: MQCHAR4([]byte(MQDLH_STRUC_ID)),
	Version: MQDLH_VERSION_1,
	Format:  MQCHAR8([]byte(MQFMT_NONE)),
}

// MQIIH heads a message for the IMS bridge.
type MQIIH struct {
	StrucId        MQCHAR4
	Version        MQLONG
	StrucLength    MQLONG
	Encoding       MQLONG
	CodedCharSetId MQLONG
	Format         MQCHAR8
	Flags          MQLONG
	LTermOverride  MQCHAR8
	MFSMapName     MQCHAR8
	ReplyToFormat  MQCHAR8
	Authenticator  MQCHAR8
	TranInstanceId MQBYTE16
	TranState      MQCHAR
	CommitMode     MQCHAR
	SecurityScope  MQCHAR
	Reserved       MQCHAR
}

var MQIIH_DEFAULT = MQIIH{
	StrucId:       MQCHAR4([]byte(MQIIH_STRUC_ID)),
	Version:       MQIIH_VERSION_1,
	StrucLength:   MQIIH_LENGTH_1,
	Format:        MQCHAR8([]byte(MQFMT_NONE)),
	LTermOverride: MQCHAR8([]byte("        ")),
	MFSMapName:    MQCHAR8([]byte("        ")),
	ReplyToFormat: MQCHAR8([]byte(MQFMT_NONE)),
	Authenticator: MQCHAR8([]byte(MQIAUT_NONE)),
	TranState:     MQITS_NOT_IN_CONVERSATION,
	CommitMode:    MQICM_COMMIT_THEN_SEND,
	SecurityScope: MQISS_CHECK,
	Reserved:      ' ',
}

// MQMDE carries the fields of a version 2 MQMD in message data.
type MQMDE struct {
	StrucId        MQCHAR4
	Version        MQLONG
	StrucLength    MQLONG
	Encoding       MQLONG
	CodedCharSetId MQLONG
	Format         MQCHAR8
	Flags          MQLONG
	GroupId        MQBYTE24
	MsgSeqNumber   MQLONG
	Offset         MQLONG
	MsgFlags       MQLONG
	OriginalLength MQLONG
}

var MQMDE_DEFAULT = MQMDE{
	StrucId:        MQCHAR4([]byte(MQMDE_STRUC_ID)),
	Version:        MQMDE_VERSION_2,
	StrucLength:    MQMDE_LENGTH_2,
	Encoding:       MQENC_NATIVE,
	Format:         MQCHAR8([]byte(MQFMT_NONE)),
	MsgSeqNumber:   1,
	OriginalLength: MQOL_UNDEFINED,
}

// MQRFH heads a string of names and values.
type MQRFH struct {
	StrucId        MQCHAR4
	Version        MQLONG
	StrucLength    MQLONG
	Encoding       MQLONG
	CodedCharSetId MQLONG
	Format         MQCHAR8
	Flags          MQLONG
}

var MQRFH_DEFAULT = MQRFH{
	StrucId:     MQCHAR4([]byte(MQRFH_STRUC_ID)),
	Version:     MQRFH_VERSION_1,
	StrucLength: MQRFH_STRUC_LENGTH_FIXED,
	Encoding:    MQENC_NATIVE,
	Format:      MQCHAR8([]byte(MQFMT_NONE)),
}

// MQRFH2 heads folders of properties.
type MQRFH2 struct {
	StrucId        MQCHAR4
	Version        MQLONG
	StrucLength    MQLONG
	Encoding       MQLONG
	CodedCharSetId MQLONG
	Format         MQCHAR8
	Flags          MQLONG
	NameValueCCSID MQLONG
}

var MQRFH2_DEFAULT = MQRFH2{
	StrucId:        MQCHAR4([]byte(MQRFH_STRUC_ID)),
	Version:        MQRFH_VERSION_2,
	StrucLength:    MQRFH_STRUC_LENGTH_FIXED_2,
	Encoding:       MQENC_NATIVE,
	CodedCharSetId: MQCCSI_INHERIT,
	Format:         MQCHAR8([]byte(MQFMT_NONE)),
	NameValueCCSID: 1208,
}

// MQRMH heads a reference message.
type MQRMH struct {
	StrucId            MQCHAR4
	Version            MQLONG
	StrucLength        MQLONG
	Encoding           MQLONG
	CodedCharSetId     MQLONG
	Format             MQCHAR8
	Flags              MQLONG
	ObjectType         MQCHAR8
	ObjectInstanceId   MQBYTE24
	SrcEnvLength       MQLONG
	SrcEnvOffset       MQLONG
	SrcNameLength      MQLONG
	SrcNameOffset      MQLONG
	DestEnvLength      MQLONG
	DestEnvOffset      MQLONG
	DestNameLength     MQLONG
	DestNameOffset     MQLONG
	DataLogicalLength  MQLONG
	DataLogicalOffset  MQLONG
	DataLogicalOffset2 MQLONG
}

var MQRMH_DEFAULT = MQRMH{
	StrucId:    MQCHAR4([]byte(MQRMH_STRUC_ID)),
	Version:    MQRMH_VERSION_1,
	Encoding:   MQENC_NATIVE,
	Format:     MQCHAR8([]byte(MQFMT_NONE)),
	ObjectType: MQCHAR8([]byte("        ")),
}

// MQTM is a trigger message.
type MQTM struct {
	StrucId     MQCHAR4
	Version     MQLONG
	QName       MQCHAR48
	ProcessName MQCHAR48
	TriggerData MQCHAR64
	ApplType    MQLONG
	ApplId      MQCHAR256
	EnvData     MQCHAR128
	UserData    MQCHAR128
}

var MQTM_DEFAULT = MQTM{
	StrucId: MQCHAR4([]byte(MQTM_STRUC_ID)),
	Version: MQTM_VERSION_1,
}

// MQTMC2 is a trigger message in characters alone.
type MQTMC2 struct {
	StrucId     MQCHAR4
	Version     MQCHAR4
	QName       MQCHAR48
	ProcessName MQCHAR48
	TriggerData MQCHAR64
	ApplType    MQCHAR4
	ApplId      MQCHAR256
	EnvData     MQCHAR128
	UserData    MQCHAR128
	QMgrName    MQCHAR48
}

var MQTMC2_DEFAULT = MQTMC2{
	StrucId:  MQCHAR4([]byte(MQTMC_STRUC_ID)),
	Version:  MQCHAR4([]byte(MQTMC_VERSION_2)),
	ApplType: MQCHAR4([]byte("    ")),
}

// MQWIH heads a message for the z/OS workload manager.
type MQWIH struct {
	StrucId        MQCHAR4
	Version        MQLONG
	StrucLength    MQLONG
	Encoding       MQLONG
	CodedCharSetId MQLONG
	Format         MQCHAR8
	Flags          MQLONG
	ServiceName    MQCHAR32
	ServiceStep    MQCHAR8
	MsgToken       MQBYTE16
	Reserved       MQCHAR32
}

var MQWIH_DEFAULT = MQWIH{
	StrucId:     MQCHAR4([]byte(MQWIH_STRUC_ID)),
	Version:     MQWIH_VERSION_1,
	StrucLength: MQWIH_LENGTH_1,
	Format:      MQCHAR8([]byte(MQFMT_NONE)),
	ServiceName: MQCHAR32([]byte("                                ")),
	ServiceStep: MQCHAR8([]byte("        ")),
	Reserved:    MQCHAR32([]byte("                                ")),
}

// MQXQH heads a message on a transmission queue.
type MQXQH struct {
	StrucId        MQCHAR4
	Version        MQLONG
	RemoteQName    MQCHAR48
	RemoteQMgrName MQCHAR48
	MsgDesc        MQMD1
}

var MQXQH_DEFAULT = MQXQH{
	StrucId: MQCHAR4([]byte(MQXQH_STRUC_ID)),
	Version: MQXQH_VERSION_1,
	MsgDesc: MQMD1_DEFAULT,
}
