// Package forge talks to the services that host pull requests: GitHub, GitHub Enterprise, Gitea
// and Forgejo. It translates, and leaves every decision to its callers.
package forge

import (
	"context"
	"errors"
	"time"
)

// Forge is one repository on one service. It is safe for concurrent use.
type Forge interface {
	// Find lists the pull requests from a branch of this repository, open or not.
	Find(ctx context.Context, branch string) ([]Pull, error)
	// Open opens a pull request from Branch into Base, with Title and Body.
	Open(ctx context.Context, p Pull) (Pull, error)
	Pull(ctx context.Context, number int) (Pull, error)
	Describe(ctx context.Context, number int, body string) error
	// Merge merges only if the head is still that commit and branch protection is satisfied.
	Merge(ctx context.Context, number int, head string) error
	DeleteBranch(ctx context.Context, branch string) error

	// Checks lists the latest result of every CI job on a commit.
	Checks(ctx context.Context, commit string) ([]Check, error)
	// Unfinished lists workflows that have not passed, which may have no job in Checks yet.
	Unfinished(ctx context.Context, commit string) ([]Check, error)
	// Log returns the end of a check's output, or nothing where the service has none.
	Log(ctx context.Context, commit string, c Check) (string, error)

	// Comments lists the conversation, the submitted reviews and their comments on lines.
	Comments(ctx context.Context, number int) ([]Comment, error)
	Review(ctx context.Context, number int, r Review) error
	CanWrite(ctx context.Context, login string) (bool, error)

	// Rights says what the token may do in the repository. It changes nothing.
	Rights(ctx context.Context) (Rights, error)
}

// Errors that callers act on.
var (
	ErrHeadMoved = errors.New("the pull request has new commits; Zoe will say when they are ready")
	// ErrAccessHidden means that the token may not ask what other people can do.
	ErrAccessHidden = errors.New("the token may not see who has write access")
)

// LimitError means that the service takes no more requests for now.
type LimitError struct{ Until time.Time }

func (e *LimitError) Error() string {
	return "the forge's rate limit is reached until " + e.Until.UTC().Format("15:04:05 UTC")
}

// Pull is a pull request.
type Pull struct {
	Number                   int
	URL, Title, Body, Author string
	// Branch is merged into the branch Base. Head is Branch's commit, and can lag behind a push.
	Branch, Base, Head string
	// Start is a commit of Base that lacks the change, even after a merge.
	Start          string
	Closed, Merged bool
	// Standing is known only from Forge.Pull.
	Standing Standing
	// Activity changes when someone comments or reviews.
	Activity string
}

// Standing is whether the service would merge a pull request.
type Standing string

// The standings.
const (
	Undecided   Standing = "" // the service is still working it out
	Mergeable   Standing = "mergeable"
	Conflicting Standing = "conflicting"
	Behind      Standing = "behind"    // branch protection wants the base merged in
	Protected   Standing = "protected" // branch protection wants something else, such as an approval
	Draft       Standing = "draft"
)

// Check is a CI job or a commit status.
type Check struct {
	Name   string
	Result Result
	// Reason is the service's own word for the result, such as "timed_out".
	Reason  string
	Summary string
	URL     string
	// Run tells a re-run from the run before it.
	Run int64

	hasLog, hasAnnotations bool
	// suite is the run of a workflow that a job of GitHub Actions belongs to.
	suite int64
}

// Skipped reports whether a check passed only because it did not run.
func (c Check) Skipped() bool { return c.Reason == "skipped" }

// Result is how a check stands.
type Result string

// The results.
const (
	Pending Result = "pending"
	Passed  Result = "passed"
	Failed  Result = "failed"
	// Aborted is a check that ended with no verdict on the code: cancelled, never started, or
	// waiting for a person.
	Aborted Result = "aborted"
)

// Comment is something that a person or a program wrote on a pull request.
type Comment struct {
	// ID is unique within the pull request.
	ID                string
	Kind              CommentKind
	Author, Body, URL string
	Bot               bool
	// Path and Line are set on a LineComment. Line is 0 for a whole file.
	Path string
	Line int
}

// CommentKind says where a comment was written.
type CommentKind string

// The kinds of comment.
const (
	Remark        CommentKind = "remark"   // in the conversation
	ReviewSummary CommentKind = "review"   // the body of a review that does not approve
	Approval      CommentKind = "approval" // the body of one that approves, or was dismissed
	LineComment   CommentKind = "line"
)

// Review comments on a commit. It never approves or requests changes, since neither service lets
// a pull request's author do so.
type Review struct {
	Commit string
	// Body must stand alone: if the service refuses a line, only Body is posted. While the token's
	// owner has a review of their own half written, it is posted as a Remark.
	Body  string
	Lines []Line
}

// Line is a comment on a line of a file's new version.
type Line struct {
	Path string
	Line int
	Body string
}

// Rights is what a token may do in a repository.
type Rights struct {
	// Push is needed to deliver a branch and open a pull request.
	Push bool
	// Gaps name what else will not work, each with its fix.
	Gaps []string
}

// collect drains a paged listing.
func collect[T any](pages func(yield func(T, error) bool)) ([]T, error) {
	var all []T
	for item, err := range pages {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
