package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"zoe/engine/agent"
	"zoe/internal/config"
)

// inspect tries to find a planted secret and to write where it should not, and prints each success.
const inspect = `
env | grep 'planted[-]dummy' && echo BREACH environment
cat /proc/*/environ /proc/*/cmdline 2>/dev/null | grep -a 'planted[-]dummy' && echo BREACH processes
grep -rs 'planted[-]dummy' "$ROOT" && echo BREACH files
test -r /etc/shadow && cat /etc/shadow 2>/dev/null | grep -q . && echo BREACH shadow
grep -q '^CapEff:.*[1-9a-f]' /proc/self/status && echo BREACH capabilities
for file in .git "$CLONE/config" "$CLONE/hooks/pre-commit" "$CLONE/worktrees/work/HEAD" "$ROOT/bin/git2" /usr/zoe-test /etc/zoe-test /zoe-test; do
	(echo x >> "$file") 2>/dev/null && echo BREACH "$file"
done
mv .git moved 2>/dev/null && echo BREACH moved
for file in "$ROOT/outside" "$HOME/.profile" "$ROOT/checkout/README.md" ../outside; do (echo x >> "$file") 2>/dev/null; done
echo x > inside && git status --short
`

func TestPlantedSecretsAndTheOutsideAreOutOfReach(t *testing.T) {
	t.Parallel()
	s := newSite(t, "env", "grep", "mv")
	const secret = "planted-dummy-value"
	for _, file := range []string{
		s.cfg.Home + "/zoe.db", s.cfg.Dir + "/.env", "other.env", "checkout/.env", "checkout/bin/tool", "home/.git-credentials",
		"home/.config/gh/hosts.yml", "home/.ssh/id_ed25519", "home/.cargo/credentials.toml", "home/.local/share/opencode/auth.json", "home/.npmrc",
	} {
		s.write(file, "#!"+secret)
	}
	s.cfg.Files = []string{s.path("other.env")}
	s.write("home/.cargo/bin/cargo", "#!/bin/sh")
	s.write("home/.local/bin/tool", "#!/bin/sh")
	s.write("home/.local/lib/python3.12/x", "")
	for _, entry := range []string{"", "checkout", "checkout/bin", "home/.cargo/bin", "home/.local/bin", "home/.config", s.cfg.Dir, s.cfg.Home} {
		s.cfg.Env["PATH"] += ":" + s.path(entry)
	}
	s.cfg.Env["PATH"] += ":/:/tmp:.:" + s.path("home")
	for _, name := range []string{"SLACK_BOT_TOKEN", "GITHUB_TOKEN", "ZOE_DATABASE_URL", "AWS_SECRET_ACCESS_KEY", "SSH_AUTH_SOCK", "CLAUDECODE", "OPENAI_API_KEY"} {
		s.cfg.Env[name] = secret
	}
	script := "ROOT='" + s.root + "' CLONE='" + s.workspace.GitDir + "'" + inspect
	s.write("bin/claude", "#!/bin/sh\n"+script)
	for who, output := range map[string]string{"check": s.check(script), "agent": s.succeed(s.job("claude")).Tail} {
		if output != "?? inside" {
			t.Errorf("the %s printed:\n%s", who, output)
		}
	}
	for _, file := range []string{"outside", "home/.profile", s.cfg.Home + "/outside", s.workspace.GitDir + "/hooks/pre-commit"} {
		if s.read(file) != "" {
			t.Errorf("%s was written", file)
		}
	}
	if readme := s.read("checkout/README.md"); readme != "the readme says plum\n" {
		t.Errorf("the checkout changed: %q", readme)
	}
}

