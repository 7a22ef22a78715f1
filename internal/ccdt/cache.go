package ccdt

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"
)

const (
	maxCaches = 64
	// serverTimeout is how long a new connection waits for a web server if it has an earlier table.
	serverTimeout = time.Second
	// refreshTimeout is how long a reconnection waits to learn of a change.
	refreshTimeout = 100 * time.Millisecond
)

// A Table is one version of a table. It does not change.
type Table struct {
	Channels []Channel
	sum      [sha256.Size]byte
}

// A Cache holds the last good version of the table at one location, and has one fetch under way at most.
type Cache struct {
	location string

	mu    sync.Mutex
	good  *Table
	fetch *fetch
}

type fetch struct {
	started time.Time
	done    chan struct{}
	err     error
}

var caches = struct {
	sync.Mutex
	byLocation map[string]*Cache
}{byLocation: map[string]*Cache{}}

// CacheOf returns the process's cache for a location.
func CacheOf(location string) *Cache {
	caches.Lock()
	defer caches.Unlock()
	if caches.byLocation[location] == nil {
		if len(caches.byLocation) >= maxCaches {
			clear(caches.byLocation) // Those in use live on with their users.
		}
		caches.byLocation[location] = &Cache{location: location}
	}
	return caches.byLocation[location]
}

// Load reads the table for a new connection. The last good version stands in only for a web server
// that is down or slow, so that a faulty table is noticed.
func (c *Cache) Load(ctx context.Context) (*Table, error) {
	r := c.read()
	var slow <-chan time.Time
	if scheme := schemeOf(c.location); c.last() != nil && (scheme == "http" || scheme == "https") {
		slow = time.After(time.Until(r.started.Add(serverTimeout)))
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-slow:
	case <-r.done:
		if r.err != nil && (c.last() == nil || !errors.Is(r.err, ErrUnreachable)) {
			return nil, r.err
		}
	}
	return c.last(), nil
}

// Refresh reads the table for a reconnection, which nothing may hold up or fail. It returns the
// last good version, the same pointer for the same content. Load must have succeeded before.
func (c *Cache) Refresh() *Table {
	r := c.read()
	select {
	case <-r.done:
	case <-time.After(time.Until(r.started.Add(refreshTimeout))):
	}
	return c.last()
}

func (c *Cache) last() *Table {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.good
}

// read starts a fetch or joins the one under way. It serves many callers, so only fetchTimeout ends it.
func (c *Cache) read() *fetch {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fetch != nil {
		return c.fetch
	}
	r, table := &fetch{started: time.Now(), done: make(chan struct{})}, c.good
	c.fetch = r
	go func() {
		defer close(r.done)
		table, r.err = c.next(table)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.good, c.fetch = table, nil
	}()
	return r
}

// next returns old unless there is a new and good version.
func (c *Cache) next(old *Table) (*Table, error) {
	data, err := Fetch(context.Background(), c.location)
	sum := sha256.Sum256(data)
	if err != nil || old != nil && old.sum == sum {
		return old, err
	}
	channels, err := Read(c.location, data)
	if err != nil {
		return old, err
	}
	return &Table{channels, sum}, nil
}
