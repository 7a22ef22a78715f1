package repository

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
)

// An Update carries records of one cluster from one repository to another. It travels as JSON:
//
//	{"level":1, "from":QMID, "sent":time, "records":[record, ...]}
type Update struct {
	Level int    `json:"level"`
	From  string `json:"from"`
	// Sent lets the receiver put each record's age on its own clock.
	Sent    time.Time `json:"sent"`
	Records []Record  `json:"records"`
}

const (
	level = 1
	// updateSize is what an update's records may take, so that it passes the lowest MAXMSGL of a
	// queue manager.
	updateSize = 28 << 10
	// MaxUpdate is the longest update that is read.
	MaxUpdate = 1 << 20
)

// Encode returns the update as a message's body.
func (u *Update) Encode() []byte { return encode(u) }

func encode(v any) []byte {
	b, _ := json.Marshal(v) // fails only for a time outside the years 0 to 9999, which Receive keeps out
	return b
}

// DecodeUpdate reads and checks what Encode wrote.
func DecodeUpdate(b []byte) (*Update, error) {
	if len(b) > MaxUpdate {
		return nil, fmt.Errorf("the update has %d bytes, and the limit is %d", len(b), MaxUpdate)
	}
	var u Update
	if err := json.Unmarshal(b, &u); err != nil {
		return nil, fmt.Errorf("the update is malformed: %w", err)
	}
	if u.Level != level {
		return nil, fmt.Errorf("the update has level %d, and this release reads level %d", u.Level, level)
	}
	for i := range u.Records {
		if err := u.Records[i].check(); err != nil {
			return nil, err
		}
	}
	return &u, nil
}

// StoredType is the type of the objects that hold records in the log. MQSC neither sets nor shows one.
const StoredType catalog.Type = "CLUSREC"

const storedAttr = "record"

// Stored returns the key of the object that holds the record.
func (k Key) Stored() catalog.Key {
	return StoredType.Key(strings.Join([]string{strconv.Itoa(int(k.Kind)), k.Cluster, k.QMID, k.Name}, "\n"))
}

// Object returns the record as it is stored.
func (r *Record) Object() *catalog.Object {
	return catalog.New(StoredType, r.Stored().Name).With(storedAttr, string(encode(r)))
}

// FromObject reads what Object wrote.
func FromObject(o *catalog.Object) (*Record, error) {
	var r Record
	if err := json.Unmarshal([]byte(o.Text(storedAttr)), &r); err != nil {
		return nil, fmt.Errorf("cluster record %q is malformed: %w", o.Name(), err)
	}
	return &r, nil
}
