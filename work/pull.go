package work

// Pull is the standing of a build's pull request.
type Pull struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	// Ready is the head commit that was announced as ready; empty once the head moves.
	Ready string `json:"ready,omitempty"`
}
