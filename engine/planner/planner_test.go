package planner_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"zoe/engine/planner"
	"zoe/internal/config"
	"zoe/internal/zoetest"
	"zoe/work"
)

func TestIdeaBecomesQuestionsPlanAndProposal(t *testing.T) {
	t.Parallel()
	o := newOffice(t, zoetest.Files{
		".zoe/config.yaml": "rules: [Use tabs.]\nsetup: make deps\n", "AGENTS.md": "Be brief.",
		".zoe/prompts/plan.md": "Plan it our way.", "projects/Greeting/PRD.md": "taken",
	}, zoetest.Agent{})
	o.start()

	if got := o.answer(about(work.Interview)); got.Text != "You want a greeting." || len(got.Questions) != 3 || got.Questions[1].Recommended != 1 {
		t.Errorf("interview: %+v", got)
	}
	request := about(work.WritePlan)
	request.Brief.Answers = []work.Decision{{Question: "Who is greeted?", Answer: "Members"}}
	request.Brief.Plan, request.Kind = o.answer(request).Text, work.WritePRD
	wantText(t, o.Prompt("plan", 1), "Use tabs.", "Be brief.", "Plan it our way.", "greet visitors", "A: Members")

	got := o.answer(request).Proposal
	want := work.Spec{
		Title: "Greeting", Plan: request.Brief.Plan, Repo: o.repo.Path, Path: "projects/greeting-2/PRD.md",
		PRD: "# Greeting\n\n## Overview\n\nGreet visitors.\n\n## Tasks\n\n" +
			"- [ ] T1 Write the greeting (size: S)\n  Put it in a file.\n" +
			"- [ ] T2 Show the greeting (after: T1; size: M)\n  Use that file.\n\n" +
			"## Verification Commands\n\n- `test ! -e broken`\n",
		Setup: "make deps", Checks: []string{"test ! -e broken"},
		Settings: work.Settings{
			Agents: []string{"standin"}, MaxParallel: 3, MaxRetries: 3, PR: true,
			Budget: planner.Budget(o.cfg.Limits, 2), Stall: o.cfg.Limits.Stall, TaskTimeout: o.cfg.Limits.Task,
		},
	}
	if diff := cmp.Diff(want, got.Spec); diff != "" {
		t.Error(diff)
	}
	if runs := o.runsToday(); runs != 3 {
		t.Errorf("%d runs count for today, want 3", runs)
	}
}

func TestRemarkIsAnsweredOrTakenAsAChange(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, zoetest.Agent{})
	o.start()
	for remark, want := range map[string]work.Reply{
		"why so?":      {Text: "Because it is the simplest way."},
		"use Postgres": {IsChange: true},
	} {
		if diff := cmp.Diff(want, o.answer(work.Request{Kind: work.Consult, Text: remark})); diff != "" {
			t.Errorf("%s: %s", remark, diff)
		}
	}
}

func TestAgentReadsTheFreshBaseAndAttachmentsAndCannotWrite(t *testing.T) {
	t.Parallel()
	o := newOffice(t, zoetest.Files{"version": "one"}, answering(work.WritePlan,
		`touch written 2>/dev/null; echo "{\"plan\":\"$(cat version) $(echo * zoe-attachments/*) $(cat zoe-attachments/*.png | wc -c)\"}"`))
	if err := os.Symlink(o.Shared, filepath.Join(o.repo.Path, "zoe-attachments")); err != nil {
		t.Fatal(err)
	}
	o.repo.Commit("Link", nil)
	o.start()
	request := about(work.WritePlan)
	request.Brief.Uploads = []work.Upload{o.upload("../../屏幕 Shot.PNG", "\x89PNG\x00"), o.upload("notes.txt", "Greet in blue.")}
	const rest = " version zoe-attachments zoe-attachments/1-shot.png zoe-attachments/2-notes.txt 5"

	first := o.answer(request).Text
	o.repo.Commit("Move on", zoetest.Files{"version": "two"})
	o.repo.Write(zoetest.Files{"version": "uncommitted"})
	if diff := cmp.Diff([]string{"one" + rest, "two" + rest}, []string{first, o.answer(request).Text}); diff != "" {
		t.Error(diff)
	}
	wantText(t, o.Prompt("plan", 1), "zoe-attachments/1-shot.png\n\nOpen this file", "Greet in blue.")
	if _, err := os.Stat(filepath.Join(o.Shared, "2-notes.txt")); err == nil {
		t.Error("an attachment was written through the repository's link")
	}
}

