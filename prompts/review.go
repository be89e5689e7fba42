package prompts

import (
	_ "embed"

	"zoe/work"
)

// ReviewSchema describes Findings.
//
//go:embed schemas/review.json
var ReviewSchema []byte

// Findings is a reviewer's answer.
type Findings struct {
	Findings []work.Finding `json:"findings"`
}

// Lens is what a reviewer looks for. Each has the template review-<lens>.
type Lens string

// The lenses.
const (
	Logic        Lens = "logic"
	Security     Lens = "security"
	Requirements Lens = "requirements"
)

// Review is what a reviewer is shown.
type Review struct {
	Rules    []string
	AgentsMD string
	Lenses   []Lens
	// Intent is what the change is meant to do: a PRD, or a pull request's description.
	Intent string
	// Scope lists what has since been added to Intent, or is not expected yet.
	Scope []string
	// Focus is what the person who asked wants looked at.
	Focus string
	// Earlier holds the blocking findings of the review before this one.
	Earlier []string
	// Diff has the new version's line numbers in its margin. Unshown lists the changed files that it lacks.
	Diff    string
	Unshown []string
}

// Review words a request for a review.
func (s *Set) Review(r Review) (string, error) {
	names := []string{"review"}
	for _, lens := range r.Lenses {
		names = append(names, "review-"+string(lens))
	}
	return s.render(r, append(names, "_reading", "_review", "_answer")...)
}
