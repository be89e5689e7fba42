package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"code.gitea.io/sdk/gitea"
)

func (g *giteaRepo) Comments(ctx context.Context, number int) ([]Comment, error) {
	var comments []Comment
	add := func(c Comment, id int64, by *gitea.User) {
		// Gitea's own accounts, such as that of Actions, have negative ids.
		c.ID, c.Author, c.Bot = fmt.Sprint(c.ID, id), giteaLogin(by), by == nil || by.ID < 0
		comments = append(comments, c)
	}
	remarks, err := giteaPages("reading comments", func(page gitea.ListOptions) ([]*gitea.Comment, *gitea.Response, error) {
		return g.api(ctx).ListIssueComments(g.owner, g.name, int64(number), gitea.ListIssueCommentOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	for _, c := range remarks {
		add(Comment{ID: "c", Kind: Remark, Body: c.Body, URL: c.HTMLURL}, c.ID, c.Poster)
	}
	reviews, err := g.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	for _, r := range reviews {
		kind := ReviewSummary
		switch {
		case r.State == gitea.ReviewStatePending || r.State == gitea.ReviewStateRequestReview:
			continue
		case r.State == gitea.ReviewStateApproved || r.Dismissed:
			kind = Approval
		}
		add(Comment{ID: "r", Kind: kind, Body: r.Body, URL: r.HTMLURL}, r.ID, r.Reviewer)
		if r.CodeCommentsCount == 0 {
			continue
		}
		lines, resp, err := g.api(ctx).ListPullReviewComments(g.owner, g.name, int64(number), r.ID)
		if err != nil {
			return nil, giteaError("reading review comments", resp, err)
		}
		for _, c := range lines {
			add(Comment{ID: "l", Kind: LineComment, Body: c.Body, URL: c.HTMLURL, Path: c.Path, Line: int(cmp.Or(c.LineNum, c.OldLineNum))}, c.ID, c.Reviewer)
		}
	}
	return comments, nil
}

func (g *giteaRepo) reviews(ctx context.Context, number int) ([]*gitea.PullReview, error) {
	return giteaPages("reading reviews", func(page gitea.ListOptions) ([]*gitea.PullReview, *gitea.Response, error) {
		return g.api(ctx).ListPullReviews(g.owner, g.name, int64(number), gitea.ListPullReviewsOptions{ListOptions: page})
	})
}

func (g *giteaRepo) Review(ctx context.Context, number int, r Review) error {
	reviews, err := g.reviews(ctx, number)
	if err != nil {
		return err
	}
	// Gitea would submit the owner's draft as part of this review.
	if slices.ContainsFunc(reviews, func(r *gitea.PullReview) bool { return r.State == gitea.ReviewStatePending }) {
		_, resp, err := g.api(ctx).CreateIssueComment(g.owner, g.name, int64(number), gitea.CreateIssueCommentOption{Body: r.Body})
		return giteaError("posting the review", resp, err)
	}
	request := gitea.CreatePullReviewOptions{State: gitea.ReviewStateComment, CommitID: r.Commit, Body: r.Body}
	for _, l := range r.Lines {
		request.Comments = append(request.Comments, gitea.CreatePullReviewComment{Path: l.Path, NewLineNum: int64(l.Line), Body: l.Body})
	}
	_, resp, err := g.api(ctx).CreatePullReview(g.owner, g.name, int64(number), request)
	// A line that Gitea cannot place may be answered with a 500.
	if status := giteaStatus(resp); len(r.Lines) > 0 && (status == http.StatusUnprocessableEntity || status == http.StatusInternalServerError) {
		request.Comments = nil
		_, resp, err = g.api(ctx).CreatePullReview(g.owner, g.name, int64(number), request)
	}
	return giteaError("posting the review", resp, err)
}

func (g *giteaRepo) CanWrite(ctx context.Context, login string) (bool, error) {
	access, resp, err := g.api(ctx).CollaboratorPermission(g.owner, g.name, login)
	switch {
	case giteaStatus(resp) == http.StatusNotFound:
		return false, nil
	case giteaStatus(resp) == http.StatusForbidden:
		return false, ErrAccessHidden
	case access == nil:
		return false, giteaError("reading the access of "+login, resp, err)
	}
	may := access.Permission
	return may == gitea.AccessModeWrite || may == gitea.AccessModeAdmin || may == gitea.AccessModeOwner, nil
}
