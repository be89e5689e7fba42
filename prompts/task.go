package prompts

import (
	"strings"

	"zoe/internal/prose"
	"zoe/work"
)

// MemoryBytes is the room for lessons in a prompt. It is less than the shortest task prompt, so
// memory can never double one.
const MemoryBytes = 2000

// Task is what an agent needs to know to build one task.
type Task struct {
	Rules    []string
	AgentsMD string
	// Guidance is what a person put at the top of the progress file.
	Guidance string
	// Context is the PRD without its tasks.
	Context    string
	Checks     []string
	NeverTouch []string
	// Memory is a digest of lessons, the most useful first. What exceeds MemoryBytes is left out.
	Memory   []string
	Steering []string
	Task     work.Task
	// Failure says why the last try failed, with its output.
	Failure string
	// EarlierDiff is an earlier try's work, which no longer applies to the tip.
	EarlierDiff string
	// Conflicts lists the files that a merge left with markers.
	Conflicts []string
	// KeptWork says that the last try's edits are still in the workspace.
	KeptWork bool
}

// Task returns the prompt that builds a task. What is the same for every task comes first, so
// that a vendor's prompt cache can reuse it.
func (s *Set) Task(t Task) (string, error) {
	instructions := "repair"
	if t.Task.Kind == work.FromPRD || t.Task.Kind == work.Part {
		instructions = "task"
	}
	t.Memory = withinAllowance(t.Memory)
	return s.render(t, instructions, "_landing", "_build", "_task")
}

// Split returns the prompt that breaks a failing task into Parts.
func (s *Set) Split(t Task) (string, error) {
	t.Memory = withinAllowance(t.Memory)
	return s.render(t, "split", "_reading", "_build", "_task", "_answer")
}

func withinAllowance(lessons []string) []string {
	var kept []string
	room := MemoryBytes
	for _, lesson := range lessons {
		// A run of backticks would lengthen the fence beyond what is counted here.
		lesson = strings.ReplaceAll(prose.Line(lesson), "``", "")
		if size := len("- \n") + len(lesson); size <= room {
			kept = append(kept, lesson)
			room -= size
		}
	}
	return kept
}
