package prd

import (
	"slices"
	"strings"

	"zoe/internal/clip"
)

// maxEdges bounds the dependencies between two groups, which are otherwise the product of their sizes.
const maxEdges = 10_000

// stage is a set of tasks that run together, after the stage before it in the same lane.
// The empty lane is the trunk: lanes branch from it, and it waits for them.
type stage struct {
	lane  string
	items []*item
}

// front is what the next stage of a lane waits for.
type front struct {
	last []*item
	// open holds the unfinished tasks behind a stage that is already ticked, which would otherwise
	// let the tasks on both sides of it start at once.
	open []*item
}

func (fr front) advance(items []*item) front {
	if slices.ContainsFunc(items, isOpen) {
		return front{last: items}
	}
	if slices.ContainsFunc(fr.last, isOpen) {
		ticked := func(it *item) bool { return it.done }
		fr.open = slices.DeleteFunc(slices.Concat(fr.open, fr.last), ticked)
	}
	return front{last: items, open: fr.open}
}

func isOpen(it *item) bool { return !it.done }

// graph returns each task's direct dependencies.
func (f *File) graph(parallel bool) map[*item][]*item {
	graph := make(map[*item][]*item, len(f.items))
	ordered := f.grouped || !f.written && !parallel
	if ordered {
		f.linkStages(graph)
	}
	for _, it := range f.items {
		more := it.deps
		if !f.written && (f.grouped || parallel) {
			more = it.mentions
		}
		if len(more) > 0 {
			graph[it] = unique(slices.Concat(more, graph[it]))
		}
	}
	return graph
}

func (f *File) linkStages(graph map[*item][]*item) {
	var trunk front
	var names []string
	lanes := map[string]front{}
	for _, s := range f.stages {
		if s.lane == "" && len(names) > 0 {
			trunk = front{}
			for _, name := range names {
				trunk.last = append(trunk.last, lanes[name].last...)
				trunk.open = append(trunk.open, lanes[name].open...)
			}
			trunk.open, names = unique(trunk.open), nil
			clear(lanes)
		}
		from, started := lanes[s.lane]
		if !started {
			from = trunk
		}
		from = link(graph, from, s.items)
		if s.lane == "" {
			trunk = from
			continue
		}
		if !started {
			names = append(names, s.lane)
		}
		lanes[s.lane] = from
	}
}

// link makes items wait for a front, and returns the front after them.
func link(graph map[*item][]*item, from front, items []*item) front {
	all := slices.Concat(from.open, from.last)
	wide := len(all)*len(items) > maxEdges
	var leader []*item
	for _, it := range items {
		switch {
		case wide && it.done:
		case wide && leader != nil:
			graph[it] = leader
		case it.done:
			graph[it] = from.last
		default:
			graph[it], leader = all, []*item{it}
		}
	}
	return from.advance(items)
}

// checkCycles looks at the graph in file order, which is all that parallel can take edges from.
func (f *File) checkCycles() error {
	graph := f.graph(false)
	const visiting, visited = 1, 2
	state := make(map[*item]int, len(f.items))
	var trail []*item
	var visit func(it *item) error
	visit = func(it *item) error {
		switch state[it] {
		case visited:
			return nil
		case visiting:
			return cycleError(trail[slices.Index(trail, it):])
		}
		state[it], trail = visiting, append(trail, it)
		for _, dep := range graph[it] {
			if err := visit(dep); err != nil {
				return err
			}
		}
		state[it], trail = visited, trail[:len(trail)-1]
		return nil
	}
	for _, it := range f.items {
		if err := visit(it); err != nil {
			return err
		}
	}
	return nil
}

func cycleError(cycle []*item) error {
	ids := make([]string, len(cycle))
	for i, it := range cycle {
		ids[i] = it.id
	}
	chain := clip.Head(strings.Join(ids, " after "), 200) + " after " + ids[0]
	return lineError(cycle[0].line, "these tasks form a cycle: %s; remove one of the dependencies", chain)
}
