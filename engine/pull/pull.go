// Package pull takes a build's branch to a merged pull request: it opens one, watches CI, has it
// reviewed, and turns whatever needs changing into tasks. Watching makes no model calls.
package pull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"zoe/engine/agent"
	"zoe/engine/forge"
	"zoe/engine/git"
	"zoe/internal/config"
	"zoe/work"
)

// Options are a Watcher's dependencies.
type Options struct {
	Config *config.Config
	Forges *forge.Forges
	Runner *agent.Runner
	Log    *logrus.Entry
}

// Watcher serves every build's pull request. All that must survive a restart is in work.Pull.
type Watcher struct {
	Options
	polls, readings lulls
	bases           sync.Map
}

// New does no I/O.
func New(o Options) *Watcher { return &Watcher{Options: o} }

// View is a build, InReview or Ready, whose tasks have all ended, and whose tip is verified and pushed.
type View struct {
	Build work.Build
	Spec  work.Spec
	Tasks []work.Task
	// Remote is the repository on the forge.
	Remote     string
	BaseBranch string
	Clone      *git.Clone
	// Dir holds this build's reviewer attempts. The checkout that they read is kept beside it.
	Dir string
	// Admit, if set, is asked before reviewers run. Its error ends the step, and otherwise done is
	// called once they have.
	Admit func(ctx context.Context, reviewers int) (done func(), err error)
	// Record, if set, is given each reviewer's run before it starts, or is re-attached.
	Record func(context.Context, work.Attempt) error
}

// Outcome is the result of a step. Storing it in one transaction makes each notice happen once: a
// step whose outcome is lost can be taken again, and repeats nothing on the forge.
type Outcome struct {
	// State is InReview, Ready, Merged or Closed.
	State  work.State
	Note   string
	Pull   work.Pull
	Events []work.Event
	// Tasks are to be built, verified and pushed before the next step.
	Tasks []work.Task
	// Attempts are finished reviewer runs.
	Attempts []work.Attempt
	// Hold is the same for as long as its question applies.
	Hold *work.Hold
	// HeadMoved says that someone else pushed to the branch.
	HeadMoved bool
	// Wait is the time until the next step, which may be 0.
	Wait time.Duration
}

// Step observes, decides and acts once. It blocks while reviewers run. One build takes one step at a time.
func (w *Watcher) Step(ctx context.Context, v View) (Outcome, error) {
	s, err := w.begin(ctx, v)
	if err != nil {
		return Outcome{}, err
	}
	err = s.take(ctx)
	if limit, ok := errors.AsType[*forge.LimitError](err); ok {
		w.Log.WithField("build", v.Build.ID).WithError(err).Warn("waiting for the forge")
		s.out = Outcome{State: v.Build.State, Pull: stored(v), Note: "waiting: " + limit.Error(), Wait: time.Until(limit.Until)}
	} else if err != nil {
		return Outcome{}, err
	}
	if q := s.out.Pull.Question; q != nil {
		s.out.Hold = new(q.Hold)
	}
	return s.out, nil
}

func (w *Watcher) begin(ctx context.Context, v View) (*step, error) {
	f, err := w.Forges.For(ctx, v.Remote)
	if err != nil {
		return nil, err
	}
	if f == nil {
		return nil, errors.New("the repository is no longer on a forge that Zoe knows; check GITHUB_API_URL and GITEA_URL")
	}
	s := &step{Watcher: w, View: v, forge: f, head: v.Build.Pushed, out: Outcome{State: work.InReview, Pull: stored(v), Wait: w.Config.Limits.CIPoll}}
	s.pull = &s.out.Pull
	return s, nil
}

// stored copies the build's record, so that a step that fails has changed nothing.
func stored(v View) work.Pull {
	if v.Build.Pull == nil {
		return work.Pull{}
	}
	p := *v.Build.Pull
	p.Waived, p.Heard = slices.Clone(p.Waived), slices.Clone(p.Heard)
	if p.Question != nil && p.Question.Commit != v.Build.Pushed {
		p.Question = nil
	}
	return p
}

// End is the step for a build that is not being watched, because it is at work or held. Its outcome
// is Merged or Closed if the pull request is, and has nothing to store otherwise.
func (w *Watcher) End(ctx context.Context, v View) (Outcome, error) {
	s, err := w.begin(ctx, v)
	if err != nil {
		return Outcome{}, err
	}
	if s.pr, err = s.forge.Pull(ctx, s.pull.Number); err == nil && s.pr.Closed {
		s.end(ctx)
	}
	return s.out, err
}

// Merge merges the pull request if head, the commit that the person saw, is still its head and
// still ready. The error is worded for that person. The next step reports the merge.
func (w *Watcher) Merge(ctx context.Context, v View, head string) error {
	s, err := w.begin(ctx, v)
	if err != nil {
		return err
	}
	w.polls.put(v.Build.ID, lull{}) // so that the next step reads the pull request
	switch {
	case head != "" && head != s.head:
		return forge.ErrHeadMoved
	case head == "" || head != s.pull.Ready:
		return errors.New("the pull request is not ready; Zoe will say when it is")
	}
	// Since the last look it may have been given another base, or a job may have been run again.
	if s.pr, err = s.forge.Pull(ctx, s.pull.Number); err != nil {
		return err
	}
	if s.pr.Base != s.pull.Base {
		return fmt.Errorf("the pull request now targets %s; Zoe will say when it is ready for that", s.pr.Base)
	}
	checks, err := s.forge.Checks(ctx, head)
	if err != nil {
		return err
	}
	r, err := s.survey(ctx, checks)
	if err != nil {
		return err
	}
	if len(r.red)+len(r.pending) > 0 {
		return fmt.Errorf("CI is no longer green (%s); Zoe merges only once it is", jobs(slices.Concat(r.red, r.pending)))
	}
	return s.forge.Merge(ctx, s.pull.Number, head)
}

// Answer records a person's answer to the hold that a step returned. Retry and Fix grant one more
// round, and Waive accepts what was asked about.
func Answer(p *work.Pull, verb work.Verb) {
	q := p.Question
	if q == nil {
		return
	}
	switch again := verb == work.Retry || verb == work.Fix; {
	case again && q.Topic == work.CISilent:
		p.CI.Since = time.Time{}
	case again:
		p.Granted = q.Topic
	case verb != work.Waive:
		return
	case q.Topic == work.CIRed || q.Topic == work.CISilent:
		p.Waived, p.Jobs = slices.Concat(p.Waived, q.Jobs), nil
	default:
		p.Review.Waived = true
	}
	p.Question = nil
}
