package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"zoe/engine/agent"
	"zoe/work"
)

// CheckAgent returns the refusal that a request for an agent, or for any given no name, would get.
func (p *Planner) CheckAgent(name string) error {
	_, err := p.agents(name)
	return err
}

// agents returns the one agent asked for or, given no name, all that are installed, the preferred first.
func (p *Planner) agents(only string) ([]agent.Info, error) {
	installed := p.Runner.Installed()
	wanted := cmp.Or(only, p.Config.Agent)
	at := index(installed, wanted)
	switch {
	case len(installed) == 0:
		return nil, errors.New("no coding agent is installed: put claude, codex, gemini or opencode on Zoe's PATH, " +
			"or describe another under agents in zoe.yaml; `zoe tour` needs none")
	case wanted != "" && at < 0:
		return nil, fmt.Errorf("the agent %q is not installed: install it, or choose from %s", wanted, strings.Join(names(installed), ", "))
	case only != "":
		return []agent.Info{installed[at]}, nil
	}
	return installed, nil
}

// withNamed adds the agents that tasks name, with a note for each that is not installed.
func (p *Planner) withNamed(builders []agent.Info, tasks []work.Task) (all []agent.Info, notes []string) {
	installed := p.Runner.Installed()
	noted := map[string]bool{}
	for _, t := range tasks {
		if t.Prefer == "" || noted[t.Prefer] || index(builders, t.Prefer) >= 0 {
			continue
		}
		if at := index(installed, t.Prefer); at >= 0 {
			builders = append(builders, installed[at])
			continue
		}
		noted[t.Prefer] = true
		notes = append(notes, fmt.Sprintf("%s asks for %s, which is not installed, so another agent builds its tasks.", t.ID, t.Prefer))
	}
	return builders, notes
}

// disclose says who receives the code, and whose cost Zoe cannot count.
func disclose(agents []agent.Info) (vendors, unpriced []string) {
	for i, a := range agents {
		if index(agents, a.Name) < i {
			continue
		}
		vendors = append(vendors, fmt.Sprintf("%s (%s)", a.Vendor, a.Name))
		if !a.Priced {
			unpriced = append(unpriced, a.Name)
		}
	}
	return vendors, unpriced
}

func index(agents []agent.Info, name string) int {
	return slices.IndexFunc(agents, func(a agent.Info) bool { return a.Name == name })
}

func names(agents []agent.Info) []string {
	var all []string
	for _, a := range agents {
		all = append(all, a.Name)
	}
	return all
}
