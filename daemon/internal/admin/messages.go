package admin

import (
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

// The numbers of messages that IBM MQ has no match for.
const (
	idOpenToAll   = "TRK8005W"
	idBlocked     = "TRK8006I"
	idUnsupported = "TRK8010E"
	idUnknown     = "TRK8011E"
	idNotDone     = "TRK8012E"
)

// A vocabulary holds the message numbers of one object keyword.
type vocabulary struct {
	noun                            string
	created, changed, deleted       string
	displayed, heading, displayName string
}

func vocabularyOf(t catalog.Type) vocabulary {
	family := t.Family()
	if t == catalog.ClntConn {
		family = catalog.Channels
	}
	return vocabularies[family]
}

var vocabularies = map[catalog.Family]vocabulary{
	catalog.QMgr.Family():     {"queue manager", "", "AMQ8005I", "", "AMQ8408I", "Display Queue Manager details.", "QMNAME"},
	catalog.Queues:            {"queue", "AMQ8006I", "AMQ8008I", "AMQ8007I", "AMQ8409I", "Display Queue details.", "QUEUE"},
	catalog.Channels:          {"channel", "AMQ8014I", "AMQ8016I", "AMQ8015I", "AMQ8414I", "Display Channel details.", "CHANNEL"},
	catalog.Listener.Family(): {"listener", "AMQ8626I", "AMQ8623I", "AMQ8628I", "AMQ8630I", "Display listener information details.", "LISTENER"},
	catalog.Service.Family():  {"service", "AMQ8625I", "AMQ8624I", "AMQ8627I", "AMQ8629I", "Display service information details.", "SERVICE"},
	catalog.Process.Family():  {"process", "AMQ8010I", "AMQ8012I", "AMQ8011I", "AMQ8407I", "Display Process details.", "PROCESS"},
	catalog.Namelist.Family(): {"namelist", "AMQ8552I", "AMQ8551I", "AMQ8553I", "AMQ8550I", "Display namelist details.", "NAMELIST"},
	catalog.Topic.Family():    {"topic", "AMQ8690I", "AMQ8691I", "AMQ8692I", "AMQ8633I", "Display topic details.", "TOPIC"},
	catalog.Sub.Family():      {"subscription", "AMQ8094I", "AMQ8098I", "AMQ8095I", "AMQ8096I", "Troika subscription inquired.", "SUB"},
	catalog.CommInfo.Family(): {"comminfo", "AMQ8858I", "AMQ8859I", "AMQ8860I", "AMQ8861I", "Display comminfo details.", "COMMINFO"},
	catalog.AuthInfos: {"authentication information object", "AMQ8563I", "AMQ8567I", "AMQ8564I", "AMQ8566I",
		"Display authentication information details.", "AUTHINFO"},
}

func notFound(c *mqsc.Command) *mqsc.Result {
	if c.Object == "CHANNEL" {
		return mqsc.Failure("AMQ8227E", "Channel %s not found.", c.Name)
	}
	return mqsc.Failure("AMQ8147E", "Troika object %s not found.", c.Name)
}

func wrongType(o *catalog.Object, want catalog.Type) *mqsc.Result {
	return mqsc.Failure("AMQ8151E", "Troika object %s has type %s, not %s.", o.Name(), o.Type(), want)
}

func notAvailable() *mqsc.Result {
	return mqsc.Failure("AMQ8146E", "Troika queue manager not available.")
}

func unsupported(what string) *mqsc.Result {
	return mqsc.Failure(idUnsupported, "Troika does not support %s.", what)
}

// badValues fails a command that is well formed but whose values cannot be stored.
func badValues(causes ...string) *mqsc.Result {
	result := mqsc.Failure(mqsc.IDValue, "Attribute value error.")
	result.Messages[0].Detail = causes
	return result
}

// failure explains an error from the queue manager about the named object.
func failure(err error, name string) *mqsc.Result {
	switch mq.ReasonOf(err) {
	case mq.UnknownObjectName:
		return mqsc.Failure("AMQ8147E", "Troika object %s not found.", name)
	case mq.SubscriptionInUse:
		return mqsc.Failure("AMQ8148E", "Troika object %s in use. End the applications that have the subscription open.", name)
	case mq.ObjectInUse:
		return mqsc.Failure("AMQ8148E", "Troika object %s in use. It is open, or holds uncommitted messages.", name)
	case mq.QNotEmpty:
		return mqsc.Failure("AMQ8143E", "Troika queue %s not empty. To delete its messages too, add PURGE.", name)
	case mq.CallInterrupted:
		return mqsc.Failure(idUnknown, "This instance stopped being active, so the command may or may not have taken effect. Check with DISPLAY.")
	case mq.QMgrStopping, mq.QMgrNotAvailable, mq.ConnectionBroken:
		return notAvailable()
	default:
		return mqsc.Failure(idNotDone, "The command could not be carried out: %v.", err)
	}
}
