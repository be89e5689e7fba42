package work

// Verb is what a command asks for.
type Verb string

// The verbs.
const (
	Start    Verb = "start"
	Pause    Verb = "pause"
	Resume   Verb = "resume"
	Cancel   Verb = "cancel"
	Retry    Verb = "retry"
	Skip     Verb = "skip"
	Done     Verb = "done"     // a person finished the task
	Steer    Verb = "steer"    // Text is a note for the agents
	Answer   Verb = "answer"   // Text replies to an agent's question
	Allow    Verb = "allow"    // land what a guard refused
	Split    Verb = "split"    // break a failing task into parts
	Raise    Verb = "raise"    // raise the budget and continue
	Fix      Verb = "fix"      // mend a red check
	Waive    Verb = "waive"    // excuse a red check until it first passes
	Change   Verb = "change"   // Text becomes a follow-up task
	MergePR  Verb = "merge"    // Text is the head commit that the person saw
	Conclude Verb = "conclude" // from the engine: the pull request was merged or closed on the forge
	Revise   Verb = "revise"   // Spec replaces the task file, keeping landed tasks
)

// Command is a person's instruction to a build. The engine answers each with one Accepted or
// Refused event. Whoever stores a command has already checked the person's role.
type Command struct {
	ID    string `json:"id"`
	Build string `json:"build"`
	Verb  Verb   `json:"verb"`
	// Task may be empty where only one task can be meant.
	Task string `json:"task,omitempty"`
	// Hold, if set, makes the command void once that hold is gone.
	Hold string `json:"hold,omitempty"`
	Text string `json:"text,omitempty"`
	Spec *Spec  `json:"spec,omitempty"`
	// By is a key such as "slack:U123" or "shell:ana". It is empty for Zoe's own timer, which gets no answer.
	By string `json:"by"`
}
