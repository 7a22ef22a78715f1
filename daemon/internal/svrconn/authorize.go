package svrconn

import (
	"cmp"
	"net/netip"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/internal/wire"
)

// identify notes the user that a remote client asserts. The short field is in upper case.
func (k *socket) identify(f *wire.Frame) error {
	var id wire.UserID
	in := f.Decoder()
	id.Code(&in)
	if k.unix == nil && len(k.conversations) == 0 {
		k.user = cmp.Or(id.Long, strings.ToLower(id.Short))
	}
	return in.Err()
}

// takeCredentials keeps a user and password for the conversation's MQCONN, whose reply gives the verdict.
func (k *socket) takeCredentials(f *wire.Frame) error {
	var given wire.Credentials
	in := f.Decoder()
	if given.Code(&in); in.Err() != nil {
		return in.Err()
	}
	if k.conversations[f.Conversation] == nil && !k.isFirst(f.Conversation) {
		return protocolError("conversation %d was not started", f.Conversation)
	}
	k.credentials[f.Conversation] = access.Credentials(given)
	k.answer(f, wire.TypeStatus, wire.FlagAccepted)
	k.out.End(nil)
	return nil
}

func (k *socket) ip() netip.Addr {
	address, _ := netip.ParseAddr(k.address) // a local client has none
	return address
}

// screen applies BLOCKADDR before anything is read. A standby admits nobody in any case.
func (k *socket) screen(t *tenure) error {
	if k.unix != nil || t == nil {
		return nil
	}
	return t.qm.Guard().Screen(k.ip(), k.reporter())
}

// open takes the steps that come before a socket's first frame.
func (k *socket) open() error {
	k.server.mu.Lock()
	k.screened = k.server.active()
	k.server.mu.Unlock()
	if k.screen(k.screened) != nil {
		k.abort(nil)
		return errClosing
	}
	return k.startTLS()
}

// reporter returns what logs this client's refusals, from any goroutine.
func (k *socket) reporter(more ...any) access.Reporter {
	who := k.describe(more...)
	return func(message string, attributes ...any) {
		k.server.refusals.warn(message, append(who[:len(who):len(who)], attributes...)...)
	}
}

// authorize settles under whose authority the conversation works.
func (v *conversation) authorize() (err error) {
	k := v.socket
	if k.screened != k.tenure { // it was accepted before this instance became active
		if err := k.screen(k.tenure); err != nil {
			return err
		}
	}
	attempt := access.Attempt{Credentials: k.credentials[v.header.Conversation]}
	delete(k.credentials, v.header.Conversation)
	if attempt.Partner, attempt.Host, err = k.origin(); err != nil {
		return err
	}
	who := []any{"application", v.appName}
	if login := attempt.Credentials.User; access.CheckName(login) == nil {
		who = append(who, "login", login)
	}
	if c := k.peerCertificate(); c != nil {
		who = append(who, "certificate", pki.Subject(c).String())
	}
	attempt.Report = k.reporter(who...)
	var delay time.Duration
	if v.caller, delay, err = k.tenure.qm.Guard().Admit(k.ctx, attempt); delay > 0 {
		k.hold(delay)
	}
	return err
}

// origin describes a remote client or a local one.
func (k *socket) origin() (*access.Partner, *access.User, error) {
	if k.unix != nil {
		user, err := access.Peer(k.unix, k.server.dataRoot)
		if err != nil {
			k.reporter()("A local client cannot be identified.", "cause", err)
			return nil, nil, mq.NotAuthorized
		}
		if k.user == "" {
			k.user = user.Name
		}
		return nil, &user, nil
	}
	definition := k.tenure.qm.Object(catalog.SvrConn.Key(k.channel.name))
	if definition == nil {
		return nil, nil, errChannelStopped
	}
	partner := &access.Partner{Channel: k.channel.name, MCAUser: definition.Text("MCAUSER"), Address: k.ip(), User: k.user}
	if c := k.peerCertificate(); c != nil {
		partner.Subject, partner.Issuer = pki.Subject(c), pki.Issuer(c)
	}
	return partner, nil, nil
}

// hold waits out FAILDLAY, which does not count against the time that the client has to connect.
func (k *socket) hold(delay time.Duration) {
	k.server.mu.Lock()
	k.pulse.unconnected -= delay
	k.server.mu.Unlock()
	select {
	case <-time.After(delay):
	case <-k.ctx.Done():
	}
}
