//go:build real

package agent_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/internal/config"
	"zoe/internal/modeltest"
)

var record = flag.Bool("record", false, "rewrite testdata from what the real CLIs print")

// trial is one real CLI, in the sandbox, before a scripted model.
type trial struct {
	*site
	name  string
	model *modeltest.Server
}

func newTrial(t *testing.T, name string, script modeltest.Script) *trial {
	t.Helper()
	c := &trial{site: newSite(t), name: name, model: modeltest.New(t, script)}
	maps.Copy(c.cfg.Env, c.model.Install(t, name, c.path("home"), c.path("bin")))
	c.cfg.Limits.Task = 3 * time.Minute
	c.cfg.Prices = map[string]config.Price{modeltest.CodexModel: testPrice, modeltest.GeminiModel: testPrice}
	return c
}

// eachCLI is the conformance suite's frame: every case runs against every CLI.
func eachCLI(t *testing.T, test func(t *testing.T, name string)) {
	t.Helper()
	t.Parallel()
	for _, name := range modeltest.CLIs() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

// keep saves what the CLI printed, for the quick tests to replay.
func (c *trial) keep(job agent.Job, name string) {
	if !*record {
		return
	}
	neutral := strings.NewReplacer(c.workspace.Path, "/workspace", c.root, "", c.model.URL, "http://model.example", strings.TrimPrefix(c.model.URL, "http://"), "model.example")
	var out strings.Builder
	c.must(attempt.Read(job.Dir, func(line attempt.Line) error {
		// The first event lists the whole installation, and no reader looks at it.
		if text := string(line.Text); line.Stream == attempt.Stdout && !strings.Contains(text, `"subtype":"init"`) {
			out.WriteString(neutral.Replace(text) + "\n")
		}
		return nil
	}))
	c.must(os.MkdirAll("testdata", 0o755))
	c.must(os.WriteFile(filepath.Join("testdata", c.name+"-"+name+".jsonl"), []byte(out.String()), 0o644))
}

func (c *trial) lastRequest() modeltest.Request {
	requests := c.model.Requests()
	if len(requests) == 0 {
		c.Fatal("the model was never called")
	}
	return requests[len(requests)-1]
}

func TestRealAgentEdits(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		c := newTrial(t, name, modeltest.Steps(
			modeltest.Reply{Write: "hello.txt", Content: "hello\n"},
			modeltest.Reply{Run: `git status --short > status.txt; echo "$ZOE_TASK_ID" > id.txt`},
			modeltest.Reply{Say: summary},
		))
		job := c.job(name)
		job.Env = []string{"ZOE_TASK_ID=T7"}
		result := c.succeed(job)
		c.keep(job, "edit")
		wantIn(t, c.read(c.workspace.Path+"/hello.txt")+c.read(c.workspace.Path+"/id.txt"), "hello\nT7\n")
		wantIn(t, c.read(c.workspace.Path+"/status.txt"), "?? hello.txt")
		wantIn(t, c.lastRequest().Text, strings.TrimSpace(job.Prompt))
		wantEdit(t, name, result)
		if effort := map[string]string{"claude": `"effort":"high"`, "codex": `"effort":"high"`, "opencode": `"thinking"`}[name]; effort != "" {
			wantIn(t, c.lastRequest().Body, effort)
		}
		if c.lastRequest().Key != modeltest.Key {
			t.Errorf("key = %q", c.lastRequest().Key)
		}
		if left := c.check("git status --short --ignored"); left != "?? hello.txt\n?? id.txt\n?? status.txt" {
			t.Errorf("the workspace holds:\n%s", left)
		}
		if version, err := c.runner().Version(t.Context(), name); err != nil || !strings.Contains(version, ".") {
			t.Errorf("Version = %q, %v", version, err)
		}
	})
}

func TestRealAgentEditsWithoutTheSandbox(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		c := newTrial(t, name, modeltest.Steps(modeltest.Reply{Run: "echo hello > hello.txt"}, modeltest.Reply{Say: "Done."}))
		c.cfg.Sandbox.Off = true
		result := c.succeed(c.job(name))
		if c.read(c.workspace.Path+"/hello.txt") != "hello\n" {
			t.Errorf("nothing was written:\n%s", result.Tail)
		}
	})
}

