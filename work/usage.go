package work

import "fmt"

// Usage is what model calls consumed.
type Usage struct {
	InputTokens  int64   `json:"inputTokens,omitempty"`
	OutputTokens int64   `json:"outputTokens,omitempty"`
	USD          float64 `json:"usd,omitempty"`
	// Estimated is set when part of USD comes from the price table.
	Estimated bool `json:"estimated,omitempty"`
	// Unknown is set when some run's cost is missing from USD.
	Unknown bool `json:"unknown,omitempty"`
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		InputTokens:  u.InputTokens + v.InputTokens,
		OutputTokens: u.OutputTokens + v.OutputTokens,
		USD:          u.USD + v.USD,
		Estimated:    u.Estimated || v.Estimated,
		Unknown:      u.Unknown || v.Unknown,
	}
}

// Cost words the cost so that an unknown one never reads as free.
func (u Usage) Cost() string {
	if u.Unknown && u.USD == 0 {
		return "cost unknown"
	}
	cost := fmt.Sprintf("$%.2f", u.USD)
	if u.Estimated {
		cost += " (estimated)"
	}
	if u.Unknown {
		cost += " + unknown"
	}
	return cost
}
