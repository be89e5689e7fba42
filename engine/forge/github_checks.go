package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// maxLog is how much of a log's end is kept.
const maxLog = 1 << 20

func (g *githubRepo) Checks(ctx context.Context, commit string) ([]Check, error) {
	checks, err := g.checkRuns(ctx, commit)
	if err == nil {
		checks, err = g.dropSuperseded(ctx, commit, checks)
	}
	if githubStatus(err) == http.StatusForbidden {
		// A fine-grained token cannot be given the right to read check runs.
		checks, err = g.workflowJobs(ctx, commit)
	}
	if err != nil {
		return nil, githubError("reading CI results", err)
	}
	for page := fullPages(); ; {
		combined, resp, err := g.api.Repositories.GetCombinedStatus(ctx, g.owner, g.name, commit, &page)
		if err != nil {
			return nil, githubError("reading commit statuses", err)
		}
		// The combined state is no use: it says pending when there are no statuses at all.
		for _, s := range combined.Statuses {
			checks = append(checks, Check{Name: s.GetContext(), Result: statusResult(s.GetState()), Reason: s.GetState(),
				Summary: s.GetDescription(), URL: s.GetTargetURL(), Run: s.GetID()})
		}
		if page.Page = resp.NextPage; page.Page == 0 {
			return checks, nil
		}
	}
}

func statusResult(state string) Result {
	switch state {
	case "success", "skipped":
		return Passed
	case "pending":
		return Pending
	case "failure":
		return Failed
	default:
		return Aborted
	}
}

func runResult(status, conclusion string) Result {
	if status != "completed" {
		return Pending
	}
	switch conclusion {
	case "success", "neutral", "skipped":
		return Passed
	case "failure", "timed_out":
		return Failed
	default:
		return Aborted
	}
}

func (g *githubRepo) checkRuns(ctx context.Context, commit string) ([]Check, error) {
	runs, err := collect(g.api.Checks.ListCheckRunsForRefIter(ctx, g.owner, g.name, commit, &github.ListCheckRunsOptions{ListOptions: fullPages()}))
	var checks []Check
	for _, r := range runs {
		out := r.GetOutput()
		checks = append(checks, Check{
			Name: r.GetName(), Result: runResult(r.GetStatus(), r.GetConclusion()), Reason: r.GetConclusion(),
			Summary: strings.TrimSpace(out.GetTitle() + "\n" + out.GetSummary() + "\n" + out.GetText()),
			URL:     cmp.Or(r.GetHTMLURL(), r.GetDetailsURL()), Run: r.GetID(),
			hasLog: r.GetApp().GetSlug() == "github-actions", hasAnnotations: out.GetAnnotationsCount() > 0, suite: r.GetCheckSuite().GetID(),
		})
	}
	return checks, err
}

// dropSuperseded forgets a job's failure once its workflow has run it anew for the same trigger, as
// after an edit of the title. GitHub goes on listing both.
func (g *githubRepo) dropSuperseded(ctx context.Context, commit string, checks []Check) ([]Check, error) {
	// Until the runs are read, all jobs of one name look alike.
	lineages := map[int64]string{}
	superseded := func(c Check) bool {
		return c.hasLog && c.Result != Passed && c.Result != Pending && slices.ContainsFunc(checks, func(d Check) bool {
			return d.hasLog && d.Name == c.Name && d.Run > c.Run && d.suite != c.suite && !d.Skipped() && lineages[d.suite] == lineages[c.suite]
		})
	}
	if !slices.ContainsFunc(checks, superseded) {
		return checks, nil
	}
	runs, err := g.workflowRuns(ctx, commit)
	for _, r := range runs {
		lineages[r.GetCheckSuiteID()] = lineage(r)
	}
	return slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return lineages[c.suite] != "" && superseded(c) }), err
}

// lineage is the same for the runs of one workflow and trigger.
func lineage(r *github.WorkflowRun) string { return fmt.Sprint(r.GetWorkflowID(), r.GetEvent()) }

func (g *githubRepo) workflowRuns(ctx context.Context, commit string) ([]*github.WorkflowRun, error) {
	return collect(g.api.Actions.ListRepositoryWorkflowRunsIter(ctx, g.owner, g.name,
		&github.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: fullPages()}))
}

