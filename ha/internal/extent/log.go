// Package extent keeps raft's entries in prewritten, recycled files of one size.
//
// Its invariants: Append returns only after a sync; a batch starts on a fresh block, so no write
// touches a block that holds an earlier one; one batch is synced before the next is begun, so only
// the very last can be torn; every read checks a checksum; and after a failed write or sync the log
// takes nothing more, unless the cause was a lack of space and writing the batch again succeeds.
package extent

import (
	"errors"
	"fmt"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/internal/disk"
)

var (
	// ErrNotFound means that an index lies outside the log.
	ErrNotFound = errors.New("no such entry in the log")
	// ErrFull means that the disk has no room for another extent. The log is unharmed.
	ErrFull = errors.New("no room for another log extent")
)

// maxBatch bounds one write, and with it the write buffer.
const maxBatch = 1 << 20

// A Position names an entry the way elections compare logs.
type Position struct{ Term, Index uint64 }

// Before reports whether a log ending at p is less up to date than one ending at q.
func (p Position) Before(q Position) bool {
	return p.Term < q.Term || p.Term == q.Term && p.Index < q.Index
}

// An Entry is one raft entry.
type Entry struct {
	Index, Term uint64
	Type        uint8
	Data        []byte
}

// A Place is where the data of an entry lies.
type Place struct {
	Extent uint64
	Offset uint32
}

// A Start says where the log begins: in which extent, with which batch, and after which entry.
type Start struct {
	Extent, Sequence uint64
	Base             Position
}

type placed struct {
	extent, term   uint64
	offset, length uint32
	kind           uint8
}

// Log is the sequence of entries. It is safe for concurrent use.
type Log struct {
	*Files
	recent recent
	// busySince is when the write in progress began, in nanoseconds after born, or zero.
	busySince atomic.Int64
	born      time.Time

	writeMu  sync.Mutex
	file     disk.File
	salt     uint64
	block    int
	sequence uint64
	buffer   []byte
	sealed   bool
	failed   error

	// mu guards what readers see. The writer changes it holding both locks.
	mu      sync.RWMutex
	start   Start
	entries []placed
	head    Place
	// sequences holds the number of the first batch of each extent from the start to the head.
	sequences []uint64
}

// MaxEntry returns the most data that one entry may hold in extents of a given size. A quarter of
// an extent at most is then wasted at its end.
func MaxEntry(pages int) int {
	return min(pages*disk.PageSize/4, maxBatch) - 2*markerSize - entryHeaderSize
}

// beginWrite takes the writer's lock. Whoever holds it counts as Busy, since entries wait behind it.
func (l *Log) beginWrite() {
	l.writeMu.Lock()
	l.busySince.Store(int64(time.Since(l.born)))
}

func (l *Log) endWrite() {
	l.busySince.Store(0)
	l.writeMu.Unlock()
}

// Append makes entries durable. They replace whatever the log holds from the first one's index on.
// The log keeps their data, which must not change.
func (l *Log) Append(entries []Entry) error {
	l.beginWrite()
	defer l.endWrite()
	l.mu.RLock()
	base, last := l.start.Base.Index, l.last().Index
	l.mu.RUnlock()
	for i, e := range entries {
		if e.Index != entries[0].Index+uint64(i) || entries[0].Index <= base || entries[0].Index > last+1 {
			return fmt.Errorf("entry %d does not follow the log, which runs from %d to %d", e.Index, base+1, last)
		}
		if len(e.Data) > MaxEntry(l.pages) {
			return fmt.Errorf("entry %d has %d bytes, and extents of %d pages allow %d", e.Index, len(e.Data), l.pages,
				MaxEntry(l.pages))
		}
	}
	for len(entries) > 0 {
		count, length := l.fitting(entries)
		var err error
		if count == 0 {
			err = l.moveTo(l.head.Extent + 1)
		} else {
			err = l.write(marker{first: entries[0].Index}, entries[:count], length)
		}
		if err != nil {
			return err
		}
		entries = entries[count:]
	}
	return nil
}

// Seal follows the last batch with an empty one, so that damage to it cannot pass for a torn
// write. It also lets go of the memory that only a busy log needs.
func (l *Log) Seal() error {
	l.beginWrite()
	defer l.endWrite()
	if l.sealed {
		return nil
	}
	if l.room() < l.block {
		if err := l.moveTo(l.head.Extent + 1); err != nil {
			return err
		}
	}
	last := l.Last()
	err := l.write(marker{first: last.Index + 1, lastTerm: last.Term}, nil, 0)
	l.buffer = nil
	return err
}

