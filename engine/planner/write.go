package planner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"zoe/engine/prd"
	"zoe/internal/prose"
	"zoe/prompts"
	"zoe/work"
)

const (
	maxPlanned, maxScoped = 100, 5
	maxTitle, maxDetail   = 160, 6000
	// maxOverview is in characters of up to 3 bytes, and lets the overview reach every prompt whole.
	maxOverview = 7000
)

// writePRD has the agent list the tasks, and writes the file itself so that its form is always Zoe's.
func writePRD(ctx context.Context, r *reading) (work.Reply, error) {
	prompt, most := r.prompts.PRD, maxPlanned
	if r.request.Kind == work.Scope {
		prompt, most = r.prompts.Scope, maxScoped
	}
	answer, err := ask(ctx, r, prompt, prompts.PRDSchema, func(a *prompts.PRD) error {
		return checkPRD(a, most, r.project.Checks)
	})
	if err != nil {
		return work.Reply{}, err
	}

	d := draftFor(r.request)
	d.PRD = render(&answer)
	// A file in which no task waits for another would otherwise run in order.
	d.Parallel = !slices.ContainsFunc(answer.Tasks, func(t prompts.PRDTask) bool { return len(t.After) > 0 })
	if d.Path, err = freePath(r.files, ".md", answer.Slug, answer.Title); err != nil {
		return work.Reply{}, err
	}
	proposal, err := r.planner.propose(ctx, r.base, d)
	proposal.Spec.Plan = r.request.Brief.Plan
	// A person's own file may have any form, and ticked tasks, which rewriting it would lose.
	given := r.request.Path
	if _, missing := fs.Stat(r.files, given); missing == nil {
		proposal.Notes = append(proposal.Notes, fmt.Sprintf("This revision is a new file, %s. %s stays as it is, and is not ticked.", d.Path, given))
	}
	return work.Reply{Proposal: &proposal}, err
}

func checkPRD(a *prompts.PRD, most int, repositoryChecks []string) error {
	if len(a.Tasks) == 0 || len(a.Tasks) > most {
		return fmt.Errorf("there are %d tasks: give 1 to %d", len(a.Tasks), most)
	}
	faults := []error{checkText("title", a.Title, maxTitle), checkText("overview", a.Overview, maxOverview), checkCommands(a.Verify)}
	if len(a.Verify) == 0 && len(repositoryChecks) > 0 {
		faults = append(faults, fmt.Errorf("verify is empty, though the repository has the checks %q", repositoryChecks))
	}
	for i, t := range a.Tasks {
		if id := fmt.Sprint("T", i+1); t.ID != id {
			return fmt.Errorf("task %d has the id %q: number the tasks T1, T2 and so on, in order", i+1, t.ID)
		}
		faults = append(faults, checkText("the title of "+t.ID, t.Title, maxTitle), checkText("the detail of "+t.ID, t.Detail, maxDetail), checkCommands(t.Checks))
		for _, id := range t.After {
			if !slices.ContainsFunc(a.Tasks[:i], func(earlier prompts.PRDTask) bool { return earlier.ID == id }) {
				faults = append(faults, fmt.Errorf("%s is after %q, which is not an earlier task", t.ID, id))
			}
		}
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	return checkReadsBack(a)
}

func checkCommands(commands []string) error {
	for _, command := range commands {
		if strings.TrimSpace(command) == "" || strings.ContainsAny(command, "`\r\n") {
			return fmt.Errorf("%q is not a one-line command without backticks", command)
		}
		if neverFails().MatchString(command) {
			return fmt.Errorf("%q cannot fail, so it checks nothing", command)
		}
	}
	return nil
}

var (
	neverFails = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\|\|)\s*(?:true|:|exit 0|echo [^|&;]*)\s*$`) })
	checkbox   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([ \t]*(?:[-*+]|\d+[.)])[ \t]+)\[[ xX]?\] `) })
)

// checkReadsBack makes sure that no prose is taken for a task, a dependency or a command.
func checkReadsBack(a *prompts.PRD) error {
	file, err := prd.Parse("PRD.md", render(a))
	if err != nil {
		return fmt.Errorf("the PRD cannot be read once written out: %w", err)
	}
	tasks := file.Tasks(true)
	if len(tasks) != len(a.Tasks) || !sameSet(file.Verify, a.Verify) {
		return errors.New("the overview or a detail reads as tasks or commands: use no checkboxes, no verification heading, " +
			"and no code fence or HTML comment that is left open")
	}
	for i, want := range a.Tasks {
		got := tasks[i]
		if got.ID != want.ID || got.Weight == 0 || !sameSet(got.Checks, want.Checks) || !strings.EqualFold(got.Prefer, want.Agent) ||
			slices.ContainsFunc(want.After, func(id string) bool { return !slices.Contains(got.After, id) }) {
			return fmt.Errorf("%s reads differently once written out: keep checks, sizes, dependencies and agents in their own fields", want.ID)
		}
	}
	return nil
}

func sameSet(a, b []string) bool {
	set := func(items []string) []string {
		trimmed := make([]string, len(items))
		for i, item := range items {
			trimmed[i] = strings.TrimSpace(item)
		}
		slices.Sort(trimmed)
		return slices.Compact(trimmed)
	}
	return slices.Equal(set(a), set(b))
}

// render writes a PRD in Zoe's own form. Its headings stay in English, since tools look for them.
func render(a *prompts.PRD) []byte {
	out := fmt.Appendf(nil, "# %s\n\n## Overview\n\n%s\n\n## Tasks\n\n", prose.Line(a.Title), indented(a.Overview, ""))
	for _, t := range a.Tasks {
		fields := "size: " + t.Size
		if len(t.After) > 0 {
			fields = "after: " + strings.Join(t.After, ", ") + "; " + fields
		}
		if t.Agent != "" {
			fields += "; agent: " + prose.Line(t.Agent)
		}
		out = fmt.Appendf(out, "- [ ] %s %s (%s)\n%s\n", t.ID, prose.Line(t.Title), fields, indented(t.Detail, "  "))
		for _, check := range t.Checks {
			out = fmt.Appendf(out, "  Check: `%s`\n", strings.TrimSpace(check))
		}
	}
	if len(a.Verify) > 0 {
		out = append(out, "\n## Verification Commands\n\n"...)
	}
	for _, check := range a.Verify {
		out = fmt.Appendf(out, "- `%s`\n", strings.TrimSpace(check))
	}
	return out
}

// indented also turns checkboxes, which other tools would run, into bullets.
func indented(text, indent string) string {
	lines := strings.Split(checkbox().ReplaceAllString(strings.TrimSpace(text), "$1"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(indent+line, " \t\r")
	}
	return strings.Join(lines, "\n")
}
