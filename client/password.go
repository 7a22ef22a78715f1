package client

import (
	"net"
	"strings"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/internal/wire"
)

func (d *dialer) checkCredentials() error {
	switch {
	case d.User == "" && d.Password != "":
		return failure(ErrOptions, "Password is set, and User is not")
	case len(d.User) > wire.MaxUser || strings.ContainsRune(d.User, 0):
		return failure(ErrOptions, "the user is not text of up to %d bytes", wire.MaxUser)
	case len(d.Password) > wire.MaxPassword:
		return failure(ErrOptions, "the password is longer than %d bytes", wire.MaxPassword)
	}
	return nil
}

// mayCarryPassword goes by the address that answered, since a name can lead anywhere.
func (d *dialer) mayCarryPassword(peer net.Addr) bool {
	tcp, _ := peer.(*net.TCPAddr)
	return d.Local || d.secure() || tcp != nil && tcp.IP.IsLoopback() ||
		d.PlainPassword || strings.EqualFold(config.Environment("TROIKA_PLAIN_PASSWORD"), "yes")
}

// sendCredentials queues the user and password, if there are any.
func (d *dialer) sendCredentials(l *link) error {
	if d.User == "" {
		return nil
	}
	if _, secure := l.socket.(pki.Conn); !secure && !d.mayCarryPassword(l.socket.RemoteAddr()) {
		return failure(ErrPasswordProtection, "the password was not sent to %s, because the connection has no TLS; "+
			"set MQSSLKEYR, or TROIKA_PLAIN_PASSWORD=yes to let the network see it", l.address)
	}
	(&wire.Credentials{User: d.User, Password: d.Password}).Code(l.begin(wire.TypeConnAuth, 0))
	l.out.End(nil)
	return nil
}

// expectReceipt reads the answer to sendCredentials, which says only that they have arrived.
func (d *dialer) expectReceipt(l *link) error {
	if d.User == "" {
		return nil
	}
	var f wire.Frame
	switch err := l.next(&f); {
	case err != nil:
		return err
	case f.Type != wire.TypeStatus:
		return failure(ErrConnectionBroken, "%s does not take a password", l.address)
	case f.Flags&wire.FlagAccepted == 0:
		return l.status(&f)
	}
	return nil
}
