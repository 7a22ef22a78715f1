package mq

// SubscribeActions say what an MQSUB may do (MQSO_ALTER, MQSO_CREATE and MQSO_RESUME).
type SubscribeActions uint32

// The actions.
const (
	SubscribeAlter SubscribeActions = 1 << iota
	SubscribeCreate
	SubscribeResume
)

// The values of SubscriptionTerms.Priority that are not priorities (MQPRI).
const (
	PriorityOfSubscribersQueue = -1
	PriorityAsPublished        = -3
)

// SubscriptionTerms are what an MQSD says of a subscription besides its name, topic, selector and queue.
type SubscriptionTerms struct {
	// These replace the fields of each copy's descriptor, unless they are zero.
	CorrelID         ID
	AccountingToken  [32]byte
	ApplIdentityData string

	Priority int32
	Expiry   int32 // in tenths of a second, or ExpiryUnlimited
	UserData string
	Options  SubscriptionOptions
}

// SubscriptionOptions are the MQSO flags that belong to the terms.
type SubscriptionOptions uint32

// The options.
const (
	SubscribeSetIdentity        SubscriptionOptions = 0x40
	SubscribeFixedUser          SubscriptionOptions = 0x100
	SubscribeAnyUser            SubscriptionOptions = 0x200
	SubscribeOnRequest          SubscriptionOptions = 0x800
	SubscribeCharacterWildcards SubscriptionOptions = 0x100000
	SubscribeSetCorrelID        SubscriptionOptions = 0x400000

	// AllSubscriptionOptions are all of the above.
	AllSubscriptionOptions = SubscribeSetIdentity | SubscribeFixedUser | SubscribeAnyUser | SubscribeOnRequest |
		SubscribeCharacterWildcards | SubscribeSetCorrelID
)
