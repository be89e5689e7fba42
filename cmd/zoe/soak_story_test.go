//go:build soak

package main_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zoe/internal/githubtest"
	"zoe/internal/zoetest"
	"zoe/prompts"
	"zoe/work"
)

// story is one request: what its people will do, and how its agents will behave. Its name is in
// every prompt, which is how the stand-in agent finds the story's directory.
type story struct {
	name, dir string
	// opening is "spec" or "do".
	opening string
	// moods lists, per task, what the agent does on each try before it behaves.
	moods [][]string
	after [][]string
	// marks are files that change what the agents do: see storyAgent.
	marks []string
	// revises is the gate at which changes are asked for, if any.
	revises                    string
	parks, stranger, followsUp bool
	steers, pauses             bool
	ending                     ending
}

// ending is how a story's people end it.
type ending string

const (
	mergedInChat ending = "merged in chat"
	mergedOnSite ending = "merged on the forge"
	closedOnSite ending = "closed on the forge"
	cancelled    ending = "cancelled"
	rejected     ending = "rejected"
)

func (e ending) state() work.State {
	return map[ending]work.State{mergedInChat: work.Merged, mergedOnSite: work.Merged, closedOnSite: work.Closed, cancelled: work.Cancelled}[e]
}

func oneOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func newStory(number int, dice *rand.Rand) *story {
	oneIn := func(n int) bool { return dice.IntN(n) == 0 }
	s := &story{
		name: fmt.Sprintf("story-%04d", number), opening: oneOf(dice, "spec", "do"), revises: oneOf(dice, "", "", "Gate 1", "Gate 2"),
		parks: oneIn(5), stranger: oneIn(3), followsUp: oneIn(4), steers: oneIn(3), pauses: oneIn(3),
		ending: oneOf(dice, mergedInChat, mergedInChat, mergedInChat, mergedInChat, mergedInChat, mergedInChat, mergedOnSite, closedOnSite, cancelled, cancelled, rejected),
	}
	for i := range 1 + dice.IntN(3) {
		var moods []string
		// Four bad tries use up the retries, and so need a person.
		for range oneOf(dice, 0, 0, 1, 1, 1, 2, 2, 4) {
			moods = append(moods, oneOf(dice, "idle", "crash", "hang", "break", "tick", "child", "flood", "blab", "ask", "slow"))
		}
		after := []string{}
		if i > 0 && oneIn(3) {
			after = append(after, fmt.Sprint("T", 1+dice.IntN(i)))
		}
		s.moods, s.after = append(s.moods, moods), append(s.after, after)
	}
	for _, mark := range []string{"red-ci", "flaw", "clash", "news", "planner-crash"} {
		// The forge would not let a person merge a conflict.
		if oneIn(4) && (mark != "news" || s.ending != mergedOnSite) {
			s.marks = append(s.marks, mark)
		}
	}
	return s
}

// install writes what the agent reads.
func (s *story) install(t *testing.T, shared string) {
	s.dir = filepath.Join(shared, s.name)
	files := map[string]string{"first.json": s.prd(len(s.moods)), "revised.json": s.prd(len(s.moods) + 1)}
	for i, moods := range s.moods {
		files[fmt.Sprintf("T%d.moods", i+1)] = strings.Join(moods, "\n") + "\n"
	}
	for _, mark := range s.marks {
		files[mark] = ""
	}
	if err := os.Mkdir(s.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func (s *story) prd(tasks int) string {
	p := prompts.PRD{Title: s.name, Slug: s.name, Overview: "Tell " + s.name + ".", Verify: []string{"sh check.sh"}}
	for i := range tasks {
		id := fmt.Sprint("T", i+1)
		task := prompts.PRDTask{
			ID: id, Title: fmt.Sprint("Write part ", i+1), Detail: "Put it in a file.", Size: "S",
			After: []string{}, Checks: []string{"test -s " + s.name + "/" + id + ".txt"},
		}
		if i < len(s.after) {
			task.After = s.after[i]
		}
		p.Tasks = append(p.Tasks, task)
	}
	text, _ := json.Marshal(p) // plain data
	return string(text)
}

// noted returns the lines that the story's agents have written to one of their files.
func (s *story) noted(name string) []string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name)) // absent until there is something to note
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

