package prompts

import (
	_ "embed"

	"zoe/work"
)

// The JSON Schemas of the answers. They keep to what Codex's strict mode takes: every property is
// required and no other is allowed. Counts and lengths are checked after decoding.
var (
	//go:embed schemas/interview.json
	InterviewSchema []byte
	//go:embed schemas/follow-up.json
	FollowUpSchema []byte
	//go:embed schemas/plan.json
	PlanSchema []byte
	//go:embed schemas/prd.json
	PRDSchema []byte
	//go:embed schemas/consult.json
	ConsultSchema []byte
	//go:embed schemas/split.json
	SplitSchema []byte
)

// Interview restates an idea and asks about it.
type Interview struct {
	Summary   string          `json:"summary"`
	Questions []work.Question `json:"questions"`
}

// FollowUps are the questions that the answers raised.
type FollowUps struct {
	Questions []work.Question `json:"questions"`
}

// Plan is the document of Gate 1, in Markdown.
type Plan struct {
	Plan string `json:"plan"`
}

// PRD is a task file before Zoe writes it out in its own form.
type PRD struct {
	Title    string    `json:"title"`
	Slug     string    `json:"slug"`
	Overview string    `json:"overview"`
	Tasks    []PRDTask `json:"tasks"`
	Verify   []string  `json:"verify"`
}

// PRDTask is one task of a PRD.
type PRDTask struct {
	ID     string   `json:"id"`
	Title  string   `json:"title"`
	Detail string   `json:"detail"`
	Size   string   `json:"size"`
	After  []string `json:"after"`
	Checks []string `json:"checks"`
	Agent  string   `json:"agent"`
}

// Consultation answers a remark, unless it asked for a change.
type Consultation struct {
	IsChange bool   `json:"isChange"`
	Answer   string `json:"answer"`
}

// Parts are the pieces of a task that was split, in the order to build them.
type Parts struct {
	Parts []struct {
		Title  string `json:"title"`
		Detail string `json:"detail"`
	} `json:"parts"`
}
