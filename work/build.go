package work

import "time"

// State is where a build stands.
type State string

// The states of a build.
const (
	Parked    State = "parked"    // approved, waiting for `start`
	Queued    State = "queued"    // waiting for a worker
	Running   State = "running"   // working, or waiting by itself for a usage limit to reset
	Paused    State = "paused"    // stopped until `resume`
	Blocked   State = "blocked"   // nothing can run until a person answers a hold
	InReview  State = "review"    // the pull request is open: CI and reviews
	Ready     State = "ready"     // the pull request is green and reviewed
	Finished  State = "finished"  // the branch is the result
	Merged    State = "merged"    // the pull request was merged
	Closed    State = "closed"    // the pull request was closed without a merge
	Cancelled State = "cancelled" // a person stopped it
)

// Ended reports whether the build does nothing more by itself.
func (s State) Ended() bool { return s == Finished || s == Merged || s == Closed || s == Cancelled }

// Build is a build's standing. Its size does not grow with the number of tasks.
type Build struct {
	ID     string `json:"id"`
	State  State  `json:"state"`
	Title  string `json:"title"`
	Repo   string `json:"repo"`
	Branch string `json:"branch"`
	Origin Origin `json:"origin"`
	// Note says in a line what the build is doing or why it stopped.
	Note string `json:"note,omitempty"`
	// Base is the commit it started from, Tip the last landed and Pushed the last delivered.
	Base   string `json:"base,omitempty"`
	Tip    string `json:"tip,omitempty"`
	Pushed string `json:"pushed,omitempty"`
	// Verified is the commit that passed every check in a fresh checkout.
	Verified string `json:"verified,omitempty"`
	// Revision names the task file's content, once that is committed and the checks have run.
	Revision string `json:"revision,omitempty"`
	// BaseBranch is what a pull request targets.
	BaseBranch string `json:"baseBranch,omitempty"`
	// Worker is the last one that worked on it.
	Worker string `json:"worker,omitempty"`
	// Faults counts the stops since the last progress that were no task's fault, as with a full disk.
	Faults int `json:"faults,omitempty"`

	Total   int        `json:"total"`
	Landed  int        `json:"landed"`
	Skipped int        `json:"skipped,omitempty"`
	Active  []Activity `json:"active,omitempty"`
	Holds   []Hold     `json:"holds,omitempty"`
	Checks  []Check    `json:"checks,omitempty"`
	// Churn lists the tracked files that the checks rewrite even on the base.
	Churn []string `json:"churn,omitempty"`
	// Steering holds the notes that reach every later prompt.
	Steering []string `json:"steering,omitempty"`

	Budget     Budget        `json:"budget"`
	Usage      Usage         `json:"usage"`
	Elapsed    time.Duration `json:"elapsed"`
	Iterations int           `json:"iterations"`
	// Limited gives, per agent, when its usage limit resets.
	Limited map[string]time.Time `json:"limited,omitempty"`

	Pull *Pull `json:"pull,omitempty"`

	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

// Activity is what one running task is doing.
type Activity struct {
	Task  string `json:"task"`
	Title string `json:"title"`
	Agent string `json:"agent,omitempty"`
	Doing string `json:"doing,omitempty"`
}

// Check is a verification command and whether it binds yet.
type Check struct {
	Command string `json:"command"`
	// Excuse is empty for a check that must pass. An excused check binds once it first passes,
	// and a deferred one as soon as it exists.
	Excuse Excuse `json:"excuse,omitempty"`
}

// Excuse is why a check need not pass yet.
type Excuse string

// The excuses.
const (
	Deferred Excuse = "deferred" // it could not exist at the base
	Waived   Excuse = "waived"   // it was red at the base, and a person accepted that
)

// Hold is a question that only a person can answer.
type Hold struct {
	ID string `json:"id"`
	// Task is empty when the whole build is held.
	Task string `json:"task,omitempty"`
	// Text gives the cause in plain text, and Tail the end of the log behind it.
	Text string `json:"text"`
	Tail string `json:"tail,omitempty"`
	// Verbs are the commands that answer it, the recommended one first.
	Verbs []Verb `json:"verbs"`
	// Options are an agent's suggested replies, each sent as an Answer command's Text.
	Options []string `json:"options,omitempty"`

	Cause Cause `json:"cause,omitempty"`
	// Checks are the red checks, for a hold about them.
	Checks []string `json:"checks,omitempty"`
	// Until, if set, is when Zoe tries again by itself.
	Until time.Time `json:"until,omitzero"`
}

// Cause is why a whole build is held.
type Cause string

// The causes.
const (
	RedChecks   Cause = "checks"
	BuildBudget Cause = "budget"
	DayBudget   Cause = "day"
	NoAgent     Cause = "agent"
	Fault       Cause = "fault"
	PullRequest Cause = "pull"
)

// PullNumber is 0 while the build has no pull request.
func (b Build) PullNumber() int {
	if b.Pull == nil {
		return 0
	}
	return b.Pull.Number
}

// Unmet lists the checks that are excused and have yet to pass.
func (b Build) Unmet() []string {
	var commands []string
	for _, check := range b.Checks {
		if check.Excuse != "" {
			commands = append(commands, check.Command)
		}
	}
	return commands
}
