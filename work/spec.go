// Package work is the vocabulary that the bot and the engine exchange through the store.
// Its types are stored as JSON, so a field's tag never changes once released.
package work

import "time"

// Spec is what a person approved. It is stored with the build, so that the build runs the same
// whichever process does the work.
type Spec struct {
	Title string `json:"title"`
	// Plan is the approved plan, in Markdown; empty for a given PRD.
	Plan string `json:"plan,omitempty"`
	// Repo is an absolute path or a URL.
	Repo string `json:"repo"`
	// Base is a commit. Empty means BaseBranch as it stands when the build starts.
	Base string `json:"base,omitempty"`
	// BaseBranch is what a pull request targets. Empty means the default branch.
	BaseBranch string `json:"baseBranch,omitempty"`
	// Branch is where the work is delivered. Empty means zoe/<id>.
	Branch string `json:"branch,omitempty"`
	// Path is where the task file is committed, with forward slashes.
	Path string `json:"path"`
	PRD  string `json:"prd"`
	// Setup and Checks are shell commands, verbatim as shown for approval.
	Setup    string   `json:"setup,omitempty"`
	Checks   []string `json:"checks,omitempty"`
	Settings Settings `json:"settings"`
}

// Settings say how a build runs.
type Settings struct {
	// Agent is tried first for every task that names none. Empty routes by subject.
	Agent string `json:"agent,omitempty"`
	// Agents may build, fallbacks included, and Reviewers may review. No other sees the code.
	Agents    []string `json:"agents"`
	Reviewers []string `json:"reviewers,omitempty"`
	// Model and Args apply to Agent, or else to the first of Agents.
	Model string   `json:"model,omitempty"`
	Args  []string `json:"args,omitempty"`
	// Parallel declares tasks independent where the file gives no order.
	Parallel    bool          `json:"parallel,omitempty"`
	MaxParallel int           `json:"maxParallel"`
	MaxRetries  int           `json:"maxRetries"`
	Budget      Budget        `json:"budget"`
	Stall       time.Duration `json:"stall"`
	TaskTimeout time.Duration `json:"taskTimeout"`
	NoVerify    bool          `json:"noVerify,omitempty"`
	AllowRed    bool          `json:"allowRed,omitempty"`
	// PR opens a pull request where the repository has a forge.
	PR bool `json:"pr,omitempty"`
}

// KnownAgents names the CLIs that Zoe drives with no configuration, in order of preference.
func KnownAgents() []string { return []string{"claude", "codex", "gemini", "opencode"} }

// Origin says where a build or request came from. Platform and Conversation are empty for a shell.
type Origin struct {
	Platform     string `json:"platform,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	// Requester and Approver are keys such as "slack:U123" or "shell:ana".
	Requester string `json:"requester,omitempty"`
	Approver  string `json:"approver,omitempty"`
}
