package pull

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"zoe/engine/forge"
	"zoe/work"
)

const (
	maxRepairs = 3
	// maxLogs bounds how many jobs' logs are read for one commit: a matrix fails the same way many times.
	maxLogs = 4
	// These are the lines of one job's log that a person and an agent get.
	noticeLines, promptLines = 15, 120
)

// cause is whose fault a red job is, the most repairable first.
type cause int

const (
	thisChange cause = iota
	unexplained
	baseToo
	infrastructure
)

type failure struct {
	forge.Check
	log   string
	cause cause
}

// red tells the requester once per commit, then repairs what this change broke or asks a person.
func (s *step) red(ctx context.Context, red []forge.Check, steady bool) error {
	ci := &s.pull.CI
	s.note("CI failed (%s)", jobs(red))
	if steady && s.standing(work.CIRed) {
		s.pull.Question = s.asked
		return nil
	}
	failures, err := s.diagnose(ctx, red)
	if err != nil {
		return err
	}
	first := failures[0]
	granted := s.granted == work.CIRed
	verbs := []work.Verb{work.Waive, work.Fix}
	var next string
	switch {
	case granted || first.cause == thisChange && !ci.Repaired && s.pull.Repairs < maxRepairs:
		s.repair(slices.DeleteFunc(failures, func(f failure) bool { return f.cause != first.cause }))
		next = fmt.Sprintf("Repair %d of %d has started.", s.pull.Repairs, max(maxRepairs, s.pull.Repairs))
	case first.cause == thisChange && ci.Repaired:
		next, verbs = "The repair changed nothing.", []work.Verb{work.Retry, work.Waive}
	case first.cause == thisChange:
		next, verbs = fmt.Sprintf("%s did not mend it.", work.Count(s.pull.Repairs, "repair")), []work.Verb{work.Retry, work.Waive}
	case first.cause == unexplained:
		next, verbs = "Zoe can read no log of it, and does not repair blind.", []work.Verb{work.Fix, work.Waive}
	case first.cause == baseToo:
		next = fmt.Sprintf("It fails on %s too, so Zoe does not repair it here.", s.pr.Base)
	default:
		next = fmt.Sprintf("This looks like a fault of CI itself (%s), so Zoe does not repair it.", infrastructureFault(first))
	}
	text := fmt.Sprintf("CI failed on PR %d: %s. %s", s.pull.Number, jobs(red), next)
	tail, link := excerpt(first.log, noticeLines), cmp.Or(webLink(first.URL), s.pull.URL)
	if !ci.Alerted {
		ci.Alerted = true
		s.emit(work.Event{Kind: work.CIFailed, Text: text, Tail: tail, URL: link})
	}
	if len(s.out.Tasks) == 0 {
		s.ask(work.PullQuestion{Topic: work.CIRed, Jobs: names(red), Hold: work.Hold{Tail: tail, Verbs: verbs,
			Text: fmt.Sprintf("%s Zoe goes on by itself if it passes when run again (%s). Or waive it, or have an agent try a repair.", text, link)}})
	}
	return nil
}

// webLink drops an address that is no web page. Whoever can set a status chooses it.
func webLink(url string) string {
	if !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
		return ""
	}
	return url
}

// diagnose returns red jobs with their logs, ordered by cause.
func (s *step) diagnose(ctx context.Context, red []forge.Check) ([]failure, error) {
	if err := s.fetchBase(ctx); err != nil {
		return nil, err
	}
	// CI may have tested the head as it is, or merged with the latest base.
	fork, err := s.Clone.MergeBase(ctx, s.base, s.head)
	if err != nil {
		return nil, err
	}
	redOnBase := map[string]bool{}
	for _, commit := range slices.Compact([]string{s.base, fork}) {
		checks, err := s.forge.Checks(ctx, commit)
		if err != nil {
			return nil, err
		}
		for _, c := range checks {
			redOnBase[jobName(c)] = redOnBase[jobName(c)] || c.Result == forge.Failed
		}
	}
	var failures []failure
	for _, c := range red {
		f := failure{Check: c}
		if c.Result == forge.Aborted {
			f.cause = infrastructure
		} else if redOnBase[jobName(c)] {
			f.cause = baseToo
		}
		failures = append(failures, f)
	}
	byCause := func(a, b failure) int { return cmp.Or(cmp.Compare(a.cause, b.cause), cmp.Compare(a.Name, b.Name)) }
	slices.SortFunc(failures, byCause)
	failures = failures[:min(len(failures), maxLogs)]
	for i := range failures {
		f := &failures[i]
		log, err := s.forge.Log(ctx, s.head, f.Check)
		if err != nil {
			return nil, err
		}
		f.log = cmp.Or(strings.TrimSpace(log), f.Summary)
		if infrastructureFault(*f) != "" {
			f.cause = infrastructure
		} else if f.cause == thisChange && log == "" && !specific(f.Summary) {
			f.cause = unexplained
		}
	}
	slices.SortFunc(failures, byCause)
	return failures, nil
}

// jobName drops the trigger that Gitea adds, which differs between a branch and a pull request.
func jobName(c forge.Check) string {
	return strings.TrimSuffix(strings.TrimSuffix(c.Name, " (push)"), " (pull_request)")
}

// repair adds the task. Job names and logs are others' words, so they go in Evidence alone.
func (s *step) repair(failures []failure) {
	s.pull.Repairs++
	s.pull.CI.Repaired = true
	var evidence []string
	for _, f := range failures {
		evidence = append(evidence, fmt.Sprintf("Job %q ended as %s:\n%s", f.Name, f.Reason, cmp.Or(excerpt(f.log, promptLines), "(no output)")))
	}
	s.note("repairing CI")
	s.out.Tasks = append(s.out.Tasks, work.Task{
		Kind: work.Repair, Title: fmt.Sprintf("Repair CI on PR %d", s.pull.Number), Evidence: strings.Join(evidence, "\n\n"),
		Detail: "CI fails on this branch although the local checks pass. Find the cause from the failing jobs' output, and make the " +
			"smallest change that removes it. Do not weaken a test or change how CI runs.",
	})
}
