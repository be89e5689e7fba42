// Package review has several agents read a change side by side, and merges what they find.
package review

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/engine/git"
	"zoe/engine/project"
	"zoe/internal/clip"
	"zoe/prompts"
	"zoe/work"
)

const (
	maxIntent  = 60 << 10
	maxUnshown = 500
	// maxRuns bounds one reviewer's runs, where the earlier ones were cut short from outside.
	maxRuns = 3
)

// Job is one review.
type Job struct {
	// Dir holds this review's attempts, and Tree its checkout. Running the same job again
	// re-attaches to its reviewers.
	Dir, Tree string
	Clone     *git.Clone
	Diff      *Diff
	// Agents may see the code; the earlier ones are preferred.
	Agents []string
	// Intent is what the change is meant to do, and Tasks are those of the build that made it, if one did.
	Intent  string
	Tasks   []work.Task
	Focus   string
	Earlier []work.Finding

	Stall, Timeout time.Duration
	// Record, if set, is given each run as it starts, or is re-attached.
	Record func(work.Attempt) error
}

// Run reviews a change. A reviewer's failure is in the report; the error is for Zoe's own.
func Run(ctx context.Context, runner *agent.Runner, job Job) (*Report, error) {
	// Rules and prompts come from the base, so that a change cannot brief its own reviewers.
	rules, err := project.Load(job.Clone.FS(ctx, job.Diff.Base))
	if err != nil {
		return nil, err
	}
	set, err := prompts.New(rules.Prompts)
	if err != nil {
		return nil, err
	}
	workspace, err := prepare(ctx, job)
	if err != nil {
		return nil, fmt.Errorf("checking out the change: %w", err)
	}
	text, unshown := job.Diff.forPrompt()
	report := &Report{Commit: job.Diff.Head, Seats: seat(job.Agents, job.Tasks), Unshown: len(unshown)}
	found, attempts := make([][]Finding, len(report.Seats)), make([][]work.Attempt, len(report.Seats))
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range report.Seats {
		group.Go(func() error {
			s := &report.Seats[i]
			prompt, err := set.Review(prompts.Review{
				Rules: rules.Rules, AgentsMD: rules.AgentsMD, Lenses: s.Lenses, Intent: clip.Head(job.Intent, maxIntent),
				Scope: scope(job.Tasks), Focus: job.Focus, Earlier: Lines(job.Earlier), Diff: text, Unshown: unshown[:min(len(unshown), maxUnshown)],
			})
			if err != nil {
				return err
			}
			var reported []work.Finding
			reported, attempts[i], err = ask(groupCtx, runner, job.Record, agent.Job{
				Dir: filepath.Join(job.Dir, string(s.Lenses[0])), Agent: s.Agent, Prompt: prompt, Schema: prompts.ReviewSchema,
				Workspace: agent.Workspace{Path: workspace.Path, ReadOnly: true, GitDir: job.Clone.Dir, Cache: job.Clone.Cache, Source: job.Clone.Source},
				Env:       []string{"ZOE_REQUEST=review"}, Stall: job.Stall, Timeout: job.Timeout,
			})
			if failure, ok := errors.AsType[*agent.Failure](err); ok {
				s.Failure, err = failure.Message, nil
			}
			found[i] = place(reported, s.Agent, job.Diff, job.Clone.FS(ctx, job.Diff.Head), workspace.Path)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("reviewing: %w", err)
	}
	report.Findings, report.Attempts = merge(slices.Concat(found...)), slices.Concat(attempts...)
	return report, Discard(job.Clone, job.Tree)
}

// Stop ends a run that was given to Job.Record, and returns it with its outcome and all that it spent.
func Stop(ctx context.Context, runner *agent.Runner, a work.Attempt) (work.Attempt, error) {
	if err := attempt.Stop(a.Dir); err != nil {
		return a, err
	}
	a.Outcome, a.Ended = string(agent.Stopped), time.Now()
	dirs := []string{a.Dir}
	asksAgain, _ := os.ReadDir(a.Dir) // there is no directory if it never started
	for _, entry := range asksAgain {
		dirs = append(dirs, filepath.Join(a.Dir, entry.Name()))
	}
	for _, dir := range dirs {
		if !attempt.Started(dir) {
			continue
		}
		result, err := runner.Run(ctx, agent.Job{Dir: dir})
		if err != nil {
			return a, err
		}
		a.Outcome, a.Usage, a.Tail = "ok", a.Usage.Add(result.Usage), result.Tail
		if result.Failure != nil {
			a.Outcome = string(result.Failure.Kind)
		}
	}
	return a, nil
}

// Discard removes a job's checkout, if there is one. A review that is cut short leaves it behind.
func Discard(clone *git.Clone, tree string) error {
	if err := os.RemoveAll(preparedFile(Job{Tree: tree})); err != nil {
		return err
	}
	return clone.RemoveWorktree(tree)
}

// preparedFile names the commit that the checkout wholly holds.
func preparedFile(job Job) string { return job.Tree + ".commit" }

// prepare checks out the new version, unless reviewers from before a crash are already reading it.
func prepare(ctx context.Context, job Job) (*git.Worktree, error) {
	if commit, _ := os.ReadFile(preparedFile(job)); string(commit) == job.Diff.Head {
		return job.Clone.Worktree(job.Tree)
	}
	if err := os.RemoveAll(preparedFile(job)); err != nil {
		return nil, err
	}
	workspace, err := job.Clone.Checkout(ctx, job.Tree, job.Diff.Head)
	if err != nil {
		return nil, err
	}
	if briefings := slices.DeleteFunc(slices.Clone(job.Diff.paths), func(p string) bool { return !briefsAgents(p) }); len(briefings) > 0 {
		if err := workspace.Restore(ctx, job.Diff.Base, briefings); err != nil {
			return nil, err
		}
	}
	return workspace, os.WriteFile(preparedFile(job), []byte(job.Diff.Head), 0o600)
}

// briefsAgents reports whether an agent's CLI loads a file by itself, as instructions, settings or hooks.
func briefsAgents(path string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(path), "/"), func(name string) bool {
		return slices.Contains([]string{
			".agents", ".claude", ".codex", ".gemini", ".opencode", ".mcp.json", ".env", "opencode.json", "opencode.jsonc",
			"agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md",
		}, name)
	})
}

