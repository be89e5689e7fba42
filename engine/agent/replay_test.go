package agent_test

import (
	"math"
	"testing"

	"zoe/engine/agent"
	"zoe/internal/config"
	"zoe/internal/modeltest"
)

// summary is a good final message that a careless reader would take for a limit.
const summary = "Done. The API now answers status 429 when you hit your usage limit."

const questionSchema = `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","additionalProperties":false,
"required":["question"],"properties":{"question":{"type":"string","description":"The one thing to ask."}}}`

var testPrice = config.Price{Input: 10, Cached: 1, Output: 100}

// wantEdit checks the result of the three-turn edit that the conformance suite scripts.
func wantEdit(t *testing.T, name string, result agent.Result) {
	t.Helper()
	if result.Text != summary {
		t.Errorf("text = %q", result.Text)
	}
	wantIn(t, result.Tail, "> editing ", "hello.txt", "> running git status --short", summary)
	u, estimated := result.Usage, name == "codex" || name == "gemini"
	if u.InputTokens != 3*modeltest.InputTokens || u.OutputTokens != 3*modeltest.OutputTokens || u.USD <= 0 || u.Unknown || u.Estimated != estimated {
		t.Errorf("usage = %+v", u)
	}
	if want := 3 * (100*10 + 40*1 + 20*100) / 1e6; estimated && math.Abs(u.USD-want) > 1e-9 {
		t.Errorf("cost = %v, want %v", u.USD, want)
	}
}
