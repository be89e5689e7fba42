package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

type githubRepo struct {
	api         *github.Client
	owner, name string
}

func newGitHubRepo(s *service, token, owner, name string) (Forge, error) {
	base := strings.TrimSuffix(s.api.String(), "/") + "/"
	api, err := github.NewClient(github.WithTransport(s.client.Transport), github.WithTimeout(requestTimeout),
		github.WithAuthToken(token), github.WithURLs(&base, &base), github.WithUserAgent("zoe"),
		github.WithDisableRateLimitCheck()) // the transport keeps the limits, for every repository at once
	if err != nil {
		return nil, fmt.Errorf("setting up the GitHub client: %w", err)
	}
	return &githubRepo{api: api, owner: owner, name: name}, nil
}

func fullPages() github.ListOptions { return github.ListOptions{PerPage: 100} }

// githubStatus is the HTTP status behind an error, or 0.
func githubStatus(err error) int {
	if e, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return e.Response.StatusCode
	}
	return 0
}

func githubError(doing string, err error) error {
	if err == nil {
		return nil
	}
	status := githubStatus(err)
	if e, ok := errors.AsType[*github.ErrorResponse](err); ok {
		words := []string{e.Message}
		for _, detail := range e.Errors {
			words = append(words, strings.TrimSpace(detail.Message+" "+detail.Field))
		}
		err = fmt.Errorf("GitHub answered %d (%s)", status, strings.Join(words, ": "))
	}
	return explain(doing, status, "GITHUB_TOKEN", err)
}

func (g *githubRepo) Find(ctx context.Context, branch string) ([]Pull, error) {
	found, err := collect(g.api.PullRequests.ListIter(ctx, g.owner, g.name,
		&github.PullRequestListOptions{Head: g.owner + ":" + branch, State: "all", ListOptions: fullPages()}))
	var pulls []Pull
	for _, p := range found {
		// GitHub ignores the filter when it does not know the owner, as after a transfer.
		if p.GetHead().GetRef() == branch && p.GetHead().GetRepo().GetID() == p.GetBase().GetRepo().GetID() {
			pulls = append(pulls, githubPull(p))
		}
	}
	return pulls, githubError("looking for the pull request", err)
}

func (g *githubRepo) Open(ctx context.Context, p Pull) (Pull, error) {
	opened, _, err := g.api.PullRequests.Create(ctx, g.owner, g.name,
		github.CreatePullRequest{Title: &p.Title, Body: &p.Body, Head: p.Branch, Base: p.Base})
	if err != nil {
		return Pull{}, githubError("opening the pull request", err)
	}
	return githubPull(opened), nil
}

func (g *githubRepo) Pull(ctx context.Context, number int) (Pull, error) {
	p, _, err := g.api.PullRequests.Get(ctx, g.owner, g.name, number)
	if err != nil {
		return Pull{}, githubError(fmt.Sprintf("reading pull request %d", number), err)
	}
	return githubPull(p), nil
}

func githubPull(p *github.PullRequest) Pull {
	return Pull{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Title: p.GetTitle(), Body: p.GetBody(), Author: p.GetUser().GetLogin(),
		Branch: p.GetHead().GetRef(), Base: p.GetBase().GetRef(), Head: p.GetHead().GetSHA(), Start: p.GetBase().GetSHA(),
		Closed: p.GetState() == "closed", Merged: p.MergedAt != nil,
		Standing: githubStanding(p),
		Activity: fmt.Sprint(p.GetUpdatedAt().Unix(), p.GetComments(), p.GetReviewComments()),
	}
}

// githubStanding reads mergeable_state, which shows protection to administrators too. Its values
// are undocumented, so one that is not known here never counts as mergeable.
func githubStanding(p *github.PullRequest) Standing {
	switch {
	case p.Mergeable == nil:
		return Undecided
	case !*p.Mergeable:
		return Conflicting
	case p.GetDraft():
		return Draft
	}
	switch p.GetMergeableState() {
	case "clean", "has_hooks", "unstable":
		return Mergeable
	case "behind":
		return Behind
	case "unknown":
		return Undecided
	default:
		return Protected
	}
}

func (g *githubRepo) Describe(ctx context.Context, number int, body string) error {
	_, _, err := g.api.PullRequests.Edit(ctx, g.owner, g.name, number, &github.PullRequest{Body: &body})
	return githubError("updating the pull request's description", err)
}

func (g *githubRepo) DeleteBranch(ctx context.Context, branch string) error {
	_, err := g.api.Git.DeleteRef(ctx, g.owner, g.name, "heads/"+branch)
	if githubStatus(err) == http.StatusUnprocessableEntity && strings.Contains(err.Error(), "does not exist") {
		return nil
	}
	return githubError("deleting the branch", err)
}

func (g *githubRepo) Rights(ctx context.Context) (Rights, error) {
	repo, resp, err := g.api.Repositories.Get(ctx, g.owner, g.name)
	if err != nil {
		return Rights{}, githubError("reading "+g.owner+"/"+g.name, err)
	}
	rights := Rights{Push: repo.GetPermissions().GetPush()}
	// Only a classic token lists its scopes. The permissions above are its owner's, not its own.
	if scopes := resp.Header.Values("X-OAuth-Scopes"); len(scopes) > 0 {
		has := func(scope string) bool { return strings.Contains(", "+scopes[0]+",", " "+scope+",") }
		rights.Push = rights.Push && (has("repo") || has("public_repo") && !repo.GetPrivate())
	}
	branch := repo.GetDefaultBranch()
	_, _, checksErr := g.api.Checks.ListCheckRunsForRef(ctx, g.owner, g.name, branch, nil)
	_, _, statusErr := g.api.Repositories.GetCombinedStatus(ctx, g.owner, g.name, branch, nil)
	_, _, runsErr := g.api.Actions.ListRepositoryWorkflowRuns(ctx, g.owner, g.name, &github.ListWorkflowRunsOptions{Branch: branch})
	for _, probe := range []struct {
		err error
		gap string
	}{
		{checksErr, "the token cannot read check runs, so only GitHub Actions and commit statuses count as CI; a classic token with the repo scope sees them all"},
		{statusErr, "the token cannot read commit statuses; give it Commit statuses: read"},
		{runsErr, "the token cannot read workflow runs or their logs; give it Actions: read"},
	} {
		if githubStatus(probe.err) == http.StatusForbidden {
			rights.Gaps = append(rights.Gaps, probe.gap)
		}
	}
	return rights, nil
}
