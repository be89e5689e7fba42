package forge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// Checks reads commit statuses, which is how Gitea Actions and outside CI both report.
func (g *giteaRepo) Checks(ctx context.Context, commit string) ([]Check, error) {
	// The SDK's combined status has no paging, and takes a garbled answer for an empty one.
	history, err := giteaPages("reading commit statuses", func(page gitea.ListOptions) ([]*gitea.Status, *gitea.Response, error) {
		return g.api(ctx).ListStatuses(g.owner, g.name, commit, gitea.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(history, func(a, b *gitea.Status) int { return cmp.Compare(b.ID, a.ID) })
	var checks []Check
	seen := map[string]bool{}
	for _, s := range history {
		if seen[s.Context] {
			continue
		}
		seen[s.Context] = true
		c := Check{Name: s.Context, Result: statusResult(string(s.State)), Reason: string(s.State), Summary: s.Description, URL: s.TargetURL, Run: s.ID}
		if strings.HasPrefix(c.URL, "/") { // a job of Gitea Actions
			c.URL, c.hasLog = g.service.site.Scheme+"://"+g.service.site.Host+c.URL, true
			if s.Description == "Has been cancelled" {
				c.Result, c.Reason = Aborted, "cancelled"
			}
		}
		checks = append(checks, c)
	}
	return checks, err
}

// Unfinished has nothing to add: Gitea Actions sets a status as soon as it queues a job.
func (g *giteaRepo) Unfinished(context.Context, string) ([]Check, error) { return nil, nil }

func (g *giteaRepo) Log(ctx context.Context, commit string, c Check) (string, error) {
	if !c.hasLog {
		return "", nil
	}
	// A status does not name its job, and jobs are listed oldest first with no filter by commit.
	var last int
	for page, tries := 1, 0; tries < 4; tries++ {
		jobs, resp, err := g.api(ctx).ListRepoActionJobs(g.owner, g.name,
			gitea.ListRepoActionJobsOptions{ListOptions: gitea.ListOptions{Page: page, PageSize: 50}, Status: "failure"})
		if giteaStatus(resp)/100 == 4 { // Forgejo, or a Gitea without this call
			return "", nil
		}
		if err != nil {
			return "", giteaError("looking for the log of "+c.Name, resp, err)
		}
		for _, job := range slices.Backward(jobs.Jobs) {
			if job.HeadSha == commit && strings.Contains(c.Name, " / "+job.Name+" (") {
				return g.jobLog(ctx, job.ID)
			}
		}
		if page == 1 && len(jobs.Jobs) > 0 {
			last = (int(jobs.TotalCount) + len(jobs.Jobs) - 1) / len(jobs.Jobs)
		}
		if page = last - tries; page <= 1 {
			break
		}
	}
	return "", nil
}

func (g *giteaRepo) jobLog(ctx context.Context, job int64) (string, error) {
	log, resp, err := g.api(ctx).GetRepoActionJobLogs(g.owner, g.name, job)
	if giteaStatus(resp)/100 == 4 {
		return "", nil
	}
	return string(log[max(0, len(log)-maxLog):]), giteaError("reading a job's log", resp, err)
}
