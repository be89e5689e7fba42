package githubtest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Job is a job of GitHub Actions, with a workflow run of its own, unless Kind says otherwise.
type Job struct {
	Name string
	// Result is queued, in_progress or a conclusion; for a Status, its state.
	Result string
	Kind   Kind
	// Event is what triggered its workflow: pull_request by default.
	Event string
	// Anew makes it part of a new run of its workflow, which leaves the earlier run's job listed.
	Anew bool
	// Annotation is all there is of a job that never got a runner.
	Log, Annotation, Summary string

	id int64
}

// Kind is how a job reports.
type Kind string

// The kinds besides a job of Actions.
const (
	Status   Kind = "status"   // a commit status
	Workflow Kind = "workflow" // a workflow run that has no jobs
)

// Report sets jobs on a commit. One with an earlier job's name and event is a re-run, and takes its
// place unless it is Anew.
func (s *Server) Report(commit string, jobs ...Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report(commit, jobs)
}

func (s *Server) report(commit string, jobs []Job) {
	all := s.jobs[commit]
	for _, job := range jobs {
		job.id = s.nextID()
		all = append(slices.DeleteFunc(all, func(old Job) bool { return !job.Anew && old.Name == job.Name && old.Event == job.Event }), job)
	}
	s.jobs[commit] = all
}

func (s *Server) jobsOf(ref string, kinds ...Kind) []Job {
	commit := cmp.Or(s.Head(ref), ref)
	if _, known := s.jobs[commit]; !known && s.settings.CI != nil && commit != "" {
		s.report(commit, s.settings.CI(commit))
	}
	return slices.DeleteFunc(slices.Clone(s.jobs[commit]), func(j Job) bool { return !slices.Contains(kinds, j.Kind) })
}

func (s *Server) job(id string) (Job, bool) {
	for _, jobs := range s.jobs {
		for _, job := range jobs {
			if strconv.FormatInt(job.id, 10) == id {
				return job, true
			}
		}
	}
	return Job{}, false
}

func (s *Server) run(job Job) object {
	o := object{"id": job.id, "name": job.Name, "status": "completed", "conclusion": job.Result,
		"html_url": fmt.Sprintf("%s/%s/actions/runs/%d", s.URL, Repo, job.id)}
	if job.Result == "queued" || job.Result == "in_progress" {
		o["status"], o["conclusion"] = job.Result, nil
	}
	return o
}

func (s *Server) counted(r request, name string, all []object) object {
	return object{"total_count": len(all), name: s.page(r, all)}
}

func (s *Server) checkRuns(r request) (int, any) {
	if s.settings.FineGrained {
		return refusal(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	var all []object
	for _, job := range s.jobsOf(r.PathValue("ref"), "") {
		o := s.run(job)
		o["check_suite"] = object{"id": job.id}
		o["app"], o["output"] = object{"slug": "github-actions"}, object{"summary": job.Summary, "annotations_count": min(len(job.Annotation), 1)}
		all = append(all, o)
	}
	return http.StatusOK, s.counted(r, "check_runs", all)
}

func (s *Server) statuses(r request) (int, any) {
	var all []object
	var states []string
	for _, job := range s.jobsOf(r.PathValue("ref"), Status) {
		all = append(all, object{"id": job.id, "context": job.Name, "state": job.Result, "description": job.Summary, "target_url": s.storage + "/status"})
		states = append(states, job.Result)
	}
	answer := s.counted(r, "statuses", all)
	switch {
	case slices.Contains(states, "failure") || slices.Contains(states, "error"):
		answer["state"] = "failure"
	case slices.Contains(states, "pending") || len(states) == 0:
		answer["state"] = "pending"
	default:
		answer["state"] = "success"
	}
	return http.StatusOK, answer
}

func (s *Server) workflowRuns(r request) (int, any) {
	var all []object
	for _, job := range slices.Backward(s.jobsOf(r.URL.Query().Get("head_sha"), "", Workflow)) {
		o := s.run(job)
		o["workflow_id"], o["check_suite_id"], o["event"] = crc32.ChecksumIEEE([]byte(job.Name)), job.id, cmp.Or(job.Event, "pull_request")
		all = append(all, o)
	}
	return http.StatusOK, s.counted(r, "workflow_runs", all)
}

func (s *Server) workflowJobs(r request) (int, any) {
	var all []object
	if job, ok := s.job(r.PathValue("id")); ok && job.Kind == "" {
		all = append(all, s.run(job))
	}
	return http.StatusOK, s.counted(r, "jobs", all)
}

func (s *Server) annotations(r request) (int, any) {
	job, _ := s.job(r.PathValue("id"))
	return http.StatusOK, []object{{"path": ".github", "start_line": 1, "annotation_level": "failure", "message": job.Annotation}}
}

func (s *Server) logLink(r request) (int, any) {
	r.header.Set("Location", s.storage+"/logs/"+r.PathValue("id")+"?signature=short-lived")
	return http.StatusFound, nil
}

// serveLog decorates a log as the runner does.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("the token was sent to the host that stores logs")
	}
	s.mu.Lock()
	job, _ := s.job(path.Base(r.URL.Path))
	s.mu.Unlock()
	if job.Log == "" {
		http.NotFound(w, r)
		return
	}
	log := "##[group]Run actions/checkout@v4\nSyncing repository\n##[endgroup]\n##[group]Run make test\n##[endgroup]\n" +
		strings.TrimSuffix(job.Log, "\n") + "\n##[error]Process completed with exit code 1.\nPost job cleanup.\nCleaning up orphan processes\n"
	for line := range strings.Lines(log) {
		_, _ = io.WriteString(w, "2026-01-02T03:04:05.1234567Z "+line)
	}
}
