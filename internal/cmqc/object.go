package cmqc

// MQOD names the object to open.
type MQOD struct {
	StrucId             MQCHAR4
	Version             MQLONG
	ObjectType          MQLONG
	ObjectName          MQCHAR48
	ObjectQMgrName      MQCHAR48
	DynamicQName        MQCHAR48
	AlternateUserId     MQCHAR12
	RecsPresent         MQLONG
	KnownDestCount      MQLONG
	UnknownDestCount    MQLONG
	InvalidDestCount    MQLONG
	ObjectRecOffset     MQLONG
	ResponseRecOffset   MQLONG
	ObjectRecPtr        MQPTR
	ResponseRecPtr      MQPTR
	AlternateSecurityId MQBYTE40
	ResolvedQName       MQCHAR48
	ResolvedQMgrName    MQCHAR48
	ObjectString        MQCHARV
	SelectionString     MQCHARV
	ResObjectString     MQCHARV
	ResolvedType        MQLONG
}

var MQOD_DEFAULT = MQOD{
	StrucId:         MQCHAR4([]byte(MQOD_STRUC_ID)),
	Version:         MQOD_VERSION_1,
	ObjectType:      MQOT_Q,
	DynamicQName:    MQCHAR48{'A', 'M', 'Q', '.', '*'},
	ObjectString:    MQCHARV_DEFAULT,
	SelectionString: MQCHARV_DEFAULT,
	ResObjectString: MQCHARV_DEFAULT,
}

// MQOR names one queue of a distribution list.
type MQOR struct {
	ObjectName     MQCHAR48
	ObjectQMgrName MQCHAR48
}

var MQOR_DEFAULT = MQOR{}

// MQRR is the outcome for one queue of a distribution list.
type MQRR struct {
	CompCode MQLONG
	Reason   MQLONG
}

var MQRR_DEFAULT = MQRR{}

// MQSD describes a subscription.
type MQSD struct {
	StrucId             MQCHAR4
	Version             MQLONG
	Options             MQLONG
	ObjectName          MQCHAR48
	AlternateUserId     MQCHAR12
	AlternateSecurityId MQBYTE40
	SubExpiry           MQLONG
	ObjectString        MQCHARV
	SubName             MQCHARV
	SubUserData         MQCHARV
	SubCorrelId         MQBYTE24
	PubPriority         MQLONG
	PubAccountingToken  MQBYTE32
	PubApplIdentityData MQCHAR32
	SelectionString     MQCHARV
	SubLevel            MQLONG
	ResObjectString     MQCHARV
}

var MQSD_DEFAULT = MQSD{
	StrucId:         MQCHAR4([]byte(MQSD_STRUC_ID)),
	Version:         MQSD_VERSION_1,
	SubExpiry:       MQEI_UNLIMITED,
	ObjectString:    MQCHARV_DEFAULT,
	SubName:         MQCHARV_DEFAULT,
	SubUserData:     MQCHARV_DEFAULT,
	PubPriority:     MQPRI_PRIORITY_AS_PUBLISHED,
	SelectionString: MQCHARV_DEFAULT,
	SubLevel:        1,
	ResObjectString: MQCHARV_DEFAULT,
}

// MQSRO holds the options of MQSUBRQ.
type MQSRO struct {
	StrucId MQCHAR4
	Version MQLONG
	Options MQLONG
	NumPubs MQLONG
}

var MQSRO_DEFAULT = MQSRO{
	StrucId: MQCHAR4([]byte(MQSRO_STRUC_ID)),
	Version: MQSRO_VERSION_1,
}
