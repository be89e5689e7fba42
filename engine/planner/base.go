package planner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"zoe/engine/git"
	"zoe/engine/project"
	"zoe/prompts"
)

// base is a repository as it stands at the commit that work would start from.
type base struct {
	clone   *git.Clone
	commit  string
	files   fs.FS
	project *project.Project
	prompts *prompts.Set
}

// openBase reads a commit or, given none, the freshly fetched base branch.
func (p *Planner) openBase(ctx context.Context, repo, commit string) (*base, error) {
	if repo == "" {
		return nil, errors.New("no repository is set: put its path or URL in ZOE_REPO, or run `zoe setup`")
	}
	clone, err := p.Clones.Open(ctx, repo)
	if err != nil {
		return nil, err
	}
	branch := p.baseBranch(repo)
	if commit == "" {
		_, commit, err = clone.FetchBase(ctx, branch)
	} else {
		branch, err = commit, clone.Ensure(ctx, commit)
	}
	if errors.Is(err, git.ErrNoRef) {
		return nil, fmt.Errorf("%s has no %q to build on: push it, or correct the repository's base in zoe.yaml", repo, branch)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nCheck the repository's path or URL, and that git can read it from Zoe's account; `zoe doctor` tests both", err)
	}

	b := &base{clone: clone, commit: commit, files: clone.FS(ctx, commit)}
	if b.project, err = project.Load(b.files); err != nil {
		return nil, err
	}
	b.prompts, err = prompts.New(b.project.Prompts)
	return b, err
}

// baseBranch is empty for the default branch.
func (p *Planner) baseBranch(source string) string {
	for _, repo := range p.Config.Repos {
		if repo.Source == source {
			return repo.Base
		}
	}
	return ""
}
