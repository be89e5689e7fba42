package web_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"zoe/bot/web"
	"zoe/internal/chattest"
	"zoe/internal/config"
	"zoe/internal/redact"
	"zoe/store"
	"zoe/work"
)

const (
	token  = "a-token-of-some-length"
	secret = "xoxb-made-up-secret"
	markup = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>`
	caveat = "unverified: no check ran"
	patch  = "diff --git a/limit.ts b/limit.ts\n--- a/limit.ts\n+++ b/limit.ts\n@@ -1,3 +1,4 @@\n import { redis } from './cache'\n" +
		"--- a removed line that looks like a header\n+export const limit = 100 // " + markup + "\n+const window = 60\n"
	review = "# Review\n\nTwo findings, **one blocking**.\n\n| Severity | Where | Finding |\n|---|---|---|\n" +
		"| blocking | `src/limit.ts:14` | A Map<string, number> grows without bound |\n\n" + markup + "\n\n[more](javascript:alert(1)) <javascript:alert(2)> [again](&#106;avascript:alert(3))\n"
)

// pages is every page of the sample build, by name.
var pages = map[string]string{
	"builds": "/", "tasks": "/builds/limiter", "task": "/builds/limiter/tasks/k2", "timeline": "/builds/limiter/timeline",
	"runs": "/builds/limiter/runs", "run": "/runs/run-2", "reviews": "/builds/limiter/reviews", "prd": "/builds/limiter/prd",
	"costs": "/costs", "audit": "/audit",
}

// site is a dashboard over a real store, with logs and diffs supplied by the test.
type site struct {
	*web.Server
	t     *testing.T
	store *store.Store
	ready atomic.Bool
	patch string
}

func newSite(t *testing.T, change func(*config.HTTP)) *site {
	t.Helper()
	t.Parallel()
	cfg := config.Default(t.TempDir())
	cfg.HTTP.Token = token
	if change != nil {
		change(&cfg.HTTP)
	}
	st, err := store.Open(t.Context(), cfg.Home, "")
	must(t, err)
	t.Cleanup(func() { st.Close() })
	s := &site{t: t, store: st, patch: patch}
	s.Server, err = web.New(web.Options{
		Config: cfg, Store: st, Redactor: redact.New(secret), Log: chattest.Quiet(), Ready: s.ready.Load,
		LogTail: func(run work.Attempt, _ int) string { return run.Tail },
		WriteLog: func(_ context.Context, w io.Writer, run work.Attempt, _ bool) error {
			_, err := io.WriteString(w, "the beginning\n"+run.Tail)
			return err
		},
		Diff: func(context.Context, string, string) (string, error) { return s.patch, nil },
	})
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// request sends headers given as name and value.
func (s *site) request(method, target, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(s.t.Context(), method, target, strings.NewReader(body))
	if strings.HasPrefix(target, "/") {
		r.Host = "localhost:8420"
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func (s *site) get(path string) string {
	s.t.Helper()
	w := s.request("GET", path, "", "Authorization", "Bearer "+token)
	if w.Code != http.StatusOK {
		s.t.Fatalf("GET %s: %d\n%s", path, w.Code, w.Body)
	}
	return w.Body.String()
}

func (s *site) want(path string, texts ...string) {
	s.t.Helper()
	body := s.get(path)
	for _, text := range texts {
		if !strings.Contains(body, text) {
			s.t.Errorf("%s lacks %q:\n%.4000s", path, text, body)
		}
	}
}

func (s *site) write(fn func(context.Context, *store.Tx)) {
	s.t.Helper()
	must(s.t, s.store.Write(s.t.Context(), func(tx *store.Tx) error { fn(s.t.Context(), tx); return nil }))
}

func (s *site) addBuild(ctx context.Context, tx *store.Tx, id, title string, change func(*work.Build), events ...work.Event) {
	spec := work.Spec{
		Title: title, Repo: "https://ana:hunter2@git.example.com/shop/api.git", Path: "projects/limiter/PRD.md",
		Plan:   "## Overview\nRedis-backed middleware, 100 requests a minute per IP.\n\n## Out of scope\n- Per-user quotas",
		PRD:    "# " + title + "\n\n## Tasks\n- [ ] T1 Add the Redis client\n- [ ] T2 Escape " + markup + "\n",
		Checks: []string{"npm test", "npm run lint"}, Settings: work.Settings{Agents: []string{"claude", "codex"}},
	}
	b, err := tx.CreateBuild(ctx, store.NewBuild{ID: id, Spec: spec, Origin: work.Origin{Requester: "slack:U1", Approver: "slack:U2"}})
	must(s.t, err)
	lease, err := tx.Claim(ctx, id, "worker")
	must(s.t, err)
	change(&b)
	must(s.t, tx.SaveBuild(ctx, lease, b, events))
}

// addSample stores a build with something of everything, and markup wherever text comes from outside.
func (s *site) addSample() {
	at := func(minute int) time.Time { return time.Now().Add(time.Duration(minute-20) * time.Minute) }
	landed := func(t work.Task, from, to int) work.Task {
		t.State, t.Agent, t.Commit, t.Added, t.Removed, t.Started, t.Ended = work.TaskLanded, "claude", "3f2a91c07be44d1", 61, 4, at(from), at(to)
		return t
	}
	tasks := []work.Task{
		landed(work.Task{Title: "Add the Redis client", Passed: []string{"npm test"}}, 0, 4),
		landed(work.Task{Title: "Escape " + markup, After: []string{"T1"}, Caveat: caveat, Detail: "Use a sliding window.\n" + markup,
			Sensitive: []string{"test/cache.test.ts"}, Tries: work.Tries{Failed: 1}, Why: "the default for backend work"}, 4, 13),
		landed(work.Task{Title: "读取限流配置并在启动时校验每一项", After: []string{"T1"}}, 4, 9),
		{Title: "Wire the middleware into every route", After: []string{"T2", "T3"}, State: work.TaskRunning, Agent: "codex", Started: at(13)},
		{Title: "Answer 429 with Retry-After", After: []string{"T3"}, State: work.TaskHeld, Agent: "codex", Started: at(9), Ended: at(16)},
		{Title: "Document the limits", After: []string{"T1", "T4", "T5"}, State: work.TaskPending},
	}
	log := "> reading src/cache.ts\n> editing src/limit.ts\n" + markup + "\ntoken " + secret + "\nThe limiter is in place."
	runs := []work.Attempt{
		{Command: "npm test", Outcome: "failed", Tail: "FAIL test/limit.test.ts\n  expected 429, got 200", Started: at(7), Ended: at(8)},
		{Agent: "claude", Outcome: "ok", Tail: log, Started: at(8), Ended: at(12), Usage: work.Usage{USD: 1.12, InputTokens: 482_000, OutputTokens: 9100}},
		{Agent: "codex", Outcome: "ok", Started: at(-2880), Ended: at(-2870), Usage: work.Usage{USD: 0.4, Estimated: true}},
		{Agent: "gemini", Outcome: "crash", Started: at(-2880), Ended: at(-2879), Usage: work.Usage{Unknown: true}},
		{Agent: "codex", Started: at(13)},
	}
	s.write(func(ctx context.Context, tx *store.Tx) {
		s.addBuild(ctx, tx, "export", "Export orders as CSV", func(b *work.Build) { b.State, b.Landed, b.Total = work.Merged, 4, 4 })
		s.addBuild(ctx, tx, "limiter", "Rate limiter for the API", func(b *work.Build) {
			b.State, b.Landed, b.Total, b.Note = work.Running, 3, 6, "T4 is running; T5 waits for a person"
			b.Usage, b.Elapsed, b.Iterations, b.Budget = work.Usage{USD: 1.52}, 20*time.Minute, 6, work.Budget{USD: 10, Time: 2 * time.Hour}
			b.Base, b.Tip, b.Pull = "9b1d44e0aa3c", "3f2a91c07be44d1", &work.Pull{Number: 41, URL: "https://git.example.com/shop/api/pull/41"}
			b.Checks = []work.Check{{Command: "npm test"}, {Command: "npm run lint", Excuse: work.Waived}}
			b.Active = []work.Activity{{Task: "T4", Doing: "editing src/app.ts"}}
			b.Holds = []work.Hold{{Task: "T5", Text: "T5 has no retries left: npm test failed.", Tail: "expected 429, got 200", Verbs: []work.Verb{work.Retry, work.Skip}}}
		},
			work.Event{Kind: work.TaskFailed, Task: "T2", Text: "T2 failed npm test; trying again.", Tail: markup},
			work.Event{Kind: work.Landed, Task: "T2", Text: "T2 landed (+61 -4)"},
			work.Event{Kind: work.CIFailed, Text: `CI failed; its log says "kind":"reviewed".`, URL: "javascript:window.hacked=1"},
			work.Event{Kind: work.Reviewed, Text: "Reviewed by claude and codex.", File: &work.File{Name: "REVIEW.md", Text: review}},
		)
		for i, t := range tasks {
			t.ID, t.Key, t.Kind = fmt.Sprint("T", i+1), fmt.Sprint("k", i+1), work.FromPRD
			must(s.t, tx.PutTask(ctx, "limiter", i, t))
		}
		for i, run := range runs {
			run.ID, run.Build, run.Task = fmt.Sprint("run-", i+1), "limiter", "T2"
			_, err := tx.PutAttempt(ctx, run)
			must(s.t, err)
		}
		must(s.t, tx.Audit(ctx, store.AuditEntry{Who: "slack:U1", Action: "steer", Subject: "limiter T4", Detail: markup}))
	})
}
