package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"zoe/engine/attempt"
	"zoe/engine/sandbox"
)

// maxReconnects is when Zoe gives up on a Codex that would wait for the network for ever.
const maxReconnects = 6

func codex() cli {
	return cli{
		name: "codex", vendor: "OpenAI",
		install:  "npm install -g @openai/codex",
		logIn:    "run `codex login`, or set OPENAI_API_KEY",
		keys:     []string{"CODEX_API_KEY", "OPENAI_API_KEY"},
		gateways: []string{"OPENAI_BASE_URL"},
		home:     ".codex", homeVariable: "CODEX_HOME",
		login:   attempt.Login{Name: "auth.json", Tokens: []string{"OPENAI_API_KEY", "id_token", "access_token", "refresh_token", "last_refresh"}},
		prepare: prepareCodex, read: readCodex,
	}
}

func prepareCodex(c *call) error {
	own := ownSettings(c.profile.statePath("config.toml"), toml.Unmarshal, "model", "model_provider", "model_providers")
	c.model = cmp.Or(c.model, dig[string](own, "model"))
	// Codex's built-in provider reads only its own variable.
	c.setIf(c.env["OPENAI_API_KEY"] != "" && c.env["CODEX_API_KEY"] == "", "CODEX_API_KEY", c.env["OPENAI_API_KEY"])
	if key := dig[string](own, "model_providers", dig[string](own, "model_provider"), "env_key"); key != "" {
		sandbox.Pass(c.env, c.profile.cfg.Env, []string{key})
		c.secrets = append(c.secrets, c.env[key])
	}
	mode := "workspace-write"
	if c.confined {
		mode = "danger-full-access"
		settings, err := toml.Marshal(own)
		if err != nil {
			return err
		}
		c.write("config.toml", string(settings))
	} else if c.Workspace.ReadOnly {
		mode = "read-only"
	}
	c.add("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", mode)
	c.addModel()
	settings := []string{
		"approval_policy=never", "model_reasoning_effort=" + c.effort, "check_for_update_on_startup=false", "analytics.enabled=false",
		"features.plugins=false", "features.apps=false", "sandbox_workspace_write.network_access=true",
		// A login shell would reset PATH and lose the toolchains.
		"allow_login_shell=false",
	}
	if gateway := c.env["OPENAI_BASE_URL"]; gateway != "" && own["model_provider"] == nil {
		// The built-in provider would first try a WebSocket, which few gateways take.
		address, _ := json.Marshal(gateway) // A string always encodes.
		settings = append(settings, "model_provider=gateway",
			`model_providers.gateway={name="gateway",wire_api="responses",requires_openai_auth=true,base_url=`+string(address)+"}")
	}
	for _, setting := range settings {
		c.add("-c", setting)
	}
	var schema object
	if json.Unmarshal(c.Schema, &schema) == nil && strict(schema) {
		c.add("--output-schema", c.write("schema.json", string(c.Schema)))
		c.schemaSent = true
	}
	return nil
}

// strict reports whether OpenAI takes a schema: every object must require all its properties and allow no others.
func strict(node any) bool {
	switch n := node.(type) {
	case []any:
		return !slices.ContainsFunc(n, func(item any) bool { return !strict(item) })
	case object:
		if n["type"] == "object" && (n["additionalProperties"] != false || len(dig[[]any](n, "required")) != len(dig[object](n, "properties"))) {
			return false
		}
		for _, child := range n {
			if !strict(child) {
				return false
			}
		}
	}
	return true
}

type codexEvent struct {
	Type, Message string
	Error         struct{ Message string }
	Item          struct {
		Type, Text, Message, Command, Query, Tool string
		Changes                                   []struct{ Path string }
	}
	Usage struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached_input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

func readCodex(t *transcript, line []byte) bool {
	var e codexEvent
	if !decode(line, &e) {
		return false
	}
	switch e.Type {
	case "item.started":
		e.readTool(t)
	case "item.completed":
		switch e.Item.Type {
		case "agent_message":
			t.answer(e.Item.Text)
		case "error":
			t.say(e.Item.Message) // A warning: the turn goes on.
		}
	case "error":
		t.fail(trouble{message: e.Message})
		t.trouble.hopeless = t.trouble.repeats >= maxReconnects && strings.Contains(e.Message, "waiting for network")
	case "turn.failed":
		t.fail(trouble{message: e.Error.Message})
		// It words a refusal as a broken stream, but waiting would not help.
		if strings.Contains(e.Error.Message, "Incomplete response returned") {
			t.trouble.kind = Crash
		}
	case "turn.completed":
		t.count(t.label.Model, tokens{e.Usage.Input, e.Usage.Cached, e.Usage.Output})
		t.finished, t.trouble = true, nil
	default:
		return strings.Contains(e.Type, ".")
	}
	return true
}

func (e *codexEvent) readTool(t *transcript) {
	switch item := e.Item; item.Type {
	case "command_execution":
		command := item.Command
		if shell, script, found := strings.Cut(command, " -c "); found && strings.HasSuffix(shell, "sh") {
			command = strings.Trim(script, `'"`)
		}
		t.use("bash", toolInput{Command: command})
	case "file_change":
		for _, change := range item.Changes {
			t.use("edit", toolInput{Path: change.Path})
		}
	case "mcp_tool_call", "web_search":
		t.use(cmp.Or(item.Tool, item.Type), toolInput{Query: item.Query})
	}
}
