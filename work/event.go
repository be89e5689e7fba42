package work

import "time"

// EventKind says what happened.
type EventKind string

// Events for the thread, the terminal and the timeline.
const (
	TaskStarted EventKind = "task_started" // not posted in chat: the card shows it
	TaskFailed  EventKind = "task_failed"  // a try failed and another follows
	Landed      EventKind = "landed"
	Info        EventKind = "info"
	Reviewed    EventKind = "reviewed" // File is REVIEW.md
	Accepted    EventKind = "accepted" // a command took effect
	Refused     EventKind = "refused"  // a command changed nothing
)

// Notices: events that also go to the requester by DM, and to the webhooks.
const (
	Crashed       EventKind = "crashed"   // a crash, or no retries left; has a Hold
	NeedsYou      EventKind = "needs_you" // usually has a Hold
	CIFailed      EventKind = "ci_failed"
	PRReady       EventKind = "pr_ready" // Commit is the head that Merge is bound to
	PRMerged      EventKind = "merged"
	BuildFinished EventKind = "finished"
)

// Notice reports whether a person should be alerted.
func (k EventKind) Notice() bool {
	return k == Crashed || k == NeedsYou || k == CIFailed || k == PRReady || k == PRMerged || k == BuildFinished
}

// Event is one line of a build's history.
type Event struct {
	Build string `json:"build"`
	// Seq counts from 1 within a build. The store sets it, and At.
	Seq  int64     `json:"seq"`
	At   time.Time `json:"at"`
	Kind EventKind `json:"kind"`
	Task string    `json:"task,omitempty"`
	// Text is a whole, plain-text sentence or two; never Markdown.
	Text string `json:"text"`
	// Tail is program output, to show as code.
	Tail   string `json:"tail,omitempty"`
	URL    string `json:"url,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Command is the id of the command that this answers.
	Command string `json:"command,omitempty"`
	Hold    *Hold  `json:"hold,omitempty"`
	File    *File  `json:"file,omitempty"`
}

// File is a text document for a person to read.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}