func TestCheckoutIsSharedByRequestsAndFewAreKept(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, answering(work.WritePlan, `echo "{\"plan\":\"$PWD\"}"`))
	o.start()
	first := o.answer(about(work.WritePlan)).Text
	if second := o.answer(about(work.WritePlan)).Text; second != first {
		t.Errorf("one commit was read in %s and in %s", first, second)
	}
	for i := range 4 {
		o.repo.Commit(fmt.Sprint(i), nil)
		o.answer(about(work.WritePlan))
	}
	o.WaitFor("the oldest checkout to go", func() bool {
		_, err := os.Stat(filepath.Dir(first))
		return err != nil
	})
	if links, _ := filepath.Glob(filepath.Join(o.Data, "repos", "*", "worktrees", "*")); len(links) != 4 {
		t.Errorf("the clone has the worktrees %q, want 4", links)
	}
}

func TestFaultyAnswerIsAskedAgainAtMostTwice(t *testing.T) {
	t.Parallel()
	faulty := zoetest.Say(strings.Replace(zoetest.InterviewAnswer, `"recommended":1`, `"recommended":3`, 1))
	o := newOffice(t, nil, answering(work.Interview,
		`case $TRY in 1) echo 'Sure!' ;; 3) `+zoetest.Say(zoetest.InterviewAnswer)+` ;; *) `+faulty+` ;; esac`))
	o.start()

	o.answer(about(work.Interview))
	wantText(t, o.Prompt("interview", 3), "question 2 recommends option 3")
	wantText(t, o.reply(o.send(about(work.Interview))).Error, "question 2 recommends option 3")
	if runs := o.Count("interview"); runs != 6 {
		t.Errorf("two requests took %d runs, want 3 each", runs)
	}
}

func TestRestartReattachesAndCountsTheRunOnce(t *testing.T) {
	t.Parallel()
	o := newOffice(t, zoetest.Files{"version": "one"}, answering(work.WritePlan, `await go; echo "{\"plan\":\"$(cat version)\"}"`))
	stop := o.start()
	id := o.send(about(work.WritePlan))
	o.WaitForRun("plan", 1)
	stop()

	o.repo.Commit("Move on", zoetest.Files{"version": "two"})
	o.start()
	o.Release("go")
	if got := o.reply(id); got.Text != "one" || o.Count("plan") != 1 || o.runsToday() != 1 {
		t.Errorf("got %+v from %d runs, of which %d count", got, o.Count("plan"), o.runsToday())
	}
}

func TestRunLostInARebootStartsAgain(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, answering(work.WritePlan, `[ "$TRY" = 2 ] || await never; `+zoetest.Say(zoetest.PlanAnswer)))
	stop := o.start()
	id := o.send(about(work.WritePlan))
	o.WaitForRun("plan", 1)
	stop()
	o.Reboot()
	o.start()
	wantText(t, o.reply(id).Text, "Greet visitors.")
}

func TestWithdrawnRequestStopsItsAgent(t *testing.T) {
	t.Parallel()
	for _, whileDown := range []bool{false, true} {
		o := newOffice(t, nil, answering(work.WritePlan, "await never"))
		stop := o.start()
		id := o.send(about(work.WritePlan))
		o.WaitForRun("plan", 1)
		if whileDown {
			stop()
		}
		o.withdraw(id)
		if whileDown {
			o.start()
		}
		o.WaitFor("the agent to be stopped and counted", func() bool { return len(o.Processes()) == 0 && o.runsToday() == 1 })
	}
}

func TestUsageLimitPassesTheRequestToAnotherAgent(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, zoetest.Agent{})
	limited := "#!/bin/sh\n" + zoetest.Say(
		`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":4102444800}}`+"\n"+
			`{"type":"result","subtype":"success","is_error":true,"api_error_status":429,"result":"You've hit your limit"}`) + "\nexit 1\n"
	if err := os.WriteFile(filepath.Join(o.Bin, "claude"), []byte(limited), 0o755); err != nil {
		t.Fatal(err)
	}
	o.cfg.Agent = "claude"
	o.start()

	o.answer(about(work.WritePlan))
	if runs := o.runsToday(); runs != 2 {
		t.Errorf("%d runs, want one by each agent", runs)
	}
	only := about(work.WritePlan)
	only.Agent = "claude"
	wantText(t, o.reply(o.send(only)).Error, "no agent can answer now", "limit", "2100")
	if runs := o.Count("plan"); runs != 1 {
		t.Error("the code went to an agent that was not asked for")
	}
}

func TestAgentsAreBoundedAndOtherRequestsPassThem(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, answering(work.WritePlan,
		`mkdir "$SHARED/alone" || exit 1; await go; rmdir "$SHARED/alone"; `+zoetest.Say(zoetest.PlanAnswer)))
	o.cfg.Limits.MaxAgents = 1
	p := o.planner()
	p.Handle(work.ShowLogs, func(_ context.Context, r work.Request) (work.Reply, error) {
		return work.Reply{}, errors.New("no build " + r.Build)
	})
	o.serve(p)
	plans := []string{o.send(about(work.WritePlan)), o.send(about(work.WritePlan))}
	o.WaitForRun("plan", 1)

	wantText(t, o.reply(o.send(work.Request{Kind: work.ShowLogs, Build: "b1"})).Error, "no build b1")
	o.Release("go")
	for _, id := range plans {
		wantText(t, o.reply(id).Text, "Greet visitors.")
	}
}

