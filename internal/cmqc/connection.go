package cmqc

// MQAIR says where to check for revoked certificates.
type MQAIR struct {
	StrucId            MQCHAR4
	Version            MQLONG
	AuthInfoType       MQLONG
	AuthInfoConnName   [264]MQCHAR
	LDAPUserNamePtr    PMQCHAR
	LDAPUserNameOffset MQLONG
	LDAPUserNameLength MQLONG
	LDAPPassword       MQCHAR32
	OCSPResponderURL   MQCHAR256
}

var MQAIR_DEFAULT = MQAIR{
	StrucId:      MQCHAR4([]byte(MQAIR_STRUC_ID)),
	Version:      MQAIR_VERSION_1,
	AuthInfoType: MQAIT_CRL_LDAP,
}

// MQBNO tells a uniform cluster when it may move the connection.
type MQBNO struct {
	StrucId  MQCHAR4
	Version  MQLONG
	ApplType MQLONG
	Timeout  MQLONG
	Options  MQLONG
}

var MQBNO_DEFAULT = MQBNO{
	StrucId: MQCHAR4([]byte(MQBNO_STRUC_ID)),
	Version: MQBNO_VERSION_1,
	Timeout: MQBNO_TIMEOUT_AS_DEFAULT,
}

// MQSCO holds the TLS settings of a connection.
type MQSCO struct {
	StrucId                MQCHAR4
	Version                MQLONG
	KeyRepository          MQCHAR256
	CryptoHardware         MQCHAR256
	AuthInfoRecCount       MQLONG
	AuthInfoRecOffset      MQLONG
	AuthInfoRecPtr         PMQAIR
	KeyResetCount          MQLONG
	FipsRequired           MQLONG
	EncryptionPolicySuiteB [4]MQLONG
	CertificateValPolicy   MQLONG
	CertificateLabel       MQCHAR64
	KeyRepoPasswordPtr     MQPTR
	KeyRepoPasswordOffset  MQLONG
	KeyRepoPasswordLength  MQLONG
	HTTPSCertValidation    MQLONG
	HTTPSCertRevocation    MQLONG
	HTTPSKeyStorePtr       MQPTR
	HTTPSKeyStoreOffset    MQLONG
	HTTPSKeyStoreLength    MQLONG
}

var MQSCO_DEFAULT = MQSCO{
	StrucId:                MQCHAR4([]byte(MQSCO_STRUC_ID)),
	Version:                MQSCO_VERSION_1,
	EncryptionPolicySuiteB: [4]MQLONG{MQ_SUITE_B_NONE},
}

// MQCSP holds the credentials of a connection.
type MQCSP struct {
	StrucId            MQCHAR4
	Version            MQLONG
	AuthenticationType MQLONG
	Reserved1          MQBYTE4
	CSPUserIdPtr       MQPTR
	CSPUserIdOffset    MQLONG
	CSPUserIdLength    MQLONG
	Reserved2          MQBYTE8
	CSPPasswordPtr     MQPTR
	CSPPasswordOffset  MQLONG
	CSPPasswordLength  MQLONG
	Reserved3          MQBYTE8
	InitialKeyPtr      MQPTR
	InitialKeyOffset   MQLONG
	InitialKeyLength   MQLONG
	Reserved4          MQBYTE8
	TokenPtr           MQPTR
	TokenOffset        MQLONG
	TokenLength        MQLONG
}

var MQCSP_DEFAULT = MQCSP{
	StrucId: MQCHAR4([]byte(MQCSP_STRUC_ID)),
	Version: MQCSP_VERSION_1,
}

// MQCNO holds the options of MQCONNX.
type MQCNO struct {
	StrucId             MQCHAR4
	Version             MQLONG
	Options             MQLONG
	ClientConnOffset    MQLONG
	ClientConnPtr       MQPTR
	ConnTag             MQBYTE128
	SSLConfigPtr        PMQSCO
	SSLConfigOffset     MQLONG
	ConnectionId        MQBYTE24
	SecurityParmsOffset MQLONG
	SecurityParmsPtr    PMQCSP
	CCDTUrlPtr          PMQCHAR
	CCDTUrlOffset       MQLONG
	CCDTUrlLength       MQLONG
	Reserved            MQBYTE8
	ApplName            MQCHAR28
	Reserved2           MQBYTE4
	BalanceParmsPtr     PMQBNO
	BalanceParmsOffset  MQLONG
	Reserved3           MQBYTE4
}

var MQCNO_DEFAULT = MQCNO{
	StrucId:  MQCHAR4([]byte(MQCNO_STRUC_ID)),
	Version:  MQCNO_VERSION_1,
	ApplName: MQCHAR28([]byte(MQAN_NONE)),
}

// MQBO holds the options of MQBEGIN.
type MQBO struct {
	StrucId MQCHAR4
	Version MQLONG
	Options MQLONG
}

var MQBO_DEFAULT = MQBO{
	StrucId: MQCHAR4([]byte(MQBO_STRUC_ID)),
	Version: MQBO_VERSION_1,
}

// MQSTS is the answer of MQSTAT.
type MQSTS struct {
	StrucId            MQCHAR4
	Version            MQLONG
	CompCode           MQLONG
	Reason             MQLONG
	PutSuccessCount    MQLONG
	PutWarningCount    MQLONG
	PutFailureCount    MQLONG
	ObjectType         MQLONG
	ObjectName         MQCHAR48
	ObjectQMgrName     MQCHAR48
	ResolvedObjectName MQCHAR48
	ResolvedQMgrName   MQCHAR48
	ObjectString       MQCHARV
	SubName            MQCHARV
	OpenOptions        MQLONG
	SubOptions         MQLONG
}

var MQSTS_DEFAULT = MQSTS{
	StrucId:      MQCHAR4([]byte(MQSTS_STRUC_ID)),
	Version:      MQSTS_VERSION_1,
	ObjectType:   MQOT_Q,
	ObjectString: MQCHARV_DEFAULT,
	SubName:      MQCHARV_DEFAULT,
}
