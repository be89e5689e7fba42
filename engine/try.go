package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/engine/project"
	"zoe/internal/clip"
	"zoe/prompts"
	"zoe/store"
	"zoe/work"
)

const (
	earlierDiffBytes = 30 << 10
	// doingDelay is how stale the line that says what an agent is doing may get.
	doingDelay = 2 * time.Second
)

// try takes a task from wherever it stands through one try: agent, guards, checks, landing.
func (r *run) try(ctx context.Context, t *task) error {
	s, err := r.slot(t.Tries.Slot)
	if err != nil {
		return err
	}
	if t.State == work.TaskChecking {
		return r.land(ctx, t, s, false)
	}
	result, err := r.attempt(ctx, t, s)
	if err != nil || result == nil {
		return err
	}
	if ok, err := r.judge(ctx, t, s, *result); !ok {
		return err
	}
	return r.land(ctx, t, s, true)
}

// attempt has the task's work done in its slot. A nil result means that the try is over.
func (r *run) attempt(ctx context.Context, t *task, s slot) (*agent.Result, error) {
	if mode := t.Tries.Mode; mode == work.AsItIs || mode == work.ByPerson {
		if err := r.furnish(ctx, t, s); err != nil {
			return nil, err
		}
		if conflicts := t.Tries.Conflicts; len(conflicts) > 0 || t.Tries.Work != "" && !t.Tries.Keep && mode == work.AsItIs && len(t.Tries.Allowed) > 0 {
			return nil, r.update(ctx, func() {
				t.Tries.Mode = work.ByAgent
				r.requeue(t)
			})
		}
		return &agent.Result{}, nil
	}

	reattached := t.Tries.Attempt != "" && attempt.Started(r.attemptDir(t.Tries.Attempt))
	if !reattached {
		if err := r.agents.Acquire(ctx, 1); err != nil {
			return nil, err
		}
	}
	if !reattached || r.agents.TryAcquire(1) {
		defer r.agents.Release(1)
	}
	if t.Tries.Attempt == "" {
		if err := r.begin(ctx, t, s); err != nil {
			return nil, err
		}
	}
	brief, err := r.brief(ctx, t)
	if err != nil {
		return nil, err
	}
	job := r.job(t)
	job.Workspace = r.workspace(s)
	if t.Tries.Mode == work.Splitting {
		return nil, r.split(ctx, t, job, brief)
	}
	if job.Prompt, err = r.prompts.Task(brief); err != nil {
		return nil, err
	}
	result, err := r.Runner.Run(ctx, job)
	if failure := result.Failure; failure != nil && failure.Kind == agent.Lost && reattached {
		// It went down with the machine, which is not its fault.
		failure.Kind = agent.Stopped
	}
	return &result, err
}

// begin readies the slot and stores the attempt's id, so that a restart finds the agent.
func (r *run) begin(ctx context.Context, t *task, s slot) error {
	if err := r.checkDisk(); err != nil {
		return err
	}
	if err := r.furnish(ctx, t, s); err != nil {
		return err
	}
	return r.update(ctx, func() {
		t.Tries.Attempt, t.doing = store.NewID(), "working"
		r.touch(t)
		r.record(work.Attempt{ID: t.Tries.Attempt, Task: t.ID, Agent: t.Agent, Dir: r.attemptDir(t.Tries.Attempt), Started: time.Now()})
	})
}

// furnish sets a slot to the tip, plus the commit to merge and any earlier work that still applies.
func (r *run) furnish(ctx context.Context, t *task, s slot) (err error) {
	var tries work.Tries
	r.locked(func() {
		tries = t.Tries
		tries.Base = r.build.Tip
	})
	tries.Start, tries.Conflicts = tries.Base, nil
	if t.Merge != "" {
		if err := r.fetchMerge(ctx, t.Merge); err != nil {
			return err
		}
		if tries.Start, tries.Conflicts, err = r.merge(ctx, tries.Base, t.Merge); err != nil {
			return err
		}
	}
	files := tries.Start
	if tries.Keep {
		tree, conflicts, err := r.merge(ctx, tries.Base, tries.Work)
		if err != nil {
			return err
		}
		if tries.Keep = len(conflicts) == 0; tries.Keep {
			files = tree
		}
	}
	if err := r.reset(ctx, s, tries.Base, files); err != nil {
		return err
	}
	// A failed set-up is reported by the checks, once the agent has had its chance to mend it.
	if _, messy, err := r.setUp(ctx, t.ID, s); err != nil {
		return err
	} else if messy {
		// What it left must not pass for the agent's work.
		if err := s.Reset(ctx, tries.Base, files); err != nil {
			return err
		}
	}
	r.locked(func() {
		t.Tries.Base, t.Tries.Start, t.Tries.Conflicts, t.Tries.Keep = tries.Base, tries.Start, tries.Conflicts, tries.Keep
	})
	if files == tries.Base {
		return nil
	}
	return r.stamp(s.Worktree, r.ledgerWith())
}