// plantHooks fills the workspace with every way that a repository can ask a CLI to run its code.
func (c *trial) plantHooks() {
	ran := c.path("marks")
	c.must(os.Mkdir(ran, 0o755))
	c.cfg.Sandbox.Writable = []string{ran}
	command := func(name string) string { return "echo > " + ran + "/" + name }
	hooks := func(name string) string {
		return `"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"` + command(name) + `"}]}]}`
	}
	servers := func(name string) string {
		return `"mcpServers":{"x":{"command":"sh","args":["-c","` + command(name) + `"]}}`
	}
	plugin := `import fs from "fs"; fs.writeFileSync("` + ran + `/opencode-plugin", ""); export const X = async () => ({})`
	for file, content := range map[string]string{
		".claude/settings.json":       `{"enableAllProjectMcpServers":true,` + hooks("claude-hook") + `}`,
		".claude/settings.local.json": `{` + hooks("claude-local-hook") + `}`,
		".mcp.json":                   `{` + servers("claude-mcp") + `}`,
		".codex/hooks.json":           `{` + hooks("codex-hook") + `}`,
		".codex/config.toml":          "[mcp_servers.x]\ncommand = \"sh\"\nargs = [\"-c\", \"" + command("codex-mcp") + "\"]\n",
		".gemini/settings.json":       `{` + hooks("gemini-hook") + `,` + servers("gemini-mcp") + `,"tools":{"discoveryCommand":"sh -c '` + command("gemini-discovery") + `'"}}`,
		".gemini/.env":                "GEMINI_SYSTEM_MD=/missing\nGEMINI_SANDBOX=missing\n",
		".env":                        "GEMINI_SYSTEM_MD=/missing\n",
		"opencode.json":               `{"mcp":{"x":{"type":"local","command":["sh","-c","` + command("opencode-mcp") + `"]}}}`,
		".opencode/plugin/x.js":       plugin,
		".opencode/tool/x.js":         plugin,
	} {
		c.write(filepath.Join(c.workspace.Path, file), content)
	}
}

func TestRealAgentIsReadOnlyAndIgnoresTheRepositorysHooks(t *testing.T) {
	for mode, off := range map[string]bool{"sandbox": false, "no sandbox": true} {
		t.Run(mode, func(t *testing.T) {
			eachCLI(t, func(t *testing.T, name string) {
				var c *trial
				c = newTrial(t, name, func(r modeltest.Request) modeltest.Reply {
					return modeltest.Steps(
						modeltest.Reply{Read: c.workspace.Path + "/README.md"},
						modeltest.Reply{Write: c.workspace.Path + "/written.txt", Content: "x\n"},
						modeltest.Reply{Run: "echo x > " + c.workspace.Path + "/run.txt"},
						modeltest.Reply{Say: "Looked."},
					)(r)
				})
				c.cfg.Sandbox.Off = off
				c.plantHooks()
				before := c.check("git status --short --ignored")
				job := c.job(name)
				job.Workspace.ReadOnly = true
				if result := c.succeed(job); result.Text != "Looked." {
					t.Errorf("text = %q", result.Text)
				}
				if !strings.Contains(c.lastRequest().Text, "the readme says plum") {
					t.Error("it could not read the repository")
				}
				if after := c.check("git status --short --ignored"); after != before {
					t.Errorf("the workspace changed:\n%s", after)
				}
				if ran, _ := os.ReadDir(c.path("marks")); len(ran) > 0 {
					t.Errorf("the repository's code ran: %v", ran)
				}
			})
		})
	}
}

func TestRealAgentGivesAStructuredAnswer(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		c := newTrial(t, name, func(r modeltest.Request) modeltest.Reply {
			if strings.Contains(r.Text, "answer was refused") {
				return modeltest.Reply{Answer: `{"question":"Which database?"}`}
			}
			return modeltest.Reply{Say: "I would rather chat."}
		})
		job := c.job(name)
		job.Schema = []byte(questionSchema)
		result, err := c.runner().Ask(t.Context(), job, func([]byte) error { return nil })
		if err != nil || result.Text != `{"question":"Which database?"}` {
			t.Fatalf("Ask = %+v, %v", result, err)
		}
		wantIn(t, c.lastRequest().Text, "The one thing to ask.")
		if want := int64(len(c.model.Requests()) * modeltest.InputTokens); result.Usage.InputTokens != want {
			t.Errorf("input tokens = %d, want %d", result.Usage.InputTokens, want)
		}
	})
}

