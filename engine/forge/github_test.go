package forge_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"zoe/engine/forge"
	"zoe/internal/githubtest"
)

type githubSite struct{ *githubtest.Server }

func newGitHub(t *testing.T) githubSite {
	s := githubtest.New(t, startFiles)
	s.Set(func(s *githubtest.Settings) { s.PageSize, s.Writers = 3, []string{"bob"} })
	return githubSite{s}
}

func (s githubSite) Status(commit, name, state, description string) {
	s.Report(commit, githubtest.Job{Kind: githubtest.Status, Name: name, Result: state, Summary: description})
}

func (s githubSite) ReviewLine(number int, author, body, path string, line int, text string, draft bool) {
	state := "CHANGES_REQUESTED"
	if draft {
		state = "PENDING"
	}
	s.Review(number, githubtest.Review{Author: author, State: state, Body: body, Lines: []githubtest.Comment{{Path: path, Line: line, Body: text}}})
}

func (s githubSite) Approve(number int, author string) {
	s.Review(number, githubtest.Review{Author: author, State: "APPROVED", Body: "Fine"})
}

func (s githubSite) Close(number int) { s.Edit(number, func(p *githubtest.Pull) { p.Closed = true }) }

func (s githubSite) RequireApproval() { s.Set(func(s *githubtest.Settings) { s.NeedApproval = true }) }

func (s githubSite) statuses(route string) []int {
	var statuses []int
	for _, call := range s.Calls() {
		if call.Route == route {
			statuses = append(statuses, call.Status)
		}
	}
	return statuses
}

func TestGitHubConforms(t *testing.T) {
	t.Parallel()
	conform(t, func(t *testing.T) site { return newGitHub(t) })
}

func TestGitHubQuirks(t *testing.T) {
	t.Parallel()
	githubQuirks(t, newGitHub)
}

func githubQuirks(t *testing.T, newSite func(*testing.T) githubSite) {
	for name, test := range map[string]func(fixture, githubSite){
		"check runs and statuses both count":         readsBothSystems,
		"403 on checks falls back to workflow jobs":  readsJobsWithoutChecks,
		"an unchanged answer is a 304, pages intact": revalidates,
		"the hourly limit stops every request":       func(f fixture, s githubSite) { obeysLimit(f, s, false) },
		"a secondary limit stops every request":      func(f fixture, s githubSite) { obeysLimit(f, s, true) },
		"null mergeable is asked again":              waitsForMergeable,
		"a log comes through its redirect":           readsLog,
		"422 on a line leaves the body":              dropsLines,
		"a merge whose answer is lost succeeded":     survivesLostMerge,
		"a push just before the merge call wins":     losesRace,
		"rules choose the method or forbid a merge":  followsRules,
		"rules of a base with a slash":               followsRulesOfASlashedBase,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			test(connect(t, s), s)
		})
	}
}

func readsBothSystems(f fixture, s githubSite) {
	want := map[string]forge.Result{
		"success": forge.Passed, "neutral": forge.Passed, "skipped": forge.Passed, "queued": forge.Pending, "in_progress": forge.Pending,
		"failure": forge.Failed, "timed_out": forge.Failed, "cancelled": forge.Aborted, "action_required": forge.Aborted,
	}
	head := s.Head("main")
	for result := range want {
		s.Report(head, githubtest.Job{Name: result, Result: result})
	}
	s.Status(head, "outside", "failure", "")
	want["outside"] = forge.Failed
	s.Report(head, githubtest.Job{Kind: githubtest.Workflow, Name: "late", Result: "queued"})
	f.same(want, f.results(head))
	unfinished, err := f.forge.Unfinished(f.Context(), head)
	f.must(err)
	if !slices.ContainsFunc(unfinished, func(c forge.Check) bool { return c.Name == "late" && c.Result == forge.Pending }) {
		f.Errorf("the queued workflow is missing from %+v", unfinished)
	}
}

func readsJobsWithoutChecks(f fixture, s githubSite) {
	s.Set(func(s *githubtest.Settings) { s.FineGrained = true })
	readsBothSystems(f, s)
	rights, err := f.forge.Rights(f.Context())
	f.must(err)
	if len(rights.Gaps) != 1 || !strings.Contains(rights.Gaps[0], "cannot read check runs") {
		f.Errorf("gaps: %q", rights.Gaps)
	}
}

func revalidates(f fixture, s githubSite) {
	head := s.Head("main")
	for _, name := range []string{"a", "b", "c", "d"} {
		s.Report(head, githubtest.Job{Name: name, Result: "queued"})
	}
	f.same(f.results(head), f.results(head))
	s.Report(head, githubtest.Job{Name: "d", Result: "success"})
	f.same(forge.Passed, f.results(head)["d"])
	f.same([]int{200, 200, 304, 304, 304, 200}, s.statuses("GET /commits/{ref}/check-runs"))
}

