package work

import "time"

// TaskState is where a task stands.
type TaskState string

// The states of a task.
const (
	TaskPending  TaskState = "pending"
	TaskRunning  TaskState = "running"  // an agent is at work
	TaskChecking TaskState = "checking" // in the merge queue
	TaskHeld     TaskState = "held"
	TaskLanded   TaskState = "landed"
	TaskSkipped  TaskState = "skipped"
)

// TaskKind says where a task came from. Only PRD tasks have a box to tick.
type TaskKind string

// The kinds of task.
const (
	FromPRD    TaskKind = "prd"
	Part       TaskKind = "part"      // a piece of a task that was split
	Repair     TaskKind = "repair"    // mends a red check or CI run
	ReviewFix  TaskKind = "review"    // fixes blocking findings
	FollowUp   TaskKind = "follow-up" // a person's later request
	MergeOther TaskKind = "merge"     // merges in a moved base, or a person's commits
)

// Task is one unit of a build.
type Task struct {
	// Key survives edits to the task file; ID is the short name that people type.
	Key    string   `json:"key"`
	ID     string   `json:"id"`
	Kind   TaskKind `json:"kind"`
	Title  string   `json:"title"`
	Detail string   `json:"detail,omitempty"`
	// Evidence is untrusted text, such as a CI log. The prompt marks it as data, and the paths
	// that it names are not thereby allowed.
	Evidence string `json:"evidence,omitempty"`
	// After holds the IDs of direct dependencies.
	After  []string `json:"after,omitempty"`
	Weight int      `json:"weight,omitempty"`
	Checks []string `json:"checks,omitempty"`
	// Prefer is the agent that the task file names.
	Prefer string `json:"prefer,omitempty"`
	// Merge is a commit to merge in. An agent runs only if that conflicts or fails a check.
	Merge string `json:"merge,omitempty"`

	State TaskState `json:"state"`
	// Agent made the latest try, and Why says how it was chosen.
	Agent string `json:"agent,omitempty"`
	Why   string `json:"why,omitempty"`
	Tries Tries  `json:"tries,omitzero"`

	Commit  string `json:"commit,omitempty"`
	Added   int    `json:"added,omitempty"`
	Removed int    `json:"removed,omitempty"`
	// Passed lists the checks that the landed tree passed.
	Passed []string `json:"passed,omitempty"`
	// Caveat qualifies the tick, as in "unverified: no check ran". Show it wherever the task is.
	Caveat string `json:"caveat,omitempty"`
	// Sensitive lists the existing tests and build scripts that the task changed.
	Sensitive []string  `json:"sensitive,omitempty"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
}

// Tries is the engine's record of a task's tries so far, enough to go on after a crash.
type Tries struct {
	// Failed counts the tries that cost a retry, in all and by agent.
	Failed   int            `json:"failed,omitempty"`
	Failures map[string]int `json:"failures,omitempty"`
	// Waits counts the tries that a vendor's limit or overload ended.
	Waits int `json:"waits,omitempty"`
	// Failure tells the next try what went wrong.
	Failure string `json:"failure,omitempty"`
	// Notes are a person's answers and steering for this task.
	Notes []string `json:"notes,omitempty"`
	Mode  Mode     `json:"mode,omitempty"`

	// Slot is the worktree in use, from 1. Attempt is empty until that is ready.
	Slot    int    `json:"slot,omitempty"`
	Attempt string `json:"attempt,omitempty"`
	// Base is the commit that the try began on, and Start the tree that its changes count from.
	Base      string   `json:"base,omitempty"`
	Start     string   `json:"start,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`

	// Work is the commit with the latest unlanded work. With Keep, the next try goes on from it.
	Work   string `json:"work,omitempty"`
	Keep   bool   `json:"keep,omitempty"`
	Lesson string `json:"lesson,omitempty"`
	// Refusals are the guards' objections to Work, and Allowed those that a person overruled.
	Refusals []string `json:"refusals,omitempty"`
	Allowed  []string `json:"allowed,omitempty"`
}

// Mode is how a task's next try is made.
type Mode string

// The modes.
const (
	ByAgent   Mode = ""       // an agent builds it
	AsItIs    Mode = "as-is"  // no agent: what is there is verified
	ByPerson  Mode = "person" // as AsItIs, on a person's word
	Splitting Mode = "split"  // an agent breaks it into parts
)

// Attempt is one run of an agent or a command.
type Attempt struct {
	ID string `json:"id"`
	// Build is empty for a run that served a request, such as an interview.
	Build string `json:"build,omitempty"`
	Task  string `json:"task,omitempty"`
	// Agent is empty for a command.
	Agent   string `json:"agent,omitempty"`
	Command string `json:"command,omitempty"`
	// Dir holds the full log, on the machine that ran it.
	Dir string `json:"dir"`
	// Outcome is empty while it runs, "ok", or the kind of failure.
	Outcome string `json:"outcome,omitempty"`
	// Tail is the end of the readable log, for other machines and for after clean-up.
	Tail    string    `json:"tail,omitempty"`
	Usage   Usage     `json:"usage,omitzero"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Heading names a run in a list of logs.
func (a Attempt) Heading() string {
	heading := a.Agent
	if heading == "" {
		heading = "$ " + a.Command
	}
	if a.Task != "" {
		heading = a.Task + " " + heading
	}
	if a.Outcome != "" {
		heading += " (" + a.Outcome + ")"
	}
	return heading
}
