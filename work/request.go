package work

// RequestKind is what a request asks the engine for. None of them changes a repository.
type RequestKind string

// The kinds of request, each with the Reply fields that it fills.
const (
	Interview RequestKind = "interview" // Text restates the idea; Questions
	Probe     RequestKind = "probe"     // Questions: at most 2 follow-ups, usually none
	WritePlan RequestKind = "plan"      // Text is the plan
	WritePRD  RequestKind = "prd"       // Proposal
	Scope     RequestKind = "scope"     // Proposal for a small task, with no interview
	LoadPRD   RequestKind = "load"      // Proposal from Path in the repository, or from Upload
	Consult   RequestKind = "consult"   // Text answers Request.Text, unless IsChange
	Review    RequestKind = "review"    // Text sums up; File is REVIEW.md
	ShowLogs  RequestKind = "logs"      // File
	ShowDiff  RequestKind = "diff"      // Text sums up; File
)

// Request is slow work that a conversation or a shell waits for.
type Request struct {
	ID     string      `json:"id"`
	Kind   RequestKind `json:"kind"`
	Origin Origin      `json:"origin"`
	// Repo is an absolute path or a URL. Base is a commit; empty means the default branch.
	Repo  string `json:"repo,omitempty"`
	Base  string `json:"base,omitempty"`
	Brief Brief  `json:"brief,omitzero"`
	// Text is the remark to consult on, or a review's focus.
	Text   string  `json:"text,omitempty"`
	Path   string  `json:"path,omitempty"`
	Upload *Upload `json:"upload,omitempty"`
	// Target is what to review: a pull request's number or URL, a build id or a commit range.
	Target string `json:"target,omitempty"`
	Build  string `json:"build,omitempty"`
	Task   string `json:"task,omitempty"`
	Agent  string `json:"agent,omitempty"`
}

// Brief is all that has been said about an idea.
type Brief struct {
	Idea string `json:"idea"`
	// Earlier holds the thread's messages from before the mention.
	Earlier []string   `json:"earlier,omitempty"`
	Uploads []Upload   `json:"uploads,omitempty"`
	Answers []Decision `json:"answers,omitempty"`
	// Plan and PRD are the latest revisions, and Feedback the changes asked for, oldest first.
	Plan     string   `json:"plan,omitempty"`
	PRD      string   `json:"prd,omitempty"`
	Feedback []string `json:"feedback,omitempty"`
}

// Upload names a stored attachment.
type Upload struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Decision is an answered question.
type Decision struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
	// Offered is the options as they were shown, for an answer in own words, such as "B, but log it".
	Offered string `json:"offered,omitempty"`
}

// Question is one poll of an interview.
type Question struct {
	Text    string   `json:"text"`
	Options []string `json:"options"`
	// Recommended indexes Options.
	Recommended int    `json:"recommended"`
	Reason      string `json:"reason"`
}

// Reply answers a request.
type Reply struct {
	// Error, in plain text, names the cause and the next step. The other fields are then empty.
	Error string `json:"error,omitempty"`
	// Text is Markdown.
	Text      string     `json:"text,omitempty"`
	Questions []Question `json:"questions,omitempty"`
	Proposal  *Proposal  `json:"proposal,omitempty"`
	// IsChange says that the remark asked for a change, rather than asking a question.
	IsChange bool  `json:"isChange,omitempty"`
	File     *File `json:"file,omitempty"`
	// Blocking counts a review's blocking findings.
	Blocking int `json:"blocking,omitempty"`
}

// Proposal is a Spec, with what a person needs to know to approve it.
type Proposal struct {
	Spec Spec `json:"spec"`
	// Tasks are as understood; those already ticked have the state TaskLanded.
	Tasks []Task `json:"tasks"`
	// Slots is how many tasks can run at once, given the graph and the settings.
	Slots int      `json:"slots"`
	Notes []string `json:"notes,omitempty"`
	// Vendors names everyone who may receive the code, as in "Anthropic (claude)".
	Vendors []string `json:"vendors"`
	// Unpriced names the agents whose cost is unknown, which the cost cap does not cover.
	Unpriced []string `json:"unpriced,omitempty"`
}