// room returns the bytes in the head's whole blocks that are still free.
func (l *Log) room() int { return l.Size() - l.Size()%l.block - int(l.head.Offset) }

// Fits reports whether an entry of so many bytes goes into the extents that are ready.
func (l *Log) Fits(length int) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.head.Extent < l.Newest() || batchSize(entryHeaderSize+length, l.block) <= l.room()
}

// fitting returns how many of the entries go in the next batch, and their encoded length.
func (l *Log) fitting(entries []Entry) (count, length int) {
	limit := min(l.room(), maxBatch)
	for _, e := range entries {
		next := length + entryHeaderSize + len(e.Data)
		if batchSize(next, l.block) > limit {
			break
		}
		count, length = count+1, next
	}
	return count, length
}

func (l *Log) write(m marker, entries []Entry, length int) error {
	if l.failed != nil {
		return l.failed
	}
	size := batchSize(length, l.block)
	if len(l.buffer) < size {
		l.buffer = disk.Aligned(min(2*size, maxBatch))
	}
	m.salt, m.sequence = l.salt, l.sequence
	encodeBatch(l.buffer[:size], m, entries)
	began := time.Now()
	err := l.writeAtHead(l.buffer[:size])
	// A copy-on-write file system needs space even to overwrite. All of the batch is written again.
	for disk.IsFull(err) && l.MakeRoom != nil && l.MakeRoom() {
		err = l.writeAtHead(l.buffer[:size])
	}
	if err != nil {
		// The kernel may have dropped the pages, so a later sync could report a false success.
		l.failed = fmt.Errorf("writing the log: %w", err)
		return l.failed
	}
	if l.Synced != nil {
		l.Synced(time.Since(began))
	}
	l.sequence++
	l.sealed = len(entries) == 0
	l.recent.add(l.head, entries)
	l.mu.Lock()
	l.index(l.head, m.first, entries)
	l.head.Offset += uint32(size)
	l.mu.Unlock()
	return nil
}

func (l *Log) writeAtHead(batch []byte) error {
	if _, err := l.file.WriteAt(batch, int64(l.head.Offset)); err != nil {
		return err
	}
	return l.file.Sync()
}

// index notes where the entries of the batch at a place lie.
func (l *Log) index(batch Place, first uint64, entries []Entry) {
	l.entries = l.entries[:first-l.start.Base.Index-1]
	for e, at := range places(batch, entries) {
		l.entries = append(l.entries, placed{at.Extent, e.Term, at.Offset, uint32(len(e.Data)), e.Type})
	}
}

// places yields each entry of the batch at a place with the place of its data.
func places(batch Place, entries []Entry) func(yield func(Entry, Place) bool) {
	return func(yield func(Entry, Place) bool) {
		at := Place{batch.Extent, batch.Offset + markerSize}
		for _, e := range entries {
			at.Offset += entryHeaderSize
			if !yield(e, at) {
				return
			}
			at.Offset += uint32(len(e.Data))
		}
	}
}

// moveTo makes an empty extent the head.
func (l *Log) moveTo(number uint64) error {
	if err := l.Prepare(number); err != nil {
		return err
	}
	return l.openHead(Place{number, disk.PageSize})
}

func (l *Log) openHead(head Place) error {
	h, err := l.readHeader(head.Extent)
	if err != nil {
		return err
	}
	file, err := l.fs.Open(l.Path(head.Extent), disk.Commit)
	if err != nil {
		return disk.ReadFailure(l.Path(head.Extent), -1, err)
	}
	l.reader.Forget(l.Path(l.head.Extent))
	l.reader.Adopt(l.Path(head.Extent), file)
	l.file, l.salt = file, h.salt
	head.Offset = max(head.Offset, uint32(h.block))
	l.mu.Lock()
	l.block = h.block
	l.advance(head)
	l.mu.Unlock()
	return nil
}

// advance moves the head, which may enter the next extent before the batch of l.sequence.
func (l *Log) advance(head Place) {
	if head.Extent == l.start.Extent+uint64(len(l.sequences)) {
		l.sequences = append(l.sequences, l.sequence)
	}
	l.head = head
}

// Restart empties the log and begins it again in a later extent. The log stays as it is unless
// record, which must make the new start durable, succeeds.
func (l *Log) Restart(base Position, record func(Start) error) error {
	l.beginWrite()
	defer l.endWrite()
	start := Start{l.head.Extent + 1, l.sequence, base}
	if err := l.Prepare(start.Extent); err != nil {
		return err
	}
	if err := record(start); err != nil {
		return err
	}
	l.mu.Lock()
	l.start, l.entries, l.sequences = start, nil, []uint64{start.Sequence}
	l.mu.Unlock()
	l.sealed = true
	if err := l.moveTo(start.Extent); err != nil {
		l.failed = err
	}
	return l.failed
}

// StartAt returns the start that the log would have without the extents before number, which lies
// between the start and the head.
func (l *Log) StartAt(number uint64) Start {
	l.mu.RLock()
	defer l.mu.RUnlock()
	start := Start{number, l.sequences[number-l.start.Extent], l.start.Base}
	if before := sort.Search(len(l.entries), func(i int) bool { return l.entries[i].extent >= number }); before > 0 {
		start.Base = Position{l.entries[before-1].term, l.start.Base.Index + uint64(before)}
	}
	return start
}

// Trim moves the start forward to one from StartAt, which the caller has made durable.
func (l *Log) Trim(start Start) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = l.entries[start.Base.Index-l.start.Base.Index:]
	l.sequences = l.sequences[start.Extent-l.start.Extent:]
	l.start = start
}

// Get returns an entry.
func (l *Log) Get(index uint64) (Entry, error) {
	p, ok := l.find(index)
	if !ok {
		return Entry{}, ErrNotFound
	}
	if data := l.recent.find(Place{p.extent, p.offset}, int(p.length)); data != nil {
		return Entry{index, p.term, p.kind, data}, nil
	}
	b := make([]byte, entryHeaderSize+p.length)
	offset := int64(p.offset) - entryHeaderSize
	err := l.reader.ReadAt(l.Path(p.extent), b, offset)
	if _, ok := l.find(index); !ok {
		return Entry{}, ErrNotFound // trimmed meanwhile, and the file may have been recycled
	}
	if err != nil {
		return Entry{}, err
	}
	e, ok := decodeEntry(b)
	if !ok || e.Term != p.term {
		return Entry{}, &disk.Damage{
			Path: l.Path(p.extent), Offset: offset, Cause: fmt.Sprintf("entry %d fails its checksum", index),
		}
	}
	e.Index = index
	return e, nil
}

func (l *Log) find(index uint64) (placed, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if index <= l.start.Base.Index || index > l.last().Index {
		return placed{}, false
	}
	return l.entries[index-l.start.Base.Index-1], true
}

// Locate returns an entry's term and the place of its data.
func (l *Log) Locate(index uint64) (term uint64, at Place, ok bool) {
	p, ok := l.find(index)
	return p.term, Place{p.extent, p.offset}, ok
}

// Recent returns length bytes at a place if they are still in memory, and otherwise nil.
func (l *Log) Recent(at Place, length int) []byte { return l.recent.find(at, length) }

// DropCache forgets the entries that are held in memory.
func (l *Log) DropCache() { l.recent.clear() }

// Last returns the position of the last entry, which is the base while the log is empty.
func (l *Log) Last() Position {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.last()
}

func (l *Log) last() Position {
	if len(l.entries) == 0 {
		return l.start.Base
	}
	return Position{l.entries[len(l.entries)-1].term, l.start.Base.Index + uint64(len(l.entries))}
}

// Bounds returns where the log starts, and where the next batch goes.
func (l *Log) Bounds() (Start, Place) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.start, l.head
}

// BytesAfter returns how much log follows an entry, or all of it if the entry is gone.
func (l *Log) BytesAfter(index uint64) int64 {
	l.mu.RLock()
	defer l.mu.RUnlock()
	index = max(index, l.start.Base.Index)
	if index >= l.last().Index {
		return 0
	}
	next := l.entries[index-l.start.Base.Index]
	return int64(l.head.Extent-next.extent)*int64(l.Size()) + int64(l.head.Offset) - int64(next.offset)
}

// Busy returns for how long the write in progress has been waiting for the disk.
func (l *Log) Busy() time.Duration {
	since := l.busySince.Load()
	if since == 0 {
		return 0
	}
	return time.Since(l.born) - time.Duration(since)
}
