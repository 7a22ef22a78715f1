package pki

import (
	"crypto/x509"
	"net"
	"sync"
	"sync/atomic"
)

// A Holder holds the credential in use. Handshakes read it while it is reloaded.
type Holder struct {
	reloading sync.Mutex
	current   atomic.Pointer[Credential]
	watches   sync.Map // whose keys are *watch
}

// A watch is an open connection whose peer's certificate may yet be revoked.
type watch struct {
	chain []*x509.Certificate
	end   func(cause error)
}

// Credential returns the one in use, or nil before the first has been loaded.
func (h *Holder) Credential() *Credential { return h.current.Load() }

// Reload loads a credential and, if accept is nil or agrees, puts it to use and ends the connections that it
// revokes. After an error the old one stays.
func (h *Holder) Reload(s Settings, accept func(*Credential) error) error {
	h.reloading.Lock()
	defer h.reloading.Unlock()
	c, err := Load(s)
	if err == nil && accept != nil {
		err = accept(c)
	}
	if err != nil {
		return err
	}
	c.holder = h
	h.current.Store(c)
	for w := range h.watches.Range {
		h.check(w.(*watch))
	}
	return nil
}

func (h *Holder) check(w *watch) {
	if err := h.Credential().revocations.check(w.chain); err != nil {
		if _, open := h.watches.LoadAndDelete(w); open {
			w.end(err)
		}
	}
}

// OnRevoked calls end if a credential that replaces this one revokes a chain, until stop is called. End must not block.
func (c *Credential) OnRevoked(chain []*x509.Certificate, end func(cause error)) (stop func()) {
	h, w := c.holder, &watch{chain, end}
	if h == nil || len(chain) == 0 {
		return func() {}
	}
	if h.watches.Store(w, nil); h.Credential() != c { // it was replaced during the handshake
		h.check(w)
	}
	return func() { h.watches.Delete(w) }
}

// CloseOnRevocation returns a connection that is closed if its peer's chain is revoked.
func (c *Credential) CloseOnRevocation(conn net.Conn, chain []*x509.Certificate) net.Conn {
	return watchedConn{conn, c.OnRevoked(chain, func(error) { _ = conn.Close() })}
}

type watchedConn struct {
	net.Conn
	stop func()
}

func (c watchedConn) Close() error {
	c.stop()
	return c.Conn.Close()
}
