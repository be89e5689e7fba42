// Package tour holds the scratch repository and the scripted agent of `zoe tour`.
package tour

import (
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"zoe/internal/config"
	"zoe/work"
)

// Idea is the request that opens the tour.
const Idea = "spec a rate limiter for the API, per client and per minute"

const agentName = "tour-script"

//go:embed all:shop agent
var files embed.FS

// Create fills an empty directory with the repository and the agent, and returns settings for them.
// Nothing of the person's own reaches those settings but path, where git and sh are found.
func Create(ctx context.Context, dir, path string) (*config.Config, error) {
	repo, agent, home := filepath.Join(dir, "shop"), filepath.Join(dir, "agent"), filepath.Join(dir, "data")
	if err := os.CopyFS(dir, files); err != nil {
		return nil, fmt.Errorf("writing the tour's files: %w", err)
	}
	cfg := config.Default(home)
	cfg.Dir, cfg.HTTP = home, config.HTTP{}
	cfg.Env = map[string]string{"PATH": path, "HOME": filepath.Join(home, "home")}
	cfg.Repos = []config.Repo{{Name: "shop", Source: repo}}
	cfg.Sandbox.ReadOnly = []string{agent}
	cfg.Agent = agentName
	cfg.Agents = map[string]config.Agent{
		agentName: {Command: []string{"sh", filepath.Join(agent, "agent.sh")}, Vendor: "this machine only"},
	}
	// An installed CLI would otherwise be a fallback, at the person's expense.
	for _, name := range work.KnownAgents() {
		cfg.Agents[name] = config.Agent{Disabled: true}
	}

	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main"},
		{"add", "--all"},
		{"-c", "user.name=Zoe", "-c", "user.email=zoe@localhost", "commit", "--quiet", "--message=Start the shop"},
	} {
		git := exec.CommandContext(ctx, "git", args...)
		git.Dir, git.Env = repo, []string{"PATH=" + path, "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := git.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("making the tour's repository, which needs git: %w\n%s", err, out)
		}
	}
	return cfg, nil
}
