package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"zoe/internal/config"
	"zoe/internal/doctor"
)

func (f *form) repository(ctx context.Context) error {
	f.heading("Repository")
	f.say("Zoe works in its own clone and delivers a branch; your checkout is never changed.")
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("finding the current directory: %w", err)
	}
	suggested := f.suggestRepo(ctx)
	for {
		source, err := f.ask.line(ctx, "Path or git URL", suggested)
		if source == "" || err != nil {
			return err
		}
		from := dir
		if source == f.cfg.Env["ZOE_REPO"] {
			from = f.cfg.Dir // where a relative path in .env starts
		}
		repo, err := config.ResolveRepo(source, from, f.cfg.Env["HOME"])
		if err != nil {
			f.say("That will not do: %v.", err)
			continue
		}
		if keep, err := f.tryRepo(ctx, repo); err != nil {
			return err
		} else if keep {
			return f.save("ZOE_REPO", repo.Source)
		}
	}
}

// suggestRepo offers the present repository or, if there is none, the checkout that we are in.
func (f *form) suggestRepo(ctx context.Context) string {
	if len(f.cfg.Repos) > 0 {
		return f.cfg.Env["ZOE_REPO"]
	}
	top, _ := exec.CommandContext(ctx, "git", "rev-parse", "--show-toplevel").Output() // empty outside one
	return strings.TrimSpace(string(top))
}

// tryRepo checks a repository, and asks for its forge's token where a fix names one.
func (f *form) tryRepo(ctx context.Context, repo config.Repo) (keep bool, err error) {
	findings := f.Doctor.Repo(ctx, repo)
	f.report.Print(findings)
	if name := wantedToken(findings, f.cfg); name != "" {
		before := f.cfg.Env[name]
		token, err := f.secret(ctx, name, name+", to open pull requests")
		if err != nil {
			return false, err
		}
		if token != before {
			findings = f.Doctor.Repo(ctx, repo)
			f.report.Print(findings)
			if !doctor.Faulty(findings) {
				return true, f.save(name, token)
			}
			// A later check must not pass with a token that was never saved.
			if err := f.cfg.Set(name, before); err != nil {
				return false, err
			}
		}
	}
	if !doctor.Faulty(findings) {
		return true, nil
	}
	chosen, err := f.ask.choose(ctx, "What now?", []string{"Try again", "Keep this repository anyway"}, 0)
	return chosen == 1, err
}

func wantedToken(findings []doctor.Finding, cfg *config.Config) string {
	for _, finding := range findings {
		switch {
		case strings.Contains(finding.Fix, "GITEA_URL"): // an unknown forge, for which a token alone does nothing
		case strings.Contains(finding.Fix, "GITEA_TOKEN") && cfg.Forges.GiteaURL != "":
			return "GITEA_TOKEN"
		case strings.Contains(finding.Fix, "GITHUB_TOKEN"):
			return "GITHUB_TOKEN"
		}
	}
	return ""
}
