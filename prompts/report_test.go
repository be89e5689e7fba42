package prompts_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"zoe/prompts"
)

func TestParseReport(t *testing.T) {
	t.Parallel()
	for message, want := range map[string]prompts.Report{
		"Done.\r\nLESSON: run `make gen` first\r\n":                         {Lesson: "run `make gen` first"},
		"- **LESSON:** ports: 80 is taken":                                  {Lesson: "ports: 80 is taken"},
		"**LESSON**: 先运行迁移":                                                 {Lesson: "先运行迁移"},
		"`LESSON: in backticks`":                                            {Lesson: "in backticks"},
		"LESSON: None.\nQUESTION: n/a":                                      {},
		"ALREADY DONE":                                                      {AlreadyDone: true},
		"**ALREADY DONE:** see limit.go":                                    {AlreadyDone: true},
		"It was not ALREADY DONE.\nQuestion: anything?":                     {},
		"1. **LESSON: run `make gen`**":                                     {Lesson: "run `make gen`"},
		"> __Lesson:__ None of the tests use the network":                   {Lesson: "None of the tests use the network"},
		"```\nLESSON：先运行迁移\n```":                                            {Lesson: "先运行迁移"},
		"LESSON:`make gen` first":                                           {Lesson: "`make gen` first"},
		"ALREADY DONE — see limit.go":                                       {AlreadyDone: true},
		"ALREADY DONE: No change is needed":                                 {AlreadyDone: true},
		"ALREADY DONE: No.\nQUESTION: None — it was clear.\nLESSON: (none)": {},
		"QUESTION:\n_No questions._\nQUESTION_TYPES: now an enum":           {},
		"## QUESTION\n\nWhich database?\n\n- **OPTION 1:** Postgres\n- OPTION B: SQLite": {
			Question: "Which database?", Options: []string{"Postgres", "SQLite"},
		},
		"QUESTION: 是否返回 None？": {Question: "是否返回 None？"},
		"OPTION: stray\nQUESTION: Which?\nOPTION: a\nOPTION: None\nOPTION: c\nOPTION: d\nOPTION: e": {
			Question: "Which?", Options: []string{"a", "None", "c", "d"},
		},
	} {
		if diff := cmp.Diff(want, prompts.ParseReport(message)); diff != "" {
			t.Errorf("%q: %s", message, diff)
		}
	}
}

func TestEchoedPromptIsNoReport(t *testing.T) {
	t.Parallel()
	if diff := cmp.Diff(prompts.Report{}, prompts.ParseReport(everyPrompt(t, newSet(t, nil), "x")["task"])); diff != "" {
		t.Error(diff)
	}
}

func FuzzParseReport(f *testing.F) {
	f.Add("LESSON: " + strings.Repeat("长", 600))
	f.Add("`QUESTION:`\n**OPTION**:")
	f.Fuzz(func(t *testing.T, message string) {
		r := prompts.ParseReport(message)
		if r.Question == "" && len(r.Options) > 0 {
			t.Errorf("options without a question: %q", r.Options)
		}
		for _, line := range append(r.Options, r.Lesson, r.Question) {
			if strings.Contains(line, "\n") || utf8.RuneCountInString(line) > 500 {
				t.Errorf("%q is not one short line", line)
			}
		}
	})
}
