package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"

	"zoe/engine/attempt"
)

// maxDropped is when Zoe gives up on an OpenCode that asks again without pause or end.
const maxDropped = 5

func opencode() cli {
	return cli{
		name: "opencode", vendor: "the model provider set in OpenCode", reportsCost: true,
		install:   "npm install -g opencode-ai",
		logIn:     "run `opencode auth login`, or set your provider's key, such as ANTHROPIC_API_KEY",
		keys:      []string{"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_API_KEY"},
		gateways:  []string{"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"},
		variables: []string{"OPENCODE_CONFIG_CONTENT", "OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS", "npm_config_offline"},
		home:      ".local/share", stateDir: "opencode", homeVariable: "XDG_DATA_HOME",
		login:   attempt.Login{Name: "auth.json", Tokens: []string{"key", "access", "refresh", "expires"}},
		prepare: prepareOpenCode, read: readOpenCode, readStderr: readOpenCodeLog, explain: explainOpenCode,
	}
}

func prepareOpenCode(c *call) error {
	env := c.profile.cfg.Env
	own := object{}
	if c.confined {
		file := filepath.Join(cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config")), "opencode", "opencode.json")
		own = ownSettings(file, json.Unmarshal, "model", "small_model", "provider", "enabled_providers", "disabled_providers")
		// The repository's cache would let one run leave code for the next to load.
		c.env["XDG_CACHE_HOME"] = filepath.Join(c.env["HOME"], ".cache")
	}
	// Its snapshots are a second git repository of the workspace, which Zoe has no use for.
	own["share"], own["snapshot"] = "disabled", false
	c.env["OPENCODE_CONFIG"] = c.write("opencode.json", toJSON(own))
	c.env["OPENCODE_DISABLE_AUTOUPDATE"], c.env["OPENCODE_DISABLE_LSP_DOWNLOAD"] = "1", "1"
	// Claude Code takes this address without the version, and OpenCode with it.
	if gateway := strings.TrimSuffix(c.env["ANTHROPIC_BASE_URL"], "/"); gateway != "" {
		c.env["ANTHROPIC_BASE_URL"] = strings.TrimSuffix(gateway, "/v1") + "/v1"
	}
	c.add("run", "--format", "json", "--title", "zoe", "--variant", c.effort, "--print-logs", "--log-level", "ERROR")
	c.addModel()
	if c.Workspace.ReadOnly {
		// Its plan agent can still run commands.
		c.env["OPENCODE_PERMISSION"] = toJSON(object{
			"*": "deny", "read": "allow", "grep": "allow", "glob": "allow", "external_directory": object{c.Workspace.Path + "/*": "allow"},
		})
		c.env["OPENCODE_DISABLE_PROJECT_CONFIG"], c.env["OPENCODE_DISABLE_CLAUDE_CODE"] = "1", "1"
		// Those settings and this flag still leave it loading code from the .opencode of its directory.
		c.add("--pure")
		c.standAside()
	} else {
		c.add("--auto")
	}
	return nil
}

type openCodeEvent struct {
	Type string
	Part struct {
		Text, Tool, Reason string
		State              struct{ Input toolInput }
		Cost               float64
		Tokens             struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message     string
			StatusCode  int
			IsRetryable bool
		}
	}
}

func readOpenCode(t *transcript, line []byte) bool {
	var e openCodeEvent
	if !decode(line, &e) || e.Type == "" {
		return false
	}
	switch part := e.Part; e.Type {
	case "step_start":
		t.trouble = nil
	case "text":
		t.answer(part.Text)
	case "tool_use":
		t.use(part.Tool, part.State.Input)
		t.dropped = 0
		// A subagent has a session of its own, whose steps are not printed.
		t.uncounted = t.uncounted || part.Tool == "task"
	case "step_finish":
		used := part.Tokens
		t.count(t.label.Model, tokens{used.Input + used.Cache.Read + used.Cache.Write, used.Cache.Read, used.Output + used.Reasoning})
		t.usd += part.Cost
		// It reports zero for a model whose price it does not know, and has no total to make up for dropped steps.
		t.costed, t.finished = t.usd > 0, part.Reason != "tool-calls" && !t.gap
		switch part.Reason {
		case "length":
			t.fail(trouble{message: "its reply was cut off at the model's output limit", kind: Crash})
		case "unknown":
			if t.dropped++; t.dropped >= maxDropped {
				t.fail(trouble{message: "the stream of its reply keeps ending early", kind: Overload, hopeless: true})
			}
		}
	case "error":
		failure := trouble{message: cmp.Or(e.Error.Data.Message, e.Error.Name), status: e.Error.Data.StatusCode}
		if e.Error.Name == "ProviderAuthError" {
			failure.kind = BadLogin
		} else if e.Error.Data.IsRetryable {
			failure.otherwise = Overload
		}
		t.fail(failure)
	}
	return true
}

// readOpenCodeLog notes a refused request. OpenCode prints no event while it waits to retry one,
// which after a usage limit is hours.
func readOpenCodeLog(t *transcript, line string) bool {
	if logField(line, "message") != "stream error" || !strings.Contains(line, " small=false ") || t.trouble != nil && !t.trouble.retried {
		return false
	}
	message := strings.TrimPrefix(logField(line, "error.error"), "AI_APICallError: ")
	t.trouble = &trouble{message: message, retried: true, hopeless: namesLimit(message)}
	return false
}

// explainOpenCode finds the cause behind "Unexpected server error". A provider without a login has no models.
func explainOpenCode(code int, stderr string) trouble {
	for line := range strings.Lines(stderr) {
		if cause := logField(line, "error"); code != 0 && strings.HasPrefix(cause, "Provider") {
			return trouble{message: cause, kind: BadLogin}
		}
	}
	return trouble{}
}

// logField returns a quoted value from one of OpenCode's own error lines, or "".
func logField(line, key string) string {
	_, rest, _ := strings.Cut(line, " "+key+"=")
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil || !strings.HasPrefix(line, "timestamp=") {
		return ""
	}
	value, _ := strconv.Unquote(quoted)
	return value
}
