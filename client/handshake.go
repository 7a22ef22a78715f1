package client

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// expect reads a frame of type t, one that may come before it, or the Detail of a reply of that type.
func (l *link) expect(t wire.Type, before ...wire.Type) (*wire.Frame, error) {
	f := new(wire.Frame)
	switch err := l.next(f); {
	case err != nil:
		return nil, err
	case f.Type == wire.TypeStatus:
		return nil, l.status(f)
	case f.Type != t && !slices.Contains(before, f.Type) && (f.Type != wire.TypeDetail || !t.IsReply()):
		return nil, fmt.Errorf("%w: a segment of type %#x in place of %#x", wire.ErrMalformed, uint8(f.Type), uint8(t))
	}
	return f, nil
}

// expectReply reads the reply to a call, and passes the rest of it to decode if that is not nil. Its
// error is the link's; the call's is in refused.
func (l *link) expectReply(t wire.Type, decode func(*wire.Codec)) (handle wire.Handle, refused, err error) {
	var detail string
	f, err := l.expect(t.Reply())
	if err == nil && f.Type == wire.TypeDetail {
		detail = string(f.Body)
		f, err = l.expect(t.Reply())
	}
	if err != nil {
		return 0, nil, err
	}
	var api wire.API
	in := f.Decoder()
	api.Code(&in)
	if refused = refusal(api.Reason, detail); refused == nil && decode != nil {
		decode(&in)
	}
	return api.Handle, refused, in.Err()
}

// login turns a greeted link into a new connection's first.
func (d *dialer) login(l *link) error {
	return d.loginAs(l, wire.Hello{Session: d.session, Tag: tagOf(d.session), Balancing: d.balancing()}, wire.Resume{})
}

// login turns a greeted link into the connection's next. That ends any older one at the queue manager.
func (c *Conn) login(l *link) error {
	c.mu.Lock()
	resume := wire.Resume{Last: c.sequence, Received: c.tracker.received}
	c.mu.Unlock()
	return c.dialer.loginAs(l, wire.Hello{Session: c.session, Tag: c.family.tag, Balancing: c.dialer.balancing()}, resume)
}

func (d *dialer) loginAs(l *link, hello wire.Hello, resume wire.Resume) error {
	name := userName()
	(&wire.UserID{Short: strings.ToUpper(name), Long: name}).Code(l.begin(wire.TypeUserID, 0))
	l.out.End(nil)
	if err := d.sendCredentials(l); err != nil {
		return err
	}
	hello.Version, hello.Features = wire.ExtensionVersion, wire.AllFeatures
	hello.Code(l.begin(wire.TypeHello, 0))
	l.out.End(nil)
	connect := wire.Connect{
		QueueManager: l.queueManager, AppName: d.AppName, AppType: mq.ApplTypeUnix,
		CallFlags: 3, Options: d.connectOptions(), Version: 2, Size: wire.ConnectSize,
	}
	out := l.begin(wire.TypeConnect, 0)
	new(wire.API).Code(out)
	connect.Code(out)
	l.out.End(nil)
	if d.Reconnect != ReconnectOff {
		resume.Code(l.begin(wire.TypeResume, 0))
		l.out.End(nil)
	}
	l.out.Flush()

	l.silenceLimit = d.SilenceLimit
	if err := d.expectReceipt(l); err != nil {
		return err
	}
	f, err := l.expect(wire.TypeHello)
	if err != nil {
		return err
	}
	in := f.Decoder()
	if hello.Code(&in); in.Err() != nil || hello.Features&wire.BaseFeatures != wire.BaseFeatures {
		return failure(Reason(mq.ChannelConfigError), "%s lacks protocol features that this client needs", l.address)
	}
	l.features = hello.Features
	_, refused, err := l.expectReply(wire.TypeConnect, nil)
	if errors.Is(refused, ErrNotAuthorized) {
		return failure(ErrNotAuthorized, "%s refused the connection; its error log says why", l.address)
	}
	if err = cmp.Or(err, refused); err == nil && d.Reconnect != ReconnectOff {
		l.account, err = l.readAccount()
	}
	return err
}

func (d *dialer) connectOptions() uint32 {
	switch d.Reconnect {
	case ReconnectOff:
		return 0
	case ReconnectSame:
		return wire.ConnectReconnectSame
	default:
		return wire.ConnectReconnect
	}
}
