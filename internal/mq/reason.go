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
	SourceCCSIDError        Reason = 2111
	SourceIntegerEncError   Reason = 2112
	TargetCCSIDError        Reason = 2115
	TargetIntegerEncError   Reason = 2116
	NotConverted            Reason = 2119
	ConvertedMsgTooBig      Reason = 2120
	ConvertedStringTooBig   Reason = 2190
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
	IncompleteMsg           Reason = 2242
	InconsistentCCSIDs      Reason = 2243
	InconsistentEncodings   Reason = 2244
	InconsistentUOW         Reason = 2245
	InvalidMsgUnderCursor   Reason = 2246
	MatchOptionsError       Reason = 2247
	MDEError                Reason = 2248
	MsgFlagsError           Reason = 2249
	MsgSeqNumberError       Reason = 2250
	OffsetError             Reason = 2251
	OriginalLengthError     Reason = 2252
	SegmentLengthZero       Reason = 2253
	UOWNotAvailable         Reason = 2255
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
	SubUserDataError        Reason = 2431
	SubAlreadyExists        Reason = 2432
	IdentityMismatch        Reason = 2434
	DurabilityNotAllowed    Reason = 2436
	NoRetainedMsg           Reason = 2437
	SubNameError            Reason = 2440
	PropertyNameError       Reason = 2442
	SelectorSyntaxError     Reason = 2459
	PropertyTypeError       Reason = 2473
	PropertiesTooBig        Reason = 2478
	PutNotRetained          Reason = 2479
	PublicationFailure      Reason = 2502
	SubInhibited            Reason = 2503
	DurabilityNotAlterable  Reason = 2509
	TopicNotAlterable       Reason = 2510
	SelectorNotAlterable    Reason = 2524
	RetainedNotDelivered    Reason = 2526
	DestClassNotAlterable   Reason = 2533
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

	ReconnectTimedOut      Reason = 2556
	CCDTURLError           Reason = 2600
	QMgrReconnectRequested Reason = 2601
)

// String returns IBM's name for the reason, such as MQRC_Q_FULL.
func (r Reason) String() string {
	if name, ok := names().reasons[r]; ok {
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
		UnknownReportOption, NoMsgLocked,
		// With these a get has taken its message, and returns it unconverted.
		FormatError, NotConverted, SourceCCSIDError, SourceIntegerEncError, TargetCCSIDError, TargetIntegerEncError,
		ConvertedMsgTooBig, ConvertedStringTooBig:
		return CompletionWarning
	default:
		return CompletionFailed
	}
}
