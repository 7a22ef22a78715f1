package client

// ReportOptions ask for reports about a message, and say what becomes of one that cannot be
// delivered. They combine with |, and their values are IBM's (MQRO). A report carries none of the
// message's data, its first 100 bytes, or all of it.
type ReportOptions int32

// The report options.
const (
	ReportArrival               ReportOptions = 0x100 // COA: it is on its queue
	ReportArrivalWithData       ReportOptions = 0x300
	ReportArrivalWithFullData   ReportOptions = 0x700
	ReportDelivery              ReportOptions = 0x800 // COD: an application has removed it
	ReportDeliveryWithData      ReportOptions = 0x1800
	ReportDeliveryWithFullData  ReportOptions = 0x3800
	ReportExpiry                ReportOptions = 0x200000
	ReportExpiryWithData        ReportOptions = 0x600000
	ReportExpiryWithFullData    ReportOptions = 0xE00000
	ReportException             ReportOptions = 0x1000000 // it could not be delivered
	ReportExceptionWithData     ReportOptions = 0x3000000
	ReportExceptionWithFullData ReportOptions = 0x7000000

	ReportPassCorrelID ReportOptions = 0x40      // a report's CorrelID is the message's CorrelID, not its ID
	ReportPassID       ReportOptions = 0x80      // a report's ID is the message's
	ReportPassExpiry   ReportOptions = 0x4000    // a report inherits the message's expiry and ReportDiscard
	ReportDiscard      ReportOptions = 0x8000000 // discard the message rather than put it on the dead-letter queue
)

// The Feedback of the queue manager's reports, other than exceptions.
const (
	FeedbackExpiry   = 258
	FeedbackArrival  = 259
	FeedbackDelivery = 260
)
