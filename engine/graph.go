package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"zoe/internal/clip"
	"zoe/store"
	"zoe/work"
)

// defaultWeight is that of size M.
const defaultWeight = 3

// task is a work.Task with its place in the graph.
type task struct {
	work.Task
	position int
	needs    []*task
	// rank is the weight of the longest path from here to the end of the build.
	rank  int
	doing string
}

func (t *task) settled() bool { return t.State == work.TaskLanded || t.State == work.TaskSkipped }

// committed is false for a task that was ticked before the build.
func (t *task) committed() bool { return t.Commit != "" }

func (t *task) active() bool { return t.State == work.TaskRunning || t.State == work.TaskChecking }

// graph holds a build's tasks.
type graph struct {
	// tasks are in file order, and ranked in the order in which to start them.
	tasks, ranked []*task
	byKey         map[string]*task
}

func newGraph(tasks []work.Task) graph {
	var g graph
	for i, t := range tasks {
		g.tasks = append(g.tasks, &task{Task: t, position: i})
	}
	g.link()
	return g
}

// link resolves dependencies and ranks the tasks, longest remaining path first.
func (g *graph) link() {
	byID := make(map[string]*task, len(g.tasks))
	g.byKey = make(map[string]*task, len(g.tasks))
	for _, t := range g.tasks {
		byID[t.ID], g.byKey[t.Key] = t, t
	}
	dependants := map[*task][]*task{}
	for _, t := range g.tasks {
		t.needs, t.rank = nil, 0
		for _, id := range t.After {
			if need := byID[id]; need != nil {
				t.needs = append(t.needs, need)
				dependants[need] = append(dependants[need], t)
			}
		}
	}
	var rank func(t *task) int
	rank = func(t *task) int {
		if t.rank == 0 {
			longest := 0
			for _, next := range dependants[t] {
				longest = max(longest, rank(next))
			}
			t.rank = longest + cmp.Or(t.Weight, defaultWeight)
		}
		return t.rank
	}
	g.ranked = slices.Clone(g.tasks)
	slices.SortStableFunc(g.ranked, func(a, b *task) int { return rank(b) - rank(a) })
}

// find returns the task that a person named, in any letter case, or nil.
func (g *graph) find(id string) *task {
	if i := slices.IndexFunc(g.tasks, func(t *task) bool { return strings.EqualFold(t.ID, id) }); i >= 0 {
		return g.tasks[i]
	}
	return nil
}

// add appends a task that is not in the file, with the first free id after a prefix.
func (g *graph) add(prefix string, spec work.Task) *task {
	for n := 1; spec.ID == "" || g.find(spec.ID) != nil; n++ {
		spec.ID = prefix + strconv.Itoa(n)
	}
	spec.Key, spec.State = "x"+store.NewBuildID(), work.TaskPending
	t := &task{Task: spec, position: len(g.tasks)}
	g.tasks = append(g.tasks, t)
	g.link()
	return t
}

func (g *graph) where(match func(*task) bool) []*task {
	var found []*task
	for _, t := range g.tasks {
		if match(t) {
			found = append(found, t)
		}
	}
	return found
}

func (g *graph) settled() bool {
	return !slices.ContainsFunc(g.tasks, func(t *task) bool { return !t.settled() })
}

// ready yields the tasks that could start now, best first. Repairs and merges come before all
// else, since every other task would be built and checked on what they change.
func (g *graph) ready(yield func(*task) bool) {
	first := func(t *task) bool { return !t.settled() && (t.Kind == work.Repair || t.Kind == work.MergeOther) }
	mending := slices.ContainsFunc(g.tasks, first)
	for _, t := range g.ranked {
		if t.State != work.TaskPending || mending && !first(t) && t.Kind == work.FromPRD {
			continue
		}
		if !slices.ContainsFunc(t.needs, func(need *task) bool { return !need.settled() }) && !yield(t) {
			return
		}
	}
}

// summarize brings a build's counts up to date.
func (g *graph) summarize(b *work.Build) {
	b.Total, b.Landed, b.Skipped, b.Active = len(g.tasks), 0, 0, nil
	for _, t := range g.tasks {
		switch {
		case t.State == work.TaskLanded:
			b.Landed++
		case t.State == work.TaskSkipped:
			b.Skipped++
		case t.active() && b.State == work.Running:
			b.Active = append(b.Active, work.Activity{Task: t.ID, Title: clip.Head(t.Title, 200), Agent: t.Agent, Doing: t.doing})
		}
	}
}
