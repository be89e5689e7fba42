package engine

import (
	"context"
	"fmt"
	"time"

	"zoe/store"
	"zoe/work"
)

// overBudget returns the question to ask if no further agent run may start.
func (r *run) overBudget(ctx context.Context) (*work.Hold, error) {
	verbs := []work.Verb{work.Raise, work.Cancel}
	if reached := r.build.Budget.Reached(r.spent(), 1); reached != "" {
		text := "This build has reached its budget of " + reached + ". Raise it to continue."
		return &work.Hold{Cause: work.BuildBudget, Verbs: verbs, Text: text}, nil
	}
	today, raises, err := r.Store.Today(ctx)
	// Runs are counted when they end, so those still running are added here.
	today.Iterations += len(r.graph.where(func(t *task) bool { return t.State == work.TaskRunning }))
	if reached := r.Config.Limits.Day.Reached(today, 1+raises); reached != "" {
		midnight := time.Now().UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)
		text := fmt.Sprintf("Today's budget of %s, for all builds together, is used up. Raise it, or the build goes on at %s.", reached, clock(midnight))
		return &work.Hold{Cause: work.DayBudget, Verbs: verbs, Text: text, Until: midnight}, err
	}
	return nil, err
}

func (r *run) spent() work.Budget {
	return work.Budget{USD: r.build.Usage.USD, Time: r.build.Elapsed, Iterations: r.build.Iterations}
}

// raise grants a budget once more, on top of what has been spent.
func (r *run) raise(cause work.Cause) string {
	if cause == work.DayBudget {
		r.also(func(ctx context.Context, tx *store.Tx) error { return tx.RaiseToday(ctx) })
		return "Today's budget is raised, and the build goes on."
	}
	budget, spent, grant := &r.build.Budget, r.spent(), r.spec.Settings.Budget
	if budget.USD > 0 && spent.USD >= budget.USD {
		budget.USD = spent.USD + grant.USD
	}
	if budget.Time > 0 && spent.Time >= budget.Time {
		budget.Time = spent.Time + grant.Time
	}
	if budget.Iterations > 0 && spent.Iterations >= budget.Iterations {
		budget.Iterations = spent.Iterations + grant.Iterations
	}
	return "The budget is raised, and the build goes on."
}
