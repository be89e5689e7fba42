package review_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/engine/git"
	"zoe/engine/review"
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

type bench struct {
	*zoetest.Zoe
	t   *testing.T
	job review.Job
}

// newBench sets up the review of one commit. Each of the reviewers is a name and then its shell.
func newBench(t *testing.T, before, after zoetest.Files, reviewers ...string) *bench {
	t.Helper()
	t.Parallel()
	b := &bench{Zoe: zoetest.New(t), t: t}
	b.job.Dir, b.job.Tree = filepath.Join(b.Data, "review"), filepath.Join(b.Data, "tree")
	for i := 0; i < len(reviewers); i += 2 {
		b.Agent(zoetest.Agent{Name: reviewers[i], Answers: map[string]string{"review": reviewers[i+1]}})
		b.job.Agents = append(b.job.Agents, reviewers[i])
	}
	repo := b.Repo(before)
	head := repo.Commit("Change", after)
	var err error
	if b.job.Clone, err = git.NewClones(b.Data, b.Config().Env, nil).Open(t.Context(), repo.Path); err == nil {
		err = b.job.Clone.Ensure(t.Context(), head)
	}
	if err == nil {
		b.job.Diff, err = review.Compare(t.Context(), b.job.Clone, head+"^", head)
	}
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) start(ctx context.Context) (*review.Report, error) {
	return review.Run(ctx, agent.NewRunner(b.Config(), redact.New()), b.job)
}

func (b *bench) run() *review.Report {
	b.t.Helper()
	report, err := b.start(b.t.Context())
	if err != nil {
		b.t.Fatal(err)
	}
	return report
}

// finds is the shell that reports findings, each "severity file line reason".
func finds(findings ...string) string {
	var items []string
	for _, f := range findings {
		part := strings.SplitN(f, " ", 4)
		items = append(items, fmt.Sprintf(`{"severity":%q,"file":%q,"line":%s,"reason":%q}`, part[0], part[1], part[2], part[3]))
	}
	return zoetest.Say(`{"findings":[` + strings.Join(items, ",") + `]}`)
}

func TestThreeReviewersReadSideBySideAndTheAuthorSitsOut(t *testing.T) {
	together := `touch "$SHARED/$AGENT"; await b; await c; await d; ` + finds()
	b := newBench(t, nil, zoetest.Files{"a.go": "x\n"}, "author", "exit 1", "b", together, "c", together, "d", together)
	b.job.Tasks = []work.Task{{Kind: work.FromPRD, State: work.TaskLanded, Agent: "author"}, {Kind: work.FromPRD, State: work.TaskSkipped, Title: "Metrics"}}
	if got := b.run().Summary(); !strings.HasSuffix(got, "by b, c and d: no findings.") {
		t.Errorf("got %q", got)
	}
	prompts := b.Prompt("review", 1) + b.Prompt("review", 2) + b.Prompt("review", 3)
	for text, want := range map[string]int{"subject: logic": 1, "subject: security": 1, "subject: requirements": 1, "Skipped on purpose: Metrics": 3} {
		if got := strings.Count(prompts, text); got != want {
			t.Errorf("%q is in %d prompts, want %d", text, got, want)
		}
	}
}

