package mqi

import (
	"context"
	"net"
)

// ErrNotInTable is why a move to an address that the client lacks fails.
var ErrNotInTable = errNotInTable

// FindMember looks for a member as a move does.
func FindMember(ctx context.Context, opts Options, member, address string) error {
	d, err := newDialer("", opts)
	if err != nil {
		return err
	}
	to := &destination{member, address}
	l, err := d.find(ctx, reconnectCriteria{after: new(link), to: to, adopt: func(*link) error { return nil }})
	if l != nil {
		l.abort(net.ErrClosed)
	}
	return err
}
