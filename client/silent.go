package client

import (
	"sync"
	"time"
)

// silent holds the addresses that a search has lately waited for in vain. They are still tried, but
// nobody waits for them.
var silent = addressSet{until: map[string]time.Time{}}

const (
	silentFor = 30 * time.Second
	maxSilent = 1024
)

type addressSet struct {
	mu    sync.Mutex
	until map[string]time.Time
}

func (a *addressSet) add(address string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.until) >= maxSilent {
		clear(a.until)
	}
	a.until[address] = time.Now().Add(silentFor)
}

func (a *addressSet) has(address string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Now().Before(a.until[address])
}

// remove is for an address that has answered.
func (a *addressSet) remove(address string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.until, address)
}
