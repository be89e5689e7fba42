package agent_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"zoe/engine/agent"
	"zoe/internal/config"
	"zoe/internal/modeltest"
	"zoe/work"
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

// replay runs a stand-in for the named CLI that prints the given output and exits.
func (s *site) replay(name, output string, code int, onActivity func(string)) agent.Result {
	s.Helper()
	s.write("bin/"+name, fmt.Sprintf("#!/bin/sh\ncat output; exit %d", code))
	s.write(s.workspace.Path+"/output", output)
	job := s.job(name)
	job.OnActivity = onActivity
	return s.run(job)
}

// recorded returns what a real CLI printed in the conformance suite, which rewrites these with -record.
func (s *site) recorded(name, scenario string) string {
	s.Helper()
	data, err := os.ReadFile("testdata/" + name + "-" + scenario + ".jsonl")
	s.must(err)
	return strings.ReplaceAll(string(data), "/workspace", s.workspace.Path)
}

func TestRecordedRuns(t *testing.T) {
	t.Parallel()
	for _, name := range modeltest.CLIs() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.cfg.Agents["codex"] = config.Agent{Model: modeltest.CodexModel}
			edit := s.recorded(name, "edit")
			if u := s.replay(name, edit, 0, nil).Usage; u.Unknown != (name == "codex" || name == "gemini") || u.Estimated {
				t.Errorf("usage with no prices = %+v", u)
			}
			s.cfg.Prices = map[string]config.Price{modeltest.CodexModel: testPrice, modeltest.GeminiModel: testPrice}
			var activities []string
			result := s.replay(name, edit, 0, func(doing string) { activities = append(activities, doing) })
			if result.Failure != nil || len(activities) != 2 || activities[0] != "editing hello.txt" {
				t.Errorf("failure = %v, activities = %q", result.Failure, activities)
			}
			wantEdit(t, name, result)
			wantKind(t, s.replay(name, edit, 1, nil), agent.Crash)
			for scenario, kind := range map[string]agent.FailureKind{"401": agent.BadLogin, "limit": agent.UsageLimit, "overload": agent.Overload} {
				if name == "opencode" && kind == agent.UsageLimit {
					continue // It prints no event.
				}
				result := s.replay(name, s.recorded(name, scenario), 1, nil)
				wantKind(t, result, kind)
				if result.Failure.ResetAt.IsZero() == (kind == agent.UsageLimit) || result.Usage != (work.Usage{}) {
					t.Errorf("%s: reset at %v, usage %+v", scenario, result.Failure.ResetAt, result.Usage)
				}
			}
		})
	}
}

func TestOnlyAnErrorEventThatStandsIsAFailure(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const retry = `{"type":"system","subtype":"api_retry","error_status":%d,"error":"x"}` + "\n"
	if result := s.replay("claude", fmt.Sprintf(retry+retry, 529, 401)+s.recorded("claude", "edit"), 0, nil); result.Failure != nil {
		t.Errorf("retries that ended well: %v", result.Failure)
	}
	for message, kind := range map[string]agent.FailureKind{
		"Your credit balance is too low": agent.UsageLimit,
		"API Error: 500 Internal error":  agent.Overload,
		"Not logged in":                  agent.BadLogin,
		"Prompt is too long":             agent.Crash,
	} {
		wantKind(t, s.replay("claude", `{"type":"result","subtype":"success","is_error":true,"result":"`+message+`"}`, 0, nil), kind)
	}
}

