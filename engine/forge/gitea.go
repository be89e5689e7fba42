package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"code.gitea.io/sdk/gitea"
)

// giteaRepo also serves Forgejo, which kept Gitea's API.
type giteaRepo struct {
	service     *service
	owner, name string
}

// api makes a client for one call, since the SDK keeps the context in its client.
func (g *giteaRepo) api(ctx context.Context) *gitea.Client {
	// None of these options can fail, and with no version check there is no request.
	api, _ := gitea.NewClient(g.service.site.String(), gitea.SetContext(ctx), gitea.SetToken(g.service.token),
		gitea.SetHTTPClient(g.service.client), gitea.SetUserAgent("zoe"), gitea.SetGiteaVersion(""))
	return api
}

func giteaStatus(resp *gitea.Response) int {
	if resp == nil || resp.Response == nil {
		return 0
	}
	return resp.StatusCode
}

func giteaError(doing string, resp *gitea.Response, err error) error {
	if err == nil {
		return nil
	}
	return explain(doing, giteaStatus(resp), "GITEA_TOKEN", err)
}

// giteaPages drains a listing. Some of them send no Link header, only a total.
func giteaPages[T any](doing string, list func(gitea.ListOptions) ([]T, *gitea.Response, error)) ([]T, error) {
	var all []T
	for page := 1; ; page++ {
		items, resp, err := list(gitea.ListOptions{Page: page, PageSize: 50})
		if err != nil {
			return nil, giteaError(doing, resp, err)
		}
		all = append(all, items...)
		var total int
		_, _ = fmt.Sscan(resp.Header.Get("X-Total-Count"), &total)
		if len(items) == 0 || resp.NextPage == 0 && len(all) >= total {
			return all, nil
		}
	}
}

// Find looks through all open pull requests and the latest closed ones: there is no filter by branch.
func (g *giteaRepo) Find(ctx context.Context, branch string) ([]Pull, error) {
	const doing = "looking for the pull request"
	open, err := giteaPages(doing, func(page gitea.ListOptions) ([]*gitea.PullRequest, *gitea.Response, error) {
		return g.api(ctx).ListRepoPullRequests(g.owner, g.name, gitea.ListPullRequestsOptions{ListOptions: page, State: gitea.StateOpen})
	})
	if err != nil {
		return nil, err
	}
	closed, resp, err := g.api(ctx).ListRepoPullRequests(g.owner, g.name,
		gitea.ListPullRequestsOptions{ListOptions: gitea.ListOptions{Page: 1, PageSize: 50}, State: gitea.StateClosed, Sort: "recentupdate"})
	var pulls []Pull
	for _, p := range append(open, closed...) {
		if pull := giteaPull(p); pull.Branch == branch && p.Base != nil && p.Head.RepoID == p.Base.RepoID {
			pulls = append(pulls, pull)
		}
	}
	return pulls, giteaError(doing, resp, err)
}

func (g *giteaRepo) Open(ctx context.Context, p Pull) (Pull, error) {
	opened, resp, err := g.api(ctx).CreatePullRequest(g.owner, g.name,
		gitea.CreatePullRequestOption{Title: p.Title, Body: p.Body, Head: p.Branch, Base: p.Base})
	if err != nil {
		return Pull{}, giteaError("opening the pull request", resp, err)
	}
	return giteaPull(opened), nil
}

func (g *giteaRepo) Pull(ctx context.Context, number int) (Pull, error) {
	p, resp, err := g.api(ctx).GetPullRequest(g.owner, g.name, int64(number))
	if err != nil {
		return Pull{}, giteaError(fmt.Sprintf("reading pull request %d", number), resp, err)
	}
	return giteaPull(p), nil
}

func giteaPull(p *gitea.PullRequest) Pull {
	head, base := cmp.Or(p.Head, &gitea.PRBranchInfo{}), cmp.Or(p.Base, &gitea.PRBranchInfo{})
	pull := Pull{
		Number: int(p.Index), URL: p.HTMLURL, Title: p.Title, Body: p.Body, Author: giteaLogin(p.Poster),
		Branch: head.Name, Base: base.Ref, Head: head.Sha, Start: p.MergeBase,
		Closed: p.State == gitea.StateClosed, Merged: p.HasMerged,
		Activity: fmt.Sprint(p.Updated, p.Comments, p.ReviewComments),
	}
	// Gitea says "not mergeable" both for a conflict and while it looks for one.
	switch {
	case p.Draft:
		pull.Standing = Draft
	case p.Mergeable:
		pull.Standing = Mergeable
	}
	return pull
}

func giteaLogin(u *gitea.User) string {
	if u == nil {
		return ""
	}
	return u.UserName
}

func (g *giteaRepo) Describe(ctx context.Context, number int, body string) error {
	_, resp, err := g.api(ctx).EditPullRequest(g.owner, g.name, int64(number), gitea.EditPullRequestOption{Body: &body})
	return giteaError("updating the pull request's description", resp, err)
}

// Merge leaves branch protection to Gitea, which waives it only when asked to force.
func (g *giteaRepo) Merge(ctx context.Context, number int, head string) error {
	p, err := decided(ctx, g, number)
	if err != nil || p.Merged && p.Head == head {
		return err
	}
	if err := mergeRefusal(p, head); err != nil {
		return err
	}
	repo, resp, err := g.api(ctx).GetRepo(g.owner, g.name)
	if err != nil {
		return giteaError("reading the repository's merge settings", resp, err)
	}
	merged, resp, err := g.api(ctx).MergePullRequest(g.owner, g.name, int64(number),
		gitea.MergePullRequestOption{Style: cmp.Or(repo.DefaultMergeStyle, gitea.MergeStyleMerge), HeadCommitId: head})
	switch {
	case merged || mergedAnyway(ctx, g, number, head):
		return nil
	case giteaStatus(resp) == http.StatusConflict:
		return ErrHeadMoved
	case giteaStatus(resp) == http.StatusMethodNotAllowed:
		p.Standing = Protected
		return mergeRefusal(p, head)
	case err == nil:
		err = errors.New(resp.Status)
	}
	return giteaError("merging", resp, err)
}

func (g *giteaRepo) DeleteBranch(ctx context.Context, branch string) error {
	deleted, resp, err := g.api(ctx).DeleteRepoBranch(g.owner, g.name, branch)
	if err == nil && !deleted && giteaStatus(resp) != http.StatusNotFound {
		err = errors.New(resp.Status)
	}
	return giteaError("deleting the branch", resp, err)
}

func (g *giteaRepo) Rights(ctx context.Context) (Rights, error) {
	repo, resp, err := g.api(ctx).GetRepo(g.owner, g.name)
	if err != nil {
		return Rights{}, giteaError("reading "+g.owner+"/"+g.name, resp, err)
	}
	may := cmp.Or(repo.Permissions, &gitea.Permission{})
	rights := Rights{Push: may.Push}
	if !may.Admin {
		rights.Gaps = append(rights.Gaps, "only a repository's administrators see who has write access, so other people's review comments will not become tasks; make the token's owner one")
	}
	return rights, nil
}
