package store_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"zoe/store"
	"zoe/store/jobs"
	"zoe/work"
)

// opener opens one more connection, as another process would, to a test's own database.
type opener func() *store.Store

// suite is what every database must do. url returns an empty database, or "" for SQLite.
func suite(t *testing.T, url func() string) {
	for name, test := range map[string]func(*testing.T, opener){
		"a transaction is all or nothing":       testAtomic,
		"events are relayed once, in order":     testRelay,
		"a later claim voids a lease":           testLease,
		"usage is counted once":                 testUsage,
		"a request is answered once":            testRequests,
		"another process wakes a watcher":       testWatch,
		"concurrent writers all succeed":        testWriters,
		"a committed job runs":                  testJobs,
		"a backup holds everything":             testBackup,
		"any text is stored":                    testText,
		"only a silent worker loses its builds": testRetire,
	} {
		home, url := t.TempDir(), url()
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func() *store.Store { return openAt(t, home, url) })
		})
	}
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	suite(t, func() string { return "" })
}

func openAt(t *testing.T, home, url string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), home, url)
	ok(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// got unwraps a read that must succeed.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func claimedBuild(t *testing.T, s *store.Store, worker string) (b work.Build, lease store.Lease) {
	t.Helper()
	ok(t, s.Write(t.Context(), func(tx *store.Tx) (err error) {
		n := store.NewBuild{Spec: work.Spec{Title: "Greeting", Repo: "/shop", Path: "PRD.md", PRD: "- [ ] One\n"}, Origin: work.Origin{Platform: "slack"}}
		if b, err = tx.CreateBuild(t.Context(), n); err == nil {
			lease, err = tx.Claim(t.Context(), b.ID, worker)
		}
		return err
	}))
	return b, lease
}

func save(ctx context.Context, s *store.Store, lease store.Lease, b work.Build, texts ...string) error {
	var events []work.Event
	for _, text := range texts {
		events = append(events, work.Event{Kind: work.Info, Text: text})
	}
	return s.Write(ctx, func(tx *store.Tx) error { return tx.SaveBuild(ctx, lease, b, events) })
}

func testAtomic(t *testing.T, open opener) {
	s, ctx, failure := open(), t.Context(), errors.New("changed my mind")
	err := s.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.CreateBuild(ctx, store.NewBuild{ID: "one"})
		return errors.Join(err, failure)
	})
	if _, readErr := s.Build(ctx, "one"); !errors.Is(err, failure) || !errors.Is(readErr, store.ErrNotFound) {
		t.Errorf("got %v and then %v, want the failure and no build", err, readErr)
	}
	same(t, "audit entries", len(got(s.AuditTrail(ctx, 10, 0))), 0)
}

func testRelay(t *testing.T, open opener) {
	s, ctx := open(), t.Context()
	b, lease := claimedBuild(t, s, "")
	ok(t, save(ctx, s, lease, b, "a", "b"))
	first := got(s.Updates(ctx, "slack"))
	ok(t, save(ctx, s, lease, b, "c"))
	ok(t, s.Write(ctx, func(tx *store.Tx) error { return tx.MarkRelayed(ctx, first[0]) }))
	second := got(s.Updates(ctx, "slack"))
	var texts []string
	for _, event := range append(first[0].Events, second[0].Events...) {
		texts = append(texts, event.Text)
	}
	same(t, "relayed", texts, []string{"a", "b", "c"})
	ok(t, s.Write(ctx, func(tx *store.Tx) error { return tx.MarkRelayed(ctx, second[0]) }))
	same(t, "updates left", len(got(s.Updates(ctx, "slack")))+len(got(s.Updates(ctx, ""))), 0)
}

func testLease(t *testing.T, open opener) {
	s, ctx := open(), t.Context()
	b, lease := claimedBuild(t, s, "a")
	claim := func() error {
		return s.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.Claim(ctx, b.ID, "b")
			return err
		})
	}
	if err := claim(); !errors.Is(err, store.ErrLost) {
		t.Errorf("claiming another worker's build: got %v", err)
	}
	same(t, "due for b", len(got(s.Due(ctx, "b"))), 0)
	ok(t, s.Write(ctx, func(tx *store.Tx) error { return tx.Release(ctx, lease) }))
	same(t, "due for b", got(s.Due(ctx, "b")), []string{b.ID})
	ok(t, claim())
	if err := save(ctx, s, lease, b, "late"); !errors.Is(err, store.ErrLost) || !errors.Is(s.Holds(ctx, lease), store.ErrLost) {
		t.Errorf("saving under a void lease: got %v", err)
	}
}

func testRetire(t *testing.T, open opener) {
	s, ctx := open(), t.Context()
	_, lease := claimedBuild(t, s, "a")
	ok(t, s.Write(ctx, func(tx *store.Tx) error {
		return errors.Join(tx.Heartbeat(ctx, "a"), tx.Retire(ctx, "a", time.Now().Add(-time.Minute)))
	}))
	ok(t, s.Holds(ctx, lease))
	ok(t, s.Write(ctx, func(tx *store.Tx) error { return tx.Retire(ctx, "a", time.Now()) }))
	if !errors.Is(s.Holds(ctx, lease), store.ErrLost) || len(got(s.Workers(ctx))) != 0 {
		t.Error("a retired worker kept its build")
	}
}