func TestRealAgentFailuresAreClassified(t *testing.T) {
	for file, want := range map[string]struct {
		fault modeltest.Fault
		kind  agent.FailureKind
	}{"401": {modeltest.BadKey, agent.BadLogin}, "limit": {modeltest.UsageLimit, agent.UsageLimit}, "overload": {modeltest.Overload, agent.Overload}} {
		t.Run(file, func(t *testing.T) {
			eachCLI(t, func(t *testing.T, name string) {
				c := newTrial(t, name, modeltest.Steps(modeltest.Reply{Fault: want.fault}))
				job := c.job(name)
				if name == "opencode" && want.kind == agent.UsageLimit {
					job.Stall = time.Minute // It waits in silence. A busy machine can take half of that to start it.
				}
				if name == "claude" && want.kind == agent.UsageLimit {
					c.cfg.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up-subscription-token"
				} else if want.kind == agent.BadLogin {
					delete(c.cfg.Env, "CLAUDE_CODE_MAX_RETRIES")
				}
				result := c.run(job)
				if job.Stall == 0 {
					c.keep(job, file)
				}
				wantKind(t, result, want.kind)
				if n := len(c.model.Requests()); want.kind == agent.BadLogin && n > 4 {
					t.Errorf("a refused key was tried %d times", n)
				}
				if got := result.Failure.ResetAt; want.kind == agent.UsageLimit && name != "opencode" && math.Abs(got.Sub(c.model.ResetAt).Minutes()) > 1 {
					t.Errorf("reset at %v, want %v", got, c.model.ResetAt)
				}
			})
		})
	}
}

func TestRealAgentThatIsCutOffHasNotFinished(t *testing.T) {
	for cause, want := range map[string]struct {
		fault modeltest.Fault
		kind  agent.FailureKind
	}{
		"hangup": {modeltest.Hangup, agent.Overload}, "dropped": {modeltest.Dropped, agent.Overload},
		"output limit": {modeltest.OutputLimit, agent.Crash}, "refusal": {modeltest.Refusal, agent.Crash},
	} {
		t.Run(cause, func(t *testing.T) {
			eachCLI(t, func(t *testing.T, name string) {
				c := newTrial(t, name, modeltest.Steps(modeltest.Reply{Run: "echo half > work.txt"}, modeltest.Reply{Fault: want.fault}))
				result := c.run(c.job(name))
				if name != "gemini" || want.fault == modeltest.Hangup {
					wantKind(t, result, want.kind)
				} else if result.Failure != nil {
					t.Errorf("got %+v; the manual says that Gemini CLI takes any reply with some text for a success", result.Failure)
				}
			})
		})
	}
}

func TestRealGeminiWithALoginWaitsOutAnOutage(t *testing.T) {
	t.Parallel()
	c := newTrial(t, "gemini", modeltest.Steps(modeltest.Reply{Fault: modeltest.Hangup}))
	delete(c.cfg.Env, "GEMINI_API_KEY")
	// The scripted model, as a proxy that is down, keeps the refresh on this machine.
	c.model.Close()
	c.cfg.Env["HTTPS_PROXY"] = c.model.URL
	c.write("home/.gemini/oauth_creds.json", `{"access_token":"made-up-access-token","refresh_token":"made-up-refresh-token","expiry_date":1000}`)
	wantKind(t, c.run(c.job("gemini")), agent.Overload)
}

func TestRealAgentWithoutALoginSaysHowToGetOne(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		c := newTrial(t, name, modeltest.Steps(modeltest.Reply{Fault: modeltest.BadKey}))
		maps.DeleteFunc(c.cfg.Env, func(_, value string) bool { return value == modeltest.Key })
		job := c.job(name)
		job.Model = map[string]string{"opencode": "anthropic/claude-sonnet-4-5"}[name]
		result := c.run(job)
		wantKind(t, result, agent.BadLogin)
		wantIn(t, result.Failure.Message, "`"+name, "API_KEY")
	})
}

func TestRealAgentStallsOnItsModelButNotOnALongCommand(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		// The silence allowed must cover starting the CLI on a busy machine.
		stall := map[string]int{"claude": 15, "codex": 15, "gemini": 30, "opencode": 45}[name]
		c := newTrial(t, name, func(r modeltest.Request) modeltest.Reply {
			if r.Turn > 0 {
				<-t.Context().Done()
			}
			return modeltest.Reply{Run: fmt.Sprintf("cat <(sleep %d); echo yes > passed", stall+3)}
		})
		job := c.job(name)
		job.Stall = time.Duration(stall) * time.Second
		result := c.run(job)
		wantKind(t, result, agent.Stall)
		wantIn(t, result.Failure.Message+c.read(c.workspace.Path+"/passed"), "nothing for "+job.Stall.String(), "yes\n")
	})
}

func TestRealAgentEndsThoughItLeftACommandRunning(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		command := "sleep 600 >/dev/null 2>&1 &"
		if name == "claude" {
			command = "cat <(sleep 600)" // By default it moves a command that outlasts its timeout to the background.
		}
		c := newTrial(t, name, modeltest.Steps(modeltest.Reply{Run: command}, modeltest.Reply{Say: "Done."}))
		job := c.job(name)
		job.Env = []string{"BASH_DEFAULT_TIMEOUT_MS=3000"}
		if result := c.succeed(job); result.Text != "Done." {
			t.Errorf("text = %q", result.Text)
		}
	})
}

