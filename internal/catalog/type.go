package catalog

// Type is an object type, spelled as MQSC spells it. The spelling is part of the stored form.
type Type string

// The object types. A channel's type is its CHLTYPE and an authentication information object's
// is its AUTHTYPE.
const (
	QMgr Type = "QMGR"

	QLocal  Type = "QLOCAL"
	QAlias  Type = "QALIAS"
	QModel  Type = "QMODEL"
	QRemote Type = "QREMOTE"

	Sender          Type = "SDR"
	Server          Type = "SVR"
	Receiver        Type = "RCVR"
	Requester       Type = "RQSTR"
	ClusterSender   Type = "CLUSSDR"
	ClusterReceiver Type = "CLUSRCVR"
	SvrConn         Type = "SVRCONN"
	ClntConn        Type = "CLNTCONN"
	AMQP            Type = "AMQP"
	MQTT            Type = "MQTT"

	IDPWOS   Type = "IDPWOS"
	IDPWLDAP Type = "IDPWLDAP"
	CRLLDAP  Type = "CRLLDAP"
	OCSP     Type = "OCSP"

	Listener Type = "LISTENER"
	Topic    Type = "TOPIC"
	Sub      Type = "SUB"
	Process  Type = "PROCESS"
	Namelist Type = "NAMELIST"
	Service  Type = "SERVICE"
	CommInfo Type = "COMMINFO"
	ChlAuth  Type = "CHLAUTH"
	AuthRec  Type = "AUTHREC"
)

// Family is a name space: two objects of one family never have the same name.
type Family string

// The families that hold several types. Each other type, ClntConn included, is a family by
// itself: see Type.Family.
const (
	Queues    Family = "QUEUE"
	Channels  Family = "CHANNEL"
	AuthInfos Family = "AUTHINFO"
)

// Family returns the name space of objects of type t.
func (t Type) Family() Family {
	switch t {
	case QLocal, QAlias, QModel, QRemote:
		return Queues
	case Sender, Server, Receiver, Requester, ClusterSender, ClusterReceiver, SvrConn, AMQP, MQTT:
		return Channels
	case IDPWOS, IDPWLDAP, CRLLDAP, OCSP:
		return AuthInfos
	default:
		return Family(t)
	}
}

// Key identifies one object of a queue manager.
type Key struct {
	Family Family
	Name   string
}

// Key returns the key of the object with this name in t's family. The object found under it may
// be of another type of that family.
func (t Type) Key(name string) Key { return Key{Family: t.Family(), Name: name} }

// CarriesMessages reports whether t is a type of channel between queue managers.
func (t Type) CarriesMessages() bool {
	return t == Sender || t == Server || t == Receiver || t == Requester || t == ClusterSender || t == ClusterReceiver
}
