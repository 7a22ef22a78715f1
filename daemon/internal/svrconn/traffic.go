package svrconn

import "maps"

// Traffic is what a channel has carried for the clients that it admitted.
type Traffic struct{ Calls, BytesSent, BytesReceived uint64 }

// Traffic returns that of each channel since the Server began, closed sockets included.
func (s *Server) Traffic() map[string]Traffic {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := maps.Clone(s.pastTraffic)
	for k := range s.sockets {
		k.addTraffic(all)
	}
	return all
}

// addTraffic needs the Server's mu.
func (k *socket) addTraffic(to map[string]Traffic) {
	if name := k.admittedOn; name != "" && k.unix == nil {
		t := to[name]
		to[name] = Traffic{t.Calls + k.calls.Load(), t.BytesSent + k.out.Written(), t.BytesReceived + k.received.Load()}
	}
}
