package web_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"zoe/store"
	"zoe/work"
)

func TestPagesShowWhatIsStored(t *testing.T) {
	s := newSite(t, nil)
	s.want("/", "No builds yet")
	s.addSample()
	s.want("/", "Rate limiter for the API", "git.example.com/shop/api", "3/6", "$1.52")
	s.want(pages["tasks"], "Needs a person", "editing src/app.ts", "pull request 41", "waived", "1 with a caveat")
	s.want(pages["task"], "expected 429, got 200", "test/cache.test.ts", `<span class="del">--- a removed line`, `<span class="meta">--- a/limit.ts`)
	s.want(pages["timeline"], "T2 landed", "ci failed")
	s.want(pages["run"], "The limiter is in place.")
	s.want("/runs/run-2/log", "the beginning\n> reading")
	s.want(pages["reviews"], "<strong>one blocking</strong>", "Map&lt;string, number&gt;")
	s.want(pages["prd"], "npm run lint", "- [ ] T1 Add the Redis client")
	s.want(pages["costs"], "$1.12", "$0.40 (estimated)", "cost unknown", "$1.52 (estimated) &#43; unknown")
	s.want(pages["audit"], "steer", "slack:U2")
	if body := s.get(pages["reviews"]); strings.Contains(body, "CI failed") {
		t.Error("an event that only quotes a review's kind is listed as one")
	}
	if edges := strings.Count(s.get(pages["tasks"]), "<path "); edges != 8 {
		t.Errorf("the graph has %d edges, want 8", edges)
	}
}

func TestOutsideTextStaysTextAndSecretsStayOut(t *testing.T) {
	s := newSite(t, nil)
	s.addSample()
	for _, path := range pages {
		for _, banned := range []string{"<img src=x", "<script>", `href="javascript:`, secret, "hunter2", token} {
			if strings.Contains(s.get(path), banned) {
				t.Errorf("%s holds %q", path, banned)
			}
		}
	}
	for _, path := range []string{"/runs/run-2/log", pages["task"] + "/diff"} {
		w := s.request("GET", path, "", "Authorization", "Bearer "+token)
		if kind := w.Header().Get("Content-Type"); !strings.HasPrefix(kind, "text/plain") || strings.Contains(w.Body.String(), secret) {
			t.Errorf("%s is %s:\n%s", path, kind, w.Body)
		}
	}
}

func TestCaveatIsShownWhereverItsTaskIs(t *testing.T) {
	s := newSite(t, nil)
	s.addSample()
	for _, path := range []string{pages["tasks"], pages["task"], pages["timeline"], pages["runs"], pages["run"], "/builds/limiter/tasks/T4"} {
		s.want(path, `<span class="caveat">`+caveat)
	}
	s.want(pages["tasks"], `class="warn">unverified: no check`)
}

func TestLongListsArePaged(t *testing.T) {
	s := newSite(t, nil)
	s.write(func(ctx context.Context, tx *store.Tx) {
		for i := range 120 {
			s.addBuild(ctx, tx, fmt.Sprintf("b%03d", i), fmt.Sprint("Build ", i), func(b *work.Build) {
				b.State = []work.State{work.Finished, work.Blocked}[i%2]
			})
			must(t, tx.PutTask(ctx, "b000", i, work.Task{ID: fmt.Sprint("T", i), Key: fmt.Sprint("k", i), After: []string{fmt.Sprint("T", i-1)}}))
		}
	})
	for path, want := range map[string]int{
		"/": 50, "/?page=3": 20, "/?page=4": 0, "/?page=-1": 50, "/?page=x": 50, "/?page=99999999999": 0,
		"/?state=blocked&page=2": 10, "/?state=%00%ff": 0, "/audit?page=3": 20, "/builds/b000": 100, "/builds/b000?page=2": 20,
	} {
		if got := strings.Count(s.get(path), `<td class="lead">`); got != want {
			t.Errorf("%s has %d rows, want %d", path, got, want)
		}
	}
	s.want("/?state=blocked", `href="./?page=2&amp;state=blocked" rel="next"`)
	if strings.Contains(s.get("/?page=3"), `rel="next"`) {
		t.Error("the last page has a next one")
	}
}

func TestLongDiffIsCutOnThePage(t *testing.T) {
	s := newSite(t, nil)
	s.addSample()
	s.patch = patch + strings.Repeat("+another line\n", 50_000)
	if page := s.get(pages["task"]); len(page) > 400<<10 || !strings.Contains(page, "The diff goes on") {
		t.Errorf("the page has %d bytes, and should say that it is cut", len(page))
	}
	if got := s.get(pages["task"] + "/diff"); got != s.patch {
		t.Errorf("the plain text has %d bytes, want %d", len(got), len(s.patch))
	}
}

func TestUnknownThingsAreNotFound(t *testing.T) {
	s := newSite(t, nil)
	s.addSample()
	for _, path := range []string{"/nowhere", "/builds/x", "/builds/%00", "/builds/limiter/tasks/x", "/builds/limiter/tasks/x/diff", "/runs/x", "/runs/x/log"} {
		if w := s.request("GET", path, "", "Authorization", "Bearer "+token); w.Code != http.StatusNotFound {
			t.Errorf("%s: %d", path, w.Code)
		}
	}
}

func TestHealthAndMetrics(t *testing.T) {
	s := newSite(t, nil)
	s.addSample()
	status := func(path string, want int) {
		t.Helper()
		if w := s.request("GET", path, ""); w.Code != want {
			t.Errorf("%s: %d %s, want %d", path, w.Code, w.Body, want)
		}
	}
	status("/healthz", http.StatusOK)
	status("/readyz", http.StatusServiceUnavailable)
	s.ready.Store(true)
	status("/readyz", http.StatusOK)
	s.want("/metrics", "zoe_ready 1", `zoe_builds{state="running"} 1`, `zoe_builds{state="blocked"} 0`, `zoe_agent_runs_total{agent="codex"} 1`,
		`zoe_agent_cost_dollars_total{agent="claude"} 1.12`, `zoe_agent_tokens_total{agent="claude",direction="input"} 482000`, "go_goroutines")
	must(t, s.store.Close())
	status("/readyz", http.StatusServiceUnavailable)
}