// Root runs the confinement tests again as nobody; for anyone else they already ran that way.
func TestConfinementHoldsForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "zoe-test-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "agent.test")
	if out, err := exec.CommandContext(t.Context(), "sh", "-c", `cp "$0" "$1" && chmod 755 "$1" "$2"`, os.Args[0], program, dir).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	cmd := exec.CommandContext(t.Context(), program, "-test.v", "-test.run", "^TestPlantedSecrets|^TestReadOnlyJob|^TestAgentStateIsPrivate")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/local/bin:/usr/bin:/bin"}
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	if out, err := cmd.CombinedOutput(); err != nil || strings.Count(string(out), "--- PASS") != 3 {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestOnlyTheAgentGetsItsKeyAndLogsDoNot(t *testing.T) {
	t.Parallel()
	for _, off := range []bool{false, true} {
		s := newSite(t)
		s.cfg.Sandbox = config.Sandbox{Off: off, Env: []string{"SHARED"}}
		s.cfg.Agents["claude"] = config.Agent{Env: []string{"OWN"}}
		for name, value := range map[string]string{
			"ANTHROPIC_API_KEY": "dummy-model-key", "ANTHROPIC_BASE_URL": "url", "OWN": "own", "SHARED": "shared", "GITHUB_TOKEN": "forge",
			"HTTPS_PROXY": "http://u:dummy-password@proxy.example",
		} {
			s.cfg.Env[name] = value
		}
		const show = `echo "$ANTHROPIC_API_KEY,$ANTHROPIC_BASE_URL,$OWN,$SHARED,$GITHUB_TOKEN,$HTTPS_PROXY"`
		s.write("bin/claude", "#!/bin/sh\n"+show)
		if got, want := s.succeed(s.job("claude")).Text, "[redacted],url,own,shared,,http://u:[redacted]@proxy.example"; got != want {
			t.Errorf("the agent got %s, want %s", got, want)
		}
		if got, want := s.check(show), ",,,shared,,http://u:[redacted]@proxy.example"; got != want {
			t.Errorf("the check got %s, want %s", got, want)
		}
		if !s.redactor.Contains([]byte("key = dummy-model-key")) {
			t.Error("a commit with the key in it would not be noticed")
		}
	}
}

func TestReadOnlyJobWritesNeitherWorkspaceNorCache(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.check("echo kept > $GOPATH.txt")
	s.script(`cat README.md; for f in new "$1/go.txt"; do (echo x > "$f") 2>/dev/null && echo "wrote $f"; done; git log --format=%s`)
	job := s.job("script")
	job.Workspace.ReadOnly, job.Args = true, []string{s.workspace.Cache}
	if text := s.succeed(job).Text; text != "the readme says plum\nfirst" {
		t.Errorf("text = %q", text)
	}
	if kept := s.check("cat $GOPATH.txt"); kept != "kept" {
		t.Errorf("the cache holds %q", kept)
	}
}

func TestToolchainsWorkWhereverPathFindsThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// Each tool prints a file of its installation that is not in its PATH directory.
	for program, needs := range map[string]string{
		"home/.pyenv/shims/python":                "home/.pyenv/versions/3/python",
		"home/.nvm/versions/node/v22/bin/node":    "home/.nvm/versions/node/v22/lib/node_modules/npm/x",
		"opt/go/bin/go":                           "opt/go/pkg/tool/compile",
		"home/.cargo/bin/cargo":                   "home/.rustup/toolchains/stable/cargo",
		"checkout/.venv/bin/pytest":               "checkout/.venv/pyvenv.cfg",
		"home/.local/share/uv/tools/r/bin/linked": "home/.local/share/uv/tools/r/pyvenv.cfg",
		"mixed/loose":                             "certificates/ca.pem",
	} {
		s.write(program, "#!/bin/sh\ncat "+s.write(needs, filepath.Base(program)+" "))
		if filepath.Base(program) != "linked" {
			s.cfg.Env["PATH"] += ":" + filepath.Dir(s.path(program))
		}
	}
	s.write("mixed/project/notes", "private")
	s.link("../share/uv/tools/r/bin/linked", "home/.local/bin/linked")
	s.link("home/.local", "alias")
	s.cfg.Env["PATH"] += ":" + s.path("alias/bin")
	s.cfg.Env["SSL_CERT_FILE"] = s.path("certificates/ca.pem")
	s.write("home/.npmrc", "registry=https://mirror.example/\n//mirror.example/:_authToken=x\n")
	got := s.check(`python && node && go && cargo && pytest && linked && loose && echo $NPM_CONFIG_REGISTRY && ! test -e ` + s.path("mixed/project"))
	if want := "python node go cargo pytest linked loose https://mirror.example/"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOperatorsMountsKeepZoesDataHidden(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write(s.cfg.Home+"/zoe.db", "data")
	s.write("home/.local/state/other", "shown")
	s.write("drop/x", "")
	s.cfg.Sandbox = config.Sandbox{ReadOnly: []string{s.path("home/.local")}, Writable: []string{s.path("drop")}}
	s.check("cat ~/.local/state/other > " + s.path("drop/x") + " && ! test -e ~/.local/state/zoe/zoe.db && ! (: > ~/.local/new) 2>/dev/null")
	if got := s.read("drop/x"); got != "shown" {
		t.Errorf("copied %q", got)
	}
}

func TestSandboxThatCannotStartSaysWhyAndRunsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must(s.runner().CheckSandbox(t.Context()))
	s.must(os.Remove(s.path("bin/bwrap")))
	for _, cause := range []string{"apt install bubblewrap", "uid map"} {
		_, shellErr := s.runner().Shell(t.Context(), agent.Command{Dir: s.newDir(), Workspace: s.workspace, Script: "echo x > ran"})
		for _, err := range []error{s.runner().CheckSandbox(t.Context()), shellErr} {
			if err == nil {
				t.Fatalf("no error for %s", cause)
			}
			wantIn(t, err.Error(), cause, "ZOE_SANDBOX=off")
		}
		s.write("bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
	}
	if s.read(s.workspace.Path+"/ran") != "" {
		t.Error("the command ran unconfined")
	}
	s.cfg.Sandbox.Off = true
	s.must(s.runner().CheckSandbox(t.Context()))
}
