package agent_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/internal/config"
	"zoe/work"
)

func TestCommandAgentGetsThePromptAndEdits(t *testing.T) {
	t.Parallel()
	for name, off := range map[string]bool{"sandbox": false, "no sandbox": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.cfg.Sandbox.Off = off
			s.script(`cat > prompt.txt; echo warning >&2; echo "$ZOE_TASK_ID $1"; git status --short; git log --format=%s; git diff`)
			job := s.job("script")
			job.Env, job.Args = []string{"ZOE_TASK_ID=T1"}, []string{"--extra"}
			result := s.succeed(job)
			if want := "T1 --extra\n?? prompt.txt\nfirst"; result.Text != want {
				t.Errorf("text = %q, want %q", result.Text, want)
			}
			if got := s.read(s.workspace.Path + "/prompt.txt"); got != job.Prompt {
				t.Errorf("prompt = %q", got)
			}
			if result.Usage != (work.Usage{Unknown: true}) {
				t.Errorf("usage = %+v, want unknown", result.Usage)
			}
			wantIn(t, result.Tail, "warning", "T1")
		})
	}
}

func TestStandInForClaudeMayPrintPlainTextOrNothing(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{"cat": `Do the "task".`, "cat >/dev/null": "", `echo '{"type":"x"}'`: `{"type":"x"}`} {
		s := newSite(t)
		s.link("/bin/sh", "interpreters/sh")
		s.link(s.write("elsewhere/stand-in", "#!"+s.path("interpreters/sh")+"\n"+body), "bin/claude")
		if result := s.succeed(s.job("claude")); result.Text != want || !result.Usage.Unknown {
			t.Errorf("%s: %+v", body, result)
		}
	}
}

func TestEndingTheContextOnlyDetaches(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.script(`echo run >> runs; echo started; until [ -e go ]; do sleep 0.01; done; echo finished`)
	job := s.job("script")
	ctx, cancel := context.WithCancel(t.Context())
	job.OnActivity = func(string) { cancel() }
	if _, err := s.runner().Run(ctx, job); !errors.Is(err, context.Canceled) || !attempt.Alive(job.Dir) {
		t.Fatalf("err = %v, alive = %v", err, attempt.Alive(job.Dir))
	}
	delete(s.cfg.Agents, "script")
	wait := s.background(job)
	s.write(s.workspace.Path+"/go", "")
	for _, result := range []agent.Result{wait(), s.run(job)} {
		if result.Failure != nil || result.Text != "started\nfinished" {
			t.Errorf("re-attached: %+v", result)
		}
	}
	if runs := s.read(s.workspace.Path + "/runs"); runs != "run\n" {
		t.Errorf("runs = %q", runs)
	}
}

func TestHowAnAgentEnds(t *testing.T) {
	t.Parallel()
	for kind, c := range map[agent.FailureKind]struct {
		script         string
		stall, timeout time.Duration
		says           string
	}{
		agent.Crash:   {script: "echo 'status 429: usage limit'; exit 3", says: "status 3"},
		agent.Stall:   {script: "sleep 60", stall: 50 * time.Millisecond, says: "--stall-timeout"},
		agent.Timeout: {script: "while echo busy; do sleep 0.01; done", timeout: 50 * time.Millisecond, says: "limits.task"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.script(c.script)
			job := s.job("script")
			job.Stall, job.Timeout = c.stall, c.timeout
			result := s.run(job)
			wantKind(t, result, kind)
			wantIn(t, result.Failure.Message, c.says)
		})
	}
}

func TestAgentThatCannotBeSteeredIsStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("bin/claude", "#!/bin/sh\necho working; sleep 60")
	job := s.job("claude")
	wait := s.background(job)
	if live, err := s.runner().Steer(job.Dir, "use postgres"); live || err != nil {
		t.Errorf("Steer = %v, %v", live, err)
	}
	s.must(attempt.Stop(job.Dir))
	wantKind(t, wait(), agent.Stopped)
}

func TestShell(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	if diff := cmp.Diff(agent.Exit{Code: 4, Tail: "red true"}, s.shell(`printf '\033[31mred\033[0m\000 %s' "$CI"; exit 4`)); diff != "" {
		t.Error(diff)
	}
	exit, err := s.runner().Shell(t.Context(), agent.Command{Dir: s.newDir(), Workspace: s.workspace, Script: "sleep 60", Timeout: 20 * time.Millisecond})
	if err != nil || !exit.TimedOut || exit.Code == 0 {
		t.Errorf("exit = %+v, %v", exit, err)
	}
}

func TestLogCanBeFollowedAndTailed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.script(`echo first; until [ -e go ]; do sleep 0.01; done; echo second; echo 第三`)
	job := s.job("script")
	wait := s.background(job)
	var sofar, all strings.Builder
	s.must(agent.WriteLog(t.Context(), &sofar, job.Dir, false))
	s.write(s.workspace.Path+"/go", "")
	s.must(agent.WriteLog(t.Context(), &all, job.Dir, true))
	wait()
	got := []string{sofar.String(), all.String(), agent.Tail(job.Dir, 13), agent.Tail(job.Dir, 12), agent.Tail(job.Dir, 4), agent.Tail(s.newDir(), 9)}
	if diff := cmp.Diff([]string{"first\n", "first\nsecond\n第三\n", "second\n第三", "第三", "三", ""}, got); diff != "" {
		t.Error(diff)
	}
}

func TestInstalled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range []string{"claude", "codex", "gemini", "opencode"} {
		s.write("bin/"+name, "#!/bin/sh\necho 1.2.3")
	}
	s.cfg.Agent = "gemini"
	s.cfg.Env["ANTHROPIC_BASE_URL"] = "https://user:hunter22@gateway.example/v1"
	s.cfg.Prices["listed"] = config.Price{Input: 1}
	s.cfg.Agents = map[string]config.Agent{
		"gemini": {Model: "listed"}, "opencode": {Disabled: true},
		"mine": {Command: []string{"sh"}, Vendor: "Acme"}, "gone": {Command: []string{"missing"}},
	}
	want := []agent.Info{
		{Name: "gemini", Vendor: "Google", Path: s.path("bin/gemini"), Priced: true},
		{Name: "claude", Vendor: "Anthropic through gateway.example", Path: s.path("bin/claude"), Priced: true},
		{Name: "codex", Vendor: "OpenAI", Path: s.path("bin/codex")},
		{Name: "mine", Vendor: "Acme", Path: s.path("bin/sh")},
	}
	if diff := cmp.Diff(want, s.runner().Installed()); diff != "" {
		t.Error(diff)
	}
	if version, err := s.runner().Version(t.Context(), "codex"); version != "1.2.3" || err != nil {
		t.Errorf("Version = %q, %v", version, err)
	}
	for name, advice := range map[string]string{"opencode": "disabled", "gone": "agents.gone.command", "other": "zoe.yaml"} {
		if _, err := s.runner().Run(t.Context(), s.job(name)); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("running %s: %v", name, err)
		}
	}
}

func BenchmarkAttempt(b *testing.B) {
	for name, off := range map[string]bool{"sandbox": false, "no sandbox": true} {
		b.Run(name, func(b *testing.B) {
			s := newSite(b)
			s.cfg.Sandbox.Off = off
			runner := s.runner()
			for b.Loop() {
				exit, err := runner.Shell(b.Context(), agent.Command{Dir: s.newDir(), Workspace: s.workspace, Script: ":"})
				if err != nil || exit.Code != 0 {
					b.Fatal(exit, err)
				}
			}
		})
	}
}