func TestDayBudgetStopsFurtherRequests(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, zoetest.Agent{})
	o.cfg.Limits.Day.Iterations = 1
	o.start()
	o.answer(about(work.WritePlan))
	wantText(t, o.reply(o.send(about(work.WritePlan))).Error, "today's budget is used up", "limits.day")
}

func TestRefusalsNameTheCauseAndTheNextStep(t *testing.T) {
	t.Parallel()
	o := newOffice(t, zoetest.Files{"empty.md": "# Nothing\n", "done.md": "- [x] Done\n"}, answering(work.Probe, "echo broken >&2; exit 3"))
	badBase, badPrompt := o.Repo(nil), o.Repo(zoetest.Files{".zoe/prompts/plna.md": "x"})
	o.cfg.Repos = []config.Repo{{Source: badBase.Path, Base: "develop"}}
	o.start()
	idea := work.Brief{Idea: "x"}
	for _, c := range []struct {
		request work.Request
		want    []string
	}{
		{work.Request{Kind: work.Interview, Brief: work.Brief{Idea: " \n"}}, []string{"the request is empty"}},
		{work.Request{Kind: work.Interview, Brief: idea, Repo: filepath.Join(o.Root, "nowhere")}, []string{"nowhere", "zoe doctor"}},
		{work.Request{Kind: work.Interview, Brief: idea, Repo: badBase.Path}, []string{`"develop"`, "zoe.yaml"}},
		{work.Request{Kind: work.Interview, Brief: idea, Repo: badPrompt.Path}, []string{"plna.md", "rename it"}},
		{work.Request{Kind: work.Interview, Brief: idea, Agent: "codex"}, []string{`"codex" is not installed`, "standin"}},
		{work.Request{Kind: work.Probe, Brief: idea}, []string{"standin", "broken"}},
		{work.Request{Kind: work.LoadPRD, Path: "docs/PRD.md"}, []string{`no file "docs/PRD.md"`, "attach"}},
		{work.Request{Kind: work.LoadPRD, Path: "../PRD.md"}, []string{"outside the repository"}},
		{work.Request{Kind: work.LoadPRD, Path: "empty.md"}, []string{"empty.md", "no task found"}},
		{work.Request{Kind: work.LoadPRD, Path: "done.md"}, []string{"ticked already"}},
		{work.Request{Kind: work.LoadPRD, Upload: &work.Upload{ID: "gone", Name: "a.md"}}, []string{`"a.md"`, "send it again"}},
		{work.Request{Kind: "foretell"}, []string{`"foretell"`}},
	} {
		wantText(t, o.reply(o.send(c.request)).Error, c.want...)
	}

	bare := newOffice(t, nil)
	bare.start()
	wantText(t, bare.reply(bare.send(about(work.Interview))).Error, "no coding agent is installed", "zoe tour")
}

func TestTaskFileIsLoadedFromTheConfiguredBaseOrAnAttachment(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, zoetest.Agent{})
	o.repo.Git("switch", "--quiet", "--create", "develop")
	o.repo.Commit("Plan", zoetest.Files{"docs/PRD.md": "- [ ] One\n"})
	o.cfg.Repos = []config.Repo{{Source: o.repo.Path, Base: "develop"}}
	o.start()

	for _, typed := range []string{"docs/PRD.md", "./docs/", "/docs/PRD.md"} {
		if spec := o.answer(work.Request{Kind: work.LoadPRD, Path: typed}).Proposal.Spec; spec.Path != "docs/PRD.md" || spec.BaseBranch != "develop" {
			t.Errorf("%s: %+v", typed, spec)
		}
	}
	upload := o.upload("../任务.YAML", "tasks:\n  - title: One\n")
	got := o.answer(work.Request{Kind: work.LoadPRD, Upload: &upload}).Proposal
	if got.Spec.Path != "projects/change/PRD.yaml" || !slices.ContainsFunc(got.Tasks, func(t work.Task) bool { return t.Title == "One" }) {
		t.Errorf("got %+v", got)
	}
	if runs := o.Runs(); len(runs) > 0 {
		t.Errorf("loading ran %q", runs)
	}
}

func TestARequestOutlivesAShortKeepLogs(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, answering(work.WritePlan, "await go; "+zoetest.Say(zoetest.PlanAnswer)))
	o.cfg.Limits.KeepLogs = time.Nanosecond
	o.start()
	slow := o.send(about(work.WritePlan))
	o.WaitForRun("plan", 1)
	// The sweep after the first is over before the second is served.
	o.answer(about(work.Interview))
	o.answer(about(work.Interview))
	o.Release("go")
	if reply := o.reply(slow); reply.Error != "" || o.Count("plan") != 1 {
		t.Errorf("after %d runs: %+v", o.Count("plan"), reply)
	}
}