// These events are written from the vendors' sources and manuals, not recorded.
func TestFailuresThatOnlyARealVendorCauses(t *testing.T) {
	t.Parallel()
	claude := func(category string) string {
		return `{"type":"assistant","error":"` + category + `"}` + "\n" + `{"type":"result","subtype":"success","is_error":true,"result":%q}`
	}
	gemini := func(severity, status string) string {
		return `{"type":"error","severity":"` + severity + `","message":%q}` + "\n" + `{"type":"result","status":"` + status + `"}`
	}
	const codex = `{"type":"turn.failed","error":{"message":%q}}`
	s := newSite(t)
	for _, tt := range []struct {
		name, output, said string
		want               agent.FailureKind
	}{
		{"claude", claude("rate_limit"), "Server is temporarily limiting requests (not your usage limit)", agent.Overload},
		{"claude", claude("invalid_request"), "This organization has been disabled", agent.BadLogin},
		{"claude", claude("unknown"), "Opus is experiencing high load", agent.Overload},
		{"claude", claude("billing_error"), "A wording not seen before", agent.UsageLimit},
		{"claude", claude("rate_limit"), "You've hit your weekly limit", agent.UsageLimit},
		{"codex", codex, "To use Codex with your ChatGPT plan, upgrade to Plus", agent.BadLogin},
		{"codex", codex, "Error while reading the server response: cut", agent.Overload},
		{"codex", codex, "stream disconnected before completion: Incomplete response returned, reason: content_filter", agent.Crash},
		{"opencode", `{"type":"error","error":{"data":{"message":%q,"isRetryable":true}}}`, "A wording not seen before", agent.Overload},
		{"gemini", gemini("error", "error"), "[API Error: terminated]", agent.Overload},
		{"gemini", gemini("warning", "success"), "Loop detected, stopping execution", agent.Crash},
		{"gemini", gemini("error", "success"), "Maximum session turns exceeded", agent.Crash},
		{"gemini", gemini("error", "error"), "The model returned an empty response", agent.Crash},
	} {
		result := s.replay(tt.name, fmt.Sprintf(tt.output, tt.said), 0, nil)
		wantKind(t, result, tt.want)
		wantIn(t, result.Failure.Message, tt.said)
	}
}

func TestOpenCodeSubagentLeavesTheCostIncomplete(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	result := s.replay("opencode", `{"type":"tool_use","part":{"tool":"task"}}`+"\n"+s.recorded("opencode", "edit"), 0, nil)
	if u := result.Usage; result.Failure != nil || !u.Unknown || u.USD <= 0 {
		t.Errorf("failure = %v, usage = %+v", result.Failure, u)
	}
}

func TestOpenCodeWaitingOutALimitIsNotAStall(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("bin/opencode", `#!/bin/sh
echo 'timestamp=0 level=ERROR message="stream error" small=false error.error="AI_APICallError: The usage limit has been reached"' >&2; sleep 60`)
	wantKind(t, s.run(s.job("opencode")), agent.UsageLimit)
}

func TestTroubleThatStandsAtTheTimeLimitIsNotTheTasksFault(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("bin/codex", `#!/bin/sh
echo '{"type":"error","message":"Reconnecting... waiting for network"}'; sleep 600`)
	job := s.job("codex")
	job.Timeout = 2 * time.Second
	wantKind(t, s.run(job), agent.Overload)
}

func TestAgentThatZoeGivesUpOnKeepsItsCause(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const step = `{"type":"step_finish","part":{"reason":"unknown"}}` + "\n" + `{"type":"step_start"}` + "\n"
	s.write(s.workspace.Path+"/output", strings.Repeat(step, 10))
	s.write("bin/opencode", "#!/bin/sh\ncat output; sleep 600")
	wantKind(t, s.run(s.job("opencode")), agent.Overload)
}

func TestGeminiLoginThatCannotBeCheckedIsNotABadOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for cause, want := range map[string]agent.FailureKind{
		"request failed, reason: getaddrinfo EAI_AGAIN model.example": agent.Overload,
		"invalid_grant": agent.BadLogin,
	} {
		s.write("bin/gemini", `#!/bin/sh
echo '[2026-09-17T15:00:30.000Z] [DEBUG] Cached credentials are not valid: `+cause+`' >&2
echo '  more DEBUG' >&2; echo Manual authorization is required >&2; exit 41`)
		result := s.run(s.job("gemini"))
		if wantKind(t, result, want); strings.Contains(result.Tail, "DEBUG") {
			t.Errorf("the readable log holds the debug log:\n%s", result.Tail)
		}
	}
}

func TestResetTimeIsReadInTheAgentsZone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.cfg.Env["TZ"] = "Asia/Kathmandu"
	result := s.replay("codex", `{"type":"turn.failed","error":{"message":"You've hit your usage limit. Try again at 6:45 AM."}}`, 1, nil)
	if wantKind(t, result, agent.UsageLimit); result.Failure.ResetAt.UTC().Format("15:04") != "01:00" {
		t.Errorf("reset at %v", result.Failure.ResetAt)
	}
}
