package header

// The properties that the queue manager gives a publication.
const (
	TopicString    = "mqps.Top"
	SubscriberData = "mqps.Sud" // the subscription's USERDATA
)
