package bot

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"

	"zoe/store"
)

// together makes changes wait for the same commit, and returns how each fared.
func (w *world) together(changes ...func(*transaction) error) []error {
	waiting := func() int {
		w.bot.mu.Lock()
		defer w.bot.mu.Unlock()
		return len(w.bot.waiting)
	}
	errs := make([]error, len(changes))
	var writers sync.WaitGroup
	w.bot.turn <- struct{}{}
	for i, apply := range changes {
		writers.Go(func() { errs[i] = w.bot.write(w.t.Context(), apply) })
		for waiting() <= i {
			runtime.Gosched()
		}
	}
	<-w.bot.turn
	writers.Wait()
	return errs
}

func TestChangesThatWaitShareACommit(t *testing.T) {
	t.Parallel()
	commits := map[*store.Tx]int{}
	count := func(tx *transaction) error { commits[tx.Tx]++; return nil }
	w := newWorld(t)
	w.check(errors.Join(w.together(slices.Repeat([]func(*transaction) error{count}, 3)...)...))
	if len(commits) != 1 {
		t.Errorf("commits = %v", commits)
	}
}

func TestAFailedChangeTakesNoOtherWithIt(t *testing.T) {
	t.Parallel()
	w, fault := newWorld(t), errors.New("a fault")
	grant := func(person string, outcome error) func(*transaction) error {
		return func(tx *transaction) error {
			return errors.Join(tx.AddGrant(t.Context(), store.Grant{Person: person, Role: "request"}), outcome)
		}
	}
	errs := w.together(grant("a", nil), grant("b", fault), grant("c", nil))
	if errs[0] != nil || !errors.Is(errs[1], fault) || errs[2] != nil {
		t.Errorf("errors = %v", errs)
	}
	if got, err := w.store.AllGrants(t.Context()); err != nil || len(got) != 2 || got[0].Person != "a" || got[1].Person != "c" {
		t.Errorf("grants = %v, %v", got, err)
	}
}
