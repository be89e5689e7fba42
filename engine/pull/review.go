package pull

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"zoe/engine/forge"
	"zoe/engine/review"
	"zoe/internal/clip"
	"zoe/work"
)

const maxFixes = 2

// ReviewTree is the reviewers' checkout, beside a View's Dir.
func ReviewTree(dir string) string { return dir + "-tree" }

// review has a head that passed CI reviewed, and acts on the latest review of it.
func (s *step) review(ctx context.Context) error {
	if s.pull.CI.Verdict == "" || s.pull.Question != nil || len(s.Spec.Settings.Reviewers) == 0 {
		return nil
	}
	last := &s.pull.Review
	if last.Commit != s.head || s.granted == work.Unreviewed {
		diff, err := review.Compare(ctx, s.Clone, s.base, s.head)
		if err != nil {
			return err
		}
		if diff.Digest != last.Change || s.granted == work.Unreviewed {
			return s.runReview(ctx, diff)
		}
		last.Commit = s.head
	}
	switch {
	case last.Waived:
	case len(last.By) == 0:
		s.note("nobody reviewed it")
		s.ask(work.PullQuestion{Topic: work.Unreviewed, Hold: work.Hold{Verbs: []work.Verb{work.Retry, work.Waive}, Text: fmt.Sprintf(
			"PR %d is not ready, since nobody reviewed it. %s. Retry the review, or waive it.", s.pull.Number, strings.Join(last.Failed, ". "))}})
	case len(last.Blocking) == 0:
	case s.granted == work.Findings || !last.FixTried && s.pull.Fixes < maxFixes:
		s.fix()
	default:
		left := work.Count(len(last.Blocking), "blocking finding")
		s.note("%s left", left)
		s.ask(work.PullQuestion{Topic: work.Findings, Hold: work.Hold{
			Verbs: []work.Verb{work.Retry, work.Waive}, Tail: clip.Head(strings.Join(review.Lines(last.Blocking), "\n"), 3000),
			Text: fmt.Sprintf("PR %d is not ready: %s left after %s of fixes. Retry for one more round, push a fix yourself, or waive what is left.",
				s.pull.Number, left, work.Count(s.pull.Fixes, "round")),
		}})
	}
	return nil
}

func (s *step) runReview(ctx context.Context, diff *review.Diff) error {
	if s.Admit != nil {
		done, err := s.Admit(ctx, min(len(s.Spec.Settings.Reviewers), review.MaxReviewers))
		if err != nil {
			return err
		}
		defer done()
	}
	var record func(work.Attempt) error
	if s.Record != nil {
		record = func(a work.Attempt) error { return s.Record(ctx, a) }
	}
	last := s.pull.Review
	name := fmt.Sprintf("%.12s-%d", s.head, last.Round+1)
	report, err := review.Run(ctx, s.Runner, review.Job{
		Dir: filepath.Join(s.Dir, "review-"+name), Tree: ReviewTree(s.Dir), Clone: s.Clone, Diff: diff, Agents: s.Spec.Settings.Reviewers,
		Intent: s.Spec.PRD, Tasks: s.Tasks, Earlier: last.Blocking, Stall: s.Spec.Settings.Stall, Timeout: s.Spec.Settings.TaskTimeout,
		Record: record,
	})
	if err != nil {
		return err
	}
	next := work.PullReview{Round: last.Round + 1, Commit: s.head, Change: diff.Digest, By: report.By(), Failed: report.Failed(), Blocking: report.Blocking()}
	if len(next.By) == 0 {
		next.Blocking = last.Blocking // nobody has seen them fixed
	} else if err := s.post(ctx, report.ForForge(forge.Mark+"review "+name+" -->")); err != nil {
		return err
	}
	if last.FixTried {
		s.pull.Fixed += max(0, len(last.Blocking)-len(next.Blocking))
	}
	s.pull.Review, s.out.Attempts, s.out.Wait = next, report.Attempts, 0
	s.note("reviewed")
	s.emit(work.Event{Kind: work.Reviewed, Text: report.Summary(), File: report.File()})
	return nil
}

// post posts a review, unless a step whose outcome was lost already has.
func (s *step) post(ctx context.Context, r forge.Review) error {
	comments, err := s.forge.Comments(ctx, s.pull.Number)
	if err != nil {
		return err
	}
	mark, _, _ := strings.Cut(r.Body, "\n")
	for _, c := range comments {
		if !strings.HasPrefix(c.Body, mark) {
			continue
		}
		// Anyone can write the mark, so it counts only from whoever opened the pull request, or from a writer.
		if c.Author == s.pr.Author {
			return nil
		}
		if ours, err := s.forge.CanWrite(ctx, c.Author); ours || err != nil && !errors.Is(err, forge.ErrAccessHidden) {
			return err
		}
	}
	return s.forge.Review(ctx, s.pull.Number, r)
}

// fix adds the task. Findings are a model's words about text that anyone may have written, so they
// go in Evidence, where they grant nothing.
func (s *step) fix() {
	last := &s.pull.Review
	s.pull.Fixes++
	last.FixTried = true
	title := "Fix " + work.Count(len(last.Blocking), "blocking finding")
	s.note("fixing findings, round %d of %d", s.pull.Fixes, max(maxFixes, s.pull.Fixes))
	s.out.Tasks = append(s.out.Tasks, work.Task{
		Kind: work.ReviewFix, Title: fmt.Sprintf("%s on PR %d", title, s.pull.Number), Evidence: strings.Join(review.Lines(last.Blocking), "\n\n"),
		Detail: "Reviewers found faults that keep this change from merging. Confirm each in the code, fix it with the smallest " +
			"change that removes its cause, and add a test where one would have caught it. Leave the code alone where a finding is mistaken. " +
			"If all of them are, report the task as already done, with your reasons.",
	})
}
