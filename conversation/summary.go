package conversation

import (
	"fmt"
	"strings"

	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

// maxListed is how many tasks and notes Gate 2 lists in the thread. The rest are in a file.
const maxListed = 30

// summary is what a person must know before Gate 2: what runs, how it is checked, what it may
// cost, and who receives the code.
func summary(p work.Proposal, repo Repo, limit int) string {
	var open []work.Task
	for _, task := range p.Tasks {
		if task.State != work.TaskLanded {
			open = append(open, task)
		}
	}
	pace := ""
	if len(open) > 1 {
		pace = fmt.Sprintf(", %d at a time", max(1, p.Slots))
	}
	heading := fmt.Sprintf("**%s**%s, in %s", work.Count(len(open), "task"), pace, plain(repo.Name))
	if ticked := len(p.Tasks) - len(open); ticked > 0 {
		heading += fmt.Sprintf(" (%d more already ticked)", ticked)
	}
	return paragraphs(
		heading+":",
		bullets(open, limit, taskLine),
		checks(p.Spec, open, limit),
		labelled("Notes", bullets(p.Notes, limit, func(note string) string { return brief(note, 400) })),
		join("\n", limits(p), "**The code goes to:** "+plain(prose.List(p.Vendors, "and"))+"."),
	)
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return "**" + label + ":**\n\n" + text
}

func bullets[T any](items []T, limit int, line func(T) string) string {
	var lines []string
	for _, item := range items[:min(len(items), limit)] {
		lines = append(lines, "- "+line(item))
	}
	if len(items) > limit {
		lines = append(lines, fmt.Sprintf("- … and %d more", len(items)-limit))
	}
	return strings.Join(lines, "\n")
}

func taskLine(task work.Task) string {
	var after, agent string
	if len(task.After) > 0 {
		after = "after " + clip.Runes(strings.Join(task.After, ", "), 100)
	}
	if task.Prefer != "" {
		agent = "by " + task.Prefer
	}
	line := "**" + brief(task.ID, 40) + "** " + brief(task.Title, 200)
	if order := join("; ", after, agent, task.Caveat); order != "" {
		line += " (" + plain(order) + ")"
	}
	return line
}

func checks(spec work.Spec, tasks []work.Task, limit int) string {
	var parts []string
	if spec.Setup != "" {
		parts = append(parts, labelled("Set-up", verbatim(spec.Setup)))
	}
	if len(spec.Checks) > 0 {
		parts = append(parts, labelled("Every task must pass", verbatim(spec.Checks...)))
	}
	own := 0
	for _, task := range tasks {
		if len(task.Checks) == 0 {
			continue
		}
		if own++; own <= limit {
			parts = append(parts, labelled(brief(task.ID, 40)+" must pass its own", verbatim(task.Checks...)))
		}
	}
	if own > limit {
		parts = append(parts, fmt.Sprintf("The attached summary has the checks of %d more.", own-limit))
	}
	switch {
	case spec.Settings.NoVerify || len(spec.Checks) == 0 && own == 0:
		parts = append(parts, "⚠️ **This build is unverified:** no check will run, so a tick only means that an agent changed something.")
	case len(spec.Checks) == 0 && own < len(tasks):
		parts = append(parts, "⚠️ **The other tasks are unverified:** no check will run for them.")
	}
	return paragraphs(parts...)
}

func limits(p work.Proposal) string {
	budget := p.Spec.Settings.Budget
	var caps []string
	if budget.USD > 0 {
		caps = append(caps, strings.TrimSuffix(fmt.Sprintf("$%.2f", budget.USD), ".00"))
	}
	if budget.Time > 0 {
		caps = append(caps, prose.Duration(budget.Time))
	}
	if budget.Iterations > 0 {
		caps = append(caps, work.Count(budget.Iterations, "agent run"))
	}
	caps = append(caps, work.Count(p.Spec.Settings.MaxRetries+1, "attempt")+" per task")
	text := "**Limits:** " + strings.Join(caps, ", ") + "."
	if len(p.Unpriced) > 0 {
		text += fmt.Sprintf(" The cost of %s is unknown, so the cost cap does not cover it.", plain(prose.List(p.Unpriced, "and")))
	}
	return text
}
