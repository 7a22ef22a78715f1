//go:build tshark

package tshark

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"
)

// A recorder relays one connection and writes it down as a pcap of raw IP packets, as if the client
// had used port 50000 and the server 1414.
type recorder struct {
	mu       sync.Mutex
	pcap     []byte
	packets  uint32
	sequence [2]uint32 // by direction
	relays   sync.WaitGroup
}

const (
	fromClient = 0
	fromServer = 1
)

// record returns the port that leads to the server.
func record(t *testing.T, server string) (*recorder, int) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	r := &recorder{sequence: [2]uint32{1, 1}}
	const magic, version, snapshot, rawIP = 0xA1B2C3D4, 2 | 4<<16, 65535, 101
	r.words(magic, version, 0, 0, snapshot, rawIP)
	r.relays.Go(func() {
		near, err := l.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", server)
		if err != nil {
			near.Close()
			return
		}
		r.relays.Go(func() { r.relay(fromServer, far, near) })
		r.relay(fromClient, near, far)
	})
	return r, l.Addr().(*net.TCPAddr).Port
}

func (r *recorder) words(words ...uint32) {
	for _, word := range words {
		r.pcap = binary.LittleEndian.AppendUint32(r.pcap, word)
	}
}

func (r *recorder) relay(direction int, from io.Reader, to io.WriteCloser) {
	defer to.Close()
	buf := make([]byte, 16<<10)
	for {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		r.packet(direction, buf[:n])
		if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}

func (r *recorder) packet(direction int, data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ports := [2]uint16{50000, 1414}
	p := binary.BigEndian.AppendUint16([]byte{0x45, 0}, uint16(40+len(data)))
	p = append(p, 0, 0, 0x40, 0, 64, 6, 0, 0, 127, 0, 0, 1, 127, 0, 0, 1)
	p = binary.BigEndian.AppendUint16(p, ports[direction])
	p = binary.BigEndian.AppendUint16(p, ports[1-direction])
	p = binary.BigEndian.AppendUint32(p, r.sequence[direction])
	p = binary.BigEndian.AppendUint32(p, r.sequence[1-direction])
	p = append(append(p, 5<<4, 0x18, 0xFF, 0xFF, 0, 0, 0, 0), data...)
	r.sequence[direction] += uint32(len(data))
	r.packets++
	r.words(r.packets, 0, uint32(len(p)), uint32(len(p)))
	r.pcap = append(r.pcap, p...)
}

// finish waits for the connection to end, and returns the pcap.
func (r *recorder) finish() []byte {
	r.relays.Wait()
	return r.pcap
}
