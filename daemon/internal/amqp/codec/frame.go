package codec

import (
	"bufio"
	"encoding/binary"
)

// The protocol headers.
const (
	HeaderAMQP = "AMQP\x00\x01\x00\x00"
	HeaderSASL = "AMQP\x03\x01\x00\x00"
)

// Frame types.
const (
	TypeAMQP = 0
	TypeSASL = 1
)

const (
	// MinFrameSize is the least that a peer may give as its largest frame.
	MinFrameSize = 512
	frameHeader  = 8
)

// A Frame without a performative is a heartbeat.
//
//	+--------+---------------------+--------+-----------+-----------+--------------+---------+
//	| size 4 | offset 1 (in words) | type 1 | channel 2 | extension | performative | payload |
//	+--------+---------------------+--------+-----------+-----------+--------------+---------+
type Frame struct {
	Type       byte
	Channel    uint16
	Descriptor Descriptor
	Fields     Fields
	Payload    []byte
}

// ReadFrame reads a frame that fits in r's buffer, where it stays until the next read. An error that
// is not an *Error is r's.
func ReadFrame(r *bufio.Reader) (Frame, error) {
	b, err := r.Peek(frameHeader)
	if err != nil {
		return Frame{}, err
	}
	size, offset := int64(binary.BigEndian.Uint32(b)), 4*int64(b[4])
	switch {
	case size > int64(r.Size()):
		return Frame{}, Errorf(FramingError, "a frame has %d bytes, and the limit is %d", size, r.Size())
	case offset < frameHeader || offset > size:
		return Frame{}, Errorf(FramingError, "a frame of %d bytes has its body at byte %d", size, offset)
	}
	if b, err = r.Peek(int(size)); err != nil {
		return Frame{}, err
	}
	_, _ = r.Discard(len(b)) // they are buffered
	f := Frame{Type: b[5], Channel: binary.BigEndian.Uint16(b[6:])}
	if offset == size {
		return f, nil
	}
	performative, payload, err := Split(b[offset:])
	if err != nil {
		return Frame{}, err
	}
	f.Descriptor, f.Fields = performative.Composite()
	f.Payload = payload
	if f.Descriptor == Unknown {
		return Frame{}, Errorf(DecodeError, "a frame's body does not start with a performative")
	}
	return f, f.Fields.Err()
}

// HasFrame reports whether ReadFrame would return without reading more.
func HasFrame(r *bufio.Reader) bool {
	if r.Buffered() < frameHeader {
		return false
	}
	b, _ := r.Peek(frameHeader) // they are buffered
	return int64(binary.BigEndian.Uint32(b)) <= int64(r.Buffered())
}

// AppendFrame encodes a frame. A nil performative makes a heartbeat.
func AppendFrame(b []byte, frameType byte, channel uint16, performative any, payload ...[]byte) []byte {
	start := len(b)
	b = append(b, 0, 0, 0, 0, frameHeader/4, frameType, byte(channel>>8), byte(channel))
	if performative != nil {
		b = Append(b, performative)
	}
	for _, part := range payload {
		b = append(b, part...)
	}
	binary.BigEndian.PutUint32(b[start:], uint32(len(b)-start))
	return b
}