func testUsage(t *testing.T, open opener) {
	s, ctx, now := open(), t.Context(), time.Now()
	running := work.Attempt{ID: "r", Build: "b", Agent: "claude", Started: now.Add(-time.Second)}
	ended := running
	ended.Ended, ended.Usage = now, work.Usage{USD: 0.25, Estimated: true}
	other := ended
	other.ID = "s"
	var firsts []bool
	for _, a := range []work.Attempt{running, ended, ended, running, other} {
		ok(t, s.Write(ctx, func(tx *store.Tx) error {
			first, err := tx.PutAttempt(ctx, a)
			firsts = append(firsts, first)
			return err
		}))
	}
	same(t, "first", firsts, []bool{false, true, false, false, true})
	ok(t, s.Write(ctx, func(tx *store.Tx) error { return errors.Join(tx.RaiseToday(ctx), tx.RaiseToday(ctx)) }))
	spent, raises, err := s.Today(ctx)
	ok(t, err)
	same(t, "spent", spent, work.Budget{USD: 0.5, Time: 2 * time.Second, Iterations: 2})
	same(t, "raises", raises, 2)
	same(t, "open attempts", len(got(s.OpenAttempts(ctx, "b"))), 0)
}

func testRequests(t *testing.T, open opener) {
	s, ctx := open(), t.Context()
	request := work.Request{ID: "q", Kind: work.Interview, Origin: work.Origin{Platform: "slack"}}
	ok(t, s.Write(ctx, func(tx *store.Tx) error { return tx.AddRequest(ctx, request) }))
	same(t, "pending", got(s.PendingRequests(ctx)), []string{request.ID})
	same(t, "request", got(s.Request(ctx, request.ID)), request)
	ok(t, s.Write(ctx, func(tx *store.Tx) error {
		return errors.Join(tx.AnswerRequest(ctx, "q", work.Reply{Text: "one"}), tx.AnswerRequest(ctx, "q", work.Reply{Text: "two"}))
	}))
	same(t, "replies", got(s.Replies(ctx, "slack")), []store.Answered{{Request: request, Reply: work.Reply{Text: "one"}}})
	same(t, "pending", len(got(s.PendingRequests(ctx))), 0)
}

func testWatch(t *testing.T, open opener) {
	watcher, writer := open(), open()
	changed, stop := watcher.Watch(store.Work)
	defer stop()
	// The first signal says that the listener is up.
	<-changed
	claimedBuild(t, writer, "")
	select {
	case <-changed:
	case <-time.After(time.Minute):
		t.Error("no signal came")
	}
}

func testWriters(t *testing.T, open opener) {
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			s := open()
			for range 10 {
				claimedBuild(t, s, "")
			}
		})
	}
	writers.Wait()
	same(t, "builds", got(open().CountBuilds(t.Context())), map[work.State]int64{work.Queued: 40})
}

func testJobs(t *testing.T, open opener) {
	s := open()
	b, _ := claimedBuild(t, s, "")
	same(t, "advanced", firstJob(t, s), b.ID)
}

func firstJob(t *testing.T, s *store.Store) (build string) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	ok(t, s.Jobs().Run(ctx, jobs.Handlers{
		Advance: func(_ context.Context, id string) error {
			build = id
			stop()
			return nil
		},
		Sweep: func(context.Context) error { return nil }, SweepEvery: time.Minute,
	}))
	return build
}

func testBackup(t *testing.T, open opener) {
	s, ctx, dir := open(), t.Context(), t.TempDir()
	b, lease := claimedBuild(t, s, "a")
	ok(t, save(ctx, s, lease, b, "a"))
	ok(t, s.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.PutAttempt(ctx, work.Attempt{ID: "r", Agent: "codex", Ended: time.Now(), Usage: work.Usage{USD: 2, Unknown: true}})
		return errors.Join(err, tx.AddUpload(ctx, "u", []byte{0, 255}), tx.AddUpload(ctx, "empty", nil))
	}))
	ok(t, s.Backup(ctx, filepath.Join(dir, store.FileName)))
	same(t, "files written", len(got(os.ReadDir(dir))), 1)
	sameContent(t, openAt(t, dir, ""), s, b.ID)
}

func sameContent(t *testing.T, copied, original *store.Store, build string) {
	t.Helper()
	ctx := t.Context()
	same(t, "build", got(copied.Build(ctx, build)), got(original.Build(ctx, build)))
	same(t, "spec", got(copied.Spec(ctx, build)), got(original.Spec(ctx, build)))
	same(t, "events", got(copied.Events(ctx, build, 0)), got(original.Events(ctx, build, 0)))
	same(t, "audit", got(copied.AuditTrail(ctx, 9, 0)), got(original.AuditTrail(ctx, 9, 0)))
	same(t, "spend", got(copied.Spend(ctx, time.Time{})), got(original.Spend(ctx, time.Time{})))
	same(t, "upload", got(copied.Upload(ctx, "u")), []byte{0, 255})
	same(t, "due", got(copied.Due(ctx, "new")), []string{build})
}

func testText(t *testing.T, open opener) {
	s, ctx, text := open(), t.Context(), "nul \x00, quote ', $1, 批准 🎉"
	ok(t, s.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.CreateBuild(ctx, store.NewBuild{ID: "one", Spec: work.Spec{Title: text, PRD: text}})
		return err
	}))
	same(t, "PRD", got(s.Spec(ctx, "one")).PRD, text)
}