// ask runs one reviewer, and again if a reboot, a pause or an overloaded service cut it short.
func ask(ctx context.Context, runner *agent.Runner, record func(work.Attempt) error, job agent.Job) ([]work.Finding, []work.Attempt, error) {
	var attempts []work.Attempt
	for run, dir := 1, job.Dir; ; run++ {
		job.Dir = dir + "-" + strconv.Itoa(run)
		resumed := attempt.Started(job.Dir)
		if !resumed && !slices.ContainsFunc(runner.Installed(), func(a agent.Info) bool { return a.Name == job.Agent }) {
			return nil, attempts, &agent.Failure{Message: "it is not installed on this machine"}
		}
		id := sha256.Sum256([]byte(job.Dir))
		a := work.Attempt{ID: hex.EncodeToString(id[:10]), Task: "review", Agent: job.Agent, Dir: job.Dir, Started: time.Now()}
		if record != nil {
			if err := record(a); err != nil {
				return nil, attempts, err
			}
		}
		var answer prompts.Findings
		result, err := runner.Ask(ctx, job, func(text []byte) error { return json.Unmarshal(text, &answer) })
		a.Outcome, a.Usage, a.Tail, a.Ended = "ok", result.Usage, result.Tail, time.Now()
		failure, failed := errors.AsType[*agent.Failure](err)
		if !failed {
			return answer.Findings, append(attempts, a), err
		}
		a.Outcome = string(failure.Kind)
		attempts = append(attempts, a)
		again := failure.Kind == agent.Lost || failure.Kind == agent.Overload || failure.Kind == agent.Stopped && resumed
		if !again || run == maxRuns {
			return nil, attempts, err
		}
	}
}
