package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"zoe/store"
	"zoe/work"
)

// total is the spend of one day or one agent.
type total struct {
	Name string
	store.Spend
	// Share is the cost as a percentage of the largest in its table.
	Share float64
	Parts []store.Spend
}

type costsPage struct {
	Period        int
	Periods       []int
	Today, Sum    work.Usage
	DayBudget     work.Budget
	Agents, Daily []total
}

func (s *Server) costs(r *http.Request) (view, error) {
	p := costsPage{Period: 30, Periods: []int{7, 30, 90, 365}, DayBudget: s.opts.Config.Limits.Day}
	if asked, _ := strconv.Atoi(r.URL.Query().Get("days")); slices.Contains(p.Periods, asked) {
		p.Period = asked
	}
	now := time.Now().UTC()
	rows, err := s.opts.Store.Spend(r.Context(), now.AddDate(0, 0, 1-p.Period))
	for _, row := range rows {
		p.Sum = p.Sum.Add(row.Usage)
		if row.Day == now.Format(time.DateOnly) {
			p.Today = p.Today.Add(row.Usage)
		}
	}
	p.Daily = totals(rows, func(row store.Spend) string { return row.Day })
	p.Agents = totals(rows, agentOf)
	slices.SortStableFunc(p.Agents, func(a, b total) int { return cmp.Compare(b.Usage.USD, a.Usage.USD) })
	return view{Title: "Costs", Section: "costs", Data: p}, err
}

func agentOf(row store.Spend) string { return row.Agent }

// totals sums rows by name, in order of first appearance.
func totals(rows []store.Spend, nameOf func(store.Spend) string) []total {
	var sums []total
	index, largest := map[string]int{}, 0.01
	for _, row := range rows {
		name := nameOf(row)
		if _, seen := index[name]; !seen {
			index[name], sums = len(sums), append(sums, total{Name: name})
		}
		t := &sums[index[name]]
		t.Runs, t.Time, t.Usage, t.Parts = t.Runs+row.Runs, t.Time+row.Time, t.Usage.Add(row.Usage), append(t.Parts, row)
		largest = max(largest, t.Usage.USD)
	}
	for i := range sums {
		sums[i].Share = 100 * sums[i].Usage.USD / largest
	}
	return sums
}
