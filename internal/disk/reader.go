package disk

import "sync"

// maxOpen bounds the files that a Reader holds open.
const maxOpen = 64

// A Reader reads from many files, and keeps the latest few open. It is safe for concurrent use.
type Reader struct {
	fs    FS
	mu    sync.Mutex
	open  map[string]*handle
	clock uint64
}

type handle struct {
	file File
	// users counts the reads in progress, and one more while the handle is in the table.
	users    int
	lastUsed uint64
	lent     bool
}

// NewReader returns a Reader with no file open.
func NewReader(fs FS) *Reader { return &Reader{fs: fs, open: map[string]*handle{}} }

// ReadAt fills p from a file. A missing, short or unreadable file is a Damage.
func (r *Reader) ReadAt(path string, p []byte, offset int64) error {
	h, err := r.acquire(path)
	if err != nil {
		return ReadFailure(path, offset, err)
	}
	_, err = h.file.ReadAt(p, offset)
	r.mu.Lock()
	h.release()
	r.mu.Unlock()
	return ReadFailure(path, offset, err)
}

// Adopt makes reads of path use file until Forget closes it. A file that is written past the page
// cache must be read the same way.
func (r *Reader) Adopt(path string, file File) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget(path)
	r.open[path] = &handle{file: file, users: 1, lent: true}
}

// Forget closes a file once no read is using it.
func (r *Reader) Forget(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget(path)
}

// Close forgets every file.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for path := range r.open {
		r.forget(path)
	}
}

func (r *Reader) forget(path string) {
	if h := r.open[path]; h != nil {
		delete(r.open, path)
		h.release()
	}
}

func (r *Reader) acquire(path string) (*handle, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.open[path]
	if h == nil {
		file, err := r.fs.Open(path, Read)
		if err != nil {
			return nil, err
		}
		if len(r.open) >= maxOpen {
			r.forget(r.leastUsed())
		}
		h = &handle{file: file, users: 1}
		r.open[path] = h
	}
	r.clock++
	h.lastUsed = r.clock
	h.users++
	return h, nil
}

func (r *Reader) leastUsed() string {
	oldest, at := "", r.clock+1
	for path, h := range r.open {
		if !h.lent && h.lastUsed < at {
			oldest, at = path, h.lastUsed
		}
	}
	return oldest
}

func (h *handle) release() {
	h.users--
	if h.users == 0 {
		_ = h.file.Close() // whatever was written has been synced
	}
}
