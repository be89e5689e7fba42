package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"zoe/engine/agent"
	"zoe/engine/prd"
	"zoe/engine/review"
	"zoe/internal/config"
	"zoe/work"
)

// What a build may spend where the settings name no budget.
const (
	usdPerTask, leastUSD   = 2, 10
	timePerTask, leastTime = 15 * time.Minute, 2 * time.Hour
	// spareIterations is for repairs, reviews and their fixes.
	spareIterations = 20
)

// Draft is a task file and how it should be built.
type Draft struct {
	Repo string
	// Base is a commit. Empty means the base branch, freshly fetched.
	Base string
	// Path is where the file will be committed, and its extension says which form it has.
	Path string
	PRD  []byte
	// Agent, if set, builds every task that names no other.
	Agent                  string
	Parallel, PR, NoReview bool
}

// Propose works out what building a task file would mean. It calls no model.
func (p *Planner) Propose(ctx context.Context, d Draft) (work.Proposal, error) {
	b, err := p.openBase(ctx, d.Repo, d.Base)
	if err != nil {
		return work.Proposal{}, err
	}
	return p.propose(ctx, b, d)
}

func (p *Planner) propose(ctx context.Context, b *base, d Draft) (work.Proposal, error) {
	file, err := prd.Parse(d.Path, d.PRD)
	if err != nil {
		return work.Proposal{}, err
	}
	builders, err := p.agents(d.Agent)
	if err != nil {
		return work.Proposal{}, err
	}
	tasks, limits := file.Tasks(d.Parallel), p.Config.Limits
	open := unticked(tasks)
	builders, absent := p.withNamed(builders, open)
	reviewers, noPull := p.reviewers(ctx, b, d)

	proposal := work.Proposal{
		Spec: work.Spec{
			Title: file.Title,
			Repo:  d.Repo, Base: d.Base, BaseBranch: p.baseBranch(d.Repo),
			Path: d.Path, PRD: string(d.PRD),
			Setup: b.project.SetupFor(file), Checks: b.project.ChecksFor(file),
			Settings: work.Settings{
				Agent: cmp.Or(d.Agent, p.Config.Agent), Agents: names(builders), Reviewers: names(reviewers),
				Parallel: d.Parallel, MaxParallel: limits.MaxParallel, MaxRetries: limits.MaxRetries,
				Budget: Budget(limits, len(open)), Stall: limits.Stall, TaskTimeout: limits.Task,
				PR: d.PR,
			},
		},
		Tasks: tasks,
		Slots: min(limits.MaxParallel, width(open)),
		Notes: slices.Concat(file.Notes, b.project.Notes(tasks), absent, noPull),
	}
	proposal.Vendors, proposal.Unpriced = disclose(slices.Concat(builders, reviewers))
	return proposal, nil
}

// reviewers is empty unless a pull request will be opened, and the notes then say why not.
func (p *Planner) reviewers(ctx context.Context, b *base, d Draft) (reviewers []agent.Info, notes []string) {
	if !d.PR {
		return nil, nil
	}
	host, err := p.forges.For(ctx, b.clone.Upstream(ctx))
	switch {
	case err != nil:
		return nil, []string{fmt.Sprintf("No pull request can be opened, because %v.", err)}
	case host == nil:
		return nil, []string{"The repository is not on GitHub or Gitea, so the result is a branch, with no pull request or review."}
	case d.NoReview:
		return nil, nil
	}
	installed := p.Runner.Installed()
	return installed[:min(len(installed), review.MaxReviewers)], nil
}

// Budget is limits.Build, with each cap that it leaves out scaled to the number of tasks.
func Budget(limits config.Limits, tasks int) work.Budget {
	return work.Budget{
		USD:        cmp.Or(limits.Build.USD, float64(max(leastUSD, tasks*usdPerTask))),
		Time:       cmp.Or(limits.Build.Time, max(leastTime, time.Duration(tasks)*timePerTask)),
		Iterations: cmp.Or(limits.Build.Iterations, tasks*(1+limits.MaxRetries)+spareIterations),
	}
}

func unticked(tasks []work.Task) []work.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t work.Task) bool { return t.State == work.TaskLanded })
}

// width is how many tasks can run side by side: those at one depth of the graph, or those that
// nothing waits for, whichever are more.
func width(tasks []work.Task) int {
	after := make(map[string][]string, len(tasks))
	for _, t := range tasks {
		after[t.ID] = t.After
	}
	depths, awaited := map[string]int{}, map[string]bool{}
	var depth func(id string) int
	depth = func(id string) int {
		if depths[id] == 0 {
			deepest := 0
			for _, earlier := range after[id] {
				if _, open := after[earlier]; open {
					awaited[earlier] = true
					deepest = max(deepest, depth(earlier))
				}
			}
			depths[id] = deepest + 1
		}
		return depths[id]
	}
	atDepth := make([]int, len(tasks)+1)
	for _, t := range tasks {
		atDepth[depth(t.ID)]++
	}
	return max(1, slices.Max(atDepth), len(tasks)-len(awaited))
}