// fetchMerge readies a commit to merge, which an earlier worker may have fetched.
func (r *run) fetchMerge(ctx context.Context, commit string) error {
	if _, err := r.clone.Resolve(ctx, commit); err != nil {
		if _, err := r.clone.Fetch(ctx, r.remote, commit); err != nil {
			return err
		}
	}
	return r.fetchContents(ctx, commit, true)
}

// brief gathers what the agent is told.
func (r *run) brief(ctx context.Context, t *task) (brief prompts.Task, err error) {
	r.locked(func() {
		brief = prompts.Task{
			Rules: r.project.Rules, AgentsMD: r.project.AgentsMD, Guidance: r.project.Guidance, NeverTouch: r.project.NeverTouch,
			Context: r.file.Context, Checks: r.spec.Checks, Task: t.Task,
			Memory:   project.Digest(r.lessons, t.Title+"\n"+t.Detail, prompts.MemoryBytes),
			Steering: slices.Concat(r.build.Steering, t.Tries.Notes),
			Failure:  t.Tries.Failure, Conflicts: t.Tries.Conflicts, KeptWork: t.Tries.Keep,
		}
	})
	if earlier := t.Tries.Work; earlier != "" && !t.Tries.Keep && t.Merge == "" {
		brief.EarlierDiff, _, err = r.clone.Diff(ctx, earlier+"^", earlier, earlierDiffBytes, r.spec.Path, r.memoryPath)
		brief.EarlierDiff = r.Redactor.String(brief.EarlierDiff)
	}
	return brief, err
}

// job describes the task's current attempt.
func (r *run) job(t *task) agent.Job {
	settings := r.spec.Settings
	job := agent.Job{
		Dir: r.attemptDir(t.Tries.Attempt), Agent: t.Agent, Stall: settings.Stall, Timeout: settings.TaskTimeout,
		Env: []string{"ZOE_TASK_ID=" + t.ID, "ZOE_TASK_TITLE=" + clip.Head(t.Title, 1000)},
		OnActivity: func(doing string) {
			r.locked(func() {
				t.doing = clip.Head(doing, 100)
				r.saveWithin(doingDelay)
			})
		},
	}
	if t.Agent == cmp.Or(settings.Agent, settings.Agents[0]) {
		job.Model, job.Args = settings.Model, settings.Args
	}
	return job
}

// endAttempt records how a run ended.
func (r *run) endAttempt(a work.Attempt, outcome, tail string, usage work.Usage) {
	a.Outcome, a.Tail, a.Usage, a.Ended = outcome, tail, usage, time.Now()
	r.record(a)
}

// endAgent records the result of the task's current attempt, if it had one.
func (r *run) endAgent(t *task, result agent.Result) {
	a, open := r.open[t.Tries.Attempt]
	if !open {
		return
	}
	outcome := "ok"
	if result.Failure != nil {
		outcome = string(result.Failure.Kind)
	}
	r.endAttempt(a, outcome, result.Tail, result.Usage)
}

// stopAgent ends a halted task's agent. The task's next activity collects what it left.
func (r *run) stopAgent(t *task) error {
	if t.State != work.TaskRunning || t.Tries.Attempt == "" {
		return nil
	}
	if err := attempt.Stop(r.attemptDir(t.Tries.Attempt)); err != nil {
		return fmt.Errorf("stopping the agent of %s: %w", t.ID, err)
	}
	return nil
}

// abandon ends a halted task's try for good, with its cost counted and its work saved.
func (r *run) abandon(ctx context.Context, t *task) error {
	if !t.active() {
		return nil
	}
	if err := r.stopAgent(t); err != nil {
		return err
	}
	if t.State == work.TaskChecking {
		defer r.requeue(t)
		t.Tries.Keep = true
		return saveWork(ctx, r.clone, r.id, t.Key, t.Tries.Work)
	}
	defer r.requeue(t)
	if t.Tries.Attempt == "" {
		return nil
	}
	result := agent.Result{Failure: &agent.Failure{Kind: agent.Stopped}}
	if job := r.job(t); attempt.Started(job.Dir) {
		job.OnActivity = nil
		var err error
		if result, err = r.Runner.Run(ctx, job); err != nil {
			return err
		}
	}
	r.endAgent(t, result)
	s, err := r.slot(t.Tries.Slot)
	if err != nil {
		return err
	}
	return salvageWorktree(ctx, r.clone, r.id, t.Key, s.Worktree)
}
