package review

import (
	"slices"

	"zoe/prompts"
	"zoe/work"
)

// MaxReviewers is one for each lens.
const MaxReviewers = 3

// Seat is one reviewer's part in a review.
type Seat struct {
	Agent  string
	Lenses []prompts.Lens
	// Author says that this agent wrote some of the change.
	Author bool
	// Failure says why the agent did not review; it is empty if it did.
	Failure string
}

// seat picks up to three agents, those that wrote least first, and deals the lenses among them, so
// that every lens is used however few agents there are.
func seat(agents []string, tasks []work.Task) []Seat {
	written := map[string]int{}
	for _, t := range tasks {
		if t.State == work.TaskLanded && t.Agent != "" {
			written[t.Agent] += 1 + t.Added + t.Removed
		}
	}
	lenses := []prompts.Lens{prompts.Logic, prompts.Security, prompts.Requirements}
	var seats []Seat
	for _, name := range slices.SortedStableFunc(slices.Values(agents), func(a, b string) int { return written[a] - written[b] }) {
		if len(seats) < MaxReviewers && !slices.ContainsFunc(seats, func(s Seat) bool { return s.Agent == name }) {
			seats = append(seats, Seat{Agent: name, Author: written[name] > 0})
		}
	}
	for i := 0; i < len(lenses) && len(seats) > 0; i++ {
		s := &seats[i%len(seats)]
		s.Lenses = append(s.Lenses, lenses[i])
	}
	return seats
}

// scope tells reviewers how a build differs from its PRD, so that they do not report a skipped task
// as missing, or a follow-up as uncalled for.
func scope(tasks []work.Task) []string {
	const most = 100
	var notes []string
	for _, t := range tasks {
		switch planned := t.Kind == work.FromPRD || t.Kind == work.Part; {
		case t.Kind == work.FollowUp && t.State == work.TaskLanded:
			notes = append(notes, "A maintainer asked for this as well, and it overrides the above: "+t.Title+"\n"+t.Detail)
		case planned && t.State == work.TaskSkipped:
			notes = append(notes, "Skipped on purpose: "+t.Title)
		case planned && t.State != work.TaskLanded:
			notes = append(notes, "Not built yet: "+t.Title)
		}
	}
	return notes[:min(len(notes), most)]
}