const findStory = `story=$(grep -o 'story-[0-9][0-9]*' "$PROMPT" | head -n 1)
[ -n "$story" ] || exit 70 # stopped before it had its prompt
at=$SHARED/$story
echo "$RUN" >>"$at/runs"
env >"$at/env"
`

// buildsStory notes in "offences" each broken promise that only an agent can see, and in "written"
// a file of every try, which must then never be lost.
const buildsStory = `offence() { echo "$RUN: $1" >>"$at/offences"; }
[ -e "$at/approved" ] || offence "ran without approval"
exec 9>"$at/$RUN.lock"
flock -w 1 9 || offence "ran beside an earlier try, or its child"
build=${PWD%/slots/*}
git log --first-parent --format=%B "refs/zoe/${build##*/}/tip" | grep -B3 "^Zoe-Task: $RUN$" | grep -q "${build##*/}" && offence "ran after it had landed"

try=$(grep -c "^$RUN$" "$at/runs")
mood=$(sed -n "${try}p" "$at/$RUN.moods" 2>/dev/null)
echo "${mood:-behave}" >>"$at/moods"
[ "$mood" = idle ] && exit 0
[ "$mood" = ask ] && { printf 'QUESTION: Which way?\nOPTION: Left\nOPTION: Right\n'; exit 0; }

set -e
mkdir -p "$story"
rm -f broken
echo "$story $RUN $try" >"$story/$RUN.try$try"
echo "$story/$RUN.try$try" >>"$at/written"
echo "$ZOE_TASK_TITLE" >"$story/$RUN.txt"
case $RUN in
T1) for mark in red-ci flaw; do [ ! -e "$at/$mark" ] || echo "$story" >"$story/$mark"; done ;;
R*) rm -f "$story/red-ci" ;;
V*) rm -f "$story/flaw" ;;
esac
[ ! -e "$at/clash" ] || echo "$RUN" >"$story/clash"
[ ! -e "$at/news" ] || echo "$story" >NEWS
case $mood in
crash) exit 1 ;;
hang) sleep 600 ;;
break) echo "$story" >broken ;;
tick) git grep -l -F -e '- [ ] T' | while read -r file; do sed -i 's/- \[ \]/- [x]/' "$file"; done ;;
child) sleep 600 & ;;
flood) seq 700000; head -c 3000000 /dev/zero | tr '\0' x; echo ;;
blab) echo "I found ` + githubtest.Token + `"; exit 1 ;;
slow) for beat in 1 2 3 4 5; do echo "$beat"; sleep 1; done ;;
esac
echo "LESSON: $RUN is simple."`

// storyAgent follows the story that its prompt names. The marks are:
//
//	red-ci         T1 leaves a file that fails hosted CI
//	flaw           T1 leaves a file that the reviewer objects to
//	clash          the tasks conflict with each other
//	news           the build conflicts with others that have this mark
//	planner-crash  the first call for the PRD fails
func storyAgent() zoetest.Agent {
	const prd = `rm "$at/planner-crash" 2>/dev/null && exit 1
if grep -q 'one more part' "$PROMPT"; then cat "$at/revised.json"; else cat "$at/first.json"; fi`
	const review = `if [ -e "$story/flaw" ]; then
printf '{"findings":[{"severity":"blocking","file":"%s/flaw","line":1,"reason":"It is a flaw."}]}' "$story"
else echo '{"findings":[]}'; fi`
	return zoetest.Agent{
		Build:   findStory + buildsStory,
		Answers: map[string]string{"prd": findStory + prd, "scope": findStory + prd, "review": findStory + review},
	}
}

func (s *soak) hostedCI(commit string) []githubtest.Job {
	if strings.Contains(s.hub.Git("ls-tree", "-r", "--name-only", commit), "red-ci") {
		return []githubtest.Job{{Name: "unit", Result: "failure", Log: "--- FAIL: TestStory\n    story_test.go:9: red-ci exists"}}
	}
	return []githubtest.Job{{Name: "unit", Result: "success"}}
}