func obeysLimit(f fixture, s githubSite, secondary bool) {
	s.Limit(secondary, 10*time.Minute)
	for range 3 {
		_, err := f.forge.Checks(f.Context(), s.Head("main"))
		limit, ok := errors.AsType[*forge.LimitError](err)
		if !ok || time.Until(limit.Until).Round(5*time.Minute) != 10*time.Minute {
			f.Fatalf("got %v", err)
		}
	}
	f.same(1, len(s.Calls()))
}

func waitsForMergeable(f fixture, s githubSite) {
	p := f.open("work")
	s.Set(func(s *githubtest.Settings) { s.Undecided = 3 })
	read, err := f.forge.Pull(f.Context(), p.Number)
	f.must(err)
	f.same(forge.Undecided, read.Standing)
	f.must(f.forge.Merge(f.Context(), p.Number, p.Head))
	f.same("squash", s.Pulls()[0].Method)
}

func readsLog(f fixture, s githubSite) {
	head := s.Head("main")
	s.Report(head,
		githubtest.Job{Name: "huge", Result: "failure", Log: "first line\n" + strings.Repeat(strings.Repeat("x", 999)+"\n", 3000) + "last line"},
		githubtest.Job{Name: "unstarted", Result: "failure", Annotation: "no runner"})
	checks, err := f.forge.Checks(f.Context(), head)
	f.must(err)
	log, err := f.forge.Log(f.Context(), head, checks[0])
	f.must(err)
	if len(log) > 1<<20 || strings.Contains(log, "first line") || !strings.Contains(log, "last line") {
		f.Errorf("want the last megabyte, got %d bytes", len(log))
	}
	log, err = f.forge.Log(f.Context(), head, checks[1])
	f.must(err)
	f.same("\n.github:1: no runner", log)
}

func dropsLines(f fixture, s githubSite) {
	postsReviewWithBadLine(f)
	f.same([]int{http.StatusUnprocessableEntity, http.StatusOK}, s.statuses("POST /pulls/{number}/reviews"))
}

func survivesLostMerge(f fixture, s githubSite) {
	p := f.open("work")
	s.Set(func(s *githubtest.Settings) {
		s.After = func(c githubtest.Call) bool { return c.Method != http.MethodPut }
	})
	f.must(f.forge.Merge(f.Context(), p.Number, p.Head))
	f.same([]int{http.StatusOK}, s.statuses("PUT /pulls/{number}/merge"))
}

func losesRace(f fixture, s githubSite) {
	p := f.open("work")
	s.Set(func(settings *githubtest.Settings) {
		settings.After = func(c githubtest.Call) bool {
			if strings.Contains(c.Route, "/rules/") {
				s.Commit("work", "", map[string]string{"late.txt": "late"})
			}
			return true
		}
	})
	if err := f.forge.Merge(f.Context(), p.Number, p.Head); !errors.Is(err, forge.ErrHeadMoved) || s.Pulls()[0].Closed {
		f.Errorf("got %v", err)
	}
}

func followsRules(f fixture, s githubSite) {
	p := f.open("work")
	const onlyMerge = `{"type":"pull_request","parameters":{"allowed_merge_methods":["merge"]}}`
	for rules, want := range map[string]string{
		`[{"type":"merge_queue"}]`:                               "merge queue",
		`[` + onlyMerge + `,{"type":"required_linear_history"}]`: "no merge method",
	} {
		s.Set(func(s *githubtest.Settings) { s.Rules = rules })
		if err := f.forge.Merge(f.Context(), p.Number, p.Head); err == nil || !strings.Contains(err.Error(), want) {
			f.Errorf("under %s: %v", rules, err)
		}
	}
	s.Set(func(s *githubtest.Settings) { s.Rules = `[` + onlyMerge + `]` })
	f.must(f.forge.Merge(f.Context(), p.Number, p.Head))
	f.same("merge", s.Pulls()[0].Method)
}

func followsRulesOfASlashedBase(f fixture, s githubSite) {
	const base = "release/1.0"
	s.Commit(base, "main", map[string]string{"version": "1.0"})
	s.Commit("work", base, map[string]string{"fix": "yes"})
	p, err := f.forge.Open(f.Context(), forge.Pull{Branch: "work", Base: base, Title: "Fix"})
	f.must(err)
	s.Set(func(s *githubtest.Settings) { s.Rules, s.RulesOn = `[{"type":"merge_queue"}]`, base })
	if err := f.forge.Merge(f.Context(), p.Number, p.Head); err == nil || !strings.Contains(err.Error(), "merge queue") {
		f.Errorf("got %v, want a refusal for the merge queue", err)
	}
}
