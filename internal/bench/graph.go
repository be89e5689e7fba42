package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const slots = 3

// task takes weight units of time. after holds the indexes of earlier tasks.
type task struct {
	weight int
	after  []int
}

// workload is a repository and a task file to build in it.
type workload struct {
	tasks []task
	unit  time.Duration
	// sizes says whether the file tells how long each task takes.
	sizes bool
	// check is how long the check sleeps.
	check time.Duration
	files int
}

func (w workload) duration(i int) time.Duration { return time.Duration(w.tasks[i].weight) * w.unit }

// title is all that the stand-in agent needs to know.
func (w workload) title(i int) string {
	return fmt.Sprintf("Do job %d taking %g seconds", i+1, w.duration(i).Seconds())
}

func (w workload) checkCommand() string {
	if w.check == 0 {
		return "test ! -e broken"
	}
	return fmt.Sprintf("sleep %g && test ! -e broken", w.check.Seconds())
}

func (w workload) markdown() string {
	var out strings.Builder
	out.WriteString("# Benchmark\n\n## Tasks\n")
	for i, t := range w.tasks {
		var fields, after []string
		for _, dep := range t.after {
			after = append(after, fmt.Sprintf("T%d", dep+1))
		}
		if after != nil {
			fields = append(fields, "after: "+strings.Join(after, ", "))
		}
		if w.sizes {
			fields = append(fields, "size: "+map[int]string{1: "S", 3: "M", 6: "L"}[t.weight])
		}
		fmt.Fprintf(&out, "- [ ] T%d %s", i+1, w.title(i))
		if fields != nil {
			fmt.Fprintf(&out, " (%s)", strings.Join(fields, "; "))
		}
		out.WriteString("\n")
	}
	return out.String() + "\n## Verification Commands\n- `" + w.checkCommand() + "`\n"
}

// yaml is ralphy's form of independent tasks.
func (w workload) yaml() string {
	var out strings.Builder
	out.WriteString("tasks:\n")
	for i := range w.tasks {
		fmt.Fprintf(&out, "  - title: %s\n    completed: false\n    parallel_group: 1\n", w.title(i))
	}
	return out.String()
}

// ideal is how long a list scheduler with no cost of its own takes, when each task holds its slot
// for its work and one check. With sizes it starts the longest remaining path first, else file order.
func (w workload) ideal() time.Duration {
	n := len(w.tasks)
	rank := make([]time.Duration, n)
	for i := n - 1; i >= 0 && w.sizes; i-- {
		rank[i] += w.duration(i) + w.check
		for _, dep := range w.tasks[i].after {
			rank[dep] = max(rank[dep], rank[i])
		}
	}
	ends := map[int]time.Duration{}
	var now time.Duration
	var running []time.Duration
	unfinished := func(i int) bool { end, started := ends[i]; return !started || end > now }
	for len(ends) < n {
		next := -1
		for i, t := range w.tasks {
			if _, started := ends[i]; !started && !slices.ContainsFunc(t.after, unfinished) && (next < 0 || rank[i] > rank[next]) {
				next = i
			}
		}
		if next < 0 || len(running) == slots {
			now = slices.Min(running)
			running = slices.DeleteFunc(running, func(end time.Duration) bool { return end <= now })
			continue
		}
		ends[next] = now + w.duration(next) + w.check
		running = append(running, ends[next])
	}
	return slices.Max(running)
}

// mixed is two short tasks and a long one, four times over.
func mixed() []task {
	return slices.Repeat([]task{{weight: 1}, {weight: 1}, {weight: 6}}, 4)
}

// shape gives the dependencies of task i of n.
type shape func(r *rand.Rand, i, n int) []int

func generate(seed uint64, n int, s shape) []task {
	r := rand.New(rand.NewPCG(seed, uint64(n)))
	tasks := make([]task, n)
	for i := range tasks {
		tasks[i].weight = []int{1, 3, 6}[r.IntN(3)]
		if i > 0 {
			tasks[i].after = s(r, i, n)
		}
	}
	return tasks
}

// random gives a task up to two of the ten before it.
func random(r *rand.Rand, i, _ int) []int {
	var after []int
	for range r.IntN(3) {
		after = append(after, i-1-r.IntN(min(i, 10)))
	}
	return slices.Compact(after)
}

// fan is one task, then all but the last side by side, then the last.
func fan(_ *rand.Rand, i, n int) []int {
	if i < n-1 {
		return []int{0}
	}
	return between(1, i)
}

// layers are five tasks wide, and each waits for the whole layer before it.
func layers(_ *rand.Rand, i, _ int) []int { return between(max(i/5*5-5, 0), i/5*5) }

// lanes are four chains, which is one more than there are slots.
func lanes(_ *rand.Rand, i, _ int) []int { return between(max(i-4, 0), max(i-3, 0)) }

func tree(_ *rand.Rand, i, _ int) []int { return []int{(i - 1) / 2} }

func between(from, to int) []int {
	var list []int
	for i := from; i < to; i++ {
		list = append(list, i)
	}
	return list
}
