package pull

import (
	"encoding/json"
	"maps"
	"sync"
	"time"

	"zoe/engine/forge"
	"zoe/work"
)

const (
	// lullPolls is how many polls in a row may read CI alone. Reading everything at every poll would
	// take 50 pull requests past GitHub's 900 requests a minute.
	lullPolls = 3
	// A forge's sign of activity counts in whole seconds, and can miss a comment. So comments are read
	// until they hold nothing new twice, and now and then regardless.
	quietReadings, rereadAfter = 2, 5 * time.Minute
)

// lull is a run of looks that found nothing to do.
type lull struct {
	// sight sums up what they saw.
	sight, note string
	count       int
	at          time.Time
}

// lulls holds one lull for each build. Losing them costs only a few requests.
type lulls struct {
	mu      sync.Mutex
	byBuild map[string]lull
}

// get returns a build's lull if it saw the same as is seen now.
func (l *lulls) get(build, sight string) (lull, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if current, ok := l.byBuild[build]; ok && current.sight == sight {
		return current, true
	}
	return lull{sight: sight}, false
}

func (l *lulls) put(build string, next lull) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byBuild == nil {
		l.byBuild = map[string]lull{}
	}
	// No step tells of a build that was cancelled.
	maps.DeleteFunc(l.byBuild, func(_ string, old lull) bool { return time.Since(old.at) > time.Hour })
	next.at = time.Now()
	l.byBuild[build] = next
}

// sightOf sums up all that a poll of CI alone can see.
func sightOf(state work.State, head string, checks []forge.Check, p work.Pull) string {
	record, _ := json.Marshal(p) // plain data
	return work.Digest(string(state) + head + resultsDigest(checks) + string(record))
}
