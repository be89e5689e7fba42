package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"zoe/engine/agent"
	"zoe/internal/config"
	"zoe/work"
)

// patience is how many failures of one task an agent gets before another has a turn.
const patience = 2

// uiWords mark a task as user interface work.
var uiWords = []string{
	"ui", "ux", "frontend", "css", "scss", "tailwind", "html", "jsx", "tsx", "vue", "svelte", "react", "page", "screen",
	"component", "layout", "button", "modal", "dialog", "navbar", "sidebar", "theme", "styling", "animation", "responsive",
}

// usable lists the build's agents that are installed here, in order of preference.
func (e *Engine) usable(s work.Settings) []string {
	installed := e.Runner.Installed()
	return slices.DeleteFunc(slices.Clone(s.Agents), func(name string) bool {
		return !slices.ContainsFunc(installed, func(info agent.Info) bool { return info.Name == name })
	})
}

// choice is an agent and the reason for it or, when every agent is at its limit, the first reset.
type choice struct {
	agent, why string
	until      time.Time
}

// route picks the agent for a task's next try.
func route(t work.Task, usable []string, preferred string, routing config.Routing, limited map[string]time.Time, now time.Time) choice {
	first := firstChoice(t, usable, preferred, routing)
	var best choice
	var until time.Time
	for _, name := range slices.Concat([]string{first.agent}, usable) {
		if reset := limited[name]; reset.After(now) {
			if until.IsZero() || reset.Before(until) {
				until = reset
			}
		} else if best.agent == "" || t.Tries.Failures[name]/patience < t.Tries.Failures[best.agent]/patience {
			best.agent = name
		}
	}
	switch {
	case best.agent == "":
		return choice{until: until}
	case best.agent == first.agent:
		return first
	case limited[first.agent].After(now):
		best.why = first.agent + " is at its limit"
	default:
		best.why = fmt.Sprintf("%s kept failing", first.agent)
	}
	return best
}

func firstChoice(t work.Task, usable []string, preferred string, routing config.Routing) choice {
	subject := choice{agent: routing.Backend, why: "backend or logic work"}
	words := strings.FieldsFunc(strings.ToLower(t.Title), func(r rune) bool { return !unicode.IsLetter(r) })
	if slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(uiWords, word) || slices.Contains(uiWords, strings.TrimSuffix(word, "s"))
	}) {
		subject = choice{agent: routing.UI, why: "UI work"}
	}
	if len(usable) == 1 {
		return choice{agent: usable[0], why: "the only agent"}
	}
	for _, c := range []choice{{agent: t.Prefer, why: "named by the task"}, {agent: preferred, why: "the default agent"}, subject} {
		if slices.Contains(usable, c.agent) {
			return c
		}
	}
	return choice{agent: usable[0], why: "first of those installed"}
}
