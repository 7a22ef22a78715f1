package repository

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
)

// The life of a record, counted from when its owner published it.
const (
	day = 24 * time.Hour
	// Republish is when the owner publishes it again.
	Republish = 7 * day
	// Overdue is when the others begin to warn that it has not.
	Overdue = 8 * day
	// Lifetime is when they remove it.
	Lifetime = 90 * day

	// A withdrawn interest that comes back to life only costs needless updates.
	withdrawnInterestLifetime = time.Hour
)

// A Kind says what a record describes. Records are sent in the order of their kinds, so that a
// queue follows its host, and an interest follows its answer.
type Kind int

// The kinds.
const (
	Member   Kind = 1 + iota // a cluster-receiver channel, and the queue manager behind it
	Queue                    // an advertised queue or alias
	Interest                 // a partial repository's wish to hear of the queues of one name
)

// A Key identifies a record.
type Key struct {
	Kind    Kind   `json:"kind"`
	Cluster string `json:"cluster"`
	QMID    string `json:"qmid"` // of the owner
	Name    string `json:"name"` // of the channel or queue
}

func (k Key) compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), strings.Compare(k.Cluster, other.Cluster),
		strings.Compare(k.Name, other.Name), strings.Compare(k.QMID, other.QMID))
}

// A Record describes a channel, a queue or an interest of one queue manager. It is never changed, only replaced.
type Record struct {
	Key
	QMgr string `json:"qmgr"`
	// Version orders the records of one key. It is at least the owner's clock in microseconds, so
	// an owner that has lost its last versions does not use one twice.
	Version   int64     `json:"version"`
	Published time.Time `json:"published"` // by the clock of whoever holds the record
	Withdrawn bool      `json:"withdrawn,omitempty"`

	Full      bool `json:"full,omitempty"`      // a Member is a full repository
	Suspended bool `json:"suspended,omitempty"` // a Member is suspended
	// Type is a Queue's CLUSQT: QLOCAL, QALIAS, QREMOTE, or QMGR for a queue manager alias.
	Type string `json:"type,omitempty"`
	// Attrs holds the published attributes of the channel or queue, by their MQSC names.
	Attrs map[string]string `json:"attrs,omitempty"`
	// Answered says that a full repository has answered an Interest. Only its owner heeds it.
	Answered bool `json:"answered,omitempty"`
}

// QMgrAlias is the Type of a Queue record that stands for a queue manager.
const QMgrAlias = "QMGR"

// published lists the attributes that travel. What names a user, a key or a local address does not.
var published = map[Kind][]string{
	Member: strings.Fields(`ALTDATE ALTTIME BATCHHB BATCHINT BATCHLIM BATCHSZ CLWLPRTY CLWLRANK CLWLWGHT CONNAME CONVERT
		DESCR DISCINT HBINT KAINT LONGRTY LONGTMR MAXMSGL MRRTY MRTMR NETPRTY NPMSPEED PROPCTL SEQWRAP SHORTRTY SHORTTMR
		SSLCAUTH SSLCIPH SSLPEER TRPTYPE USEDLQ`),
	Queue: strings.Fields(`ALTDATE ALTTIME CLWLPRTY CLWLRANK DEFBIND DEFPRESP DEFPRTY DEFPSIST DESCR PUT`),
}

func (k Kind) objectType() catalog.Type {
	if k == Member {
		return catalog.ClusterReceiver
	}
	return catalog.QAlias
}

// Describe returns the record, as yet without an owner, of a cluster-receiver channel or a queue.
func Describe(cluster string, o *catalog.Object) Record {
	r := Record{Key: Key{Kind: Member, Cluster: cluster, Name: o.Name()}, Attrs: map[string]string{}}
	if o.Type().Family() == catalog.Queues {
		r.Kind, r.Type = Queue, string(o.Type())
		if o.Type() == catalog.QRemote && o.Text("RNAME") == "" {
			r.Type = QMgrAlias
		}
	}
	for _, name := range published[r.Kind] {
		if value := o.Text(name); value != "" {
			r.Attrs[name] = value
		}
	}
	return r
}

// Definition returns the published attributes as an object of a type that has them.
func (r *Record) Definition(t catalog.Type) *catalog.Object {
	values := map[string]catalog.Value{"CLUSTER": {r.Cluster}}
	for _, name := range published[r.Kind] {
		if value, ok := r.Attrs[name]; ok {
			values[name] = catalog.Value{value}
		}
	}
	return catalog.New(t, r.Name).WithAll(values)
}

func (r *Record) sameContent(other *Record) bool {
	return r.Withdrawn == other.Withdrawn && r.Full == other.Full && r.Suspended == other.Suspended &&
		r.Type == other.Type && maps.Equal(r.Attrs, other.Attrs)
}

func (r *Record) expired(now time.Time) bool {
	if r.Kind == Interest && r.Withdrawn {
		return now.Sub(r.Published) > withdrawnInterestLifetime
	}
	return now.Sub(r.Published) > Lifetime
}

const (
	maxName        = 48
	maxChannelName = 20
	maxQMID        = 128
	maxAttrs       = 128
	maxVersion     = 1 << 62
)

// check holds a record from elsewhere to the rules of MQSC. Attributes of later releases pass.
func (r *Record) check() error {
	nameLimit := maxName
	if r.Kind == Member {
		nameLimit = maxChannelName
	}
	switch {
	case r.Kind < Member || r.Kind > Interest:
		return fmt.Errorf("a record is of the unknown kind %d", r.Kind)
	case r.Version < 1 || r.Version > maxVersion:
		return fmt.Errorf("a record has version %d", r.Version)
	case r.QMID == "" || len(r.QMID) > maxQMID || strings.ContainsFunc(r.QMID, func(c rune) bool { return c < ' ' }):
		return fmt.Errorf("a record has the queue manager id %.60q", r.QMID)
	case len(r.Attrs) > maxAttrs:
		return fmt.Errorf("a record has %d attributes, and the limit is %d", len(r.Attrs), maxAttrs)
	}
	if err := cmp.Or(checkName(r.Cluster, maxName), checkName(r.QMgr, maxName), checkName(r.Name, nameLimit),
		catalog.CheckName(r.Type, maxName)); err != nil {
		return err
	}
	for _, name := range published[r.Kind] {
		if value, ok := r.Attrs[name]; ok {
			if _, err := r.Kind.objectType().Attr(name).Parse(value); err != nil {
				return fmt.Errorf("%s of %s on %s %w", name, r.Name, r.QMgr, err)
			}
		}
	}
	return nil
}

func checkName(name string, limit int) error {
	if name == "" {
		return fmt.Errorf("a record lacks a name")
	}
	if err := catalog.CheckName(name, limit); err != nil {
		return fmt.Errorf("the name %.60q %w", name, err)
	}
	return nil
}
