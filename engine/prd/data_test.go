package prd_test

import (
	"slices"
	"testing"
)

func TestYAML(t *testing.T) {
	t.Parallel()
	checkReadings(t, "tasks.yaml", []reading{
		{name: "file order", src: "tasks:\n- title: a\n    wrapped\n  completed: yes\n- title: b\n", want: "x T1 a wrapped; T2 b <T1"},
		{name: "parallel", parallel: true, src: "tasks:\n- title: a\n- title: b\n", want: "T1 a; T2 b"},
		{
			name: "groups", parallel: true,
			src: "tasks:\n- {title: a, parallel_group: 2}\n- {title: b, parallel_group: 1}\n- {title: c, parallel_group: '2'}\n" +
				"- {title: d, parallel_group: 0}\n- {title: e, parallel_group: 0}\n- {title: f}\n",
			want: "T1 a; T2 b <T1,T3; T3 c; T4 d <T2; T5 e <T4; T6 f <T5",
		},
		{name: "dependencies", src: "tasks:\n- {id: db, title: a}\n- {id: 7, title: b}\n- {title: c, depends_on: [db, 7]}\n", want: "db a; 7 b; T3 c <db,7"},
		{name: "a title as a dependency", src: "tasks:\n- title: Add and test\n- {title: b, depends_on: Add and test}\n", want: "T1 Add and test; T2 b <T1"},
		{
			name: "dependencies and groups both hold",
			src:  "tasks:\n- {id: a, title: a, parallel_group: 1}\n- {id: b, title: b, parallel_group: 1, depends_on: [a]}\n- {id: c, title: c, parallel_group: 2}\n",
			want: "a a; b b <a; c c <a,b",
		},
		{name: "status", src: "- {name: a, status: done}\n- {name: b, status: pending}\n", want: "x T1 a; T2 b <T1"},
		{name: "a dropped task", src: "- {name: a, status: cancelled}\n", want: "T1 a", note: `line 1: the status "cancelled" changes nothing`},
		{name: "merged defaults", src: "base: &b {completed: false}\ntasks:\n- <<: *b\n  title: a\n", want: "T1 a"},
	})
}

func TestJSON(t *testing.T) {
	t.Parallel()
	checkReadings(t, "prd.json", []reading{
		{name: "tasks", src: "\ufeff{\n\t\"tasks\": [{\"title\": \"a \\ud83d\\ude80\", \"completed\": true}, {\"title\": \"b\\/c\"}]}", want: "x T1 a 🚀; T2 b/c <T1"},
		{name: "stories", src: `{"userStories":[{"id":"US-1","title":"a","passes":true},{"id":"US-2","title":"b","passes":false,"dependsOn":["US-1"]}]}`, want: "x US-1 a; US-2 b <US-1"},
		{name: "priority", src: `{"userStories":[{"title":"a","priority":2},{"title":"b","priority":1}]}`, want: "T1 a <T2; T2 b", note: `order of "priority"`},
	})
}

func TestOtherFieldsReachTheAgent(t *testing.T) {
	t.Parallel()
	f := parse(t, "tasks.yml", `metadata: {name: Shop}
verify: [make test]
tasks:
  - title: a
    size: L
    check: make a
    description: Do it.
    notes: ""
    acceptance: [works, is fast]
`)
	task := f.Tasks(false)[0]
	if want := "Do it.\n\nacceptance:\n  - works\n  - is fast"; task.Detail != want || task.Weight != 6 || !slices.Equal(task.Checks, []string{"make a"}) {
		t.Errorf("task = %+v", task)
	}
	if f.Title != "Shop" || f.Context != "metadata:\n  name: Shop" || !slices.Equal(f.Verify, []string{"make test"}) {
		t.Errorf("title %q, context %q, verify %q", f.Title, f.Context, f.Verify)
	}
}

func TestTickEditsOneValue(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"a.yaml", "\ufefftasks: [{title: é🚀, completed: No}] # c\n", "\ufefftasks: [{title: é🚀, completed: true}] # c\n"},
		{"a.yaml", "tasks:\r\n- title: \"a\u2028b\"\r\n  completed: 'false'  # c\r\n", "tasks:\r\n- title: \"a\u2028b\"\r\n  completed: true  # c\r\n"},
		{"a.yaml", "tasks:\n- completed:\n  title: a\n", "tasks:\n- completed: true\n  title: a\n"},
		{"a.yaml", "tasks:\r\n  - title: a\r\n    details: |\r\n      x\r\n\r\n  # next\r\n  - title: b", "tasks:\r\n  - title: a\r\n    details: |\r\n      x\r\n    completed: true\r\n\r\n  # next\r\n  - title: b\r\n    completed: true"},
		{"a.json", "{\"userStories\": [{\n  \"title\": \"a\"\n}]}", "{\"userStories\": [{\n  \"passes\": true,\n  \"title\": \"a\"\n}]}"},
		{"a.json", `{"tasks":[{"title":"false","completed":null}]}`, `{"tasks":[{"title":"false","completed":true}]}`},
		{"a.md", "- [] a\r\n  - [ ] b\r\n  ~~~\r\n  - [ ] c\r\n  ~~~\r\n- [X] d", "- [x] a\r\n  - [x] b\r\n  ~~~\r\n  - [ ] c\r\n  ~~~\r\n- [X] d"},
	} {
		if got := string(parse(t, c[0], c[1]).Tick(all)); got != c[2] {
			t.Errorf("ticked:\n got %q\nwant %q", got, c[2])
		}
	}
}
