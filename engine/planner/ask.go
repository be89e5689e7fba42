package planner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"zoe/engine/agent"
	"zoe/internal/prose"
	"zoe/prompts"
	"zoe/store"
	"zoe/work"
)

// maxRuns lets an agent start again after a reboot took its run, though not for ever.
const maxRuns = 3

// ask returns the first answer that check accepts. Called again after a restart, it retraces its
// steps: runs that have ended give the same results, and one still going is re-attached.
func ask[T any](ctx context.Context, r *reading, prompt func(prompts.Idea) (string, error), schema []byte, check func(*T) error) (answer T, err error) {
	limits := r.planner.Config.Limits
	job := agent.Job{
		Workspace: agent.Workspace{Path: r.tree, ReadOnly: true, GitDir: r.clone.Dir, Cache: r.clone.Cache, Source: r.clone.Source},
		Schema:    schema, Env: []string{"ZOE_REQUEST=" + string(r.request.Kind)},
		Stall: limits.Stall, Timeout: limits.Task,
	}
	if job.Prompt, err = prompt(r.idea); err != nil {
		return answer, err
	}
	err = r.tryAgents(ctx, job, func(data []byte) error {
		var fresh T
		if err := json.Unmarshal(data, &fresh); err != nil {
			return err
		}
		answer = fresh
		return check(&answer)
	})
	return answer, err
}

func (r *reading) tryAgents(ctx context.Context, job agent.Job, accept func([]byte) error) error {
	var unavailable []string
	for _, a := range r.agents {
		job.Agent = a.Name
		err := r.tryAgent(ctx, job, accept)
		failure, ok := errors.AsType[*agent.Failure](err)
		// OpenCode meets a usage limit in silence.
		if !ok || failure.Kind != agent.UsageLimit && failure.Kind != agent.Overload && failure.Kind != agent.Stall {
			return err
		}
		why := failure.Message
		if !failure.ResetAt.IsZero() {
			why += failure.ResetAt.UTC().Format(" (until 2006-01-02 15:04 UTC)")
		}
		unavailable = append(unavailable, why)
	}
	return fmt.Errorf("no agent can answer now; try again later, or install another.\n%s", strings.Join(unavailable, "\n"))
}

func (r *reading) tryAgent(ctx context.Context, job agent.Job, accept func([]byte) error) error {
	for n := 1; ; n++ {
		job.Dir = filepath.Join(r.dir, fmt.Sprintf("%s-%d", job.Agent, n))
		err := r.run(ctx, job, accept)
		failure, ok := errors.AsType[*agent.Failure](err)
		if !ok || failure.Kind != agent.Lost && failure.Kind != agent.Stopped || n == maxRuns {
			return err
		}
	}
}

// run records the run before and after, so that it counts once towards the day's budget.
func (r *reading) run(ctx context.Context, job agent.Job, accept func([]byte) error) error {
	p := r.planner
	id := r.request.ID + "-" + filepath.Base(job.Dir)
	record, err := p.open(ctx, work.Attempt{ID: id, Agent: job.Agent, Dir: job.Dir, Started: time.Now()})
	if err != nil {
		return err
	}

	result, err := p.Runner.Ask(ctx, job, accept)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	record.Outcome, record.Tail, record.Usage, record.Ended = outcome(err), result.Tail, result.Usage, time.Now()
	return errors.Join(err, p.record(ctx, record))
}

// open returns a run's record, first making it if the run is new and the day's budget allows.
func (p *Planner) open(ctx context.Context, run work.Attempt) (work.Attempt, error) {
	known, err := p.Store.Attempt(ctx, run.ID)
	if !errors.Is(err, store.ErrNotFound) {
		return known, err
	}
	if err := p.checkDayBudget(ctx); err != nil {
		return run, err
	}
	return run, p.record(ctx, run)
}

func outcome(err error) string {
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return string(failure.Kind)
	}
	if err != nil {
		return "not started"
	}
	return "ok"
}

func (p *Planner) record(ctx context.Context, a work.Attempt) error {
	return p.write(ctx, func(tx *store.Tx) error {
		_, err := tx.PutAttempt(ctx, a)
		return err
	})
}

func (p *Planner) checkDayBudget(ctx context.Context) error {
	spent, raises, err := p.Store.Today(ctx)
	if err != nil {
		return err
	}
	if p.Config.Limits.Day.Reached(spent, 1+raises) != "" {
		return fmt.Errorf("today's budget is used up ($%.2f, %s and %d agent runs so far): try again after midnight UTC, or raise limits.day in zoe.yaml",
			spent.USD, prose.Duration(spent.Time), spent.Iterations)
	}
	return nil
}
