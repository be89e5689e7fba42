package planner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zoe/engine/forge"
	"zoe/engine/git"
	"zoe/engine/review"
	"zoe/store"
	"zoe/work"
)

// Review serves a request to review a pull request, a build or a range of commits. It posts nothing
// on the forge and starts no fix: the report goes to whoever asked.
func (p *Planner) Review(ctx context.Context, request work.Request) (work.Reply, error) {
	agents, err := p.agents(request.Agent)
	if err != nil {
		return work.Reply{}, err
	}
	dir := p.requestDir(request.ID)
	job := review.Job{
		Dir: dir, Tree: filepath.Join(dir, "tree"), Agents: names(agents), Focus: request.Text,
		Record: func(a work.Attempt) error {
			_, err := p.open(ctx, a)
			return err
		},
	}
	find := func() (review.Change, error) {
		finder := review.Finder{Clones: p.Clones, Clone: job.Clone, Forges: p.forges, BaseBranch: p.baseBranch(request.Repo)}
		return finder.Find(ctx, request.Target)
	}
	build, err := p.Store.Build(ctx, request.Target)
	switch {
	// In chat, a person's role covers only the repository of the conversation.
	case err == nil && (request.Origin.Platform == "" || build.Repo == request.Repo):
		var change review.Change
		change, err = p.brief(ctx, build, &job)
		find = func() (review.Change, error) { return change, nil }
	case err == nil || errors.Is(err, store.ErrNotFound):
		job.Clone, err = p.Clones.Open(ctx, request.Repo)
	}
	if err == nil {
		err = p.Runner.CheckSandbox(ctx)
	}
	if err != nil {
		return work.Reply{}, err
	}
	change, err := pinned(filepath.Join(dir, "change.json"), find)
	if err != nil {
		return work.Reply{}, err
	}
	if job.Diff, err = review.Compare(ctx, job.Clone, change.Base, change.Head); err != nil {
		return work.Reply{}, err
	}
	if job.Diff.Empty() {
		return work.Reply{}, fmt.Errorf("%s has no committed changes to review; name a pull request, a build, or a range such as main..topic", change.Name)
	}
	job.Intent = change.Intent
	return p.runReview(ctx, job, change.Name)
}

func (p *Planner) runReview(ctx context.Context, job review.Job, name string) (work.Reply, error) {
	report, err := review.Run(ctx, p.Runner, job)
	if err != nil {
		return work.Reply{}, err
	}
	for _, a := range report.Attempts {
		if err := p.record(ctx, a); err != nil {
			return work.Reply{}, err
		}
	}
	if len(report.By()) == 0 {
		return work.Reply{}, errors.New(report.Summary())
	}
	return work.Reply{Text: forge.Code(name) + ": " + forge.Text(report.Summary()), File: report.File(), Blocking: len(report.Blocking())}, nil
}

// brief fills in a job from a build, and returns the work that it has landed so far.
func (p *Planner) brief(ctx context.Context, b work.Build, job *review.Job) (review.Change, error) {
	spec, err := p.Store.Spec(ctx, b.ID)
	if err != nil {
		return review.Change{}, err
	}
	change := review.Change{Name: "build " + b.ID, Base: b.Base, Head: b.Tip, Intent: spec.PRD}
	// The approval named everyone who may receive this code.
	allowed := spec.Settings.Reviewers
	if len(allowed) == 0 {
		allowed = spec.Settings.Agents
	}
	job.Agents = slices.DeleteFunc(job.Agents, func(name string) bool { return !slices.Contains(allowed, name) })
	switch {
	case len(job.Agents) == 0:
		return change, fmt.Errorf("build %s was approved to be seen only by %s; choose one that is installed", b.ID, strings.Join(allowed, ", "))
	case b.Tip == b.Base:
		return change, fmt.Errorf("build %s has landed nothing yet; ask again once a task has", b.ID)
	}
	if job.Tasks, err = p.Store.Tasks(ctx, b.ID); err != nil {
		return change, err
	}
	if job.Clone, err = p.Clones.Open(ctx, b.Repo); err != nil {
		return change, err
	}
	if _, err = job.Clone.Resolve(ctx, b.Tip); errors.Is(err, git.ErrNoRef) {
		err = job.Clone.FetchLanded(ctx, b.Tip, b.Branch, b.PullNumber())
	}
	if b.Pull != nil && b.Pull.MergeTried != "" {
		change.Base = b.Pull.MergeTried // what came from the base is not the build's work
	}
	return change, err
}

// pinned finds a change once, so that after a restart it is the one that the reviewers are reading.
func pinned(file string, find func() (review.Change, error)) (change review.Change, err error) {
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &change) == nil {
		return change, nil
	}
	if change, err = find(); err != nil {
		return change, err
	}
	data, _ := json.Marshal(change) // only strings
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, data, 0o600)); err != nil {
		return change, fmt.Errorf("recording the request: %w", err)
	}
	return change, nil
}
