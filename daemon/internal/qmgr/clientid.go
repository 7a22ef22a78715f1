package qmgr

import "github.com/troika-mq/troika/internal/mq"

// clientIDs holds the JMS client ids that are in use. They are not logged: after a failover, each
// client claims its id again.
type clientIDs map[string]struct{}

// ClaimClientID returns a handle that has the id to itself until it is closed, and serves no other call.
func (c *Conn) ClaimClientID(id string) (*Handle, error) {
	return c.openCharged(handleCost+len(id), func() (*Handle, error) { return c.claimClientID(id) })
}

func (c *Conn) claimClientID(id string) (*Handle, error) {
	m, h := c.m, &Handle{c: c, typ: mq.ObjectClientID, clientID: id}
	m.lock()
	defer m.unlock()
	if err := h.mayOpen(); err != nil {
		return nil, err
	}
	switch _, taken := m.clientIDs[id]; {
	case id == "":
		return nil, mq.Errorf(mq.ObjectNameError, "a client id cannot be empty")
	case taken:
		return nil, mq.Errorf(mq.ObjectInUse, "another connection has that client id")
	case m.clientIDs == nil:
		m.clientIDs = clientIDs{}
	}
	m.clientIDs[id], c.handles[h] = struct{}{}, struct{}{}
	return h, nil
}
