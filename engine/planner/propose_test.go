package planner_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"zoe/engine/planner"
	"zoe/internal/config"
	"zoe/internal/zoetest"
	"zoe/work"
)

func (o *office) propose(d planner.Draft, prd string) work.Proposal {
	o.t.Helper()
	d.Repo, d.Path, d.PRD = o.repo.Path, "PRD.md", []byte(prd)
	if d.Base == "" {
		d.Base = o.repo.Git("rev-parse", "HEAD")
	}
	proposal, err := o.planner().Propose(o.t.Context(), d)
	if err != nil {
		o.t.Fatal(err)
	}
	return proposal
}

func TestProposalNamesEveryoneWhoMayGetTheCode(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, zoetest.Agent{Name: "a"}, zoetest.Agent{Name: "b"}, zoetest.Agent{Name: "c"}, zoetest.Agent{Name: "d"}, zoetest.Agent{Name: "e"})
	const prd = "- [ ] One (agent: e)\n- [ ] Two (agent: codex)\n- [ ] Three (agent: codex)\n- [x] Four (agent: b)\n"
	check := func(d planner.Draft, want, wantNote string) {
		t.Helper()
		p := o.propose(d, prd)
		settings := p.Spec.Settings
		got := strings.Join(settings.Agents, "") + " " + strings.Join(settings.Reviewers, "") + " " + strings.Join(p.Unpriced, "")
		if got != want || len(p.Vendors) != len(p.Unpriced) || p.Vendors[0] != "Stand-in ("+settings.Agents[0]+")" {
			t.Errorf("%+v: builders, reviewers and unpriced are %q, want %q; vendors %q", d, got, want, p.Vendors)
		}
		notes := strings.Join(p.Notes, "\n")
		if wantText(t, notes, wantNote); strings.Count(notes, "codex, which is not installed") != 1 {
			t.Errorf("want one note on codex in:\n%s", notes)
		}
	}
	check(planner.Draft{}, "abcde  abcde", "")
	check(planner.Draft{Agent: "d", PR: true}, "de  de", "the result is a branch")

	// Nothing is sent there: a base commit comes from the checkout, and finding the forge makes no call.
	o.repo.Git("remote", "add", "origin", "http://127.0.0.1:1/acme/shop.git")
	o.cfg.Forges.GiteaURL = "http://127.0.0.1:1"
	check(planner.Draft{Agent: "d", PR: true}, "de  de", "set GITEA_TOKEN")
	o.cfg.Forges.GiteaToken = "made-up"
	check(planner.Draft{Agent: "d", PR: true}, "de abc deabc", "")
	check(planner.Draft{Agent: "d", PR: true, NoReview: true}, "de  de", "")
}

func TestSlotsFollowTheGraph(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, zoetest.Agent{})
	const four = "- [ ] A\n- [ ] B\n- [ ] C\n- [ ] D\n"
	for _, c := range []struct {
		prd      string
		parallel bool
		want     int
	}{
		{four, false, 1},
		{four, true, 3},
		{"- [x] A\n- [x] B\n- [ ] C\n", true, 1},
		{"- [x] A\n", false, 1},
		{"- [ ] T1 A (after: T2, T3)\n- [ ] T2 B\n- [ ] T3 C\n", false, 2},
		{"- [ ] T1 A\n- [ ] T2 B (after: T1)\n- [ ] T3 C (after: T1)\n- [ ] T4 D\n", false, 3},
	} {
		if got := o.propose(planner.Draft{Parallel: c.parallel}, c.prd).Slots; got != c.want {
			t.Errorf("%q has %d slots, want %d", c.prd, got, c.want)
		}
	}
}

func TestBudgetScalesUnlessConfigured(t *testing.T) {
	t.Parallel()
	limits := config.Default("").Limits
	got := []work.Budget{planner.Budget(limits, 1), planner.Budget(limits, 100)}
	limits.Build.USD, limits.MaxRetries = 7, 0
	got = append(got, planner.Budget(limits, 100))
	want := []work.Budget{
		{USD: 10, Time: 2 * time.Hour, Iterations: 24},
		{USD: 200, Time: 25 * time.Hour, Iterations: 420},
		{USD: 7, Time: 25 * time.Hour, Iterations: 120},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWrittenTasksWithoutDependenciesRunTogether(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil, answering(work.WritePRD, zoetest.Say(strings.Replace(zoetest.PRDAnswer, `["T1"]`, `[]`, 1))))
	o.start()
	if got := o.answer(about(work.WritePRD)).Proposal; got.Slots != 2 || !got.Spec.Settings.Parallel {
		t.Errorf("got %+v", got)
	}
}

func TestRevisionOfAGivenFileLeavesThatFileAlone(t *testing.T) {
	t.Parallel()
	const given = "tasks:\n  - title: One\n"
	o := newOffice(t, zoetest.Files{"tasks.yaml": given}, zoetest.Agent{})
	o.start()
	got := o.answer(work.Request{Kind: work.WritePRD, Path: "tasks.yaml", Brief: work.Brief{PRD: given, Feedback: []string{"add a second"}}}).Proposal
	wantText(t, strings.Join(got.Notes, "\n"), "a new file, projects/greeting/PRD.md. tasks.yaml stays as it is")
	wantText(t, o.Prompt("prd", 1), "There is no plan", "title: One", "add a second")
}
