package work

import (
	"fmt"
	"time"

	"zoe/internal/prose"
)

// Budget caps spending. A zero field is no cap.
type Budget struct {
	USD float64 `json:"usd"`
	// Time counts only while work runs, not while a build waits.
	Time time.Duration `json:"time"`
	// Iterations counts agent runs.
	Iterations int `json:"iterations"`
}

// Reached words the first cap that spent has reached, of a budget granted that many times. It is
// empty if there is none.
func (b Budget) Reached(spent Budget, times int) string {
	usd, duration, iterations := b.USD*float64(times), b.Time*time.Duration(times), b.Iterations*times
	switch {
	case usd > 0 && spent.USD >= usd:
		return fmt.Sprintf("$%.2f", usd)
	case duration > 0 && spent.Time >= duration:
		return prose.Duration(duration)
	case iterations > 0 && spent.Iterations >= iterations:
		return Count(iterations, "agent run")
	}
	return ""
}
