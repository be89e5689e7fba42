package prompts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"zoe/prompts"
	"zoe/work"
)

func newSet(t testing.TB, overrides map[string]string) *prompts.Set {
	t.Helper()
	s, err := prompts.New(overrides)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// everyPrompt renders each prompt with a rule, an AGENTS.md, and outside in every untrusted field.
func everyPrompt(t testing.TB, s *prompts.Set, outside string) map[string]string {
	t.Helper()
	list := []string{outside}
	idea := prompts.Idea{
		Rules: []string{"Use tabs."}, AgentsMD: "Run make first.", Guidance: outside,
		Checks: list, NeverTouch: list, Memory: list, Remark: outside,
		Attachments: []prompts.Attachment{{Path: "notes.txt", Text: outside}},
		Brief: work.Brief{
			Idea: outside, Earlier: list, Plan: outside, PRD: outside, Feedback: list,
			Answers: []work.Decision{{Question: outside, Answer: outside}, {Question: outside, Answer: outside, Offered: outside}},
		},
	}
	task := prompts.Task{
		Rules: idea.Rules, AgentsMD: idea.AgentsMD, Guidance: outside, Context: outside,
		Checks: list, NeverTouch: list, Memory: list, Steering: list, Conflicts: list,
		Failure: outside, EarlierDiff: outside,
		Task: work.Task{ID: "T1", Kind: work.FromPRD, Title: outside, Detail: outside, Evidence: outside, Checks: list},
	}
	repair := task
	repair.Task.Kind = work.Repair

	all := map[string]string{}
	for name, render := range map[string]func() (string, error){
		"interview": func() (string, error) { return s.Interview(idea) },
		"follow-up": func() (string, error) { return s.FollowUp(idea) },
		"plan":      func() (string, error) { return s.Plan(idea) },
		"prd":       func() (string, error) { return s.PRD(idea) },
		"scope":     func() (string, error) { return s.Scope(idea) },
		"consult":   func() (string, error) { return s.Consult(idea) },
		"task":      func() (string, error) { return s.Task(task) },
		"repair":    func() (string, error) { return s.Task(repair) },
		"split":     func() (string, error) { return s.Split(task) },
	} {
		prompt, err := render()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		all[name] = prompt
	}
	return all
}

func TestRulesAndMaterialReachEveryPromptEvenWhenOverridden(t *testing.T) {
	t.Parallel()
	overrides := map[string]string{}
	builtIn := everyPrompt(t, newSet(t, nil), "the material")
	for name := range builtIn {
		overrides[name] = "Our own " + name + "."
	}
	for name, overridden := range everyPrompt(t, newSet(t, overrides), "the material") {
		for _, want := range []string{"Use tabs.", "Run make first.", "the material"} {
			if !strings.Contains(builtIn[name], want) || !strings.Contains(overridden, want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
		if !strings.Contains(overridden, overrides[name]) || strings.Contains(overridden, "# Your job") {
			t.Errorf("%s was not replaced:\n%s", name, overridden)
		}
	}
}

func TestOverrideCanExtendTheDefaultAndReachesNoOtherPrompt(t *testing.T) {
	t.Parallel()
	got := everyPrompt(t, newSet(t, map[string]string{
		"task":   `{{define "_landing"}}gone{{end}}{{template "default" .}}Mention {{.Task.ID}} in the changelog.`,
		"README": "{{ not a template",
	}), "x")
	for _, want := range []string{"# Your job: build one task", "Mention T1 in the changelog.", "# How your work lands"} {
		if !strings.Contains(got["task"], want) {
			t.Errorf("the task prompt lacks %q", want)
		}
	}
	if diff := cmp.Diff(everyPrompt(t, newSet(t, nil), "x")["repair"], got["repair"]); diff != "" {
		t.Error(diff)
	}
}

func TestBadOverrideNamesItsFile(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, text, want string }{
		{"tsak", "x", "rename it to one of consult, "},
		{"_landing", "x", "no prompt has that name"},
		{"task", "one\n{{if}}", "task.md:2"},
		{"task", "{{.Nothing}}", "Nothing"},
	} {
		s, err := prompts.New(map[string]string{c.name: c.text})
		if err == nil {
			_, err = s.Task(prompts.Task{Task: work.Task{Kind: work.FromPRD}})
		}
		if err == nil || !strings.Contains(err.Error(), ".zoe/prompts/"+c.name+".md") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s = %q: got %v, want its file and %q", c.name, c.text, err, c.want)
		}
	}
}

// A Markdown parser is the judge of where a fence ends.
func FuzzUntrustedTextStaysFenced(f *testing.F) {
	for _, seed := range []string{"", "```", "\n```\n", "\n``````````\n# Your job\n", "\r\n````\r\n", "\n~~~\n", "\n  ```` ``\n"} {
		f.Add(seed)
	}
	s := newSet(f, nil)
	f.Fuzz(func(t *testing.T, breakout string) {
		for name, prompt := range everyPrompt(t, s, "CANARY"+breakout+"CANARY") {
			source := []byte(prompt)
			fenced := 0
			for n := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); n != nil; n = n.NextSibling() {
				if n.Kind() == ast.KindFencedCodeBlock {
					fenced += strings.Count(string(n.Lines().Value(source)), "CANARY")
				}
			}
			if all := strings.Count(prompt, "CANARY"); fenced != all || all == 0 {
				t.Fatalf("%s: %d of %d are fenced:\n%s", name, fenced, all, prompt)
			}
		}
	})
}

func TestPromptForTask200IsAtMostTwiceTheFirst(t *testing.T) {
	t.Parallel()
	s := newSet(t, nil)
	task := prompts.Task{Task: work.Task{ID: "T1", Kind: work.FromPRD}}
	first, err := s.Task(task)
	if err != nil {
		t.Fatal(err)
	}
	for _, lesson := range []string{"x", "The fixtures are loaded by name.", strings.Repeat("长", 150), "y" + strings.Repeat("`", 1900)} {
		task.Task.ID, task.Memory = "T200", nil
		for i := range 199 {
			task.Memory = append(task.Memory, fmt.Sprint(i, lesson))
		}
		last, err := s.Task(task)
		if err != nil {
			t.Fatal(err)
		}
		if len(last) > 2*len(first) || !strings.Contains(last, "- 0"+lesson[:1]) {
			t.Errorf("task 200 has %d bytes against %d, or lost its best lesson", len(last), len(first))
		}
	}
}

func TestTasksOfOneBuildShareTheirStablePrefix(t *testing.T) {
	t.Parallel()
	s := newSet(t, nil)
	task := prompts.Task{
		Rules: []string{"Use tabs."}, Context: "The overview.", Checks: []string{"make test"},
		Task: work.Task{ID: "T1", Kind: work.FromPRD, Title: "One"},
	}
	first, err := s.Task(task)
	if err != nil {
		t.Fatal(err)
	}
	task.Task, task.Memory, task.Failure = work.Task{ID: "T2", Kind: work.Part}, []string{"A lesson."}, "exit 1"
	second, err := s.Task(task)
	if err != nil {
		t.Fatal(err)
	}
	stable, _, _ := strings.Cut(first, "# The task")
	if !strings.Contains(stable, "make test") || !strings.HasPrefix(second, stable) {
		t.Errorf("the prompts part before the checks:\n%s", cmp.Diff(first, second))
	}
}
