package cmqc

// MQCBC tells a callback why it was called.
type MQCBC struct {
	StrucId        MQCHAR4
	Version        MQLONG
	CallType       MQLONG
	Hobj           MQHOBJ
	CallbackArea   MQPTR
	ConnectionArea MQPTR
	CompCode       MQLONG
	Reason         MQLONG
	State          MQLONG
	DataLength     MQLONG
	BufferLength   MQLONG
	Flags          MQLONG
	ReconnectDelay MQLONG
}

var MQCBC_DEFAULT = MQCBC{
	StrucId: MQCHAR4([]byte(MQCBC_STRUC_ID)),
	Version: MQCBC_VERSION_1,
}

// MQCBD describes a callback to MQCB.
type MQCBD struct {
	StrucId          MQCHAR4
	Version          MQLONG
	CallbackType     MQLONG
	Options          MQLONG
	CallbackArea     MQPTR
	CallbackFunction MQPTR
	CallbackName     MQCHAR128
	MaxMsgLength     MQLONG
}

var MQCBD_DEFAULT = MQCBD{
	StrucId:      MQCHAR4([]byte(MQCBD_STRUC_ID)),
	Version:      MQCBD_VERSION_1,
	CallbackType: MQCBT_MESSAGE_CONSUMER,
	MaxMsgLength: MQCBD_FULL_MSG_LENGTH,
}

// MQCTLO holds the options of MQCTL.
type MQCTLO struct {
	StrucId        MQCHAR4
	Version        MQLONG
	Options        MQLONG
	Reserved       MQLONG
	ConnectionArea MQPTR
}

var MQCTLO_DEFAULT = MQCTLO{
	StrucId:  MQCHAR4([]byte(MQCTLO_STRUC_ID)),
	Version:  MQCTLO_VERSION_1,
	Reserved: MQWI_UNLIMITED,
}
