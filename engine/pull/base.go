package pull

import (
	"context"
	"fmt"
	"sync"
	"time"

	"zoe/engine/forge"
	"zoe/work"
)

// A busy base never stands still, so mere movement is followed only a few times. After that a
// merge needs a reason: a conflict, branch protection, or a job that the base may have mended.
const maxIdleMerges, maxMerges = 3, 10

// fetched is the tip of one base branch, which every build on it shares.
type fetched struct {
	mu     sync.Mutex
	commit string
	at     time.Time
}

// fetchBase sets s.base, at most one poll old. It asks git, since a forge's own record can be stale.
func (s *step) fetchBase(ctx context.Context) error {
	entry, _ := s.bases.LoadOrStore([3]string{s.Clone.Dir, s.Remote, s.pr.Base}, &fetched{})
	base := entry.(*fetched)
	base.mu.Lock()
	defer base.mu.Unlock()
	if time.Since(base.at) > s.Config.Limits.CIPoll {
		commit, err := s.Clone.Fetch(ctx, s.Remote, "refs/heads/"+s.pr.Base)
		if err != nil {
			return err
		}
		base.commit, base.at = commit, time.Now()
	}
	s.base = base.commit
	return nil
}

// noticeBase withdraws what was said of a pull request that has been given another base, where the
// same head is another change.
func (s *step) noticeBase() {
	if s.pr.Base == s.pull.Base {
		return
	}
	s.emit(work.Event{Kind: work.Info, Text: fmt.Sprintf("PR %d now targets %s in place of %s. Checking it again.", s.pull.Number, s.pr.Base, s.pull.Base)})
	s.pull.Base, s.pull.Ready, s.pull.Review.Commit = s.pr.Base, "", ""
}

// followBase merges in a base that has moved.
func (s *step) followBase(ctx context.Context) error {
	if err := s.fetchBase(ctx); err != nil {
		return err
	}
	if has, err := s.Clone.Contains(ctx, s.head, s.base); has || err != nil {
		return err
	}
	_, conflicts, err := s.Clone.Merge(ctx, s.head, s.base)
	if err != nil {
		return err
	}
	why := "has moved"
	if len(conflicts) > 0 {
		why = "conflicts with this branch"
	}
	required := len(conflicts) > 0 || s.pr.Standing == forge.Behind
	allowed := maxIdleMerges
	if q := s.pull.Question; required || q != nil && q.Topic == work.CIRed {
		allowed = maxMerges
	}
	switch {
	case s.granted == work.BaseMoving || s.pull.Merges < allowed && s.pull.MergeTried != s.base:
		s.pull.Merges++
		s.pull.MergeTried = s.base
		s.note("merging in %s", s.pr.Base)
		s.emit(work.Event{Kind: work.Info, Text: fmt.Sprintf("%s %s. Merging it into PR %d and checking again.", s.pr.Base, why, s.pull.Number)})
		s.out.Tasks = append(s.out.Tasks, work.Task{Kind: work.MergeOther, Merge: s.base, Title: "Merge in " + s.pr.Base,
			Detail: "The base branch has moved. Keep what both sides meant to do."})
	case required:
		s.note("%s %s", s.pr.Base, why)
		s.ask(work.PullQuestion{Topic: work.BaseMoving, Hold: work.Hold{Verbs: []work.Verb{work.Retry}, Text: fmt.Sprintf(
			"PR %d cannot merge: %s %s, and Zoe has stopped merging it in by itself. Retry to merge it in once more, or do so yourself.",
			s.pull.Number, s.pr.Base, why)}})
	}
	return nil
}
