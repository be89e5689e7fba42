package pull

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"zoe/engine/forge"
	"zoe/internal/prose"
	"zoe/work"
)

// ciDeadline is how long jobs may stay unfinished before a person is asked.
const ciDeadline = 2 * time.Hour

// results is a commit's checks, sorted by what they mean for the pull request.
type results struct{ passed, pending, red, waived []forge.Check }

func (s *step) sort(checks []forge.Check) results {
	var r results
	running := slices.ContainsFunc(checks, isPending)
	for _, c := range checks {
		cancelled := c.Reason == "cancelled"
		switch {
		case cancelled && slices.ContainsFunc(checks, func(d forge.Check) bool { return d.Name == c.Name && d.Run > c.Run }):
			// A newer run took its place.
		case c.Result == forge.Passed:
			r.passed = append(r.passed, c)
		case slices.Contains(s.pull.Waived, c.Name):
			r.waived = append(r.waived, c)
		case c.Result == forge.Pending || cancelled && running: // its replacement may be on the way
			r.pending = append(r.pending, c)
		default:
			r.red = append(r.red, c)
		}
	}
	return r
}

// survey sorts the head's checks and, where none of them holds it back, the workflows that have no job yet.
func (s *step) survey(ctx context.Context, checks []forge.Check) (results, error) {
	r := s.sort(checks)
	if len(r.red)+len(r.pending) > 0 {
		return r, nil
	}
	unfinished, err := s.forge.Unfinished(ctx, s.head)
	return s.sort(slices.Concat(checks, slices.DeleteFunc(unfinished, r.accountsFor))), err
}

// accountsFor reports whether a workflow that has not passed is explained by waived jobs.
func (r results) accountsFor(workflow forge.Check) bool {
	if workflow.Result == forge.Pending {
		return slices.ContainsFunc(r.waived, isPending)
	}
	return len(r.waived) > 0
}

func isPending(c forge.Check) bool { return c.Result == forge.Pending }

// watchCI sets the verdict on the head commit, or leaves it empty and acts on why.
func (s *step) watchCI(ctx context.Context, checks []forge.Check) error {
	ci := &s.pull.CI
	if ci.Commit != s.head || ci.Seen == "" {
		*ci = work.PullCI{Commit: s.head}
	}
	seen := resultsDigest(checks)
	steady := seen == ci.Seen
	r, err := s.survey(ctx, checks)
	if err != nil {
		return err
	}
	if ci.Since.IsZero() || ci.Verdict != "" && (!steady || len(r.pending) > 0) {
		ci.Since = time.Now().UTC()
	}
	ci.Seen, ci.Verdict = seen, ""
	present := names(checks)
	s.pull.Jobs = union(s.pull.Jobs, present)
	switch waited := time.Since(ci.Since); {
	case len(r.red) > 0:
		return s.red(ctx, r.red, steady)
	case len(r.pending) > 0:
		s.awaitJobs(r.pending, waited)
	case waited < s.Config.Limits.CIGrace && (len(checks) == 0 || len(present) < len(s.pull.Jobs)):
		s.note("waiting for CI to start")
	case len(checks) == 0 && len(s.pull.Jobs) > 0:
		s.note("CI has not started")
		s.ask(work.PullQuestion{Topic: work.CISilent, Hold: work.Hold{Verbs: []work.Verb{work.Retry, work.Waive}, Text: fmt.Sprintf(
			"CI ran on PR %d before, but has not started on %.7s. Start it at %s, retry to wait longer, or waive it.", s.pull.Number, s.head, s.pull.URL)}})
	case !steady:
		// Jobs appear one by one, so a green list may be only the start of one.
		s.note("confirming CI's result")
	default:
		ci.Missing = union(slices.DeleteFunc(slices.Concat(ci.Missing, s.pull.Jobs), func(name string) bool { return slices.Contains(present, name) }))
		s.pull.Jobs, ci.Verdict = present, verdict(r, ci.Missing)
		s.pull.Waived = slices.DeleteFunc(s.pull.Waived, func(name string) bool {
			return slices.Contains(names(r.passed), name) && !slices.Contains(names(r.waived), name)
		})
		s.note("%s", ci.Verdict)
	}
	return nil
}

func (s *step) awaitJobs(pending []forge.Check, waited time.Duration) {
	s.note("waiting for CI (%s)", jobs(pending))
	switch {
	case s.standing(work.CIRed):
		s.pull.Question = s.asked // a re-run that fails again is the same question
	case waited > ciDeadline:
		s.ask(work.PullQuestion{Topic: work.CISilent, Jobs: names(pending), Hold: work.Hold{Verbs: []work.Verb{work.Retry, work.Waive}, Text: fmt.Sprintf(
			"CI on PR %d has not finished in %.0f hours: %s. Look for a missing runner or approval at %s, retry to wait longer, or waive it.",
			s.pull.Number, ciDeadline.Hours(), jobs(pending), s.pull.URL)}})
	}
}

// verdict counts jobs by name, so that it stays the same when one of them runs anew.
func verdict(r results, missing []string) string {
	ran := names(slices.DeleteFunc(slices.Clone(r.passed), forge.Check.Skipped))
	text := "CI green (" + work.Count(len(ran), "job") + ")"
	switch {
	case len(r.waived) > 0:
		text = "CI not green, with " + jobs(r.waived) + " waived"
	case len(r.passed) == 0:
		text = "no CI ran"
	case len(ran) == 0:
		text = "no CI ran, since every job was skipped"
	}
	if len(missing) > 0 {
		text += "; " + jobsNamed(missing) + " ran only on an earlier commit"
	}
	return text
}

func resultsDigest(checks []forge.Check) string {
	var rows []string
	for _, c := range checks {
		rows = append(rows, fmt.Sprint(c.Name, c.Run, c.Result))
	}
	slices.Sort(rows)
	return work.Digest(strings.Join(rows, "\n"))
}

func names(checks []forge.Check) []string {
	var all []string
	for _, c := range checks {
		all = append(all, c.Name)
	}
	return union(all)
}

// union returns a new, sorted list without repeats.
func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// jobs words a few checks, as in `jobs "lint" and "unit"`.
func jobs(checks []forge.Check) string { return jobsNamed(names(checks)) }

func jobsNamed(all []string) string {
	const most = 3
	var quoted []string
	for _, name := range all[:min(len(all), most)] {
		quoted = append(quoted, strconv.Quote(fmt.Sprintf("%.100s", name)))
	}
	switch {
	case len(all) == 1:
		return "job " + quoted[0]
	case len(all) > most:
		quoted = append(quoted, fmt.Sprint(len(all)-most, " more"))
	}
	return "jobs " + prose.List(quoted, "and")
}
