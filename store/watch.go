package store

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/jackc/pgx/v5"
)

// Topic is a kind of change that a process can wait for. It is also a file's name.
type Topic string

// The topics.
const (
	Work     Topic = "work"     // a build wants a worker, or has a command
	Progress Topic = "progress" // a build changed
	Requests Topic = "requests" // a request was added or withdrawn
	Replies  Topic = "replies"  // a request was answered
	Outbox   Topic = "outbox"   // a message waits to be sent
)

const (
	// signalDir holds one empty file per topic. Touching it wakes the other processes on SQLite.
	signalDir = "signals"
	pgChannel = "zoe"
	// relisten is the pause before a broken listener starts again.
	relisten = time.Second
)

type watchers struct {
	mu     sync.Mutex
	topics map[chan struct{}]Topic
	stop   context.CancelFunc
}

// Changed wakes the topic's watchers once the transaction commits.
func (tx *Tx) Changed(topic Topic) { tx.changed[topic] = true }

// Watch signals after each commit, by any process, that changes the topic. Signals merge, and
// some are spare. Watch first and then read, so that no change is missed.
func (s *Store) Watch(topic Topic) (changed <-chan struct{}, stop func()) {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.topics == nil {
		w.topics = map[chan struct{}]Topic{}
		var ctx context.Context
		ctx, w.stop = context.WithCancel(context.Background())
		go s.listen(ctx)
	}
	ch := make(chan struct{}, 1)
	w.topics[ch] = topic
	return ch, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.topics, ch)
	}
}

// wake signals the watchers of a topic, or of every topic when it is empty.
func (w *watchers) wake(topic Topic) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for ch, watched := range w.topics {
		if topic == "" || topic == watched {
			select {
			case ch <- struct{}{}:
			default:
			}
		}
	}
}

func (w *watchers) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stop != nil {
		w.stop()
	}
}

// announce is only a hint: the change is committed, and the periodic sweep finds what it misses.
func (s *Store) announce(ctx context.Context, topic Topic) {
	s.watchers.wake(topic)
	if s.Shared() {
		_, _ = s.writer.ExecContext(ctx, "SELECT pg_notify($1, $2)", pgChannel, string(topic))
		return
	}
	_ = os.WriteFile(filepath.Join(s.home, signalDir, string(topic)), nil, 0o600)
}

// Wake signals a topic's watchers in this process.
func (s *Store) Wake(topic Topic) { s.watchers.wake(topic) }

// WakeAll signals every watcher in this process.
func (s *Store) WakeAll() { s.watchers.wake("") }

func (s *Store) listen(ctx context.Context) {
	listen := s.listenFiles
	if s.Shared() {
		listen = s.listenPostgres
	}
	for {
		listen(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(relisten):
			s.WakeAll()
		}
	}
}

func (s *Store) listenFiles(ctx context.Context) {
	files, err := fsnotify.NewWatcher()
	if err != nil {
		return
	}
	defer files.Close() //nolint:errcheck // read-only
	if files.Add(filepath.Join(s.home, signalDir)) != nil {
		return
	}
	s.WakeAll()
	for {
		select {
		case event := <-files.Events:
			s.watchers.wake(Topic(filepath.Base(event.Name)))
		case <-files.Errors: //nolint:errcheck // any fault has one remedy: listen again
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *Store) listenPostgres(ctx context.Context) {
	conn, err := pgx.Connect(ctx, s.url)
	if err != nil {
		return
	}
	defer conn.Close(ctx) //nolint:errcheck // read-only
	if _, err := conn.Exec(ctx, "LISTEN "+pgChannel); err != nil {
		return
	}
	s.WakeAll()
	for {
		note, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		s.watchers.wake(Topic(note.Payload))
	}
}
