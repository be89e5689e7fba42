package forge

import (
	"bytes"
	"net/http"
	"sync"
)

// generationBytes must hold one round of polls, or answers are dropped before they are used again.
const generationBytes = 8 << 20

type answer struct {
	header http.Header
	body   []byte
}

// cache holds answers in two generations. One that goes unused for a whole generation is dropped,
// which is how those about old commits leave.
type cache struct {
	mu         sync.Mutex
	young, old map[string]answer
	size       int
}

func (c *cache) get(key string) (answer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a, ok := c.young[key]; ok {
		return a, true
	}
	a, ok := c.old[key]
	if ok {
		c.add(key, a)
	}
	return a, ok
}

func (c *cache) put(key string, a answer) {
	a.body = bytes.Clone(a.body) // sheds the read buffer's spare room
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, a)
}

func (c *cache) add(key string, a answer) {
	const overhead = 2 << 10 // the key and the headers
	if c.young == nil || c.size > generationBytes {
		c.young, c.old, c.size = map[string]answer{}, c.young, 0
	}
	if before, ok := c.young[key]; ok {
		c.size -= len(before.body) + overhead
	}
	delete(c.old, key)
	c.young[key] = a
	c.size += len(a.body) + overhead
}
