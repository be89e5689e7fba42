package pull

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"zoe/engine/forge"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

// Together these stay under the 65,536 characters that GitHub takes.
const (
	maxPlan     = 15000
	maxTaskList = 25000
	maxList     = 6000
)

// description is Zoe's part of the pull request's body. What needs a person's eye comes first.
func (s *step) description() string {
	var tasks, skipped []string
	changedBy := map[string][]string{}
	caveats := 0
	for _, t := range s.Tasks {
		if t.State == work.TaskSkipped {
			skipped = append(skipped, forge.Text(t.ID+" "+t.Title))
			continue
		}
		tasks = append(tasks, taskLine(t))
		if t.Caveat != "" {
			caveats++
		}
		for _, path := range t.Sensitive {
			changedBy[path] = append(changedBy[path], t.ID)
		}
	}
	var sensitive []string
	for _, path := range slices.Sorted(maps.Keys(changedBy)) {
		sensitive = append(sensitive, forge.Code(path)+" ("+forge.Text(strings.Join(changedBy[path], ", "))+")")
	}
	if len(sensitive) == 0 {
		sensitive = []string{"None."}
	}

	origin := s.Build.Origin
	facts := []string{
		"Approved by " + forge.Code(cmp.Or(origin.Approver, origin.Requester, "unknown")),
		fmt.Sprintf("Cost: %s, for %s", s.Build.Usage.Cost(), work.Count(s.Build.Iterations, "agent run")),
	}
	if origin.Approver != "" && origin.Requester != "" && origin.Approver != origin.Requester {
		facts[0] += ", requested by " + forge.Code(origin.Requester)
	}
	if caveats > 0 {
		facts = append(facts, "**"+work.Count(caveats, "task")+" with a caveat**, shown below")
	}
	for _, check := range s.Build.Checks {
		if check.Excuse != "" {
			facts = append(facts, fmt.Sprintf("**Has never passed** (%s): %s", check.Excuse, forge.Code(check.Command)))
		}
	}
	if s.out.State == work.Ready {
		facts = append(facts, fmt.Sprintf("At %.7s: %s", s.head, forge.Text(strings.Join(s.evidence(), "; "))))
	}

	body := fmt.Sprintf("%s\nBuilt by Zoe from %s, as build %s.\n", s.startMark(), forge.Code(s.Spec.Path), forge.Code(s.Build.ID)) +
		section("", facts, maxList) + section("Skipped tasks", skipped, maxList) +
		section("Changes to existing tests and build scripts", sensitive, maxList) + section("Tasks", tasks, maxTaskList)
	if plan := strings.TrimSpace(s.Spec.Plan); plan != "" {
		body += "\n## Plan\n\n> " + strings.ReplaceAll(forge.Document(clip.Head(plan, maxPlan)), "\n", "\n> ") + "\n"
	}
	return body + "\nTo ask for a change, review this pull request or start a comment with `/zoe`. That takes write access.\n" + endMark
}

func taskLine(t work.Task) string {
	line := "**" + forge.Text(t.ID) + "** " + forge.Text(t.Title)
	if t.Commit == "" && t.Caveat == "" {
		return line + ": ticked before this build"
	}
	var facts []string
	if t.Commit != "" {
		facts = append(facts, strings.TrimSpace(fmt.Sprintf("%.7s +%d -%d %s", t.Commit, t.Added, t.Removed, forge.Text(t.Agent))))
	}
	if len(t.Passed) > 0 {
		passed := make([]string, len(t.Passed))
		for i, command := range t.Passed {
			passed[i] = forge.Code(command)
		}
		facts = append(facts, "passed "+prose.List(passed, "and"))
	}
	if t.Caveat != "" {
		facts = append(facts, "**"+forge.Text(t.Caveat)+"**")
	}
	return line + ": " + strings.Join(facts, "; ")
}

// section lists as many items as fit in room bytes, and counts the rest.
func section(heading string, items []string, room int) string {
	if len(items) == 0 {
		return ""
	}
	var b strings.Builder
	if heading != "" {
		b.WriteString("\n## " + heading + "\n")
	}
	b.WriteString("\n")
	for i, item := range items {
		if b.Len()+len(item) > room {
			fmt.Fprintf(&b, "- and %d more\n", len(items)-i)
			break
		}
		b.WriteString("- " + item + "\n")
	}
	return b.String()
}

// evidence lists what CI and the reviewers said of the head, and every gap in that.
func (s *step) evidence() []string {
	facts := []string{s.pull.CI.Verdict}
	r := s.pull.Review
	switch {
	case len(s.Spec.Settings.Reviewers) == 0:
		facts = append(facts, "not reviewed, since this build has no reviewers")
	case len(r.By) == 0:
		facts = append(facts, "not reviewed")
	default:
		facts = append(facts, "reviewed by "+prose.List(r.By, "and"))
	}
	facts = append(facts, r.Failed...)
	if s.pull.Fixed > 0 {
		facts = append(facts, work.Count(s.pull.Fixed, "finding")+" fixed")
	}
	if len(r.Blocking) > 0 {
		facts = append(facts, work.Count(len(r.Blocking), "blocking finding")+" waived")
	}
	if s.Build.Skipped > 0 {
		facts = append(facts, work.Count(s.Build.Skipped, "task")+" skipped")
	}
	return facts
}

// localGaps sums up where Zoe's own checks vouch for less than usual. The description has the detail.
func (s *step) localGaps() (gaps []string) {
	caveats := 0
	for _, t := range s.Tasks {
		if t.Commit != "" && t.Caveat != "" {
			caveats++
		}
	}
	if caveats > 0 {
		gaps = append(gaps, work.Count(caveats, "task")+" unverified, ticked by a person or let past a guard")
	}
	if unmet := s.Build.Unmet(); len(unmet) > 0 {
		gaps = append(gaps, "still failing, as waived: "+clip.Head(strings.Join(unmet, ", "), 200))
	}
	return gaps
}
