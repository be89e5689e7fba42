package web

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"zoe/work"
)

func TestGraphPutsEachTaskBeyondWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tasks := make([]work.Task, rapid.IntRange(1, 20).Draw(t, "tasks"))
		for i := range tasks {
			tasks[i].ID = fmt.Sprint(i)
			// -1 stands for a task on another page.
			for _, j := range rapid.SliceOfN(rapid.IntRange(-1, i-1), 0, 3).Draw(t, "after") {
				tasks[i].After = append(tasks[i].After, fmt.Sprint(j))
			}
		}
		g := layOut(rapid.Permutation(tasks).Draw(t, "order"))
		for _, a := range g.Nodes {
			if a.X+nodeWidth > g.Width || a.Y+nodeHeight > g.Height {
				t.Fatalf("%s is outside the picture", a.ID)
			}
			for _, b := range g.Nodes {
				if a.ID != b.ID && a.X == b.X && a.Y == b.Y || slices.Contains(a.After, b.ID) && a.X <= b.X {
					t.Fatalf("%+v is misplaced beside %+v", a, b)
				}
			}
		}
	})
}
