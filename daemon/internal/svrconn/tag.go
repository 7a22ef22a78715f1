package svrconn

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/troika-mq/troika/internal/wire"
)

// A generated connection tag is this, 16 hex digits, the queue manager's id and the application's name.
const tagPrefix = "MQCT"

// settleTag decides which application instance a connection belongs to, unless its Hello has. IBM's JMS
// client has a tag generated for a Connection, and presents that for each Session.
func (v *conversation) settleTag(request *wire.Connect) {
	switch {
	case v.has(wire.FeatureSession) && v.tag != [16]byte{}:
	case request.Tag != wire.Tag{}:
		v.tag = instanceOf(&request.Tag)
	default: // it is an instance by itself, so far
		v.tag = [16]byte{}
		copy(v.tag[:], request.ConnectionID[16:])
		if request.Options&wire.ConnectGenerateTag != 0 {
			copy(request.Tag[:], fmt.Sprintf("%s%X%s%s", tagPrefix, v.tag[:8], v.socket.tenure.qm.ID(), v.appName))
		}
	}
}

// instanceOf returns the digits of a generated tag, and the digest of one that an application made up.
func instanceOf(tag *wire.Tag) (instance [16]byte) {
	if rest, generated := bytes.CutPrefix(tag[:], []byte(tagPrefix)); generated {
		if _, err := hex.Decode(instance[:], rest[:16]); err == nil && instance != [16]byte{} {
			return instance
		}
	}
	digest := sha256.Sum256(tag[:])
	return [16]byte(digest[:])
}