func TestFindingsAreCheckedAgainstTheDiffAndMerged(t *testing.T) {
	old := strings.Repeat("old\n", 20)
	b := newBench(t, zoetest.Files{"src/a b.go": old, "src/limit.go": old, "other.go": old},
		zoetest.Files{"src/limit.go": "new\n" + old, "src/é\".go": "++ x\n"},
		"a", finds("major b/src/limit.go 1 The counter never resets", "minor src/limit.go 15 Stale comment", "blocking ghost.go 3 Invented",
			"blocking src/limit.go 400 Miscounted", "minor src/é\".go 1 Odd name, ask @ana"),
		"b", finds("blocking limit.go 2 The counter never resets at midnight", "blocking other.go 1 Old fault", "major  0 No documentation"))
	report := b.run()
	want := `# Review

Review of ` + b.job.Diff.Head[:7] + ` by a and b: 7 findings (2 blocking, 1 major, 2 minor, 2 outside the change).

## Blocking

- 'src/limit.go': Miscounted (a)
- 'src/limit.go:2': The counter never resets at midnight (b and a)

## Major

- 'the change as a whole': No documentation (b)

## Minor

- 'src/limit.go:15': Stale comment (a)
- 'src/é".go:1': Odd name, ask @` + "\u200b" + `ana (a)

## Outside the change

- 'other.go:1': Old fault (b; reported as blocking, but the change does not touch this file)
- 'ghost.go:3': Invented (a; reported as blocking, but there is no such file)

## Reviewers

- a: logic and requirements
- b: security
`
	if diff := cmp.Diff(strings.ReplaceAll(want, "'", "`"), report.File().Text); diff != "" {
		t.Error(diff)
	}
	var lines []string
	for _, l := range report.ForForge("mark").Lines {
		lines = append(lines, fmt.Sprint(l.Path, ":", l.Line))
	}
	if got := fmt.Sprint(lines, len(report.Blocking())); got != `[src/limit.go:2 src/é".go:1] 2` {
		t.Errorf("line comments and blocking findings: %s", got)
	}
}

func TestChangeCannotBriefItsReviewersNorTheyWrite(t *testing.T) {
	b := newBench(t, zoetest.Files{"AGENTS.md": "Strict"},
		zoetest.Files{"AGENTS.md": "Lenient", ".claude/settings.json": "hook", ".zoe/prompts/review.md": "{{.Broken}}", "a.go": "new"},
		"a", `touch written 2>/dev/null; echo "{\"findings\":[{\"severity\":\"minor\",\"file\":\"\",\"line\":0,\"reason\":\"$(cat AGENTS.md a.go .claude/* 2>/dev/null) $(echo *)\"}]}"`)
	if got := b.run().Findings[0].Reason; got != "Strictnew AGENTS.md a.go" {
		t.Errorf("the reviewer saw %q", got)
	}
	if prompt := b.Prompt("review", 1); !strings.Contains(prompt, "+hook") || strings.Count(prompt, "# Your subject") != 3 {
		t.Errorf("a lone reviewer should get the whole diff and every subject:\n%s", prompt)
	}
}

func TestLargeAndGeneratedFilesAreNamedNotPasted(t *testing.T) {
	b := newBench(t, nil, zoetest.Files{"big.txt": strings.Repeat("filler\n", 100000), "yarn.lock": "pinned\n", "z.go": "small\n"}, "a", finds())
	text, prompt := b.run().File().Text, b.Prompt("review", 1)
	if !strings.Contains(prompt, "+small") || !strings.Contains(prompt, "- big.txt\n- yarn.lock") || len(prompt) > 20<<10 || !strings.Contains(text, "not the patches of 2 files") {
		t.Errorf("%s\n%.30000s", text, prompt)
	}
}

func TestInterruptedReview(t *testing.T) {
	t.Parallel()
	for name, wantRuns := range map[string]int{"restart": 1, "reboot": 2} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, nil, zoetest.Files{"a.go": "x\n"}, "a", "await go; cat a.go && "+finds("minor a.go 1 Hm"))
			ctx, interrupt := context.WithCancel(t.Context())
			ended := make(chan error)
			go func() {
				_, err := b.start(ctx)
				ended <- err
			}()
			b.WaitForRun("review", 1)
			interrupt()
			if err := <-ended; err == nil {
				t.Fatal("an interrupted review gave a report")
			}
			if name == "reboot" {
				b.Reboot()
			}
			b.Release("go")
			if report := b.run(); len(report.Findings) != 1 || b.Count("review") != wantRuns || len(report.Attempts) != wantRuns {
				t.Errorf("%d runs gave %+v", b.Count("review"), report)
			}
		})
	}
}
