// Package conversation decides what Zoe says and does in chat. Step is a pure function: the caller
// stores the new state and its effects in one transaction, and carries the effects out afterwards.
package conversation

import (
	"slices"
	"time"

	"zoe/chat"
	"zoe/work"
)

// Phase is how far a conversation has come.
type Phase string

// The phases. The zero value is a conversation that has yet to read its first message.
const (
	Drafting Phase = "drafting" // from the request until Gate 2 is passed
	Building Phase = "building" // a build exists, and may have ended
	Ended    Phase = "ended"    // over, without a build
)

// Kind is what was asked for. It is empty for a lone command, such as help.
type Kind string

// The kinds of request.
const (
	Idea      Kind = "spec"   // an interview, Gate 1 and Gate 2
	SmallTask Kind = "do"     // Gate 2 alone, for a PRD that Zoe scopes
	GivenPRD  Kind = "build"  // Gate 2 alone, for a file
	Review    Kind = "review" // no gate, since nothing is written
)

// abandonAfter is how long a draft waits for anyone to answer.
const abandonAfter = 14 * 24 * time.Hour

// Repo is a repository that a request can be for.
type Repo struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Base is the branch to build on; empty for the default branch.
	Base string `json:"base,omitempty"`
}

// State is all that one conversation remembers. It is stored as JSON.
type State struct {
	// ID is also the id of the conversation's build, so there cannot be two.
	ID        string      `json:"id"`
	Place     chat.Place  `json:"place"`
	Requester chat.Person `json:"requester"`
	Phase     Phase       `json:"phase"`
	Kind      Kind        `json:"kind,omitempty"`
	// Title names the thread.
	Title string     `json:"title,omitempty"`
	Repo  Repo       `json:"repo,omitzero"`
	Brief work.Brief `json:"brief,omitzero"`
	// Opening is the request's first call, kept until its repository is known.
	Opening *call `json:"opening,omitempty"`
	// Unread is what must be fetched from the platform before the next drafting call.
	Unread Fetch `json:"unread,omitzero"`

	// Questions line up with Brief.Answers, and Polls holds the id of each one's prompt.
	Questions []work.Question `json:"questions,omitempty"`
	Polls     []string        `json:"polls,omitempty"`
	Probed    bool            `json:"probed,omitempty"`

	PlanRevision int `json:"planRevision,omitempty"`
	PRDRevision  int `json:"prdRevision,omitempty"`
	// Proposal is what Gate 2 showed last.
	Proposal *work.Proposal `json:"proposal,omitempty"`

	BuildState work.State `json:"buildState,omitempty"`
	// Card is a digest of the card as last posted.
	Card string `json:"card,omitempty"`

	Prompts []*prompt `json:"prompts,omitempty"`
	Calls   []call    `json:"calls,omitempty"`
	// Serial numbers prompts, calls and commands, so that no id is used twice.
	Serial int `json:"serial"`
	// LastClick tells the second half of a double click from a stale button.
	LastClick string `json:"lastClick,omitempty"`
	// Lost is set while earlier posts are not there to be read, until `status` has made up for it.
	Lost bool `json:"lost,omitempty"`
	// ShutOut is set once the requester has been told that Zoe cannot post in the thread.
	ShutOut bool `json:"shutOut,omitempty"`
	// Touched is when someone with a role last took part.
	Touched time.Time `json:"touched"`
}

// Live reports whether the conversation is still being drafted or built.
func (s State) Live() bool {
	return s.Phase == Drafting || s.Phase == Building && !s.BuildState.Ended()
}

// Due returns when the conversation next wants a Tick, or the zero time.
func (s State) Due() time.Time {
	var due time.Time
	if s.Phase == Drafting {
		due = s.Touched.Add(abandonAfter)
	}
	for _, p := range s.Prompts {
		if !p.Due.IsZero() && (due.IsZero() || p.Due.Before(due)) {
			due = p.Due
		}
	}
	return due
}

// clone copies whatever a step changes in place.
func (s State) clone() State {
	s.Brief.Uploads, s.Brief.Answers = slices.Clone(s.Brief.Uploads), slices.Clone(s.Brief.Answers)
	s.Brief.Feedback, s.Unread.Files = slices.Clone(s.Brief.Feedback), slices.Clone(s.Unread.Files)
	s.Questions, s.Polls, s.Calls = slices.Clone(s.Questions), slices.Clone(s.Polls), slices.Clone(s.Calls)
	s.Prompts = slices.Clone(s.Prompts)
	for i, p := range s.Prompts {
		own := *p
		own.Copies, own.Awaiting = slices.Clone(p.Copies), slices.Clone(p.Awaiting)
		s.Prompts[i] = &own
	}
	return s
}
