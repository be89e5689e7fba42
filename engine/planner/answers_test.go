package planner

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"zoe/engine/prd"
	"zoe/internal/zoetest"
	"zoe/prompts"
)

func edited[T any](t testing.TB, answer, old, replacement string) *T {
	t.Helper()
	if !strings.Contains(answer, old) {
		t.Fatalf("the answer has no %q", old)
	}
	value := new(T)
	if err := json.Unmarshal([]byte(strings.Replace(answer, old, replacement, 1)), value); err != nil {
		t.Fatal(err)
	}
	return value
}

// An empty want means that the answer is accepted.
type edit struct{ old, replacement, want string }

func (e edit) check(t *testing.T, err error) {
	t.Helper()
	if (err == nil) != (e.want == "") || err != nil && !strings.Contains(err.Error(), e.want) {
		t.Errorf("with %s: got %v, want %q", e.replacement, err, e.want)
	}
}

func TestQuestionsAreChecked(t *testing.T) {
	t.Parallel()
	for _, e := range []edit{
		{"Who is greeted?", "问候谁？", ""},
		{"Who is greeted?", " ", "question 1 is empty"},
		{"How often?", "who is  greeted?", "question 3 repeats"},
		{`,"Members"`, "", "question 1 has 1 options"},
		{`"Terse"`, `"a","b","c"`, "question 2 has 5 options"},
		{"Members", "everyone", `offers "everyone" twice`},
		{"Members", strings.Repeat("长", 201), "201 characters"},
		{`"recommended":1`, `"recommended":-1`, "from 0 to 2"},
		{"It suits a shop.", "", "the reason of question 2 is empty"},
		{"]}", `],"questions":[]}`, "0 questions: ask 3 to 7"},
	} {
		e.check(t, checkQuestions(edited[prompts.Interview](t, zoetest.InterviewAnswer, e.old, e.replacement).Questions, minQuestions, maxQuestions))
	}
}

func TestPRDIsCheckedAndReadBack(t *testing.T) {
	t.Parallel()
	for _, e := range []edit{
		{"Write the greeting", "写问候语 (in: Chinese)", ""},
		{"Greet visitors.", `## Goals\n- [ ] fast\n- [x] kind`, ""},
		{"Put it in a file.", "Steps:\\n1. [ ] one\\n\\n```md\\n# Title\\n```", ""},
		{`"checks":[],"agent":""`, `"checks":["go test ./a -run 'X|Y' # one"],"agent":"codex"`, ""},
		{"test ! -e broken", "make a || make b", ""},
		{`"id":"T2"`, `"id":"T1"`, "number the tasks"},
		{`"after":[]`, `"after":["T2"]`, "not an earlier task"},
		{`"after":["T1"]`, `"after":["T9"]`, `"T9"`},
		{"Use that file.", "", "the detail of T2 is empty"},
		{`["test ! -e broken"]`, `[]`, `has the checks ["make test"]`},
		{"test ! -e broken", "npm test || true", "cannot fail"},
		{"test ! -e broken", "echo ok", "cannot fail"},
		{"test ! -e broken", `a\nb`, "one-line"},
		{"Greet visitors.", "## Verification Commands\\n- `make deploy`", "reads as tasks or commands"},
		{"Greet visitors.", "```", "cannot be read"},
		{"Use that file.", "Check: `make deploy`", "T2 reads differently"},
		{"Show the greeting", "Show it (agent: gemini)", "T2 reads differently"},
	} {
		e.check(t, checkPRD(edited[prompts.PRD](t, zoetest.PRDAnswer, e.old, e.replacement), maxPlanned, []string{"make test"}))
	}
}

func FuzzAcceptedPRDHoldsOnlyItsTasks(f *testing.F) {
	for _, seed := range []string{"plain", "- [ ] T3 more", "\n### US-001: story\n• [ ] a", "a\r- [ ] b", "<!--", "---\nparallel_group: x\n---"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a := edited[prompts.PRD](t, zoetest.PRDAnswer, "", "")
		a.Overview, a.Tasks[0].Detail, a.Tasks[1].Title = text, text, text
		if checkPRD(a, maxPlanned, nil) != nil {
			return
		}
		file, err := prd.Parse("PRD.md", render(a))
		if err != nil || len(file.Tasks(false)) != 2 || len(unticked(file.Tasks(false))) != 2 || len(file.Verify) != 1 {
			t.Errorf("%v:\n%s", err, render(a))
		}
	})
}

func FuzzSlug(f *testing.F) {
	for title, want := range map[string]string{
		"Rate limiter": "rate-limiter", "Café à Zürich": "cafe-a-zurich", "限流器": "", "为 ＡＰＩ 限流": "api",
		"../../.git": "git", "--$(x)": "x", strings.Repeat("abc ", 50): strings.Repeat("abc-", 9) + "abc",
	} {
		if got := slug(title); got != want {
			f.Errorf("slug(%q) = %q, want %q", title, got, want)
		}
		f.Add(title)
	}
	safe := regexp.MustCompile(`^([a-z0-9]+(-[a-z0-9]+)*)?$`)
	f.Fuzz(func(t *testing.T, title string) {
		if got := slug(title); !safe.MatchString(got) || len(got) > maxSlug {
			t.Errorf("slug(%q) = %q", title, got)
		}
	})
}
