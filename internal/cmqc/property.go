package cmqc

// MQCMHO holds the options of MQCRTMH.
type MQCMHO struct {
	StrucId MQCHAR4
	Version MQLONG
	Options MQLONG
}

var MQCMHO_DEFAULT = MQCMHO{
	StrucId: MQCHAR4([]byte(MQCMHO_STRUC_ID)),
	Version: MQCMHO_VERSION_1,
}

// MQDMHO holds the options of MQDLTMH.
type MQDMHO struct {
	StrucId MQCHAR4
	Version MQLONG
	Options MQLONG
}

var MQDMHO_DEFAULT = MQDMHO{
	StrucId: MQCHAR4([]byte(MQDMHO_STRUC_ID)),
	Version: MQDMHO_VERSION_1,
}

// MQPD describes a property.
type MQPD struct {
	StrucId     MQCHAR4
	Version     MQLONG
	Options     MQLONG
	Support     MQLONG
	Context     MQLONG
	CopyOptions MQLONG
}

var MQPD_DEFAULT = MQPD{
	StrucId:     MQCHAR4([]byte(MQPD_STRUC_ID)),
	Version:     MQPD_VERSION_1,
	Support:     MQPD_SUPPORT_OPTIONAL,
	CopyOptions: MQCOPY_DEFAULT,
}

// MQSMPO holds the options of MQSETMP.
type MQSMPO struct {
	StrucId       MQCHAR4
	Version       MQLONG
	Options       MQLONG
	ValueEncoding MQLONG
	ValueCCSID    MQLONG
}

var MQSMPO_DEFAULT = MQSMPO{
	StrucId:       MQCHAR4([]byte(MQSMPO_STRUC_ID)),
	Version:       MQSMPO_VERSION_1,
	ValueEncoding: MQENC_NATIVE,
	ValueCCSID:    MQCCSI_APPL,
}

// MQIMPO holds the options of MQINQMP.
type MQIMPO struct {
	StrucId           MQCHAR4
	Version           MQLONG
	Options           MQLONG
	RequestedEncoding MQLONG
	RequestedCCSID    MQLONG
	ReturnedEncoding  MQLONG
	ReturnedCCSID     MQLONG
	Reserved1         MQLONG
	ReturnedName      MQCHARV
	TypeString        MQCHAR8
}

var MQIMPO_DEFAULT = MQIMPO{
	StrucId:           MQCHAR4([]byte(MQIMPO_STRUC_ID)),
	Version:           MQIMPO_VERSION_1,
	RequestedEncoding: MQENC_NATIVE,
	RequestedCCSID:    MQCCSI_APPL,
	ReturnedEncoding:  MQENC_NATIVE,
	ReturnedName:      MQCHARV_DEFAULT,
}

// MQDMPO holds the options of MQDLTMP.
type MQDMPO struct {
	StrucId MQCHAR4
	Version MQLONG
	Options MQLONG
}

var MQDMPO_DEFAULT = MQDMPO{
	StrucId: MQCHAR4([]byte(MQDMPO_STRUC_ID)),
	Version: MQDMPO_VERSION_1,
}

// MQBMHO holds the options of MQBUFMH.
type MQBMHO struct {
	StrucId MQCHAR4
	Version MQLONG
	Options MQLONG
}

var MQBMHO_DEFAULT = MQBMHO{
	StrucId: MQCHAR4([]byte(MQBMHO_STRUC_ID)),
	Version: MQBMHO_VERSION_1,
	Options: MQBMHO_DELETE_PROPERTIES,
}

// MQMHBO holds the options of MQMHBUF.
type MQMHBO struct {
	StrucId MQCHAR4
	Version MQLONG
	Options MQLONG
}

var MQMHBO_DEFAULT = MQMHBO{
	StrucId: MQCHAR4([]byte(MQMHBO_STRUC_ID)),
	Version: MQMHBO_VERSION_1,
	Options: MQMHBO_PROPERTIES_IN_MQRFH2,
}
