package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"zoe/engine/agent"
)

// Machine checks the programs that a build needs: git, the sandbox and the agents.
func (d *Doctor) Machine(ctx context.Context) []Finding {
	return together(ctx, gitVersion, d.sandboxAndAgents)
}

func gitVersion(ctx context.Context) []Finding {
	// Merging without a checkout (merge-tree --write-tree) came with 2.38.
	const fix = "install git 2.38 or newer"
	out, err := exec.CommandContext(ctx, "git", "--version").Output()
	if err != nil {
		return fault("git", err.Error(), fix)
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(out)), "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || slices.Compare([]int{major, minor}, []int{2, 38}) < 0 {
		return fault("git", version+" is too old", fix)
	}
	return fine("git", version)
}

func (d *Doctor) sandboxAndAgents(ctx context.Context) []Finding {
	findings := fine("Sandbox", "bubblewrap confines agents and checks")
	err := d.Runner.CheckSandbox(ctx)
	if err != nil {
		findings = refusal("Sandbox", err)
	} else if d.Config.Sandbox.Off {
		findings = advice("Sandbox", "off: checks run with all of your access", "remove ZOE_SANDBOX=off wherever bubblewrap works")
	}
	return append(findings, d.agents(ctx, err == nil)...)
}

// agents asks for versions only if canRun: otherwise each would repeat the sandbox's fault.
func (d *Doctor) agents(ctx context.Context, canRun bool) []Finding {
	var names []string
	anyLogin := false
	for _, info := range d.Runner.Installed() {
		names = append(names, info.Name)
		anyLogin = anyLogin || !strings.HasPrefix(d.Runner.Login(info.Name), agent.NoLogin)
	}
	// One that the settings ask for is checked even if it is missing.
	for _, name := range append([]string{d.Config.Agent}, slices.Sorted(maps.Keys(d.Config.Agents))...) {
		wanted := name != "" && name == d.Config.Agent || len(d.Config.Agents[name].Command) > 0 && !d.Config.Agents[name].Disabled
		if wanted && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return fault("Agents", "no coding agent is on PATH",
			"install one, as with `npm install -g @anthropic-ai/claude-code`, and log in; docs/agents.md lists the others")
	}
	checks := make([]check, len(names))
	for i, name := range names {
		checks[i] = func(ctx context.Context) []Finding { return d.agent(ctx, name, canRun, anyLogin) }
	}
	return together(ctx, checks...)
}

func (d *Doctor) agent(ctx context.Context, name string, canRun, anyLogin bool) []Finding {
	subject, version := "Agent "+name, ""
	if canRun {
		var err error
		if version, err = d.Runner.Version(ctx, name); err != nil {
			return refusal(subject, err)
		}
	}
	if len(d.Config.Agents[name].Command) > 0 && version == "" {
		return fine(subject, "runs "+d.Config.Agents[name].Command[0]+", with its own login")
	}
	login := d.Runner.Login(name)
	version = cmp.Or(version, "installed")
	if fix, missing := strings.CutPrefix(login, agent.NoLogin+": "); missing {
		// Another agent can take its tasks, unless this is the one that was asked for.
		return []Finding{{Subject: subject, Detail: version + "; " + agent.NoLogin, Fix: fix, Advice: anyLogin && name != d.Config.Agent}}
	}
	return fine(subject, version+"; bills "+login)
}
