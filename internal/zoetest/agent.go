package zoetest

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Agent is a stand-in for a coding agent: a shell script, configured as an ordinary command agent.
//
// Its shell runs in the workspace, and has:
//
//	$SHARED     the installation's Shared directory
//	$PROMPT     a file that holds the prompt
//	$TRY        1 for the first run of this task or kind of request, by any agent, then 2 and so on
//	await NAME  waits for Release(NAME)
type Agent struct {
	// Name is "standin" when empty.
	Name string
	// Build is the shell that builds a task. When empty, it writes $ZOE_TASK_ID.txt.
	Build string
	// Answers maps a $ZOE_REQUEST to the shell that answers it, in place of the default.
	Answers map[string]string
}

// The default answers. The PRD has two tasks, and its check passes in any repository.
const (
	InterviewAnswer = `{"summary":"You want a greeting.","questions":[
{"text":"Who is greeted?","options":["Everyone","Members"],"recommended":0,"reason":"It is the simplest."},
{"text":"In which tone?","options":["Formal","Friendly","Terse"],"recommended":1,"reason":"It suits a shop."},
{"text":"How often?","options":["Once","On every visit"],"recommended":0,"reason":"More would annoy."}]}`
	PlanAnswer = `{"plan":"## Overview\nGreet visitors.\n\n## Out of scope\nFarewells."}`
	PRDAnswer  = `{"title":"Greeting","slug":"greeting","overview":"Greet visitors.","verify":["test ! -e broken"],"tasks":[
{"id":"T1","title":"Write the greeting","detail":"Put it in a file.","size":"S","after":[],"checks":[],"agent":""},
{"id":"T2","title":"Show the greeting","detail":"Use that file.","size":"M","after":["T1"],"checks":[],"agent":""}]}`
	ScopeAnswer = `{"title":"Small fix","slug":"small-fix","overview":"Make one fix.","verify":["test ! -e broken"],"tasks":[
{"id":"T1","title":"Make the fix","detail":"Put it in a file.","size":"S","after":[],"checks":[],"agent":""}]}`
	SplitAnswer = `{"parts":[{"title":"First half","detail":"Begin."},{"title":"Second half","detail":"Finish."}]}`
)

func defaultAnswers() map[string]string {
	return map[string]string{
		"interview": Say(InterviewAnswer),
		"probe":     Say(`{"questions":[]}`),
		"plan":      Say(PlanAnswer),
		"prd":       Say(PRDAnswer),
		"scope":     Say(ScopeAnswer),
		"split":     Say(SplitAnswer),
		"review":    Say(`{"findings":[]}`),
		// A remark is a question if it holds a question mark, and a change otherwise.
		"consult": `if sed -n '/^# The remark$/,/^# Your answer$/p' "$PROMPT" | grep -q '?'; then ` +
			Say(`{"isChange":false,"answer":"Because it is the simplest way."}`) + "; else " +
			Say(`{"isChange":true,"answer":""}`) + "; fi",
	}
}

// Say returns the shell that prints text.
func Say(text string) string { return `printf '%s\n' ` + quote(text) }

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// preamble claims a number for the run by creating its prompt file, which noclobber makes atomic.
const preamble = `RUN=${ZOE_REQUEST:-$ZOE_TASK_ID} TRY=1
set -C
until command true 2>/dev/null >"$SHARED/prompts/$RUN.$TRY"; do
	[ -e "$SHARED/prompts/$RUN.$TRY" ] || { echo "cannot write to $SHARED" >&2; exit 70; }
	TRY=$((TRY + 1))
done
set +C
PROMPT=$SHARED/prompts/$RUN.$TRY
cat >"$PROMPT"
echo "$AGENT $RUN" >>"$SHARED/runs"
await() { until [ -e "$SHARED/$1" ]; do sleep 0.02; done; }
`

// Agent installs a stand-in, or replaces the script of the one with that name.
func (z *Zoe) Agent(a Agent) {
	z.t.Helper()
	name := cmp.Or(a.Name, "standin")
	answers := defaultAnswers()
	maps.Copy(answers, a.Answers)

	var script strings.Builder
	fmt.Fprintf(&script, "SHARED=%s AGENT=%s\n%scase $ZOE_REQUEST in\n", quote(z.Shared), quote(name), preamble)
	fmt.Fprintf(&script, "'')\n%s\n;;\n", cmp.Or(a.Build, `echo "$ZOE_TASK_TITLE" >>"$ZOE_TASK_ID.txt"; echo Done.`))
	for _, kind := range slices.Sorted(maps.Keys(answers)) {
		fmt.Fprintf(&script, "%s)\n%s\n;;\n", kind, answers[kind])
	}
	script.WriteString("*) echo \"no answer to $ZOE_REQUEST\" >&2; exit 70 ;;\nesac\n")

	path := filepath.Join(z.Shared, "agents", name+".sh")
	installed := z.read(path) != ""
	writeFile(z.t, path, script.String())
	if !installed {
		entry := map[string]any{"command": []any{"sh", path}, "vendor": "Stand-in"}
		z.merge(map[string]any{"agents": map[string]any{name: entry}})
	}
}

// Runs lists the stand-ins' runs in the order that they started, as "standin T1" or "standin plan".
func (z *Zoe) Runs() []string { return split(z.read(filepath.Join(z.Shared, "runs")), "\n") }

// Count is how many runs have started for a task id or a kind of request.
func (z *Zoe) Count(run string) int {
	return len(slices.DeleteFunc(z.Runs(), func(line string) bool { return !strings.HasSuffix(line, " "+run) }))
}

// WaitForRun waits until a task id or a kind of request has started its nth run.
func (z *Zoe) WaitForRun(run string, n int) {
	z.t.Helper()
	z.WaitFor(fmt.Sprintf("run %d of %s", n, run), func() bool { return z.Count(run) >= n })
}

// Prompt is what the nth run for a task id or a kind of request was given, counting from 1.
func (z *Zoe) Prompt(run string, n int) string {
	return z.read(filepath.Join(z.Shared, "prompts", fmt.Sprintf("%s.%d", run, n)))
}

// Release lets every `await name` go on, now and later.
func (z *Zoe) Release(name string) {
	z.t.Helper()
	writeFile(z.t, filepath.Join(z.Shared, name), "")
}
