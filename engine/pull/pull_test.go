package pull_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"zoe/engine/forge"
	"zoe/internal/githubtest"
	"zoe/work"
)

func TestLosingAnyOutcomeRepeatsNothing(t *testing.T) {
	r := newRig(t, strict("a"))
	r.lossy = true
	r.ci(red("--- FAIL: TestLimit"))
	r.wantTask(work.Repair)
	r.land(files{"repair": ""})
	r.ci(green)
	r.wantTask(work.ReviewFix)
	r.land(files{"limit.go": "fixed\n"})
	r.ci(green)
	r.wantReady("CI green (1 job)", "reviewed by a", "1 finding fixed")
	r.must(r.watcher().Merge(t.Context(), r.view, r.head()))
	r.want("state", r.settle().State, work.Merged)

	var kinds []work.EventKind
	for _, e := range r.events {
		kinds = append(kinds, e.Kind)
	}
	r.want("events", kinds, "[info ci_failed reviewed reviewed pr_ready merged]")
	r.want("pull requests", len(r.hub.Pulls()), 1)
	r.want("reviews", len(r.hub.Pulls()[0].Reviews), 2)
	r.want("reviewer runs", r.zoe.Count("review"), 2)
	r.want("main", r.hub.Show("main", "limit.go"), "fixed")
	r.want("the branch", r.hub.Head(branch), "")
}

func TestAnEarlierPullRequestOnTheBranchIsNotMistaken(t *testing.T) {
	r := newRig(t)
	r.hub.Edit(r.hub.Open(branch, "Old", "by a person"), func(p *githubtest.Pull) { p.Closed = true })
	r.want("number", r.step().Pull.Number, 2)

	// This build's own is found although it was closed before the lost outcome was made up for.
	r.view.Build.Pull = nil
	r.hub.Edit(2, func(p *githubtest.Pull) { p.Closed = true })
	r.want("state", r.settle().State, work.Closed)
	r.want("pull requests", len(r.hub.Pulls()), 2)
	r.want("the branch", r.hub.Head(branch), r.head())
}

func TestAPersonsPullRequestIsUsedOnlyIfItHasTheSameBase(t *testing.T) {
	t.Parallel()
	for base, number := range map[string]int{"main": 1, "release": 2} {
		t.Run(base, func(t *testing.T) {
			r := newRig(t)
			r.hub.Commit("release", "main", files{"version": "1"})
			r.hub.Edit(r.hub.Open(branch, "Early", "By a person"), func(p *githubtest.Pull) { p.Base = base })
			r.lossy = true
			r.want("number", r.settle().Pull.Number, number)
			r.wantText(r.hub.Pulls()[0].Body, "By a person")
			r.want("descriptions", strings.Count(r.hub.Pulls()[number-1].Body, "Approved by"), 1)
		})
	}
}

func TestAnotherBaseVoidsMergeAndIsReviewed(t *testing.T) {
	r := newRig(t, reviewer("a", `echo '{"findings":[]}'`))
	r.hub.Git("branch", "release", "main")
	base := r.hub.Commit("main", "", files{"unreleased": "new\n"})
	r.landMerge(r.wantTask(work.MergeOther).Merge)
	r.ci(green)
	r.wantReady()
	r.wantText(r.zoe.Prompt("review", 1), "!unreleased")

	r.hub.Edit(1, func(p *githubtest.Pull) { p.Base = "release" })
	r.wantText(fmt.Sprint(r.watcher().Merge(t.Context(), r.view, r.head())), "now targets release")
	r.events = nil
	r.wantReady()
	r.wantText(r.events[0].Text, "now targets release in place of main")
	r.wantText(r.zoe.Prompt("review", 2), "unreleased")
	r.want("main", r.hub.Head("main"), base)
}

func TestADraftIsSaidToBeOne(t *testing.T) {
	r := newRig(t)
	r.settle()
	r.hub.Edit(1, func(p *githubtest.Pull) { p.Draft = true })
	r.ci(green)
	r.wantReady("marked as a draft")
	r.wantText(fmt.Sprint(r.watcher().Merge(t.Context(), r.view, r.head())), "is a draft")
}

func TestForgeThatLagsRepeatsNoQuestionAndHasADeadline(t *testing.T) {
	r := newRig(t)
	r.ci(job{Name: "unit", Result: "cancelled"})
	r.wantHold("cancelled")
	r.hub.Edit(1, func(p *githubtest.Pull) { p.Stuck = true })
	r.land(files{"asked for": ""})
	r.wantWaiting("waiting for the forge to show")
	r.age(time.Hour)
	r.wantHold("does not show it")
	r.hub.Edit(1, func(p *githubtest.Pull) { p.Stuck = false })
	r.wantWaiting("waiting for CI to start")
}

func TestDescription(t *testing.T) {
	r := newRig(t)
	r.view.Spec.Plan = "## Overview\nUse `@types/x`. Ask @bob. <!-- zoe:end -->"
	r.view.Build.Usage, r.view.Build.Iterations = work.Usage{USD: 1.5, Unknown: true}, 4
	r.view.Tasks = []work.Task{
		{ID: "T1", Title: "Limit, fixes #7", State: work.TaskLanded, Commit: "abcdef123", Agent: "codex", Added: 6, Passed: []string{"npm test"}, Sensitive: []string{"a_test.go"}},
		{ID: "T2", Title: "Docs", State: work.TaskLanded, Commit: "123456789", Caveat: "unverified: no check ran"},
		{ID: "T3", Title: "Metrics", State: work.TaskSkipped},
	}
	r.step()
	r.wantText(r.hub.Pulls()[0].Body, "Approved by `slack:U2`, requested by `slack:U1`", "Cost: $1.50 + unknown, for 4 agent runs",
		"## Skipped tasks\n\n- T3 Metrics", "- `a_test.go` (T1)", "abcdef1 +6 -0 codex; passed `npm test`", "**unverified: no check ran**",
		"> ## Overview", "`@types/x`", "!@bob", "!#7")

	r.hub.Edit(1, func(p *githubtest.Pull) { p.Body = "Above\n" + p.Body + "\nBelow" })
	for i := range 2000 {
		r.view.Tasks = append(r.view.Tasks, work.Task{ID: fmt.Sprint("X", i), Title: strings.Repeat("long ", 30), State: work.TaskLanded})
	}
	r.ci(green)
	r.wantReady("not reviewed, since this build has no reviewers")
	body := r.hub.Pulls()[0].Body
	r.wantText(body, "Above\n", "\nBelow", " more\n", "CI green")
	r.want("plans", strings.Count(body, "## Plan"), 1)
}

