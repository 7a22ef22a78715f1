// Package record frames the caller's records, and packs them into raft entries.
//
// A frame looks the same in an entry, a kept file and a checkpoint stream. Integers are little
// endian, and the checksum is CRC-32C of all that follows it.
//
//	0        4        8                16
//	+--------+--------+----------------+----------
//	|checksum| length |      LSN       | data ...
//	+--------+--------+----------------+----------
//
// A pack is the data of one raft entry: frames with consecutive LSNs after a header.
//
//	0   1                9
//	+---+----------------+------------
//	| 1 | writer's term  | frames ...
//	+---+----------------+------------
package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

const (
	// HeaderSize is what a frame adds to its data.
	HeaderSize = 16
	// PackHeaderSize is what a pack adds to its frames.
	PackHeaderSize = 9
	// MaxData bounds the data of a record at any extent size.
	MaxData = 512 << 10

	packVersion = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrChecksum means that bytes are not the frame that was written.
var ErrChecksum = errors.New("a record fails its checksum")

// A Frame is a checked record with its header.
type Frame []byte

// LSN returns the record's number.
func (f Frame) LSN() uint64 { return binary.LittleEndian.Uint64(f[8:]) }

// Data returns the record itself.
func (f Frame) Data() []byte { return f[HeaderSize:len(f):len(f)] }

// Append adds to b the frame of the record that is the parts joined.
func Append(b []byte, lsn uint64, parts ...[]byte) []byte {
	start := len(b)
	b = append(b, 0, 0, 0, 0, 0, 0, 0, 0)
	b = binary.LittleEndian.AppendUint64(b, lsn)
	for _, part := range parts {
		b = append(b, part...)
	}
	binary.LittleEndian.PutUint32(b[start+4:], uint32(len(b)-start-HeaderSize))
	binary.LittleEndian.PutUint32(b[start:], crc32.Checksum(b[start+4:], castagnoli))
	return b
}

// Parse checks and returns the frame at the start of b.
func Parse(b []byte) (Frame, error) {
	if len(b) < HeaderSize {
		return nil, ErrChecksum
	}
	size := HeaderSize + int64(binary.LittleEndian.Uint32(b[4:]))
	if size > int64(len(b)) || crc32.Checksum(b[4:size], castagnoli) != binary.LittleEndian.Uint32(b) {
		return nil, ErrChecksum
	}
	return Frame(b[:size]), nil
}

// Read takes the next frame from r, reusing buffer. It returns io.EOF only between frames.
func Read(r io.Reader, buffer []byte) (Frame, error) {
	buffer = slices.Grow(buffer[:0], HeaderSize)[:HeaderSize]
	if _, err := io.ReadFull(r, buffer); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(buffer[4:])
	if length > MaxData {
		return nil, ErrChecksum
	}
	buffer = slices.Grow(buffer, int(length))[:HeaderSize+length]
	if _, err := io.ReadFull(r, buffer[HeaderSize:]); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return Parse(buffer)
}

// NewPack starts a pack for the writer of a term, with room for capacity bytes of frames.
func NewPack(term uint64, capacity int) []byte {
	pack := append(make([]byte, 0, PackHeaderSize+capacity), packVersion)
	return binary.LittleEndian.AppendUint64(pack, term)
}

// Unpack appends to frames those of a pack that raft logged in term. A pack that outlived its
// writer's term has none: another writer may have used its LSNs since.
func Unpack(frames []Frame, pack []byte, term uint64) ([]Frame, error) {
	if len(pack) < PackHeaderSize {
		return nil, ErrChecksum
	}
	if pack[0] != packVersion {
		return nil, fmt.Errorf("the log holds an entry of format %d, and this release reads format %d: upgrade this instance",
			pack[0], packVersion)
	}
	if binary.LittleEndian.Uint64(pack[1:]) != term {
		return frames, nil
	}
	for rest := pack[PackHeaderSize:]; len(rest) > 0; {
		frame, err := Parse(rest)
		if err != nil {
			return nil, err
		}
		frames, rest = append(frames, frame), rest[len(frame):]
	}
	return frames, nil
}
