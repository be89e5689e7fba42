package pull_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/engine/forge"
	"zoe/engine/git"
	"zoe/engine/pull"
	"zoe/internal/config"
	"zoe/internal/githubtest"
	"zoe/internal/redact"
	"zoe/internal/zoetest"
	"zoe/work"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == attempt.Subcommand {
		os.Exit(attempt.Main(os.Args[2:]))
	}
	m.Run()
}

const branch = "zoe/b1"

type (
	files = map[string]string
	job   = githubtest.Job
)

var green = job{Name: "unit", Result: "success"}

func red(log string) job { return job{Name: "unit", Result: "failure", Log: log} }

// rig plays the engine around a watcher, against the loopback GitHub.
type rig struct {
	*testing.T
	zoe  *zoetest.Zoe
	hub  *githubtest.Server
	cfg  *config.Config
	view pull.View
	// lossy throws away each step's first outcome, as a crash before its transaction would.
	lossy bool

	last   pull.Outcome
	events []work.Event
}

// newRig has one task landed and pushed. Its agents are the reviewers.
func newRig(t *testing.T, reviewers ...zoetest.Agent) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{T: t, zoe: zoetest.New(t), hub: githubtest.New(t, files{"README": "shop\n"})}
	spec := work.Spec{Title: "Add a limiter", Path: "PRD.md", PRD: "- [ ] Limit to 100 a minute"}
	for _, a := range reviewers {
		r.zoe.Agent(a)
		spec.Settings.Reviewers = append(spec.Settings.Reviewers, a.Name)
	}
	r.cfg = r.zoe.Config()
	r.cfg.Forges = r.hub.Config()
	clone, err := git.NewClones(r.cfg.Home, r.cfg.Env, forge.New(r.cfg).GitAuth).Open(t.Context(), r.hub.Remote())
	r.must(err)
	r.view = pull.View{
		Build: work.Build{ID: "b1", Title: spec.Title, Branch: branch, Origin: work.Origin{Requester: "slack:U1", Approver: "slack:U2"}},
		Spec:  spec, Remote: r.hub.Remote(), BaseBranch: "main", Clone: clone, Dir: filepath.Join(r.cfg.Home, "pull"),
	}
	r.land(files{"limit.go": "one\ntwo\nthree\n"})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) head() string { return r.view.Build.Pushed }

// land is the engine landing and pushing a task.
func (r *rig) land(changed files) {
	r.Helper()
	r.hub.Commit(branch, "main", changed)
	r.adopt()
}

// landMerge is the engine merging in the base, with the branch's side of any conflict.
func (r *rig) landMerge(base string) {
	r.Helper()
	tree, conflicts, err := r.view.Clone.Merge(r.Context(), r.head(), base)
	r.must(err)
	if len(conflicts) > 0 {
		tree = r.head() + "^{tree}"
	}
	commit, err := r.view.Clone.Commit(r.Context(), git.Identity{Name: "Zoe", Email: "zoe@example.com"}, tree, "Merge", r.head(), base)
	r.must(err)
	r.must(r.view.Clone.Push(r.Context(), r.view.Remote, branch, commit, r.head()))
	r.view.Build.Pushed = commit
}

func (r *rig) adopt() {
	r.Helper()
	var err error
	r.view.Build.Pushed, err = r.view.Clone.Fetch(r.Context(), r.view.Remote, "refs/heads/"+branch)
	r.must(err)
}

// ci reports on the head commit.
func (r *rig) ci(jobs ...job) { r.hub.Report(r.head(), jobs...) }

func (r *rig) watcher() *pull.Watcher {
	log := logrus.New()
	log.SetOutput(io.Discard)
	return pull.New(pull.Options{Config: r.cfg, Forges: forge.New(r.cfg), Runner: agent.NewRunner(r.cfg, redact.New()), Log: logrus.NewEntry(log)})
}

// step takes one step in a fresh watcher, so that nothing can rest on memory.
func (r *rig) step() pull.Outcome {
	r.Helper()
	if r.lossy {
		_, err := r.watcher().Step(r.Context(), r.view)
		r.must(err)
	}
	return r.stepWith(r.watcher())
}

