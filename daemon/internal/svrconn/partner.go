package svrconn

import (
	"io"
	"net"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/internal/wire"
)

// A Call is another queue manager's connection, which has passed BLOCKADDR and its channel's TLS settings.
type Call struct {
	Conn       net.Conn  // for deadlines
	In         io.Reader // Conn, or the TLS over it
	Out        *wire.Writer
	Offer      wire.ID
	Definition *catalog.Object
	Partner    access.Partner
	Report     access.Reporter
	// Admitted frees the connection from the limits on those that nobody has vouched for.
	Admitted func()
	// Protocol and CipherSpec are empty without TLS.
	Protocol, CipherSpec string
}

// A Partners function serves a Call to a tenure until it is over.
type Partners func(*qmgr.QueueManager, Call)

// isPartner reports whether an offer is a queue manager's, for a channel of that kind.
func (k *socket) isPartner(offer *wire.ID, definition *catalog.Object) bool {
	return k.server.partners != nil && definition.Type().CarriesMessages() &&
		offer.Capabilities[0]&wire.Cap1MQI == 0 && wire.IsTroika(offer.Product)
}

// handOver gives the socket to the channels between queue managers.
func (k *socket) handOver(offer *wire.ID, definition *catalog.Object) error {
	k.channel.name = definition.Name()
	security := k.security()
	call := Call{
		Conn: k.conn, In: k.source, Out: k.out, Offer: *offer, Definition: definition, Protocol: security.Protocol, CipherSpec: security.CipherSpec,
		Partner: access.Partner{Channel: definition.Name(), MCAUser: definition.Text("MCAUSER"), Address: k.ip(), QueueManager: offer.QueueManager},
		Report:  k.reporter("qmgr", offer.QueueManager),
		Admitted: func() {
			k.server.mu.Lock()
			defer k.server.mu.Unlock()
			k.server.pending.remove(k)
			k.pulse.partner = true
		},
	}
	if c := k.peerCertificate(); c != nil {
		call.Partner.Subject, call.Partner.Issuer = pki.Subject(c), pki.Issuer(c)
	}
	k.server.partners(k.tenure.qm, call)
	return errClosing
}
