package work

import "time"

// Pull is the standing of a build's pull request.
type Pull struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	// Base is the branch that it was last seen to target.
	Base string `json:"base,omitempty"`
	// Ready is the head commit that was announced as ready; empty once the head moves. It outlasts a
	// re-run of CI, so that the Merge button does too.
	Ready string `json:"ready,omitempty"`
	// Described is a digest of the description that Zoe last wrote.
	Described string `json:"described,omitempty"`

	CI PullCI `json:"ci,omitzero"`
	// Jobs names the CI jobs of the last verdict and all seen since, which the next commit should have too.
	Jobs []string `json:"jobs,omitempty"`
	// Waived names the jobs that a person excused, each until it first passes.
	Waived []string   `json:"waived,omitempty"`
	Review PullReview `json:"review,omitzero"`

	// Repairs, Fixes and Merges count, over the whole build, the rounds spent on CI, on findings
	// and on a moving base. Fixed counts the findings that a later review no longer had.
	Repairs int `json:"repairs,omitempty"`
	Fixes   int `json:"fixes,omitempty"`
	Merges  int `json:"merges,omitempty"`
	Fixed   int `json:"fixed,omitempty"`
	// MergeTried is the base commit of the last merge task.
	MergeTried string `json:"mergeTried,omitempty"`

	// Leftover is the merged head, if an outage kept Zoe from deleting the branch.
	Leftover string `json:"leftover,omitempty"`

	// Heard holds the ids of the comments that have been dealt with.
	Heard []string `json:"heard,omitempty"`

	// Question is what a person has been asked, and Granted the topic on which they allowed one
	// more round.
	Question *PullQuestion `json:"question,omitempty"`
	Granted  PullTopic     `json:"granted,omitempty"`
}

// PullCI is what is known about CI on one commit.
type PullCI struct {
	Commit string `json:"commit"`
	// Since is when the present wait began.
	Since time.Time `json:"since,omitzero"`
	// Seen is a digest of the results last acted on.
	Seen string `json:"seen,omitempty"`
	// Missing names the jobs that an earlier commit had, and that this one has not.
	Missing []string `json:"missing,omitempty"`
	// Verdict words a result that lets the pull request go on, as in "CI passed"; else it is empty.
	Verdict  string `json:"verdict,omitempty"`
	Alerted  bool   `json:"alerted,omitempty"`
	Repaired bool   `json:"repaired,omitempty"`
}

// PullReview is the latest review.
type PullReview struct {
	// Round counts reviews from 1.
	Round  int    `json:"round"`
	Commit string `json:"commit"`
	// Change is a digest of the diff, by which a review outlives a merge of the base that leaves it alone.
	Change string `json:"change"`
	// By names the agents that reviewed, and Failed those that did not, each with why.
	By       []string  `json:"by,omitempty"`
	Failed   []string  `json:"failed,omitempty"`
	Blocking []Finding `json:"blocking,omitempty"`
	FixTried bool      `json:"fixTried,omitempty"`
	Waived   bool      `json:"waived,omitempty"`
}

// PullTopic is what a question about a pull request concerns.
type PullTopic string

// The topics.
const (
	CIRed      PullTopic = "ci-red"
	CISilent   PullTopic = "ci-silent"
	Findings   PullTopic = "findings"
	Unreviewed PullTopic = "unreviewed"
	BaseMoving PullTopic = "base"
)

// PullQuestion is a hold, with what is needed to act on its answer.
type PullQuestion struct {
	Topic  PullTopic `json:"topic"`
	Commit string    `json:"commit"`
	Jobs   []string  `json:"jobs,omitempty"`
	Hold   Hold      `json:"hold"`
}

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Blocking Severity = "blocking"
	Major    Severity = "major"
	Minor    Severity = "minor"
)

// Finding is a fault that a reviewer reports.
type Finding struct {
	Severity Severity `json:"severity"`
	// File is empty for a fault of the change as a whole, and Line 0 for one of a whole file.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}
