package storage

import (
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/raft"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/ha/internal/meta"
)

const commandEntry = uint8(raft.LogCommand)

// Raft returns the storage in the four shapes that raft asks for. Raft must be set never to take
// snapshots or to compact: the storage does both itself, because only it knows which old entries
// still hold live records. storing is shown each batch of entries before it is written.
func (s *Storage) Raft(storing func([]*raft.Log)) (raft.FSM, raft.LogStore, raft.StableStore, raft.SnapshotStore) {
	return fsm{s}, logStore{s, storing}, &stableStore{Storage: s}, snapshotStore{s}
}

// Holds reports whether the instance has the entry at a position, or a checkpoint that covers it.
func (s *Storage) Holds(at extent.Position) bool {
	term, _, ok := s.log.Locate(at.Index)
	return ok && term == at.Term || at.Index <= s.current().Applied.Index
}

type fsm struct{ *Storage }

var _ raft.ConfigurationStore = fsm{}

func (f fsm) Apply(entry *raft.Log) any {
	f.advance(extent.Position{Term: entry.Term, Index: entry.Index}, func() error {
		_, at, ok := f.log.Locate(entry.Index)
		if !ok {
			return extent.ErrNotFound
		}
		return f.applyPack(entry.Term, entry.Data, at)
	})
	return nil
}

func (f fsm) StoreConfiguration(index uint64, configuration raft.Configuration) {
	term, _, _ := f.log.Locate(index)
	f.advance(extent.Position{Term: term, Index: index}, func() error {
		f.applied.Members, f.applied.MembersIndex = raft.EncodeConfiguration(configuration), index
		return nil
	})
}

func (fsm) Snapshot() (raft.FSMSnapshot, error) { return nil, raft.ErrNothingNewToSnapshot }

// Restore has nothing left to do: closing the sink has restored the machine.
func (fsm) Restore(io.ReadCloser) error { return nil }

type logStore struct {
	*Storage
	storing func([]*raft.Log)
}

var _ raft.MonotonicLogStore = logStore{}

func (logStore) IsMonotonic() bool { return true }

func (l logStore) FirstIndex() (uint64, error) {
	if start, _ := l.log.Bounds(); l.log.Last() != start.Base {
		return start.Base.Index + 1, nil
	}
	return 0, nil
}

func (l logStore) LastIndex() (uint64, error) {
	if start, _ := l.log.Bounds(); l.log.Last() != start.Base {
		return l.log.Last().Index, nil
	}
	return 0, nil
}

func (l logStore) GetLog(index uint64, into *raft.Log) error {
	e, err := l.log.Get(index)
	if errors.Is(err, extent.ErrNotFound) {
		// Raft needs the term of the entry before the log, to check what follows it. It would send this
		// stand-in as an entry only if it knew the term of the one before that, too.
		start, _ := l.log.Bounds()
		if index != start.Base.Index || index <= 1 || index-1 == l.raftSnapshot.Load() {
			return raft.ErrLogNotFound // unwrapped, or raft never sends a checkpoint instead
		}
		e = extent.Entry{Index: index, Term: start.Base.Term, Type: uint8(raft.LogNoop)}
	} else if err != nil {
		return l.reportDamage(err)
	}
	*into = raft.Log{Index: e.Index, Term: e.Term, Type: raft.LogType(e.Type), Data: e.Data}
	return nil
}

func (l logStore) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

func (l logStore) StoreLogs(logs []*raft.Log) error {
	if err := l.termLost.Load(); err != nil {
		return *err
	}
	l.storing(logs)
	entries := make([]extent.Entry, len(logs))
	for i, e := range logs {
		entries[i] = extent.Entry{Index: e.Index, Term: e.Term, Type: uint8(e.Type), Data: e.Data}
	}
	before := l.log.Last()
	err := l.log.Append(entries)
	if _, head := l.log.Bounds(); head.Extent != l.upkeep.head.Load() || err != nil {
		l.Wake()
	}
	switch {
	case err == nil:
		return nil
	case !errors.Is(err, extent.ErrFull):
		return l.fail(err)
	case entries[0].Index <= before.Index && l.log.Last() != before:
		// The first of several batches has cut the log, and raft goes on believing in the longer one.
		return l.fail(ErrReopen)
	}
	return err
}

// DeleteRange accepts only the end of the log, and leaves it to the entries that raft stores next
// to replace it. The cut and its replacement are then one write, and a refused write cuts nothing.
func (l logStore) DeleteRange(from, to uint64) error {
	if from <= l.appliedIndex() {
		return l.fail(fmt.Errorf("raft asked to delete entries %d to %d, which have been applied", from, to))
	}
	return nil
}

