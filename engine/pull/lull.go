package pull

import (
	"encoding/json"
	"maps"
	"sync"
	"time"

	"zoe/engine/forge"
	"zoe/work"
)

// lullPolls is how many polls in a row may read CI alone. Reading everything at every poll would
// take 50 pull requests past GitHub's 900 requests a minute.
const lullPolls = 3

// lulls remembers the builds on which the last full look found nothing to do. Losing it costs
// only a few requests.
type lulls struct {
	mu      sync.Mutex
	byBuild map[string]lull
	// read is the same for comments.
	read map[string]lull
}

type lull struct {
	sight, note string
	polls       int
	since       time.Time
}

// sightOf sums up all that a poll of CI alone can see.
func sightOf(state work.State, head string, checks []forge.Check, p work.Pull) string {
	record, _ := json.Marshal(p) // plain data
	return digest(string(state) + head + resultsDigest(checks) + string(record))
}

func (l *lulls) begin(build, sight, note string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	remember(&l.byBuild, build, lull{sight: sight, note: note, since: time.Now()})
}

// continues reports whether this poll can stop at CI, and with which note.
func (l *lulls) continues(build, sight string) (note string, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	current := l.byBuild[build]
	if current.sight != sight || current.polls == lullPolls {
		delete(l.byBuild, build)
		return "", false
	}
	current.polls++
	l.byBuild[build] = current
	return current.note, true
}

func (l *lulls) end(build string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byBuild, build)
}

// stirred reports whether a pull request's comments need reading. A forge's sign of activity can
// miss one, so they are also read now and then without it.
func (l *lulls) stirred(build, activity string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.read[build]
	return last.sight != activity || last.polls < 2 || time.Since(last.since) > 5*time.Minute
}

// settle records that the comments held nothing new. It takes two such readings to stop them, since
// the sign of activity counts in whole seconds.
func (l *lulls) settle(build, activity string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := lull{sight: activity, polls: 1, since: time.Now()}
	if last := l.read[build]; last.sight == activity {
		next.polls = 2
	}
	remember(&l.read, build, next)
}

func remember(byBuild *map[string]lull, build string, l lull) {
	if *byBuild == nil {
		*byBuild = map[string]lull{}
	}
	// A cancelled build takes no last step.
	maps.DeleteFunc(*byBuild, func(_ string, old lull) bool { return time.Since(old.since) > time.Hour })
	(*byBuild)[build] = l
}
