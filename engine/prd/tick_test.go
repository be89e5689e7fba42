package prd_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"zoe/engine/prd"
	"zoe/work"
)

// form writes a task, with § where its mark goes.
type form struct {
	name, head, foot, between string
	open, ticked              string
	tasks, filler             []string
}

var forms = []form{
	{
		name: "PRD.md", head: "# Plan\n\n", open: " ", ticked: "x",
		tasks:  []string{"- [§] %s\n", "* [§] %s (size: M)\n  Detail with `- [ ] code`.\n", "1. [§] %s\n\t- [§] step\n", "### Task 1: %s\n- [§] p\n- [§] q\n## More\n"},
		filler: []string{"", "\n", "\nProse [ ] here.\n\n", "```\n- [ ] example\n```\n", "<!--\n- [ ] old\n-->\n", "## 阶段\n"},
	},
	{
		name: "tasks.yaml", head: "# Plan\ntasks:\n", open: "false", ticked: "true",
		tasks:  []string{"- title: %s\n  completed: §\n", "- completed: §   # false\n  title: '%s'\n", "- {title: %s, completed: §}\n", "- title: %s\n  details: |\n    completed: false\n  completed: §\n"},
		filler: []string{"", "\n", "# completed: false\n"},
	},
	{
		name: "prd.json", head: `{"userStories": [`, foot: "]}", between: ",", open: "false", ticked: "true",
		tasks:  []string{`{"title":"%s","passes":§}`, "{\n\t\"passes\" : §,\n\t\"title\": \"%s\", \"notes\": \"\\\"passes\\\": false\"\n}"},
		filler: []string{"", "\n  "},
	},
}

type entry struct {
	title, shape string
	done         bool
}

func (f form) write(entries []entry, newline string) []byte {
	var parts []string
	for _, e := range entries {
		mark := f.open
		if e.done {
			mark = f.ticked
		}
		parts = append(parts, strings.ReplaceAll(fmt.Sprintf(e.shape, e.title), "§", mark))
	}
	return []byte(strings.ReplaceAll(f.head+strings.Join(parts, f.between)+f.foot, "\n", newline))
}

func (f form) draw(t *rapid.T, titles *rapid.Generator[[]string]) []entry {
	var entries []entry
	for _, title := range titles.Draw(t, "titles") {
		shape := rapid.SampledFrom(f.tasks).Draw(t, "shape") + rapid.SampledFrom(f.filler).Draw(t, "filler")
		entries = append(entries, entry{title, shape, rapid.Bool().Draw(t, "done")})
	}
	return entries
}

func read(t *rapid.T, name string, src []byte) (*prd.File, []work.Task) {
	f, err := prd.Parse(name, src)
	if err != nil {
		t.Fatalf("%v\n%s", err, src)
	}
	tasks := f.Tasks(false)
	return f, tasks
}

func TestTickingChangesNothingElse(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		form := rapid.SampledFrom(forms).Draw(t, "form")
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		entries := form.draw(t, rapid.SliceOfN(rapid.StringMatching(`Add [aé漢🚀]{1,2}`), 1, 8))
		f, tasks := read(t, form.name, form.write(entries, newline))
		if len(tasks) != len(entries) {
			t.Fatalf("read %s from %d entries", outline(tasks), len(entries))
		}
		chosen := map[string]bool{}
		for i, task := range tasks {
			chosen[task.Key] = rapid.Bool().Draw(t, "tick")
			entries[i].done = entries[i].done || chosen[task.Key]
		}
		got, want := f.Tick(func(key string) bool { return chosen[key] }), form.write(entries, newline)
		if string(got) != string(want) {
			t.Fatalf("ticked:\n got %q\nwant %q", got, want)
		}
		if _, after := read(t, form.name, got); !slices.EqualFunc(tasks, after, func(a, b work.Task) bool { return a.Key == b.Key }) {
			t.Fatal("ticking changed a key")
		}
	})
}

func TestKeysSurviveInsertedAndReorderedLines(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		form := rapid.SampledFrom(forms).Draw(t, "form")
		entries := form.draw(t, rapid.SliceOfNDistinct(rapid.StringMatching(`Add [a-z漢]{1,3}`), 2, 8, rapid.ID))
		_, before := read(t, form.name, form.write(entries[1:], "\n"))
		_, after := read(t, form.name, form.write(rapid.Permutation(entries).Draw(t, "order"), "\n"))
		for _, old := range before {
			if !slices.ContainsFunc(after, func(task work.Task) bool { return task.Key == old.Key && task.Title == old.Title }) {
				t.Fatalf("%q lost its key", old.Title)
			}
		}
	})
}

func TestKeysFollowTitlesNotIDs(t *testing.T) {
	t.Parallel()
	keys := func(src string) (keys []string) {
		for _, task := range parse(t, "PRD.md", src).Tasks(false) {
			keys = append(keys, task.Key)
		}
		return keys
	}
	old := keys("- [ ] T1 Add login\n- [ ] T2 Test it\n- [ ] T3 Test it\n")
	now := keys("- [ ] T1 Add billing\n- [ ] T3 Test it\n- [ ] T2 Test it\n- [ ] T9 Add login (size: L)\n  More.\n")
	if slices.Contains(old, now[0]) || !slices.Equal(old, []string{now[3], now[2], now[1]}) {
		t.Errorf("keys were %q, and are %q", old, now)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(uint8(0), ticks(ownForm))
	f.Add(uint8(0), "---\nparallel_group: a\n---\n### US-1: a\nx - [ ] p\n\n    - [] T2 [P] b\n> ```\n<!-- a\n## Validation commands\n```\na \\\n")
	for i, form := range forms {
		for _, shape := range form.tasks {
			f.Add(uint8(i), string(form.write([]entry{{"a", shape, false}, {"b", shape, true}}, "\n")))
		}
	}
	key := regexp.MustCompile(`^[a-z0-9-]{1,16}$`)
	f.Fuzz(func(t *testing.T, kind uint8, src string) {
		name := forms[int(kind)%len(forms)].name
		file, err := prd.Parse(name, []byte(src))
		if err != nil {
			return
		}
		if got := file.Tick(func(string) bool { return false }); string(got) != src {
			t.Fatalf("ticking nothing gave %q", got)
		}
		keys, ids := map[string]bool{}, map[string]bool{}
		for _, task := range file.Tasks(true) {
			if !key.MatchString(task.Key) || keys[task.Key] || task.ID == "" || ids[task.ID] || task.Title == "" {
				t.Fatalf("bad or repeated task: %+v", task)
			}
			keys[task.Key], ids[task.ID] = true, true
		}
		checkTicking(t, name, file)
	})
}
