package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zoe/engine/attempt"
)

func claude() cli {
	return cli{
		name: "claude", vendor: "Anthropic", reportsCost: true,
		install:  "npm install -g @anthropic-ai/claude-code",
		logIn:    "run `claude` and type /login, or set ANTHROPIC_API_KEY",
		keys:     []string{"CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"},
		gateways: []string{"ANTHROPIC_BASE_URL"},
		variables: []string{
			"ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL",
			"ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_MAX_RETRIES", "API_TIMEOUT_MS",
		},
		home: ".claude", homeVariable: "CLAUDE_CONFIG_DIR",
		login:   attempt.Login{Name: ".credentials.json", Sections: []string{"claudeAiOauth"}, Tokens: []string{"accessToken", "refreshToken", "expiresAt", "refreshTokenExpiresAt"}},
		prepare: prepareClaude, read: readClaude, message: claudeMessage,
	}
}

func prepareClaude(c *call) error {
	c.add("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence", "--effort", c.effort)
	c.addModel()
	c.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"], c.env["DISABLE_AUTOUPDATER"] = "1", "1"
	// It would wait for these after its final message, and then replace that message with a remark on them.
	c.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
	c.env["BASH_MAX_TIMEOUT_MS"] = fmt.Sprint(c.profile.cfg.Limits.Check.Milliseconds())
	// A subscription's token comes before a key, as a login file does.
	if c.env["CLAUDE_CODE_OAUTH_TOKEN"] != "" && !slices.Contains(c.profile.Env, "ANTHROPIC_API_KEY") {
		delete(c.env, "ANTHROPIC_API_KEY")
	}
	if c.confined {
		c.write("settings.json", toJSON(ownSettings(c.profile.statePath("settings.json"), json.Unmarshal, "model")))
	}
	if c.Workspace.ReadOnly {
		// Plan mode would end with an error. The last two flags keep out the repository's hooks and MCP servers.
		c.add("--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config", "--setting-sources", "user")
	} else {
		// bypassPermissions is refused to root.
		c.add("--allowedTools", "Bash,WebFetch,WebSearch", "--permission-mode", "acceptEdits", "--permission-prompts", "none")
		if !c.confined {
			c.add("--settings", `{"sandbox":{"enabled":true}}`)
		}
	}
	// A wrapper or a stand-in may read its input to the end before it starts, and would wait for ever
	// on one that is kept open for steering.
	program, _ := filepath.EvalSymlinks(c.argv[0])
	genuine := strings.Contains(program, "/claude-code") || strings.Contains(program, "/claude/versions/")
	if genuine && !c.Workspace.ReadOnly {
		c.add("--input-format", "stream-json")
		c.spec.InputUntil = "result"
	}
	if len(c.Schema) > 0 {
		var schema object
		if err := json.Unmarshal(c.Schema, &schema); err != nil {
			return err
		}
		delete(schema, "$schema")
		c.add("--json-schema", toJSON(schema))
		c.schemaSent = genuine
	}
	return nil
}

func claudeMessage(text string) string {
	return toJSON(object{"type": "user", "message": object{"role": "user", "content": text}}) + "\n"
}

type claudeEvent struct {
	Type, Subtype string
	// Parent is set on a subagent's messages.
	Parent  string `json:"parent_tool_use_id"`
	Message struct {
		ID, Model string
		Usage     claudeUsage
		Content   []struct {
			Type, Text, Name string
			Input            toolInput
		}
	}
	Error       string
	RetryStatus int `json:"error_status"`
	RateLimit   struct {
		Status   string
		ResetsAt int64
		Overage  bool `json:"isUsingOverage"`
	} `json:"rate_limit_info"`

	Result     string
	Structured json.RawMessage `json:"structured_output"`
	IsError    bool            `json:"is_error"`
	Errors     []string
	Status     int      `json:"api_error_status"`
	Cost       *float64 `json:"total_cost_usd"`
	Usage      claudeUsage
	ModelUsage map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 }
}

type claudeUsage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (u claudeUsage) tokens() tokens {
	return tokens{u.Input + u.CacheRead + u.CacheWrite, u.CacheRead, u.Output}
}

func readClaude(t *transcript, line []byte) bool {
	var e claudeEvent
	if !decode(line, &e) {
		return false
	}
	switch e.Type {
	case "assistant":
		e.readMessage(t)
	case "system":
		if e.Subtype == "api_retry" {
			t.fail(trouble{message: fmt.Sprintf("status %d, %s", e.RetryStatus, e.Error), kind: Overload})
			// It retries a refused key for three minutes. One refusal may only be a token due for refreshing.
			if e.RetryStatus == http.StatusUnauthorized {
				t.trouble.kind, t.trouble.hopeless = BadLogin, t.trouble.repeats > 0
			}
		}
	case "rate_limit_event":
		t.limitEnds = time.Time{}
		if e.RateLimit.Status == "rejected" && !e.RateLimit.Overage && e.RateLimit.ResetsAt > 0 {
			t.limitEnds = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "result":
		e.readResult(t)
	default:
		return e.Type != "" && strings.Contains(string(line), `"session_id"`)
	}
	return true
}

func (e *claudeEvent) readMessage(t *transcript) {
	t.verdict = map[string]FailureKind{
		"authentication_failed": BadLogin, "billing_error": UsageLimit, "rate_limit": Overload, "server_error": Overload,
	}[e.Error]
	if e.Error != "" {
		return // The result repeats it.
	}
	// These stand in for the result's totals if the run is cut short. Each block repeats its message's usage.
	if e.Message.ID != t.lastMessage {
		t.lastMessage = e.Message.ID
		t.count(e.Message.Model, e.Message.Usage.tokens())
	}
	for _, block := range e.Message.Content {
		if block.Type == "tool_use" {
			t.use(block.Name, block.Input)
		} else if e.Parent == "" {
			t.answer(block.Text)
		}
	}
}

// readResult replaces the totals: when steering starts a second turn, its result covers both.
func (e *claudeEvent) readResult(t *transcript) {
	t.tokens = map[string]tokens{}
	for model, u := range e.ModelUsage {
		t.count(model, claudeUsage{u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens}.tokens())
	}
	if len(e.ModelUsage) == 0 {
		t.count("", e.Usage.tokens())
	}
	if t.costed = e.Cost != nil; t.costed {
		t.usd = *e.Cost
	}
	t.finished = t.costed || e.Usage != claudeUsage{}
	switch {
	case e.IsError:
		failure := trouble{message: cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype), status: e.Status, otherwise: t.verdict}
		if !t.limitEnds.IsZero() {
			failure.kind, failure.resetAt = UsageLimit, t.limitEnds
		} else if len(e.Errors) > 0 && e.Status == 0 && e.Subtype != "error_during_execution" {
			failure.kind = Crash // These quote the model's refused answers, which may say anything.
		}
		t.fail(failure)
	case len(e.Structured) > 0 && string(e.Structured) != "null":
		t.answer(string(e.Structured))
	default:
		if t.trouble = nil; e.Result != t.text {
			t.answer(e.Result)
		}
	}
}