// workflows lists the newest run of each lineage on a commit. One that was skipped hides no other.
func (g *githubRepo) workflows(ctx context.Context, commit string) ([]Check, error) {
	runs, err := g.workflowRuns(ctx, commit)
	var checks []Check
	seen := map[string]bool{}
	for _, r := range runs { // newest first
		if key := lineage(r); !seen[key] {
			seen[key] = r.GetConclusion() != "skipped"
			checks = append(checks, Check{Name: r.GetName(), Result: runResult(r.GetStatus(), r.GetConclusion()),
				Reason: r.GetConclusion(), URL: r.GetHTMLURL(), Run: r.GetID()})
		}
	}
	return checks, err
}

func (g *githubRepo) workflowJobs(ctx context.Context, commit string) ([]Check, error) {
	runs, err := g.workflows(ctx, commit)
	if err != nil {
		return nil, err
	}
	var checks []Check
	for _, run := range runs {
		jobs, err := collect(g.api.Actions.ListWorkflowJobsIter(ctx, g.owner, g.name, run.Run, &github.ListWorkflowJobsOptions{ListOptions: fullPages()}))
		if err != nil {
			return nil, err
		}
		for _, j := range jobs {
			checks = append(checks, Check{Name: j.GetName(), Result: runResult(j.GetStatus(), j.GetConclusion()),
				Reason: j.GetConclusion(), URL: j.GetHTMLURL(), Run: j.GetID(), hasLog: true})
		}
	}
	return checks, nil
}

func (g *githubRepo) Unfinished(ctx context.Context, commit string) ([]Check, error) {
	runs, err := g.workflows(ctx, commit)
	if status := githubStatus(err); status == http.StatusNotFound || status == http.StatusForbidden { // no Actions, or none for this token
		return nil, nil
	}
	var unfinished []Check
	for _, run := range runs {
		// A concurrency group often cancels the run for a push in favour of that for its pull request.
		replaced := run.Reason == "cancelled" && slices.ContainsFunc(runs, func(other Check) bool {
			return other.Name == run.Name && other.Reason != "cancelled"
		})
		if run.Result != Passed && !replaced {
			unfinished = append(unfinished, run)
		}
	}
	return unfinished, githubError("reading workflow runs", err)
}

// Log ends with the annotations, which are all there is when a job never got a runner.
func (g *githubRepo) Log(ctx context.Context, _ string, c Check) (string, error) {
	var log strings.Builder
	if c.hasLog {
		text, err := g.jobLog(ctx, c.Run)
		if err != nil {
			return "", githubError("reading the log of "+c.Name, err)
		}
		log.Write(text)
	}
	if c.hasAnnotations {
		notes, _, err := g.api.Checks.ListCheckRunAnnotations(ctx, g.owner, g.name, c.Run, new(fullPages()))
		if err != nil {
			return "", githubError("reading the annotations of "+c.Name, err)
		}
		for _, n := range notes {
			if n.GetAnnotationLevel() == "failure" && !strings.Contains(log.String(), n.GetMessage()) {
				fmt.Fprintf(&log, "\n%s:%d: %s", n.GetPath(), n.GetStartLine(), n.GetMessage())
			}
		}
	}
	return log.String(), nil
}

func (g *githubRepo) jobLog(ctx context.Context, job int64) ([]byte, error) {
	link, resp, err := g.api.Actions.GetWorkflowJobLogs(ctx, g.owner, g.name, job, 1)
	if resp != nil && resp.StatusCode/100 == 4 { // expired, never written, or not ours to read
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// The link is signed and on another host, so it gets no token and stays out of errors.
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, link.String(), nil)
	if err != nil {
		return nil, errors.New("its link is malformed")
	}
	file, err := (&http.Client{Timeout: requestTimeout}).Do(req)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Body.Close()
	switch file.StatusCode {
	case http.StatusOK:
		return readTail(file.Body, maxLog)
	case http.StatusNotFound:
		return nil, nil
	default:
		return nil, fmt.Errorf("its link answered %s", file.Status)
	}
}
