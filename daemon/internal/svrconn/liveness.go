package svrconn

import (
	"fmt"
	"time"

	"github.com/troika-mq/troika/internal/wire"
)

// watchInterval is such that two quiet ticks make one wire.BeatInterval.
const watchInterval = wire.BeatInterval / 2

// socketsPerStretch keeps the heartbeats of all idle clients together at about 4,000 a second.
const socketsPerStretch = 1000

// watch is the one clock of all sockets. It runs while there are any. It takes no lock of the
// queue manager's, so heartbeats go out however busy that is.
func (s *Server) watch() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	skip := 0
	for range ticker.C {
		s.mu.Lock()
		skip = beatsToSkip(skip, len(s.sockets)-s.pending.size, s.socketsPerStretch)
		for k := range s.sockets {
			k.tick(skip)
		}
		s.watching = len(s.sockets) > 0
		idle := !s.watching
		s.mu.Unlock()
		if idle {
			return
		}
	}
}

// beatsToSkip falls only once the crowd is a tenth of a step below the mark, since all are told of each change.
func beatsToSkip(before, clients, step int) int {
	least, most := max(clients-1, 0)/step, max(clients+step/10-1, 0)/step
	return min(max(before, least), most, wire.MaxStretch-1)
}

// A pulse is what the clock remembers of a socket. Time is counted in ticks, so a pause of this
// process is not held against clients.
type pulse struct {
	partner bool // the socket is a channel between queue managers, which keeps its own time
	beats   bool // the client has asked for quick liveness
	// watched says that it also reconnects, so that dropping it by mistake costs it only a unit of work.
	watched bool
	// stretches says that it takes a wire.Stretch, and skipped is the last one's factor less one.
	stretches bool
	skipped   int

	written, received uint64
	mute              time.Duration // since anything was written
	deaf              time.Duration // since anything was received
	asked             bool          // a heartbeat request is unanswered
	unconnected       time.Duration // without a connected conversation
	leaving           time.Duration // since it was dismissed
}

// silenceLimit is how long a client may be silent on a channel with this heartbeat interval.
func silenceLimit(heartbeat time.Duration) time.Duration {
	return heartbeat + min(heartbeat, time.Minute)
}

// tick is told how many heartbeats in a row the crowd is to go without. It needs the Server's mu.
func (k *socket) tick(skip int) {
	p := &k.pulse
	if p.partner {
		return
	}
	p.mute += watchInterval
	p.deaf += watchInterval
	if written := k.out.Written(); written != p.written {
		p.written, p.mute = written, 0
		if k.out.Backlog() > 0 && !p.asked {
			p.deaf = 0 // it is taking in a long transfer, behind which a request would wait
		}
	}
	stalled := p.mute > 0 && k.out.Backlog() > 0
	if received := k.received.Load(); received != p.received || !k.reading.Load() && !stalled {
		p.received, p.deaf, p.asked = received, 0, false
	}
	if stalled {
		k.out.Kick() // answers may be waiting behind a slow call
	} else if p.beats && (p.mute > time.Duration(p.skipped)*wire.BeatInterval || p.stretches && skip != p.skipped) {
		k.heartbeat(0, skip)
	}
	if len(k.connected) == 0 {
		if p.unconnected += watchInterval; p.unconnected > k.server.handshakeTimeout {
			k.abort(fmt.Errorf("the client did not connect within %v", k.server.handshakeTimeout))
		}
		return
	}
	p.unconnected = 0
	if k.dismissed {
		if p.leaving += watchInterval; p.leaving > leaveTimeout {
			k.abort(nil)
		}
	}
	heartbeat := k.channel.heartbeat
	if most := k.server.watchedHeartbeat; p.watched && (heartbeat == 0 || heartbeat > most) {
		heartbeat = most
	}
	switch {
	case heartbeat == 0:
	case p.deaf > silenceLimit(heartbeat):
		k.abort(fmt.Errorf("the client was silent for %v, though the heartbeat interval is %v", silenceLimit(heartbeat), heartbeat))
	case p.deaf >= heartbeat && !p.asked:
		p.asked = true
		k.heartbeat(wire.FlagConfirm, p.skipped)
	}
}

// heartbeat needs the Server's mu.
func (k *socket) heartbeat(flags wire.Flags, skip int) {
	h := k.control
	h.Type, h.Flags = wire.TypeHeartbeat, flags
	if out := k.out.Begin(h); k.pulse.stretches && skip != k.pulse.skipped {
		k.pulse.skipped = skip
		(&wire.Stretch{Factor: uint32(skip + 1)}).Code(out)
	}
	k.out.End(nil)
	k.out.Kick()
}
