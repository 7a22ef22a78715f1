//go:build samples

package captures

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
)

var be, le = binary.BigEndian, binary.LittleEndian

// A segment is one of the channel protocol, with its header.
type segment []byte

// The segment types that need more than to be sent or compared.
const (
	typeID           = 0x01
	typeSocketAction = 0x0C
	typeAsyncMessage = 0x0D
	typeConnect      = 0x81
	typeConnected    = 0x91
	typePut          = 0x86
	typePutDone      = 0x96
	typeInquired     = 0x99
	typeSPIDone      = 0x9C
)

// start returns the offset of the body.
func (s segment) start() int {
	if s[3] == 'M' {
		return 36
	}
	return 28
}

func (s segment) body() []byte { return s[s.start():] }
func (s segment) kind() byte   { return s[s.start()-19] }

// word reads the body. All that we read in it is little-endian.
func (s segment) word(offset int) int { return int(int32(le.Uint32(s.body()[offset:]))) }

// A step is a segment in a capture.
type step struct {
	segment
	frame      int
	port       uint16 // the client's
	fromServer bool
}

// readCapture returns the segments of a pcap file in their order. Repeated packets are dropped.
func readCapture(t *testing.T, name string) (steps []step) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("TROIKA_SAMPLES"), "reference", "captures", name))
	if err != nil {
		t.Fatalf("TROIKA_SAMPLES must hold reference/captures: %v", err)
	}
	link, known := map[uint32]int{1: 14, 113: 16}[le.Uint32(data[20:])] // Ethernet, and Linux's "any"
	if le.Uint32(data) != 0xA1B2C3D4 || !known {
		t.Fatalf("%s is not a pcap file of a kind that this test reads", name)
	}
	type flow struct {
		next   uint32
		unread []byte
	}
	flows := map[[2]uint16]*flow{}
	for frame, rest := 1, data[24:]; len(rest) > 0; frame++ {
		end := 16 + le.Uint32(rest[8:])
		ip := rest[16+link : end]
		if rest = rest[end:]; ip[0]>>4 != 4 || ip[9] != 6 {
			continue
		}
		tcp := ip[ip[0]&15*4 : be.Uint16(ip[2:])]
		from, to, sequence, payload := be.Uint16(tcp), be.Uint16(tcp[2:]), be.Uint32(tcp[4:]), tcp[tcp[12]>>4*4:]
		f := flows[[2]uint16{from, to}]
		if len(payload) == 0 || f != nil && int32(sequence-f.next) < 0 {
			continue
		}
		if f == nil || sequence != f.next { // the one gap in the captures lies between segments
			f = &flow{}
			flows[[2]uint16{from, to}] = f
		}
		f.next, f.unread = sequence+uint32(len(payload)), append(f.unread, payload...)
		for len(f.unread) >= 8 && len(f.unread) >= int(be.Uint32(f.unread[4:])) {
			length := be.Uint32(f.unread[4:])
			s := step{segment: f.unread[:length:length], frame: frame, port: from, fromServer: from == 1414}
			if s.fromServer {
				s.port = to
			}
			steps, f.unread = append(steps, s), f.unread[length:]
		}
	}
	return steps
}
