package pull

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"zoe/engine/forge"
	"zoe/work"
)

// lagDeadline is how long a pull request may lag behind its branch before a person is asked.
const lagDeadline = 15 * time.Minute

// step is the working state of one Step.
type step struct {
	*Watcher
	View
	forge forge.Forge
	// head is the commit that Zoe pushed. All evidence is about it.
	head string
	// pr is the pull request as the forge has it now, and base the tip of the branch it targets.
	pr   forge.Pull
	base string

	out  Outcome
	pull *work.Pull
	// asked is the question from before this step, and granted the round that its answer allowed.
	asked   *work.PullQuestion
	granted work.PullTopic
}

func (s *step) take(ctx context.Context) error {
	if s.pull.Number == 0 {
		return s.open(ctx)
	}
	checks, err := s.forge.Checks(ctx, s.head)
	if err != nil {
		return err
	}
	sight := sightOf(s.Build.State, s.head, checks, *s.pull)
	if quiet, ok := s.polls.get(s.Build.ID, sight); ok && quiet.count < lullPolls {
		quiet.count++
		s.polls.put(s.Build.ID, quiet)
		s.out.State, s.out.Note = s.Build.State, quiet.note
		return nil
	}
	if err := s.look(ctx, checks); err != nil {
		return err
	}
	if s.out.Wait > 0 && !s.out.HeadMoved && sight == sightOf(s.out.State, s.head, checks, *s.pull) {
		s.polls.put(s.Build.ID, lull{sight: sight, note: s.out.Note})
	}
	return nil
}

// look reads the pull request and goes as far towards ready as the evidence allows.
func (s *step) look(ctx context.Context, checks []forge.Check) (err error) {
	if s.pr, err = s.forge.Pull(ctx, s.pull.Number); err != nil {
		return err
	}
	// A question lasts only while each look finds it again.
	s.asked, s.pull.Question = s.pull.Question, nil
	if s.pr.Head != s.head && !s.pr.Closed {
		return s.otherHead(ctx)
	}
	s.granted, s.pull.Granted = s.pull.Granted, ""
	if s.pull.Ready != s.head {
		s.pull.Ready = ""
	}
	if s.pr.Closed {
		s.end(ctx)
		return nil
	}
	s.noticeBase()
	for _, stage := range []func(context.Context) error{
		func(ctx context.Context) error { return s.watchCI(ctx, checks) }, s.hear, s.followBase, s.review,
	} {
		if err := stage(ctx); err != nil {
			return err
		}
		if len(s.out.Tasks) > 0 {
			s.pull.Ready, s.pull.Question, s.out.Wait = "", nil, 0
			return nil
		}
	}
	if s.out.Wait == 0 {
		return nil // reviewers ran, and much may have happened meanwhile
	}
	switch {
	case s.pull.Question != nil:
	case s.pull.CI.Verdict != "":
		s.ready()
	case s.pull.Ready == s.head:
		// An edit can start a workflow, so a description that followed CI's every run would never settle.
		return nil
	}
	return s.describe(ctx)
}

// otherHead tells someone else's push from a forge that has not yet caught up with Zoe's.
func (s *step) otherHead(ctx context.Context) error {
	actual, err := s.Clone.Fetch(ctx, s.Remote, "refs/heads/"+s.Build.Branch)
	if err != nil {
		return err
	}
	if actual != s.head {
		s.out.HeadMoved, s.pull.Ready = true, ""
		s.note("someone pushed to %s", s.Build.Branch)
		return nil
	}
	s.note("waiting for the forge to show %.7s", s.head)
	if ci := &s.pull.CI; ci.Commit != s.head || ci.Since.IsZero() {
		*ci = work.PullCI{Commit: s.head, Since: time.Now().UTC()}
	} else if time.Since(ci.Since) > lagDeadline {
		s.ask(work.PullQuestion{Topic: work.CISilent, Hold: work.Hold{Verbs: []work.Verb{work.Retry}, Text: fmt.Sprintf(
			"Zoe pushed %.7s to %s, but after %.0f minutes PR %d does not show it. Push any commit to that branch, or retry to wait longer.",
			s.head, s.Build.Branch, lagDeadline.Minutes(), s.pull.Number)}})
	}
	return nil
}

func (s *step) ready() {
	s.out.State = work.Ready
	s.note("ready to merge")
	if s.pull.Ready == s.head {
		return
	}
	s.pull.Ready = s.head
	text := fmt.Sprintf("PR %d is ready: %s.", s.pull.Number, strings.Join(append(s.evidence(), s.localGaps()...), "; "))
	switch s.pr.Standing {
	case forge.Protected:
		text += " Branch protection still wants something before it can merge, such as an approval."
	case forge.Draft:
		text += " It is marked as a draft, and cannot merge until that is undone."
	}
	s.emit(work.Event{Kind: work.PRReady, Text: text})
}

func (s *step) end(ctx context.Context) {
	s.pull.Question = nil
	if !s.pr.Merged {
		s.out.State = work.Closed
		s.note("closed without a merge")
		s.emit(work.Event{Kind: work.Info, Text: fmt.Sprintf("PR %d was closed without a merge. The branch %s is kept.", s.pull.Number, s.Build.Branch)})
		return
	}
	s.out.State = work.Merged
	s.note("merged into %s", s.pr.Base)
	text := fmt.Sprintf("PR %d was merged into %s.", s.pull.Number, s.pr.Base) + s.deleteBranch(ctx)
	s.emit(work.Event{Kind: work.PRMerged, Commit: s.pr.Head, Text: text})
}

func (s *step) note(format string, args ...any) {
	s.out.Note = fmt.Sprintf("PR %d: ", s.pull.Number) + fmt.Sprintf(format, args...)
}

func (s *step) emit(e work.Event) {
	e.Build, e.Commit, e.URL = s.Build.ID, cmp.Or(e.Commit, s.head), cmp.Or(e.URL, s.pull.URL)
	s.out.Events = append(s.out.Events, e)
}

// ask puts a question to a person. One on the same topic and commit keeps its first wording, so
// that they are asked once.
func (s *step) ask(q work.PullQuestion) {
	if s.standing(q.Topic) {
		q = *s.asked
	} else {
		q.Commit, q.Hold.Verbs = s.head, slices.Concat(q.Hold.Verbs, []work.Verb{work.Cancel})
	}
	s.pull.Question = &q
}

// standing reports whether a person has an unanswered question on a topic about this commit.
func (s *step) standing(topic work.PullTopic) bool {
	return s.asked != nil && s.asked.Topic == topic && s.asked.Commit == s.head
}
