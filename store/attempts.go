package store

import (
	"context"
	"fmt"
	"time"

	"zoe/store/internal/db"
	"zoe/work"
)

// PutAttempt stores a run. The first time that it is stored with Ended set is final, and adds an
// agent's usage to the day's spend; first reports that, so that nothing is counted twice.
func (tx *Tx) PutAttempt(ctx context.Context, a work.Attempt) (first bool, err error) {
	ended := !a.Ended.IsZero()
	changed, err := tx.q.PutAttempt(ctx, db.PutAttemptParams{
		ID: a.ID, Build: a.Build, Started: a.Started.UnixMilli(), Ended: ended, Data: encode(a),
	})
	if err != nil {
		return false, fmt.Errorf("storing an attempt: %w", err)
	}
	first = ended && changed > 0
	if !first || a.Agent == "" {
		return first, nil
	}
	return true, tx.q.AddSpend(ctx, db.AddSpendParams{
		Day: day(a.Ended), Agent: a.Agent, Millis: a.Ended.Sub(a.Started).Milliseconds(),
		Input: a.Usage.InputTokens, Output: a.Usage.OutputTokens, Usd: a.Usage.USD,
		Estimated: a.Usage.Estimated, CostUnknown: a.Usage.Unknown,
	})
}

// Attempt returns one run, or ErrNotFound.
func (r Reader) Attempt(ctx context.Context, id string) (work.Attempt, error) {
	return decode[work.Attempt](r.q.GetAttempt(ctx, column(id)))
}

// Attempts returns a build's runs, oldest first.
func (r Reader) Attempts(ctx context.Context, build string) ([]work.Attempt, error) {
	return decodeAll[work.Attempt](r.q.ListAttempts(ctx, build))
}

// OpenAttempts returns a build's runs that have not been recorded as ended.
func (r Reader) OpenAttempts(ctx context.Context, build string) ([]work.Attempt, error) {
	return decodeAll[work.Attempt](r.q.OpenAttempts(ctx, build))
}

// Spend is what one agent consumed on one UTC day.
type Spend struct {
	Day, Agent string
	Runs       int
	Time       time.Duration
	Usage      work.Usage
}

// Spend returns the spend from the day of since onward, latest day first.
func (r Reader) Spend(ctx context.Context, since time.Time) ([]Spend, error) {
	rows, err := r.q.ListSpend(ctx, day(since))
	spend := make([]Spend, len(rows))
	for i, row := range rows {
		spend[i] = Spend{
			Day: row.Day, Agent: row.Agent, Runs: int(row.Runs), Time: time.Duration(row.Millis) * time.Millisecond,
			Usage: work.Usage{
				InputTokens: row.Input, OutputTokens: row.Output, USD: row.Usd,
				Estimated: row.Estimated, Unknown: row.CostUnknown,
			},
		}
	}
	return spend, err
}

// Today returns what all agents have spent today, and how often today's budget was raised.
func (r Reader) Today(ctx context.Context) (spent work.Budget, raises int, err error) {
	now := time.Now()
	rows, err := r.Spend(ctx, now)
	if err != nil {
		return spent, 0, fmt.Errorf("reading today's spend: %w", err)
	}
	for _, row := range rows {
		spent.USD += row.Usage.USD
		spent.Time += row.Time
		spent.Iterations += row.Runs
	}
	times, err := r.q.GetRaises(ctx, day(now))
	return spent, int(times), err
}

// RaiseToday grants today's budget once more.
func (tx *Tx) RaiseToday(ctx context.Context) error { return tx.q.RaiseDay(ctx, day(time.Now())) }

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }
