package storage

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/ha/internal/meta"
)

// The keys of the metadata. All values but the format and the kept lists are JSON.
const (
	formatKey     = "format"
	identityKey   = "identity"
	electionKey   = "election"
	checkpointKey = "checkpoint"
	historyKey    = "history"
	keptKeyPrefix = "kept/"

	formatVersion = "1"
)

// foundingIndex is the index of a new group's first checkpoint. It is not 1, because raft would
// send a joining instance entry 1 instead of that checkpoint.
const foundingIndex = 2

// Identity says whose storage this is.
type Identity struct {
	QueueManager string
	Instance     string
	// Disk is chosen at random when the storage is created. Guard DiskIdentity: an instance that has
	// lost its storage, and with it its votes and entries, must be a new server to raft.
	Disk        string
	ExtentPages int
	// Group is the queue manager's id, and empty while the instance is blank.
	Group string `json:",omitempty"`
	// Epoch rises when a group is forced to go on from one survivor.
	Epoch uint64 `json:",omitempty"`
	// Founders holds the ids that the group was founded with, on those instances.
	Founders []string `json:",omitempty"`
	// Doubt is the last entry of a torn batch. The instance may have confirmed entries up to there.
	Doubt *extent.Position `json:",omitempty"`
}

// ID returns the instance's id in raft.
func (i Identity) ID() string { return i.Instance + "#" + i.Disk }

// RandomID returns so many random bytes in hexadecimal.
func RandomID(bytes int) string {
	b := make([]byte, bytes)
	_, _ = rand.Read(b) // never fails
	return hex.EncodeToString(b)
}

// election is raft's stored term and vote.
type election struct {
	Term     uint64
	VoteTerm uint64 `json:",omitempty"`
	Vote     string `json:",omitempty"`
}

// Identity returns the identity.
func (s *Storage) Identity() Identity {
	s.stateMu.Lock()
	defer s.stateMu.Unlock()
	return s.identity
}

// ChangeIdentity stores a change of the identity.
func (s *Storage) ChangeIdentity(change func(*Identity)) error {
	return s.update(meta.Values{}, func(identity *Identity, _ *election) { change(identity) })
}

// update stores values together with a change of the identity and the election.
func (s *Storage) update(values meta.Values, change func(*Identity, *election)) error {
	s.stateMu.Lock()
	defer s.stateMu.Unlock()
	identity, election := s.identity, s.election
	change(&identity, &election)
	values[identityKey], values[electionKey] = mustJSON(identity), mustJSON(election)
	if err := s.db.Update(values); err != nil {
		return err
	}
	s.identity, s.election = identity, election
	return nil
}

// History returns what SetHistory had stored when the storage was opened.
func (s *Storage) History() []byte { return s.history }

// SetHistory stores the caller's account of past elections.
func (s *Storage) SetHistory(history []byte) error {
	return s.db.Update(meta.Values{historyKey: history})
}

// Found makes blank storage that of a founder of a group, in one atomic step.
func (s *Storage) Found(group string, founders []string) error {
	return s.found(group, founders, &checkpoint{})
}

// found founds a group whose state is that of a checkpoint.
func (s *Storage) found(group string, founders []string, c *checkpoint) error {
	c.Applied = extent.Position{Term: 1, Index: foundingIndex}
	c.Members, c.MembersIndex = s.options.EncodeVoters(founders), foundingIndex
	return s.install(c, func(identity *Identity, election *election) {
		identity.Group, identity.Founders, election.Term = group, founders, 1
	})
}

// Force makes this instance the only voter, in an epoch that shuts out the others. Raft must not be
// running. The epoch is stored first, so that a crash cannot leave two groups in one epoch.
func (s *Storage) Force(epoch uint64) error {
	var term uint64
	err := s.update(meta.Values{}, func(identity *Identity, election *election) {
		identity.Epoch, identity.Doubt, identity.Founders = epoch, nil, nil
		election.Term++
		term = election.Term
	})
	if err != nil {
		return err
	}
	alone := s.options.EncodeVoters([]string{s.Identity().ID()})
	return s.log.Append([]extent.Entry{{Index: s.log.Last().Index + 1, Term: term, Type: ConfigurationEntry, Data: alone}})
}

// noteTornTail records where a torn batch ended, before anything overwrites it.
func (s *Storage) noteTornTail(recovered *extent.Recovered) error {
	torn := recovered.Torn
	if torn == nil {
		return nil
	}
	s.options.Logger.Warn("The last write to the log is incomplete, as after a power cut, and is left out.",
		"file", s.files.Path(recovered.TornAt.Extent), "offset", recovered.TornAt.Offset)
	return s.ChangeIdentity(func(identity *Identity) {
		if identity.Doubt == nil || identity.Doubt.Before(*torn) {
			identity.Doubt = torn
		}
	})
}

func mustJSON(value any) []byte {
	b, err := json.Marshal(value)
	if err != nil {
		panic(err) // the types hold only numbers, strings and lists
	}
	return b
}

func decodeJSON(values meta.Values, key string, into any) error {
	if err := json.Unmarshal(values[key], into); err != nil {
		return fmt.Errorf("the %s in %s is unreadable: %w", key, metaName, err)
	}
	return nil
}