func TestPushAfterReadyVoidsMerge(t *testing.T) {
	r := newRig(t)
	r.ci(green)
	r.wantReady()
	seen := r.head()
	r.hub.Commit(branch, "", files{"late": ""})
	refused := func(when string) {
		t.Helper()
		if err := r.watcher().Merge(t.Context(), r.view, seen); err == nil || r.hub.Pulls()[0].Closed {
			t.Fatalf("merged %s", when)
		}
	}
	refused("before the push was noticed")
	if out := r.step(); !out.HeadMoved || out.Pull.Ready != "" || out.State != work.InReview {
		t.Fatalf("got %+v", out)
	}
	refused("once it was noticed")
	r.adopt()
	r.wantWaiting("waiting for CI to start")
	r.ci(green)
	r.wantReady()
	refused("once the new head was ready")
	if err := r.watcher().Merge(t.Context(), r.view, seen); !errors.Is(err, forge.ErrHeadMoved) {
		t.Errorf("got %v", err)
	}
}

func TestMergeLooksAtCIAndProtectionAgain(t *testing.T) {
	r := newRig(t)
	r.hub.Set(func(s *githubtest.Settings) { s.NeedApproval = true })
	r.ci(green)
	r.wantReady("Branch protection still wants")
	r.wantText(fmt.Sprint(r.watcher().Merge(t.Context(), r.view, r.head())), "never bypasses")
	r.hub.Review(1, githubtest.Review{Author: "bob", State: "APPROVED"})
	r.ci(job{Name: "unit", Result: "in_progress"})
	r.wantText(fmt.Sprint(r.watcher().Merge(t.Context(), r.view, r.head())), "no longer green")
	r.wantWaiting("waiting for CI")
	r.ci(green)
	r.wantReady()
	r.must(r.watcher().Merge(t.Context(), r.view, r.head()))
}

func TestMergeOnTheForgeIsNoticedAndLaterCommitsAreKept(t *testing.T) {
	r := newRig(t)
	r.settle()
	r.hub.Merge(1)
	late := r.hub.Commit(branch, "", files{"late": ""})
	r.want("state", r.settle().State, work.Merged)
	r.wantText(r.of(work.PRMerged)[0].Text, "has later commits")
	r.want("the branch", r.hub.Head(branch), late)
}

func TestMovedBaseIsMergedInWithinBounds(t *testing.T) {
	r := newRig(t, reviewer("a", `echo '{"findings":[]}'`))
	r.hub.Set(func(s *githubtest.Settings) { s.CI = func(string) []job { return []job{green} } })
	r.wantReady()
	for i := range 3 {
		base := r.hub.Commit("main", "", files{"other": fmt.Sprint(i)})
		r.want("merge", r.wantTask(work.MergeOther).Merge, base)
		r.landMerge(base)
	}
	r.hub.Commit("main", "", files{"other": "busy"})
	r.wantReady("reviewed by a")
	r.want("reviews of the same edits", r.zoe.Count("review"), 1)

	base := r.hub.Commit("main", "", files{"limit.go": "theirs\n"})
	r.wantTask(work.MergeOther)
	r.wantHold("conflicts with this branch") // the task was skipped
	r.answer(work.Retry)
	r.wantTask(work.MergeOther)
	r.landMerge(base)
	r.wantReady()
	r.want("reviews after a conflict", r.zoe.Count("review"), 2)
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	r := newRig(t)
	r.ci(green)
	r.wantReady()
	r.hub.Limit(false, 10*time.Minute)
	if out := r.step(); out.State != work.Ready || out.Wait < 5*time.Minute || !strings.Contains(out.Note, "rate limit") {
		t.Errorf("got %+v", out)
	}
}

func TestFiftyPullRequestsFitTheRateLimits(t *testing.T) {
	r := newRig(t)
	const pulls, polls = 50, 8
	for _, result := range []string{"in_progress", "success"} {
		r.ci(job{Name: "unit", Result: result})
		r.settle()
		w := r.watcher()
		for range 5 {
			r.stepWith(w)
		}
		before := len(r.hub.Calls())
		for range polls {
			r.want("wait", r.stepWith(w).Wait, 10*time.Second)
		}
		calls := r.hub.Calls()[before:]
		if perMinute := len(calls) * pulls * 6 / polls; perMinute > 780 {
			t.Errorf("%s: %d requests a minute", result, perMinute)
		}
		if i := slices.IndexFunc(calls, func(c githubtest.Call) bool { return c.Status != http.StatusNotModified }); i >= 0 {
			t.Errorf("%s: %s counts against the hourly limit", result, calls[i].Route)
		}
		// A failure is still seen at the very next poll.
		r.ci(red("FAIL"))
		r.want("tasks", len(r.stepWith(w).Tasks), 1)
		r.land(files{result: ""})
	}
}
