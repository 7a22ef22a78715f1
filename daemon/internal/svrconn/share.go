package svrconn

// The limits on sockets and on warnings are the instance's, so its other ports share them.

// Borrow takes the place of one socket, if there is one, until Return.
func (s *Server) Borrow() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sockets) >= s.maxSockets {
		return false
	}
	s.maxSockets--
	return true
}

// Return gives back what Borrow has taken.
func (s *Server) Return() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxSockets++
}

// Warn logs what a client has caused, unless there is a flood of it.
func (s *Server) Warn(message string, attributes ...any) { s.refusals.warn(message, attributes...) }
