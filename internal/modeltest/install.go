package modeltest

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Key is the made-up API key of every CLI.
const Key = "made-up-model-key"

// The models that Install makes the defaults. The others choose their own.
const (
	CodexModel  = "gpt-5.5"
	GeminiModel = "gemini-2.5-pro"
)

// CLIs names the pinned agent CLIs.
func CLIs() []string { return []string{"claude", "codex", "gemini", "opencode"} }

// Install sets up one pinned CLI as a user would have it, but talking to s and with few retries. It links
// the program, and what that needs, into the PATH directory bin, writes its settings under home, and
// returns the variables to add to Zoe's environment. Both directories must be the test's own.
func (s *Server) Install(t testing.TB, name, home, bin string) map[string]string {
	t.Helper()
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	var program, file, settings string
	var env map[string]string
	switch name {
	case "claude":
		program = "@anthropic-ai/claude-code-" + platform + "/claude"
		env = map[string]string{"ANTHROPIC_BASE_URL": s.URL, "ANTHROPIC_API_KEY": Key, "CLAUDE_CODE_MAX_RETRIES": "2"}
	case "codex":
		program, file = ".bin/codex", ".codex/config.toml"
		settings = `model = "` + CodexModel + `"
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "` + s.URL + `/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`
		env = map[string]string{"CODEX_API_KEY": Key}
	case "gemini":
		program, file = ".bin/gemini", ".gemini/settings.json"
		settings = encode(object{"model": object{"name": GeminiModel}, "general": object{"maxAttempts": 1}})
		env = map[string]string{"GOOGLE_GEMINI_BASE_URL": s.URL, "GEMINI_API_KEY": Key}
	case "opencode":
		program, file = "opencode-"+platform+"/bin/opencode", ".config/opencode/opencode.json"
		settings = encode(object{"enabled_providers": []string{"anthropic"}})
		env = map[string]string{
			"ANTHROPIC_BASE_URL": s.URL, "ANTHROPIC_API_KEY": Key,
			"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1", "npm_config_offline": "true",
		}
	default:
		t.Fatalf("no pinned CLI is called %q", name)
	}
	_, source, _, _ := runtime.Caller(0)
	links := map[string]string{name: filepath.Join(filepath.Dir(source), "..", "..", "tools", "npm", "node_modules", program)}
	if _, err := os.Stat(links[name]); err != nil {
		t.Fatalf("%v: make test-real installs the pinned CLIs", err)
	}
	errs := []error{os.MkdirAll(bin, 0o755)}
	for _, tool := range []string{"node", "bash", "sh", "env", "git", "cat", "sleep", "bwrap"} {
		path, err := exec.LookPath(tool)
		links[tool], errs = path, append(errs, err)
	}
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(bin, link)); !errors.Is(err, fs.ErrExist) {
			errs = append(errs, err)
		}
	}
	if file != "" {
		file = filepath.Join(home, file)
		errs = append(errs, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(settings), 0o600))
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return env
}
