package pull

import (
	"context"
	"errors"
	"strings"

	"zoe/engine/forge"
	"zoe/engine/git"
)

// deleteBranch removes a merged pull request's branch, and returns what the notice should say of it.
func (s *step) deleteBranch(ctx context.Context) string {
	branch := s.Build.Branch
	ours := strings.HasPrefix(branch, "zoe/") // one that a person named is theirs to delete
	actual, err := s.Clone.Fetch(ctx, s.Remote, "refs/heads/"+branch)
	unreachable := err != nil
	switch {
	case err == nil && actual != s.pr.Head:
		return " The branch " + branch + " has later commits, which were not, so it is kept."
	case !ours || errors.Is(err, git.ErrNoRef):
		return ""
	case err == nil:
		if err = s.forge.DeleteBranch(ctx, branch); err == nil {
			return ""
		}
		unreachable = forge.Unreachable(err)
	}
	s.Log.WithField("build", s.Build.ID).WithError(err).Warn("the merged branch is left on the forge")
	if !unreachable {
		return " The forge would not delete the branch " + branch + "."
	}
	s.pull.Leftover = s.pr.Head
	return " The branch " + branch + " could not be deleted just now; the daily clean-up tries again."
}

// DeleteLeftover deletes the branch that an outage left behind at a merge, unless it has moved or
// gone since, and reports whether there was one to delete.
func (w *Watcher) DeleteLeftover(ctx context.Context, v View, dryRun bool) (bool, error) {
	s, err := w.begin(ctx, v)
	if err != nil {
		return false, err
	}
	actual, err := s.Clone.Fetch(ctx, s.Remote, "refs/heads/"+s.Build.Branch)
	switch {
	case errors.Is(err, git.ErrNoRef):
		return false, nil
	case err != nil || actual != s.pull.Leftover:
		return false, err
	case !dryRun:
		err = s.forge.DeleteBranch(ctx, s.Build.Branch)
	}
	return err == nil, err
}
