package cmqc

// MQCD defines a channel.
type MQCD struct {
	ChannelName            [20]MQCHAR
	Version                MQLONG
	ChannelType            MQLONG
	TransportType          MQLONG
	Desc                   [64]MQCHAR
	QMgrName               [48]MQCHAR
	XmitQName              [48]MQCHAR
	ShortConnectionName    [20]MQCHAR
	MCAName                [20]MQCHAR
	ModeName               [8]MQCHAR
	TpName                 [64]MQCHAR
	BatchSize              MQLONG
	DiscInterval           MQLONG
	ShortRetryCount        MQLONG
	ShortRetryInterval     MQLONG
	LongRetryCount         MQLONG
	LongRetryInterval      MQLONG
	SecurityExit           [128]MQCHAR
	MsgExit                [128]MQCHAR
	SendExit               [128]MQCHAR
	ReceiveExit            [128]MQCHAR
	SeqNumberWrap          MQLONG
	MaxMsgLength           MQLONG
	PutAuthority           MQLONG
	DataConversion         MQLONG
	SecurityUserData       [32]MQCHAR
	MsgUserData            [32]MQCHAR
	SendUserData           [32]MQCHAR
	ReceiveUserData        [32]MQCHAR
	UserIdentifier         [12]MQCHAR
	Password               [12]MQCHAR
	MCAUserIdentifier      [12]MQCHAR
	MCAType                MQLONG
	ConnectionName         [264]MQCHAR
	RemoteUserIdentifier   [12]MQCHAR
	RemotePassword         [12]MQCHAR
	MsgRetryExit           [128]MQCHAR
	MsgRetryUserData       [32]MQCHAR
	MsgRetryCount          MQLONG
	MsgRetryInterval       MQLONG
	HeartbeatInterval      MQLONG
	BatchInterval          MQLONG
	NonPersistentMsgSpeed  MQLONG
	StrucLength            MQLONG
	ExitNameLength         MQLONG
	ExitDataLength         MQLONG
	MsgExitsDefined        MQLONG
	SendExitsDefined       MQLONG
	ReceiveExitsDefined    MQLONG
	MsgExitPtr             MQPTR
	MsgUserDataPtr         MQPTR
	SendExitPtr            MQPTR
	SendUserDataPtr        MQPTR
	ReceiveExitPtr         MQPTR
	ReceiveUserDataPtr     MQPTR
	ClusterPtr             MQPTR
	ClustersDefined        MQLONG
	NetworkPriority        MQLONG
	LongMCAUserIdLength    MQLONG
	LongRemoteUserIdLength MQLONG
	LongMCAUserIdPtr       MQPTR
	LongRemoteUserIdPtr    MQPTR
	MCASecurityId          MQBYTE40
	RemoteSecurityId       MQBYTE40
	SSLCipherSpec          [32]MQCHAR
	SSLPeerNamePtr         MQPTR
	SSLPeerNameLength      MQLONG
	SSLClientAuth          MQLONG
	KeepAliveInterval      MQLONG
	LocalAddress           [48]MQCHAR
	BatchHeartbeat         MQLONG
	HdrCompList            [2]MQLONG
	MsgCompList            [16]MQLONG
	CLWLChannelRank        MQLONG
	CLWLChannelPriority    MQLONG
	CLWLChannelWeight      MQLONG
	ChannelMonitoring      MQLONG
	ChannelStatistics      MQLONG
	SharingConversations   MQLONG
	PropertyControl        MQLONG
	MaxInstances           MQLONG
	MaxInstancesPerClient  MQLONG
	ClientChannelWeight    MQLONG
	ConnectionAffinity     MQLONG
	BatchDataLimit         MQLONG
	UseDLQ                 MQLONG
	DefReconnect           MQLONG
	CertificateLabel       [64]MQCHAR
	SPLProtection          MQLONG
	QuantumSafeAlgorithm   MQLONG
	QuantumSafeRequired    MQLONG
}

var MQCD_DEFAULT = MQCD{
	Version:               MQCD_VERSION_6,
	ChannelType:           MQCHT_SENDER,
	TransportType:         MQXPT_LU62,
	BatchSize:             50,
	DiscInterval:          6000,
	ShortRetryCount:       10,
	ShortRetryInterval:    60,
	LongRetryCount:        999999999,
	LongRetryInterval:     1200,
	SeqNumberWrap:         999999999,
	MaxMsgLength:          4194304,
	PutAuthority:          MQPA_DEFAULT,
	MCAType:               MQMCAT_PROCESS,
	MsgRetryCount:         10,
	MsgRetryInterval:      1000,
	HeartbeatInterval:     300,
	NonPersistentMsgSpeed: MQNPMS_FAST,
	StrucLength:           MQCD_LENGTH_6,
	ExitNameLength:        MQ_EXIT_NAME_LENGTH,
	ExitDataLength:        MQ_EXIT_DATA_LENGTH,
	KeepAliveInterval:     MQKAI_AUTO,
	HdrCompList:           [2]MQLONG{MQCOMPRESS_NONE, MQCOMPRESS_NOT_AVAILABLE},
	MsgCompList:           [16]MQLONG{MQCOMPRESS_NONE, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1},
	CLWLChannelWeight:     50,
	SharingConversations:  10,
	MaxInstances:          999999999,
	MaxInstancesPerClient: 999999999,
	ConnectionAffinity:    MQCAFTY_PREFERRED,
	BatchDataLimit:        5000,
	UseDLQ:                MQUSEDLQ_YES,
}

var MQCD_CLIENT_CONN_DEFAULT = func() MQCD {
	cd := MQCD_DEFAULT
	cd.ChannelType, cd.TransportType, cd.HeartbeatInterval = MQCHT_CLNTCONN, MQXPT_TCP, 1
	return cd
}()
