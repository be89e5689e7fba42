package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-github/v93/github"
)

// Merge judges branch protection before it asks, because GitHub waives protection, unasked, for a
// token that may bypass it.
func (g *githubRepo) Merge(ctx context.Context, number int, head string) error {
	p, err := decided(ctx, g, number)
	if err != nil || p.Merged && p.Head == head {
		return err
	}
	if err := mergeRefusal(p, head); err != nil {
		return err
	}
	method, err := g.mergeMethod(ctx, p.Base)
	if err != nil {
		return err
	}
	_, _, err = g.api.PullRequests.Merge(ctx, g.owner, g.name, number, "", &github.PullRequestOptions{SHA: head, MergeMethod: string(method)})
	switch {
	case githubStatus(err) == http.StatusConflict:
		return ErrHeadMoved
	case err == nil || mergedAnyway(ctx, g, number, head):
		return nil
	}
	return githubError("merging", err)
}

// mergeMethod picks the first method that both the repository and the branch's rules allow.
// Squashing comes first since it also satisfies a demand for linear history that Zoe cannot see.
func (g *githubRepo) mergeMethod(ctx context.Context, base string) (github.PullRequestMergeMethod, error) {
	repo, _, err := g.api.Repositories.Get(ctx, g.owner, g.name)
	if err != nil {
		return "", githubError("reading the repository's merge settings", err)
	}
	rules, _, err := g.api.Repositories.ListRulesForBranch(ctx, g.owner, g.name, base, new(fullPages()))
	// Plans and servers without rulesets answer 403 or 404.
	if status := githubStatus(err); status == http.StatusForbidden || status == http.StatusNotFound || err == nil && rules == nil {
		rules = &github.BranchRules{}
	} else if err != nil {
		return "", githubError("reading the rules of "+base, err)
	}
	if len(rules.MergeQueue) > 0 {
		return "", fmt.Errorf("%s has a merge queue, which Zoe does not bypass; add the pull request to it on GitHub", base)
	}
	for _, m := range []struct {
		method  github.PullRequestMergeMethod
		setting *bool
	}{{"squash", repo.AllowSquashMerge}, {"merge", repo.AllowMergeCommit}, {"rebase", repo.AllowRebaseMerge}} {
		ruledOut := slices.ContainsFunc(rules.PullRequest, func(r *github.PullRequestBranchRule) bool {
			allowed := r.Parameters.AllowedMergeMethods
			return len(allowed) > 0 && !slices.Contains(allowed, m.method)
		}) || m.method == "merge" && len(rules.RequiredLinearHistory) > 0
		if !ruledOut && (m.setting == nil || *m.setting) {
			return m.method, nil
		}
	}
	return "", errors.New("the repository's settings and rules allow no merge method; merge on GitHub")
}
