package store

import "encoding/binary"

// FirstLevel is the format level of a new queue manager, whichever release makes it, so that a group
// can form from adjacent releases. Only a raise changes it.
const FirstLevel = 1

// AppendRaise encodes a rise of the format level.
func AppendRaise(b []byte, level uint64) []byte {
	return binary.AppendUvarint(appendPrefix(b, typeRaise, 0, Caller{}), level)
}
