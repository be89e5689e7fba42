package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/google/go-github/v93/github"
)

func (g *githubRepo) Comments(ctx context.Context, number int) ([]Comment, error) {
	var comments []Comment
	add := func(c Comment, id int64, by *github.User) {
		c.ID, c.Author, c.Bot = fmt.Sprint(c.ID, id), by.GetLogin(), by.GetType() == "Bot"
		comments = append(comments, c)
	}
	for c, err := range g.api.Issues.ListCommentsIter(ctx, g.owner, g.name, number, &github.IssueListCommentsOptions{ListOptions: fullPages()}) {
		if err != nil {
			return nil, githubError("reading comments", err)
		}
		add(Comment{ID: "c", Kind: Remark, Body: c.GetBody(), URL: c.GetHTMLURL()}, c.GetID(), c.User)
	}
	// The token's owner sees their own unsubmitted review, and its comments.
	submitted := map[int64]bool{}
	for r, err := range g.api.PullRequests.ListReviewsIter(ctx, g.owner, g.name, number, new(fullPages())) {
		if err != nil {
			return nil, githubError("reading reviews", err)
		}
		kind := ReviewSummary
		switch r.GetState() {
		case "PENDING":
			continue
		case "APPROVED", "DISMISSED":
			kind = Approval
		}
		submitted[r.GetID()] = true
		add(Comment{ID: "r", Kind: kind, Body: r.GetBody(), URL: r.GetHTMLURL()}, r.GetID(), r.User)
	}
	for c, err := range g.api.PullRequests.ListCommentsIter(ctx, g.owner, g.name, number, &github.PullRequestListCommentsOptions{ListOptions: fullPages()}) {
		if err != nil {
			return nil, githubError("reading review comments", err)
		}
		if c.PullRequestReviewID == nil || submitted[*c.PullRequestReviewID] {
			add(Comment{ID: "l", Kind: LineComment, Body: c.GetBody(), URL: c.GetHTMLURL(),
				Path: c.GetPath(), Line: cmp.Or(c.GetLine(), c.GetOriginalLine())}, c.GetID(), c.User)
		}
	}
	return comments, nil
}

func (g *githubRepo) Review(ctx context.Context, number int, r Review) error {
	request := &github.PullRequestReviewRequest{CommitID: &r.Commit, Body: &r.Body, Event: new("COMMENT")}
	for _, l := range r.Lines {
		request.Comments = append(request.Comments, &github.DraftReviewComment{Path: &l.Path, Line: &l.Line, Side: new("RIGHT"), Body: &l.Body})
	}
	_, _, err := g.api.PullRequests.CreateReview(ctx, g.owner, g.name, number, request)
	switch {
	case githubStatus(err) != http.StatusUnprocessableEntity:
	case len(r.Lines) > 0: // one line outside GitHub's own diff fails the whole review
		return g.Review(ctx, number, Review{Commit: r.Commit, Body: r.Body})
	default:
		_, _, err = g.api.Issues.CreateComment(ctx, g.owner, g.name, number, github.IssueCommentRequest{Body: r.Body})
	}
	return githubError("posting the review", err)
}

// CanWrite does not go by a comment's author_association: a member may have read access only.
func (g *githubRepo) CanWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := g.api.Repositories.GetPermissionLevel(ctx, g.owner, g.name, url.PathEscape(login))
	switch githubStatus(err) {
	case http.StatusNotFound:
		return false, nil
	case http.StatusForbidden:
		return false, ErrAccessHidden
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", githubError("reading the access of "+login, err)
}
