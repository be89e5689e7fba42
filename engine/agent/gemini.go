package agent

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"zoe/engine/attempt"
)

// geminiReadOnly denies every other tool. In its plan and default modes Gemini can talk itself into writing.
const geminiReadOnly = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950
`

func gemini() cli {
	return cli{
		name: "gemini", vendor: "Google",
		install:   "npm install -g @google/gemini-cli",
		logIn:     "run `gemini` and sign in, or set GEMINI_API_KEY",
		keys:      []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		gateways:  []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"},
		variables: []string{"GEMINI_MODEL", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"},
		stateDir:  ".gemini", homeVariable: "GEMINI_CLI_HOME", alwaysPrivate: true,
		login:   attempt.Login{Name: "oauth_creds.json", Tokens: []string{"access_token", "refresh_token", "id_token", "expiry_date"}},
		prepare: prepareGemini, read: readGemini, readStderr: readGeminiLog, explain: explainGemini,
	}
}

func prepareGemini(c *call) error {
	own := ownSettings(c.profile.statePath("settings.json"), json.Unmarshal, "model", "general")
	c.model = cmp.Or(c.model, c.env["GEMINI_MODEL"], dig[string](own, "model", "name"))
	general := object{"enableAutoUpdate": false}
	if attempts := dig[float64](own, "general", "maxAttempts"); attempts > 0 {
		general["maxAttempts"] = attempts
	}
	settings := object{"general": general, "privacy": object{"usageStatisticsEnabled": false}}
	// By default it kills a command that prints nothing for five minutes.
	settings["tools"] = object{"shell": object{"inactivityTimeout": c.profile.cfg.Limits.Check.Seconds()}}
	method := ""
	switch {
	case c.env["GOOGLE_GENAI_USE_VERTEXAI"] == "true":
		method = "vertex-ai"
	case c.profile.subscribed():
		method = "oauth-personal"
		// Only this log tells a login that was refused from one that could not be checked.
		c.env["GEMINI_DEBUG_LOG_FILE"] = "/dev/stderr"
	case c.env["GEMINI_API_KEY"] != "":
		method = "gemini-api-key"
	}
	if method != "" {
		settings["security"] = object{"auth": object{"selectedType": method}}
	}
	// Without the second it starts Node twice.
	c.env["NO_BROWSER"], c.env["GEMINI_CLI_NO_RELAUNCH"] = "true", "true"
	c.add("--output-format", "stream-json", "--skip-trust")
	c.addModel()
	if c.Workspace.ReadOnly {
		c.add("--policy", c.write("read-only.toml", geminiReadOnly), "--approval-mode", "default")
		// Headless, it either trusts its directory, hooks and .env included, or refuses to start.
		c.standAside()
		c.add("--include-directories", c.Workspace.Path)
	} else {
		c.add("--approval-mode", "yolo")
	}
	c.write(".gemini/settings.json", toJSON(settings))
	return nil
}

type geminiEvent struct {
	Type, Role, Content, Status, Severity, Message string
	Tool                                           string `json:"tool_name"`
	Parameters                                     toolInput
	Error                                          struct{ Message string }
	Stats                                          struct {
		Models map[string]struct {
			Total  int64 `json:"total_tokens"`
			Input  int64 `json:"input_tokens"`
			Cached int64
		}
	}
}

func readGemini(t *transcript, line []byte) bool {
	var e geminiEvent
	if !decode(line, &e) || e.Type == "" {
		return false
	}
	// A message comes in pieces, and is whole when anything else follows.
	if e.Type == "message" && e.Role == "assistant" && len(t.pieces) < textSize {
		t.pieces = append(t.pieces, e.Content...)
		return true
	}
	t.answer(string(t.pieces))
	t.pieces = t.pieces[:0]
	switch e.Type {
	case "tool_use":
		t.use(e.Tool, e.Parameters)
	case "error":
		// An empty, blocked or looping answer ends the run, and only this event says why.
		if e.Severity == "error" || strings.HasPrefix(e.Message, "Loop detected") {
			t.fail(trouble{message: e.Message})
		} else {
			t.say(e.Message)
		}
	case "result":
		for model, used := range e.Stats.Models {
			// Thinking is billed as output, and is only in the total.
			t.count(model, tokens{used.Input, used.Cached, used.Total - used.Input})
		}
		if t.finished = true; e.Status != "success" && (e.Error.Message != "" || t.trouble == nil) {
			t.fail(trouble{message: cmp.Or(e.Error.Message, e.Status)})
		}
	}
	return true
}

var geminiLogLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[[\d:.T-]+Z\] \[[A-Z]+\] (.*)`) })

// readGeminiLog hides the debug log, and notes from it that the network kept a login from being checked.
// Gemini goes on to ask for a new login.
func readGeminiLog(t *transcript, line string) bool {
	match := geminiLogLine().FindStringSubmatch(line)
	// An entry may go on over indented lines.
	if t.inDebugLog = match != nil || t.inDebugLog && strings.IndexAny(line, " \t}") == 0; match == nil {
		return t.inDebugLog
	}
	if cause, found := strings.CutPrefix(match[1], "Cached credentials are not valid: "); found {
		if e := (trouble{message: cause}); e.classify() == Overload {
			t.fail(e)
		}
	}
	return true
}

// explainGemini reads the exit status, which is 41 without a login and otherwise an HTTP status modulo 256.
func explainGemini(code int, stderr string) trouble {
	const noLogin = 41
	if code == noLogin {
		message, _, _ := strings.Cut(lastLine(stderr), " in your ")
		return trouble{message: message, kind: BadLogin}
	}
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable} {
		if code == status%256 {
			return trouble{status: status}
		}
	}
	return trouble{}
}