// stableStore keeps raft's term and vote. Raft stores a vote's term and then its candidate; the
// two are written together.
type stableStore struct {
	*Storage
	voteTerm uint64
}

func (s *stableStore) SetUint64(key []byte, value uint64) error {
	if string(key) == "LastVoteTerm" {
		s.voteTerm = value
		return nil
	}
	if term, _ := s.GetUint64(key); term == value {
		return nil
	}
	// Raft panics if it is told of a failure. The storage has failed instead, and until raft stops it
	// stores no vote and no entry. To the others that is as if it had never heard of the term.
	if err := s.promise(func(e *election) { e.Term = value }); err != nil {
		s.termLost.Store(&err)
	}
	return nil
}

func (s *stableStore) Set(_, candidate []byte) error {
	return s.promise(func(e *election) { e.VoteTerm, e.Vote = s.voteTerm, string(candidate) })
}

func (s *stableStore) promise(change func(*election)) error {
	if err := s.update(meta.Values{}, func(_ *Identity, e *election) { change(e) }); err != nil {
		return s.fail(err)
	}
	return nil
}

func (s *stableStore) GetUint64(key []byte) (uint64, error) {
	s.stateMu.Lock()
	defer s.stateMu.Unlock()
	if string(key) == "LastVoteTerm" {
		return s.election.VoteTerm, nil
	}
	return s.election.Term, nil
}

func (s *stableStore) Get([]byte) ([]byte, error) {
	s.stateMu.Lock()
	defer s.stateMu.Unlock()
	if s.election.Vote == "" {
		return nil, nil
	}
	return []byte(s.election.Vote), nil
}

type snapshotStore struct{ *Storage }

func (c *checkpoint) snapshotMeta() *raft.SnapshotMeta {
	return &raft.SnapshotMeta{
		Version: raft.SnapshotVersionMax, ID: fmt.Sprint(c.Applied.Index), Index: c.Applied.Index, Term: c.Applied.Term,
		Configuration: raft.DecodeConfiguration(c.Members), ConfigurationIndex: c.MembersIndex,
	}
}

func (s snapshotStore) List() ([]*raft.SnapshotMeta, error) {
	if c := s.current(); c.Applied.Index > 0 {
		return []*raft.SnapshotMeta{c.snapshotMeta()}, nil
	}
	return nil, nil
}

// Open returns the newest checkpoint, whichever was listed.
func (s snapshotStore) Open(string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	export := s.Export()
	described := export.checkpoint.snapshotMeta()
	described.Size = export.Size
	return described, snapshotSource{export}, nil
}

// snapshotSource is read only by io.Copy, which calls WriteTo.
type snapshotSource struct{ *Export }

func (snapshotSource) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (s snapshotStore) Create(_ raft.SnapshotVersion, index, term uint64, members raft.Configuration, membersIndex uint64, _ raft.Transport) (raft.SnapshotSink, error) {
	return &snapshotSink{storage: s.Storage, progress: progress{
		Applied: extent.Position{Term: term, Index: index}, Members: raft.EncodeConfiguration(members), MembersIndex: membersIndex,
	}}, nil
}

// snapshotSink is written only by io.Copy, which calls ReadFrom.
type snapshotSink struct {
	storage  *Storage
	progress progress
	received *checkpoint
}

func (k *snapshotSink) ID() string { return fmt.Sprint(k.progress.Applied.Index) }

func (*snapshotSink) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (k *snapshotSink) ReadFrom(r io.Reader) (n int64, err error) {
	const unbounded = 1 << 62
	counted := &io.LimitedReader{R: r, N: unbounded}
	k.received, err = k.storage.receive(counted)
	return unbounded - counted.N, err
}

func (k *snapshotSink) Cancel() error {
	var err error
	if k.received != nil {
		for _, v := range k.received.views {
			err = errors.Join(err, k.storage.keptDir.Remove(v.Number))
		}
	}
	return err
}

func (k *snapshotSink) Close() error {
	s, c := k.storage, k.received
	k.progress.LSN = c.LSN
	c.progress = k.progress
	last := s.log.Last()
	switch err := s.install(c, func(*Identity, *election) {}); {
	case errors.Is(err, extent.ErrFull):
		return errors.Join(err, k.Cancel())
	case err != nil:
		return s.fail(err)
	case last.Index >= c.Applied.Index:
		// Raft goes on believing in the longer log, and would refuse every entry after the checkpoint.
		return s.fail(ErrReopen)
	}
	s.options.Logger.Info("This instance has taken the queue manager's state from the active instance.", "lsn", c.LSN)
	return nil
}
