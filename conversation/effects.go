package conversation

import (
	"zoe/chat"
	"zoe/work"
)

// Effects is what a step asks its caller to do.
type Effects struct {
	// Posts are in the order in which they should be read.
	Posts    []Post
	Requests []work.Request
	// Withdrawn holds the ids of requests whose replies are no longer wanted.
	Withdrawn []string
	Build     *Approved
	Commands  []work.Command
	Decisions []Decision
	// Counted is set when the step starts a request or a model call, which the hourly limit bounds.
	Counted bool
}

// Approved is a build to create, under the conversation's id.
type Approved struct {
	Spec   work.Spec
	Origin work.Origin
	Parked bool
}

// Decision is a line for the audit trail.
type Decision struct{ Who, Action, Revision, Detail string }

// Fetch is what to read from the platform.
type Fetch struct {
	Files []chat.Attachment `json:"files,omitempty"`
	// Before asks for the thread's history up to this message.
	Before string `json:"before,omitempty"`
}

// Empty reports whether there is nothing to read.
func (f Fetch) Empty() bool { return len(f.Files) == 0 && f.Before == "" }

// Mode says what a post does to the message in its slot.
type Mode string

// The modes. The zero value posts a new message.
const (
	Rewrite Mode = "rewrite" // edits the message, if it is still there
	Refresh Mode = "refresh" // edits it, or posts it anew; only the latest one matters
)

// Address is where a post goes: a place or, with Person set, that person's private chat.
type Address struct {
	Place  chat.Place `json:"place"`
	Person string     `json:"person,omitempty"`
}

// Webhooks stands for every extra place that notices are copied to.
var Webhooks = Address{Place: chat.Place{Platform: chat.Webhook}}

// Urgency orders the posts that wait for one channel.
type Urgency int

// The urgencies. The zero value is for answers, gates and alerts.
const (
	Progress Urgency = iota + 1 // may be passed
	Ambient                     // may also be held back for a while, so that more of it merges
)

// Post is a message to send or to change.
type Post struct {
	To      Address      `json:"to"`
	Message chat.Message `json:"message"`
	// Slot names the message within its conversation, for later posts and for Message.Seen.
	Slot    string  `json:"slot,omitempty"`
	Mode    Mode    `json:"mode,omitempty"`
	Urgency Urgency `json:"urgency,omitempty"`
	// Fallback is posted if the platform refuses this one.
	Fallback *Post `json:"fallback,omitempty"`
}
