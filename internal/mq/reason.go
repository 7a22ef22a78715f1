package mq

import "strconv"

// A Reason is an MQRC reason code. It is an error, so errors.Is(err, mq.QFull) works on any Error.
type Reason int32

// The reason codes, named as IBM's without the MQRC_ prefix.
//
//nolint:errname // IBM's names are the ones that users search for.
const (
	None                    Reason = 0
	AliasBaseQTypeError     Reason = 2001
	BackedOut               Reason = 2003
	BufferLengthError       Reason = 2005
	CharAttrLengthError     Reason = 2006
	ConnectionBroken        Reason = 2009
	DataLengthError         Reason = 2010
	DynamicQNameError       Reason = 2011
	EnvironmentError        Reason = 2012
	ExpiryError             Reason = 2013
	FeedbackError           Reason = 2014
	GetInhibited            Reason = 2016
	HandleNotAvailable      Reason = 2017
	HConnError              Reason = 2018
	HObjError               Reason = 2019
	InhibitValueError       Reason = 2020
	IntAttrCountError       Reason = 2021
	SyncpointLimitReached   Reason = 2024
	MaxConnsLimitReached    Reason = 2025
	MDError                 Reason = 2026
	MissingReplyToQ         Reason = 2027
	MsgTypeError            Reason = 2029
	MsgTooBigForQ           Reason = 2030
	MsgTooBigForQMgr        Reason = 2031
	NoMsgAvailable          Reason = 2033
	NoMsgUnderCursor        Reason = 2034
	NotAuthorized           Reason = 2035
	NotOpenForBrowse        Reason = 2036
	NotOpenForInput         Reason = 2037
	NotOpenForInquire       Reason = 2038
	NotOpenForOutput        Reason = 2039
	NotOpenForSet           Reason = 2040
	ObjectChanged           Reason = 2041
	ObjectInUse             Reason = 2042
	ObjectTypeError         Reason = 2043
	ODError                 Reason = 2044
	OptionNotValidForType   Reason = 2045
	OptionsError            Reason = 2046
	PersistenceError        Reason = 2047
	PersistentNotAllowed    Reason = 2048
	PriorityExceedsMaximum  Reason = 2049
	PriorityError           Reason = 2050
	PutInhibited            Reason = 2051
	QDeleted                Reason = 2052
	QFull                   Reason = 2053
	QNotEmpty               Reason = 2055
	QSpaceNotAvailable      Reason = 2056
	QTypeError              Reason = 2057
	QMgrNameError           Reason = 2058
	QMgrNotAvailable        Reason = 2059
	ReportOptionsError      Reason = 2061
	SecurityError           Reason = 2063
	SelectorCountError      Reason = 2065
	SelectorLimitExceeded   Reason = 2066
	SelectorError           Reason = 2067
	SelectorNotForType      Reason = 2068
	StorageNotAvailable     Reason = 2071
	TriggerControlError     Reason = 2075
	TriggerDepthError       Reason = 2076
	TriggerMsgPriorityError Reason = 2077
	TriggerTypeError        Reason = 2078
	TruncatedMsgAccepted    Reason = 2079
	TruncatedMsgFailed      Reason = 2080
	UnknownAliasBaseQ       Reason = 2082
	UnknownObjectName       Reason = 2085
	UnknownObjectQMgr       Reason = 2086
	UnknownRemoteQMgr       Reason = 2087
	WaitIntervalError       Reason = 2090
	XmitQTypeError          Reason = 2091
	XmitQUsageError         Reason = 2092
	NotOpenForPassAll       Reason = 2093
	NotOpenForPassIdent     Reason = 2094
	NotOpenForSetAll        Reason = 2095
	NotOpenForSetIdent      Reason = 2096
	ContextHandleError      Reason = 2097
	ContextNotAvailable     Reason = 2098
	ObjectAlreadyExists     Reason = 2100
	ObjectDamaged           Reason = 2101
	ResourceProblem         Reason = 2102
	UnknownReportOption     Reason = 2104
	FormatError             Reason = 2110
	NotConverted            Reason = 2119
	DLHError                Reason = 2141
	ObjectNameError         Reason = 2152
	QMgrQuiescing           Reason = 2161
	QMgrStopping            Reason = 2162
	PMOError                Reason = 2173
	RemoteQNameError        Reason = 2184
	InconsistentPersistence Reason = 2185
	GMOError                Reason = 2186
	StoppedByClusterExit    Reason = 2188
	ClusterResolutionError  Reason = 2189
	StorageMediumFull       Reason = 2192
	UnexpectedError         Reason = 2195
	UnknownXmitQ            Reason = 2196
	UnknownDefXmitQ         Reason = 2197
	DefXmitQTypeError       Reason = 2198
	DefXmitQUsageError      Reason = 2199
	ConnectionQuiescing     Reason = 2202
	ConnectionStopping      Reason = 2203
	NoMsgLocked             Reason = 2209
	MsgTooBigForChannel     Reason = 2218
	CallInProgress          Reason = 2219
	IncompleteGroup         Reason = 2241
	InconsistentUOW         Reason = 2245
	InvalidMsgUnderCursor   Reason = 2246
	MatchOptionsError       Reason = 2247
	MsgFlagsError           Reason = 2249
	MsgSeqNumberError       Reason = 2250
	GroupIDError            Reason = 2258
	InconsistentBrowse      Reason = 2259
	XQHError                Reason = 2260
	ClusterExitError        Reason = 2266
	ClusterPutInhibited     Reason = 2268
	ClientConnError         Reason = 2278
	FunctionNotSupported    Reason = 2298
	RFHError                Reason = 2334
	BackoutThresholdReached Reason = 2362
	SegmentsNotSupported    Reason = 2365
	KeyRepositoryError      Reason = 2381
	SSLInitializationError  Reason = 2393
	SSLPeerNameMismatch     Reason = 2398
	SSLPeerNameError        Reason = 2399
	RFHFormatError          Reason = 2421
	TopicStringError        Reason = 2425
	NoSubscription          Reason = 2428
	SubscriptionInUse       Reason = 2429
	SubAlreadyExists        Reason = 2432
	IdentityMismatch        Reason = 2434
	DurabilityNotAllowed    Reason = 2436
	SubNameError            Reason = 2440
	PropertyNameError       Reason = 2442
	SelectorSyntaxError     Reason = 2459
	PropertyTypeError       Reason = 2473
	PropertiesTooBig        Reason = 2478
	PublicationFailure      Reason = 2502
	SubInhibited            Reason = 2503
	ChannelNotAvailable     Reason = 2537
	HostNotAvailable        Reason = 2538
	ChannelConfigError      Reason = 2539
	UnknownChannelName      Reason = 2540
	StandbyQMgr             Reason = 2543
	Reconnecting            Reason = 2544
	Reconnected             Reason = 2545
	ReconnectQMIDMismatch   Reason = 2546
	PasswordProtectionError Reason = 2594
	ReconnectFailed         Reason = 2548
	CallInterrupted         Reason = 2549
	ReconnectTimedOut       Reason = 2556
	CCDTURLError            Reason = 2600
	QMgrReconnectRequested  Reason = 2601
)

