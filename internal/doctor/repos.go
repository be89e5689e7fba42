package doctor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"zoe/engine/forge"
	"zoe/engine/git"
	"zoe/internal/config"
)

func (d *Doctor) repos(ctx context.Context) []Finding {
	if len(d.Config.Repos) == 0 {
		return []Finding{{
			Subject: "Repository", Detail: "none is set, so only shell commands such as `zoe build` work",
			Fix: "run `zoe setup`, or set ZOE_REPO", Advice: len(Platforms(d.Config)) == 0,
		}}
	}
	checks := make([]check, len(d.Config.Repos))
	for i, repo := range d.Config.Repos {
		checks[i] = func(ctx context.Context) []Finding { return d.Repo(ctx, repo) }
	}
	return together(ctx, checks...)
}

// Repo checks that a repository can be read, and what its forge allows. It keeps nothing.
func (d *Doctor) Repo(ctx context.Context, repo config.Repo) []Finding {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	subject := "Repository " + repo.Name
	// A mistyped address must not leave a clone in the data directory.
	scratch, err := os.MkdirTemp("", "zoe-doctor-")
	if err != nil {
		return fault(subject, err.Error(), "make the temporary directory writable, or set TMPDIR")
	}
	defer os.RemoveAll(scratch)
	forges := forge.New(d.Config)
	clone, err := git.NewClones(scratch, d.Config.Env, forges.GitAuth).Open(ctx, repo.Source)
	if err != nil {
		return fault(subject, err.Error(), "check that git runs")
	}

	upstream := clone.Upstream(ctx)
	branch, err := clone.DefaultBranch(ctx, upstream)
	findings := fine(subject, repo.Source+", default branch "+branch)
	if cause, failed := errors.AsType[*git.Error](err); failed {
		first, _, _ := strings.Cut(strings.TrimPrefix(cause.Stderr, "fatal: "), "\n")
		findings = fault(subject, first, "correct the path or URL, until `git ls-remote "+git.WithoutLogin(upstream)+"` works without a prompt")
	} else if err != nil {
		findings = refusal(subject, err)
	} else if repo.Base != "" && repo.Base != branch {
		findings = fine(subject, repo.Source+", base "+repo.Base)
		if has, err := clone.HasBranch(ctx, upstream, repo.Base); err != nil {
			findings = refusal(subject, err)
		} else if !has {
			findings = fault(subject, git.WithoutLogin(upstream)+" has no branch "+repo.Base, "push it, or correct this repository's base in zoe.yaml")
		}
	}
	return append(findings, forgeRights(ctx, forges, "Forge of "+repo.Name, upstream)...)
}

func forgeRights(ctx context.Context, forges *forge.Forges, subject, upstream string) []Finding {
	host, err := forges.For(ctx, upstream)
	switch {
	case err != nil:
		missing := refusal(subject, err)[0]
		return advice(subject, missing.Detail+", so there are no pull requests", missing.Fix)
	case host == nil && git.IsLocal(upstream):
		return nil
	case host == nil:
		return advice(subject, "not one that Zoe knows, so a build ends with a branch and no pull request",
			"for Gitea set GITEA_URL and GITEA_TOKEN; for GitHub Enterprise, GITHUB_API_URL and GITHUB_TOKEN")
	}
	rights, err := host.Rights(ctx)
	switch {
	case err != nil:
		return fault(subject, err.Error(), "check that GITHUB_TOKEN or GITEA_TOKEN is current and covers this repository")
	case !rights.Push:
		return fault(subject, "the token may not push", "give the token, and its account, write access to contents and pull requests")
	}
	findings := fine(subject, "the token may push")
	for _, gap := range rights.Gaps {
		cause, fix, _ := strings.Cut(gap, "; ")
		findings = append(findings, advice(subject, cause, cmp.Or(fix, "widen the token's rights"))...)
	}
	return findings
}
