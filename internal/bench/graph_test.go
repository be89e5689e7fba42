package main

import (
	"testing"
	"time"

	"zoe/engine/prd"
)

func TestIdealSchedule(t *testing.T) {
	chainLast := []task{{weight: 3}, {weight: 3}, {weight: 3}, {weight: 1}, {weight: 6, after: []int{3}}}
	for name, c := range map[string]struct {
		workload
		want time.Duration
	}{
		"longest first":      {workload{tasks: mixed(), unit: 1, sizes: true}, 12},
		"file order":         {workload{tasks: mixed(), unit: 1}, 14},
		"with a check":       {workload{tasks: mixed(), unit: 1, sizes: true, check: 2}, 20},
		"longest path first": {workload{tasks: chainLast, unit: 1, sizes: true}, 7},
	} {
		if got := c.ideal(); got != c.want {
			t.Errorf("%s: ideal = %d, want %d", name, got, c.want)
		}
	}
}

func TestZoeIsGivenTheGraphThatIsScheduled(t *testing.T) {
	for _, s := range []shape{random, fan, layers, lanes, tree} {
		w := workload{tasks: generate(1, 30, s), unit: time.Second, sizes: true}
		f, err := prd.Parse("PRD.md", []byte(w.markdown()))
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range f.Tasks(true) {
			if want := w.tasks[i]; got.Weight != want.weight || len(got.After) != len(want.after) {
				t.Errorf("task %d is read as %+v, want %+v", i, got, want)
			}
		}
	}
}