var reasonNames = map[Reason]string{
	None:                    "MQRC_NONE",
	AliasBaseQTypeError:     "MQRC_ALIAS_BASE_Q_TYPE_ERROR",
	BackedOut:               "MQRC_BACKED_OUT",
	BufferLengthError:       "MQRC_BUFFER_LENGTH_ERROR",
	CharAttrLengthError:     "MQRC_CHAR_ATTR_LENGTH_ERROR",
	ConnectionBroken:        "MQRC_CONNECTION_BROKEN",
	DataLengthError:         "MQRC_DATA_LENGTH_ERROR",
	DynamicQNameError:       "MQRC_DYNAMIC_Q_NAME_ERROR",
	EnvironmentError:        "MQRC_ENVIRONMENT_ERROR",
	ExpiryError:             "MQRC_EXPIRY_ERROR",
	FeedbackError:           "MQRC_FEEDBACK_ERROR",
	GetInhibited:            "MQRC_GET_INHIBITED",
	HandleNotAvailable:      "MQRC_HANDLE_NOT_AVAILABLE",
	HConnError:              "MQRC_HCONN_ERROR",
	HObjError:               "MQRC_HOBJ_ERROR",
	InhibitValueError:       "MQRC_INHIBIT_VALUE_ERROR",
	IntAttrCountError:       "MQRC_INT_ATTR_COUNT_ERROR",
	SyncpointLimitReached:   "MQRC_SYNCPOINT_LIMIT_REACHED",
	MaxConnsLimitReached:    "MQRC_MAX_CONNS_LIMIT_REACHED",
	MDError:                 "MQRC_MD_ERROR",
	MissingReplyToQ:         "MQRC_MISSING_REPLY_TO_Q",
	MsgTypeError:            "MQRC_MSG_TYPE_ERROR",
	MsgTooBigForQ:           "MQRC_MSG_TOO_BIG_FOR_Q",
	MsgTooBigForQMgr:        "MQRC_MSG_TOO_BIG_FOR_Q_MGR",
	NoMsgAvailable:          "MQRC_NO_MSG_AVAILABLE",
	NoMsgUnderCursor:        "MQRC_NO_MSG_UNDER_CURSOR",
	NotAuthorized:           "MQRC_NOT_AUTHORIZED",
	NotOpenForBrowse:        "MQRC_NOT_OPEN_FOR_BROWSE",
	NotOpenForInput:         "MQRC_NOT_OPEN_FOR_INPUT",
	NotOpenForInquire:       "MQRC_NOT_OPEN_FOR_INQUIRE",
	NotOpenForOutput:        "MQRC_NOT_OPEN_FOR_OUTPUT",
	NotOpenForSet:           "MQRC_NOT_OPEN_FOR_SET",
	ObjectChanged:           "MQRC_OBJECT_CHANGED",
	ObjectInUse:             "MQRC_OBJECT_IN_USE",
	ObjectTypeError:         "MQRC_OBJECT_TYPE_ERROR",
	ODError:                 "MQRC_OD_ERROR",
	OptionNotValidForType:   "MQRC_OPTION_NOT_VALID_FOR_TYPE",
	OptionsError:            "MQRC_OPTIONS_ERROR",
	PersistenceError:        "MQRC_PERSISTENCE_ERROR",
	PersistentNotAllowed:    "MQRC_PERSISTENT_NOT_ALLOWED",
	PriorityExceedsMaximum:  "MQRC_PRIORITY_EXCEEDS_MAXIMUM",
	PriorityError:           "MQRC_PRIORITY_ERROR",
	PutInhibited:            "MQRC_PUT_INHIBITED",
	QDeleted:                "MQRC_Q_DELETED",
	QFull:                   "MQRC_Q_FULL",
	QNotEmpty:               "MQRC_Q_NOT_EMPTY",
	QSpaceNotAvailable:      "MQRC_Q_SPACE_NOT_AVAILABLE",
	QTypeError:              "MQRC_Q_TYPE_ERROR",
	QMgrNameError:           "MQRC_Q_MGR_NAME_ERROR",
	QMgrNotAvailable:        "MQRC_Q_MGR_NOT_AVAILABLE",
	ReportOptionsError:      "MQRC_REPORT_OPTIONS_ERROR",
	SecurityError:           "MQRC_SECURITY_ERROR",
	SelectorCountError:      "MQRC_SELECTOR_COUNT_ERROR",
	SelectorLimitExceeded:   "MQRC_SELECTOR_LIMIT_EXCEEDED",
	SelectorError:           "MQRC_SELECTOR_ERROR",
	SelectorNotForType:      "MQRC_SELECTOR_NOT_FOR_TYPE",
	StorageNotAvailable:     "MQRC_STORAGE_NOT_AVAILABLE",
	TriggerControlError:     "MQRC_TRIGGER_CONTROL_ERROR",
	TriggerDepthError:       "MQRC_TRIGGER_DEPTH_ERROR",
	TriggerMsgPriorityError: "MQRC_TRIGGER_MSG_PRIORITY_ERROR",
	TriggerTypeError:        "MQRC_TRIGGER_TYPE_ERROR",
	TruncatedMsgAccepted:    "MQRC_TRUNCATED_MSG_ACCEPTED",
	TruncatedMsgFailed:      "MQRC_TRUNCATED_MSG_FAILED",
	UnknownAliasBaseQ:       "MQRC_UNKNOWN_ALIAS_BASE_Q",
	UnknownObjectName:       "MQRC_UNKNOWN_OBJECT_NAME",
	UnknownObjectQMgr:       "MQRC_UNKNOWN_OBJECT_Q_MGR",
	UnknownRemoteQMgr:       "MQRC_UNKNOWN_REMOTE_Q_MGR",
	WaitIntervalError:       "MQRC_WAIT_INTERVAL_ERROR",
	XmitQTypeError:          "MQRC_XMIT_Q_TYPE_ERROR",
	XmitQUsageError:         "MQRC_XMIT_Q_USAGE_ERROR",
	NotOpenForPassAll:       "MQRC_NOT_OPEN_FOR_PASS_ALL",
	NotOpenForPassIdent:     "MQRC_NOT_OPEN_FOR_PASS_IDENT",
	NotOpenForSetAll:        "MQRC_NOT_OPEN_FOR_SET_ALL",
	NotOpenForSetIdent:      "MQRC_NOT_OPEN_FOR_SET_IDENT",
	ContextHandleError:      "MQRC_CONTEXT_HANDLE_ERROR",
	ContextNotAvailable:     "MQRC_CONTEXT_NOT_AVAILABLE",
	ObjectAlreadyExists:     "MQRC_OBJECT_ALREADY_EXISTS",
	ObjectDamaged:           "MQRC_OBJECT_DAMAGED",
	ResourceProblem:         "MQRC_RESOURCE_PROBLEM",
	UnknownReportOption:     "MQRC_UNKNOWN_REPORT_OPTION",
	FormatError:             "MQRC_FORMAT_ERROR",
	NotConverted:            "MQRC_NOT_CONVERTED",
	DLHError:                "MQRC_DLH_ERROR",
	ObjectNameError:         "MQRC_OBJECT_NAME_ERROR",
	QMgrQuiescing:           "MQRC_Q_MGR_QUIESCING",
	QMgrStopping:            "MQRC_Q_MGR_STOPPING",
	PMOError:                "MQRC_PMO_ERROR",
	RemoteQNameError:        "MQRC_REMOTE_Q_NAME_ERROR",
	InconsistentPersistence: "MQRC_INCONSISTENT_PERSISTENCE",
	GMOError:                "MQRC_GMO_ERROR",
	StoppedByClusterExit:    "MQRC_STOPPED_BY_CLUSTER_EXIT",
	ClusterResolutionError:  "MQRC_CLUSTER_RESOLUTION_ERROR",
	StorageMediumFull:       "MQRC_STORAGE_MEDIUM_FULL",
	UnexpectedError:         "MQRC_UNEXPECTED_ERROR",
	UnknownXmitQ:            "MQRC_UNKNOWN_XMIT_Q",
	UnknownDefXmitQ:         "MQRC_UNKNOWN_DEF_XMIT_Q",
	DefXmitQTypeError:       "MQRC_DEF_XMIT_Q_TYPE_ERROR",
	DefXmitQUsageError:      "MQRC_DEF_XMIT_Q_USAGE_ERROR",
	ConnectionQuiescing:     "MQRC_CONNECTION_QUIESCING",
	ConnectionStopping:      "MQRC_CONNECTION_STOPPING",
	NoMsgLocked:             "MQRC_NO_MSG_LOCKED",
	MsgTooBigForChannel:     "MQRC_MSG_TOO_BIG_FOR_CHANNEL",
	CallInProgress:          "MQRC_CALL_IN_PROGRESS",
	IncompleteGroup:         "MQRC_INCOMPLETE_GROUP",
	InconsistentUOW:         "MQRC_INCONSISTENT_UOW",
	InvalidMsgUnderCursor:   "MQRC_INVALID_MSG_UNDER_CURSOR",
	MatchOptionsError:       "MQRC_MATCH_OPTIONS_ERROR",
	MsgFlagsError:           "MQRC_MSG_FLAGS_ERROR",
	MsgSeqNumberError:       "MQRC_MSG_SEQ_NUMBER_ERROR",
	GroupIDError:            "MQRC_GROUP_ID_ERROR",
	InconsistentBrowse:      "MQRC_INCONSISTENT_BROWSE",
	XQHError:                "MQRC_XQH_ERROR",
	ClusterExitError:        "MQRC_CLUSTER_EXIT_ERROR",
	ClusterPutInhibited:     "MQRC_CLUSTER_PUT_INHIBITED",
	ClientConnError:         "MQRC_CLIENT_CONN_ERROR",
	FunctionNotSupported:    "MQRC_FUNCTION_NOT_SUPPORTED",
	RFHError:                "MQRC_RFH_ERROR",
	BackoutThresholdReached: "MQRC_BACKOUT_THRESHOLD_REACHED",
	SegmentsNotSupported:    "MQRC_SEGMENTS_NOT_SUPPORTED",
	KeyRepositoryError:      "MQRC_KEY_REPOSITORY_ERROR",
	SSLInitializationError:  "MQRC_SSL_INITIALIZATION_ERROR",
	SSLPeerNameMismatch:     "MQRC_SSL_PEER_NAME_MISMATCH",
	SSLPeerNameError:        "MQRC_SSL_PEER_NAME_ERROR",
	RFHFormatError:          "MQRC_RFH_FORMAT_ERROR",
	TopicStringError:        "MQRC_TOPIC_STRING_ERROR",
	NoSubscription:          "MQRC_NO_SUBSCRIPTION",
	SubscriptionInUse:       "MQRC_SUBSCRIPTION_IN_USE",
	SubAlreadyExists:        "MQRC_SUB_ALREADY_EXISTS",
	IdentityMismatch:        "MQRC_IDENTITY_MISMATCH",
	DurabilityNotAllowed:    "MQRC_DURABILITY_NOT_ALLOWED",
	SubNameError:            "MQRC_SUB_NAME_ERROR",
	PropertyNameError:       "MQRC_PROPERTY_NAME_ERROR",
	SelectorSyntaxError:     "MQRC_SELECTOR_SYNTAX_ERROR",
	PropertyTypeError:       "MQRC_PROPERTY_TYPE_ERROR",
	PropertiesTooBig:        "MQRC_PROPERTIES_TOO_BIG",
	PublicationFailure:      "MQRC_PUBLICATION_FAILURE",
	SubInhibited:            "MQRC_SUB_INHIBITED",
	ChannelNotAvailable:     "MQRC_CHANNEL_NOT_AVAILABLE",
	HostNotAvailable:        "MQRC_HOST_NOT_AVAILABLE",
	ChannelConfigError:      "MQRC_CHANNEL_CONFIG_ERROR",
	UnknownChannelName:      "MQRC_UNKNOWN_CHANNEL_NAME",
	StandbyQMgr:             "MQRC_STANDBY_Q_MGR",
	Reconnecting:            "MQRC_RECONNECTING",
	Reconnected:             "MQRC_RECONNECTED",
	ReconnectQMIDMismatch:   "MQRC_RECONNECT_QMID_MISMATCH",
	PasswordProtectionError: "MQRC_PASSWORD_PROTECTION_ERROR",
	ReconnectFailed:         "MQRC_RECONNECT_FAILED",
	CallInterrupted:         "MQRC_CALL_INTERRUPTED",
	ReconnectTimedOut:       "MQRC_RECONNECT_TIMED_OUT",
	CCDTURLError:            "MQRC_CCDT_URL_ERROR",
	QMgrReconnectRequested:  "MQRC_Q_MGR_RECONNECT_REQUESTED",
}

// String returns IBM's name for the reason, such as MQRC_Q_FULL.
func (r Reason) String() string {
	if name, ok := reasonNames[r]; ok {
		return name
	}
	return "MQRC_" + strconv.Itoa(int(r))
}

// Error returns the name and the number, such as "MQRC_Q_FULL (2053)".
func (r Reason) Error() string { return r.String() + " (" + strconv.Itoa(int(r)) + ")" }

// Completion codes.
const (
	CompletionOK      = 0
	CompletionWarning = 1
	CompletionFailed  = 2
)

// Completion returns the completion code that goes with the reason.
func (r Reason) Completion() int32 {
	switch r {
	case None:
		return CompletionOK
	case PriorityExceedsMaximum, SelectorNotForType, TruncatedMsgAccepted, TruncatedMsgFailed,
		FormatError, NotConverted, UnknownReportOption, NoMsgLocked:
		return CompletionWarning
	default:
		return CompletionFailed
	}
}
