package cmqc

// MQCFH heads a PCF message.
type MQCFH struct {
	Type           MQLONG
	StrucLength    MQLONG
	Version        MQLONG
	Command        MQLONG
	MsgSeqNumber   MQLONG
	Control        MQLONG
	CompCode       MQLONG
	Reason         MQLONG
	ParameterCount MQLONG
}

var MQCFH_DEFAULT = MQCFH{
	Type:         MQCFT_COMMAND,
	StrucLength:  MQCFH_STRUC_LENGTH,
	Version:      MQCFH_VERSION_1,
	MsgSeqNumber: 1,
	Control:      MQCFC_LAST,
}

// MQCFBF filters by a byte string.
type MQCFBF struct {
	Type              MQLONG
	StrucLength       MQLONG
	Parameter         MQLONG
	Operator          MQLONG
	FilterValueLength MQLONG
	FilterValue       [1]MQBYTE
}

var MQCFBF_DEFAULT = MQCFBF{
	Type:        MQCFT_BYTE_STRING_FILTER,
	StrucLength: MQCFBF_STRUC_LENGTH_FIXED,
}

// MQCFBS is a byte string parameter.
type MQCFBS struct {
	Type         MQLONG
	StrucLength  MQLONG
	Parameter    MQLONG
	StringLength MQLONG
	String       [1]MQBYTE
}

var MQCFBS_DEFAULT = MQCFBS{
	Type:        MQCFT_BYTE_STRING,
	StrucLength: MQCFBS_STRUC_LENGTH_FIXED,
}

// MQCFGR groups the parameters that follow it.
type MQCFGR struct {
	Type           MQLONG
	StrucLength    MQLONG
	Parameter      MQLONG
	ParameterCount MQLONG
}

var MQCFGR_DEFAULT = MQCFGR{
	Type:        MQCFT_GROUP,
	StrucLength: MQCFGR_STRUC_LENGTH,
}

// MQCFIF filters by an integer.
type MQCFIF struct {
	Type        MQLONG
	StrucLength MQLONG
	Parameter   MQLONG
	Operator    MQLONG
	FilterValue MQLONG
}

var MQCFIF_DEFAULT = MQCFIF{
	Type:        MQCFT_INTEGER_FILTER,
	StrucLength: MQCFIF_STRUC_LENGTH,
}

// MQCFIL is a list of integers.
type MQCFIL struct {
	Type        MQLONG
	StrucLength MQLONG
	Parameter   MQLONG
	Count       MQLONG
	Values      [1]MQLONG
}

var MQCFIL_DEFAULT = MQCFIL{
	Type:        MQCFT_INTEGER_LIST,
	StrucLength: MQCFIL_STRUC_LENGTH_FIXED,
}

// MQCFIL64 is a list of 64-bit integers.
type MQCFIL64 struct {
	Type        MQLONG
	StrucLength MQLONG
	Parameter   MQLONG
	Count       MQLONG
	Values      [1]MQINT64
}

var MQCFIL64_DEFAULT = MQCFIL64{
	Type:        MQCFT_INTEGER64_LIST,
	StrucLength: MQCFIL64_STRUC_LENGTH_FIXED,
}

// MQCFIN is an integer parameter.
type MQCFIN struct {
	Type        MQLONG
	StrucLength MQLONG
	Parameter   MQLONG
	Value       MQLONG
}

var MQCFIN_DEFAULT = MQCFIN{
	Type:        MQCFT_INTEGER,
	StrucLength: MQCFIN_STRUC_LENGTH,
}

// MQCFIN64 is a 64-bit integer parameter.
type MQCFIN64 struct {
	Type        MQLONG
	StrucLength MQLONG
	Parameter   MQLONG
	Reserved    MQLONG
	Value       MQINT64
}

var MQCFIN64_DEFAULT = MQCFIN64{
	Type:        MQCFT_INTEGER64,
	StrucLength: MQCFIN64_STRUC_LENGTH,
}

// MQCFSF filters by a string.
type MQCFSF struct {
	Type              MQLONG
	StrucLength       MQLONG
	Parameter         MQLONG
	Operator          MQLONG
	CodedCharSetId    MQLONG
	FilterValueLength MQLONG
	FilterValue       [1]MQCHAR
}

var MQCFSF_DEFAULT = MQCFSF{
	Type:        MQCFT_STRING_FILTER,
	StrucLength: MQCFSF_STRUC_LENGTH_FIXED,
}

// MQCFSL is a list of strings.
type MQCFSL struct {
	Type           MQLONG
	StrucLength    MQLONG
	Parameter      MQLONG
	CodedCharSetId MQLONG
	Count          MQLONG
	StringLength   MQLONG
	Strings        [1]MQCHAR
}

var MQCFSL_DEFAULT = MQCFSL{
	Type:        MQCFT_STRING_LIST,
	StrucLength: MQCFSL_STRUC_LENGTH_FIXED,
}

// MQCFST is a string parameter.
type MQCFST struct {
	Type           MQLONG
	StrucLength    MQLONG
	Parameter      MQLONG
	CodedCharSetId MQLONG
	StringLength   MQLONG
	String         [1]MQCHAR
}

var MQCFST_DEFAULT = MQCFST{
	Type:        MQCFT_STRING,
	StrucLength: MQCFST_STRUC_LENGTH_FIXED,
}

// MQEPH heads PCF that other data follows.
type MQEPH struct {
	StrucId        MQCHAR4
	Version        MQLONG
	StrucLength    MQLONG
	Encoding       MQLONG
	CodedCharSetId MQLONG
	Format         MQCHAR8
	Flags          MQLONG
	PCFHeader      MQCFH
}

var MQEPH_DEFAULT = MQEPH{
	StrucId:     MQCHAR4([]byte(MQEPH_STRUC_ID)),
	Version:     MQEPH_VERSION_1,
	StrucLength: MQEPH_STRUC_LENGTH_FIXED,
	Format:      MQCHAR8([]byte(MQFMT_NONE)),
	PCFHeader:   MQCFH{StrucLength: MQCFH_STRUC_LENGTH, Version: MQCFH_VERSION_3, MsgSeqNumber: 1, Control: MQCFC_LAST},
}
