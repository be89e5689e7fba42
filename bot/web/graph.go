package web

import (
	"fmt"
	"slices"
	"time"

	"zoe/work"
)

// The task graph's grid, in pixels.
const (
	nodeWidth, nodeHeight = 168, 58
	columnGap, rowGap     = 36, 20
)

// graph is the tasks drawn from left to right, each beyond all that it waits for.
type graph struct {
	Width, Height int
	Nodes         []node
	// Edges are SVG paths.
	Edges []string
}

type node struct {
	work.Task
	X, Y int
}

func layOut(tasks []work.Task) graph {
	byID := map[string]int{}
	for i, t := range tasks {
		byID[t.ID] = i
	}
	var g graph
	g.Nodes = make([]node, len(tasks))
	placed, taken := make([]bool, len(tasks)), map[[2]int]bool{}

	var place func(i int) node
	place = func(i int) node {
		if placed[i] {
			return g.Nodes[i]
		}
		placed[i] = true
		n := node{Task: tasks[i]}
		var before []node
		for _, id := range n.After {
			if j, shown := byID[id]; shown {
				before = append(before, place(j))
			}
		}
		if len(before) > 0 {
			n.X = slices.MaxFunc(before, func(a, b node) int { return a.X - b.X }).X + nodeWidth + columnGap
			n.Y = slices.MinFunc(before, func(a, b node) int { return a.Y - b.Y }).Y
		}
		for taken[[2]int{n.X, n.Y}] {
			n.Y += nodeHeight + rowGap
		}
		taken[[2]int{n.X, n.Y}], g.Nodes[i] = true, n
		for _, from := range before {
			g.Edges = append(g.Edges, edge(from, n))
		}
		g.Width, g.Height = max(g.Width, n.X+nodeWidth), max(g.Height, n.Y+nodeHeight+rowGap)
		return n
	}
	for i := range tasks {
		place(i)
	}
	return g
}

// edge joins two nodes. A long one runs in the gap under a row, where it crosses no node.
func edge(from, to node) string {
	x, y, endY := from.X+nodeWidth, from.Y+nodeHeight/2, to.Y+nodeHeight/2
	bend := func(x, y, toY int) string {
		return fmt.Sprintf(" C%d %d %d %d %d %d", x+columnGap/2, y, x+columnGap/2, toY, x+columnGap, toY)
	}
	start := fmt.Sprintf("M%d %d", x, y)
	if to.X == x+columnGap {
		return start + bend(x, y, endY)
	}
	gap := from.Y + nodeHeight + rowGap/2
	return start + bend(x, y, gap) + fmt.Sprintf(" H%d", to.X-columnGap) + bend(to.X-columnGap, gap, endY)
}

// taskRow is a task with its bar on the time axis, in percentages.
type taskRow struct {
	work.Task
	Doing       string
	Left, Width float64
}

func taskRows(b work.Build, tasks []work.Task) []taskRow {
	var first, last time.Time
	rows := make([]taskRow, len(tasks))
	ends := make([]time.Time, len(tasks))
	for i, t := range tasks {
		rows[i].Task = t
		if at := slices.IndexFunc(b.Active, func(a work.Activity) bool { return a.Task == t.ID }); at >= 0 {
			rows[i].Doing = b.Active[at].Doing
		}
		if t.Started.IsZero() {
			continue
		}
		if t.Ended.IsZero() && b.State != work.Running {
			rows[i].Ended = b.Updated
		}
		ends[i] = orNow(rows[i].Ended)
		if first.IsZero() || t.Started.Before(first) {
			first = t.Started
		}
		if ends[i].After(last) {
			last = ends[i]
		}
	}
	percent := func(d time.Duration) float64 { return 99 * float64(d) / float64(max(last.Sub(first), 1)) }
	for i, t := range tasks {
		if !t.Started.IsZero() {
			rows[i].Left, rows[i].Width = percent(t.Started.Sub(first)), max(percent(ends[i].Sub(t.Started)), 1)
		}
	}
	return rows
}
