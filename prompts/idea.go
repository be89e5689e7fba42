package prompts

import "zoe/work"

// Idea is what an agent needs to know to work on a request before anything is approved.
type Idea struct {
	Rules    []string
	AgentsMD string
	Guidance string
	// Checks are the repository's own, configured or detected.
	Checks     []string
	NeverTouch []string
	// Memory is a digest of lessons, the most useful first. What exceeds MemoryBytes is left out.
	Memory []string
	// Agents are the names that a task may ask for.
	Agents      []string
	Brief       work.Brief
	Attachments []Attachment
	// Remark is what a person typed while a gate was waiting.
	Remark string
}

// Attachment is a file that came with the request.
type Attachment struct {
	// Path is relative to the agent's working directory.
	Path string
	// Text is the content of a short text file, which saves the agent a step.
	Text string
}

// Interview returns the prompt that is answered with an Interview.
func (s *Set) Interview(i Idea) (string, error) { return s.idea(i, "interview") }

// FollowUp returns the prompt that is answered with FollowUps.
func (s *Set) FollowUp(i Idea) (string, error) { return s.idea(i, "follow-up") }

// Plan returns the prompt that is answered with a Plan.
func (s *Set) Plan(i Idea) (string, error) { return s.idea(i, "plan") }

// PRD returns the prompt that turns an approved plan into a PRD.
func (s *Set) PRD(i Idea) (string, error) { return s.idea(i, "prd") }

// Scope returns the prompt that turns a small request into a PRD, with no interview.
func (s *Set) Scope(i Idea) (string, error) { return s.idea(i, "scope") }

// Consult returns the prompt that is answered with a Consultation on Idea.Remark.
func (s *Set) Consult(i Idea) (string, error) { return s.idea(i, "consult") }

func (s *Set) idea(i Idea, instructions string) (string, error) {
	i.Memory = withinAllowance(i.Memory)
	return s.render(i, instructions, "_reading", "_idea", "_answer")
}