func (r *rig) stepWith(w *pull.Watcher) pull.Outcome {
	r.Helper()
	var err error
	r.last, err = w.Step(r.Context(), r.view)
	r.must(err)
	stored, _ := json.Marshal(r.last.Pull)
	r.view.Build.State, r.view.Build.Pull = r.last.State, nil
	r.must(json.Unmarshal(stored, &r.view.Build.Pull))
	r.events = append(r.events, r.last.Events...)
	return r.last
}

// settle steps until there is a task to build, or nothing changes.
func (r *rig) settle() pull.Outcome {
	r.Helper()
	for range 10 {
		before, _ := json.Marshal(r.view.Build.Pull)
		out := r.step()
		if after, _ := json.Marshal(out.Pull); len(out.Tasks) > 0 || out.State.Ended() || string(before) == string(after) {
			return out
		}
	}
	r.Fatal("the watcher never came to rest")
	return pull.Outcome{}
}

// age makes CI's present wait older.
func (r *rig) age(d time.Duration) { r.view.Build.Pull.CI.Since = r.view.Build.Pull.CI.Since.Add(-d) }

func (r *rig) answer(verb work.Verb) {
	r.Helper()
	if r.last.Hold == nil || !slices.Contains(r.last.Hold.Verbs, verb) {
		r.Fatalf("%s is not on offer in %+v", verb, r.last.Hold)
	}
	pull.Answer(r.view.Build.Pull, verb)
}

func (r *rig) of(kind work.EventKind) []work.Event {
	return slices.DeleteFunc(slices.Clone(r.events), func(e work.Event) bool { return e.Kind != kind })
}

func (r *rig) wantTask(kind work.TaskKind) work.Task {
	r.Helper()
	out := r.settle()
	if len(out.Tasks) != 1 || out.Tasks[0].Kind != kind || out.Hold != nil || out.State != work.InReview {
		r.Fatalf("want one %s task, got %+v", kind, out)
	}
	return out.Tasks[0]
}

func (r *rig) wantHold(texts ...string) {
	r.Helper()
	out := r.settle()
	if out.Hold == nil || len(out.Tasks) > 0 || out.State != work.InReview || out.Pull.Ready != "" {
		r.Fatalf("want a hold, got %+v", out)
	}
	r.wantText(out.Hold.Text+"\n"+out.Hold.Tail, texts...)
}

func (r *rig) wantWaiting(note string) {
	r.Helper()
	if out := r.settle(); out.State != work.InReview || out.Hold != nil || len(out.Tasks) > 0 || !strings.Contains(out.Note, note) {
		r.Fatalf("want to wait with %q, got %+v", note, out)
	}
}

// wantReady also checks that the head was announced once, with these texts.
func (r *rig) wantReady(texts ...string) {
	r.Helper()
	out := r.settle()
	notices := slices.DeleteFunc(r.of(work.PRReady), func(e work.Event) bool { return e.Commit != r.head() })
	if out.State != work.Ready || out.Pull.Ready != r.head() || out.Hold != nil || len(notices) != 1 {
		r.Fatalf("want ready, got %+v after %+v", out, r.events)
	}
	r.wantText(notices[0].Text, texts...)
}

// wantText takes a text that starts with ! as one that must be absent.
func (r *rig) wantText(got string, wants ...string) {
	r.Helper()
	for _, want := range wants {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(got, text) == absent {
			r.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func (r *rig) want(what string, got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func reviewer(name, shell string) zoetest.Agent {
	return zoetest.Agent{Name: name, Answers: map[string]string{"review": shell}}
}

// strict blocks until limit.go says that it is fixed.
func strict(name string) zoetest.Agent {
	return reviewer(name, `if grep -q fixed limit.go; then echo '{"findings":[]}'; else `+
		zoetest.Say(`{"findings":[{"severity":"blocking","file":"limit.go","line":2,"reason":"The 101st request passes."}]}`)+`; fi`)
}