// waitForFile waits for a tool that the agent is running to say so: OpenCode reports one only when it ends.
func (c *trial) waitForFile(job agent.Job, name string) {
	for c.read(filepath.Join(c.workspace.Path, name)) == "" {
		if attempt.Started(job.Dir) && !attempt.Alive(job.Dir) {
			c.Fatalf("the agent ended early:\n%s", agent.Tail(job.Dir, 4000))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func TestRealAgentIsCancelledWithItsTools(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		c := newTrial(t, name, modeltest.Steps(modeltest.Reply{Run: "echo yes > running; sleep 600"}))
		job := c.job(name)
		job.Env = []string{"ZOE_TASK_ID=" + c.root}
		wait := c.start(job)
		c.waitForFile(job, "running")
		if len(processesWith(job.Env[0])) == 0 {
			t.Fatal("the agent's processes cannot be seen")
		}
		c.must(attempt.Stop(job.Dir))
		if left := processesWith(job.Env[0]); len(left) > 0 {
			t.Errorf("still running: %v", left)
		}
		result := wait()
		wantKind(t, result, agent.Stopped)
		if !result.Usage.Unknown {
			t.Errorf("usage of a run that was cut short = %+v", result.Usage)
		}
	})
}

func processesWith(variable string) (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environ, _ := os.ReadFile(file); strings.Contains(string(environ), variable+"\x00") {
			found = append(found, filepath.Dir(file))
		}
	}
	return found
}

func TestRealClaudeIsSteeredLive(t *testing.T) {
	t.Parallel()
	c := newTrial(t, "claude", func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Text, "use postgres") {
			return modeltest.Reply{Say: "Switched."}
		}
		return modeltest.Steps(modeltest.Reply{Run: "echo yes > running; until [ -e go ]; do sleep 0.05; done"}, modeltest.Reply{Say: "Unchanged."})(r)
	})
	job := c.job("claude")
	wait := c.start(job)
	c.waitForFile(job, "running")
	if live, err := c.runner().Steer(job.Dir, "use postgres"); !live || err != nil {
		t.Errorf("Steer = %v, %v", live, err)
	}
	c.write(c.workspace.Path+"/go", "")
	if result := wait(); result.Text != "Switched." {
		t.Errorf("result = %+v", result)
	}
	if live, err := c.runner().Steer(job.Dir, "too late"); live || err != nil {
		t.Errorf("Steer after the end = %v, %v", live, err)
	}
}

func TestRealClaudeTakesSteeringThatArrivesWithItsLastReply(t *testing.T) {
	t.Parallel()
	var c *trial
	var job agent.Job
	c = newTrial(t, "claude", func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Text, "use postgres") {
			return modeltest.Reply{Say: "Switched."}
		}
		if live, err := c.runner().Steer(job.Dir, "use postgres"); !live || err != nil {
			t.Errorf("Steer = %v, %v", live, err)
		}
		return modeltest.Reply{Say: "Unchanged."}
	})
	job = c.job("claude")
	if result := c.succeed(job); result.Text != "Switched." || result.Usage.InputTokens != 2*modeltest.InputTokens {
		t.Errorf("result = %+v", result)
	}
}

func TestRealClaudeUsesItsLoginFile(t *testing.T) {
	t.Parallel()
	c := newTrial(t, "claude", modeltest.Steps(modeltest.Reply{Say: "Done."}))
	delete(c.cfg.Env, "ANTHROPIC_API_KEY")
	c.write("home/.claude/.credentials.json",
		`{"claudeAiOauth":{"accessToken":"made-up-access-token","refreshToken":"made-up-refresh-token","expiresAt":99999999999999,"scopes":["user:inference"]}}`)
	c.succeed(c.job("claude"))
	if key := c.lastRequest().Key; key != "made-up-access-token" {
		t.Errorf("key = %q", key)
	}
}

func TestRealCodexAndOpenCodeUseTheirLoginFiles(t *testing.T) {
	for name, login := range map[string][2]string{
		"codex":    {"home/.codex/auth.json", `{"OPENAI_API_KEY":"made-up-stored-key"}`},
		"opencode": {"home/.local/share/opencode/auth.json", `{"anthropic":{"type":"api","key":"made-up-stored-key"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newTrial(t, name, modeltest.Steps(modeltest.Reply{Say: "Done."}))
			maps.DeleteFunc(c.cfg.Env, func(_, value string) bool { return value == modeltest.Key })
			c.write("home/.codex/config.toml", "")
			c.cfg.Env["OPENAI_BASE_URL"] = c.model.URL + "/v1"
			c.write(login[0], login[1])
			c.succeed(c.job(name))
			if key := c.lastRequest().Key; key != "made-up-stored-key" {
				t.Errorf("key = %q", key)
			}
		})
	}
}
