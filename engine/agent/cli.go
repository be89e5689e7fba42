package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zoe/engine/attempt"
	"zoe/engine/sandbox"
)

// cli is all that Zoe knows about one agent program. The zero value is a command agent.
type cli struct {
	name, vendor string
	// install is the command that installs it, and logIn says how to give it a login.
	install, logIn string
	// reportsCost is false for a CLI that reports only tokens.
	reportsCost bool

	// keys are the variables that hold an API key, in the CLI's order of preference.
	keys []string
	// gateways are the variables that send requests to another server, and variables any others it needs.
	gateways, variables []string
	// home is where it keeps its state, unless the variable homeVariable moves that.
	home, homeVariable string
	// stateDir is the part of home's path that homeVariable does not replace.
	stateDir string
	// alwaysPrivate gives it private state with the sandbox off too, since only a file there can configure it.
	alwaysPrivate bool
	// login describes the file in the state directory that holds a subscription's tokens.
	login attempt.Login

	// prepare adds the arguments, variables and files for a job.
	prepare func(*call) error
	// read takes one line of stdout, and reports whether it was one of this CLI's events.
	read func(*transcript, []byte) bool
	// readStderr, if set, takes each line of stderr, for a CLI that reports errors only there.
	// It reports whether to keep the line out of the readable log.
	readStderr func(*transcript, string) bool
	// explain, if set, reads the exit status and stderr where the events do not tell the kind of failure.
	explain func(code int, stderr string) trouble
	// message, if set, encodes text for a running agent's stdin.
	message func(text string) string
}

// clis describes each of work.KnownAgents.
func clis() []cli { return []cli{claude(), codex(), gemini(), opencode()} }

func cliNamed(name string) cli {
	for _, c := range clis() {
		if c.name == name {
			return c
		}
	}
	return cli{}
}

// call is a job on its way to becoming an attempt.
type call struct {
	Job
	profile       profile
	model, effort string
	// confined is set inside Zoe's sandbox, where the CLI's own is turned off and its state is private.
	confined bool
	argv     []string
	env      map[string]string
	// startIn, if set, is the working directory in place of the workspace.
	startIn string
	// files are the programs and scripts to mount.
	files []string
	spec  attempt.Spec
	// secrets are those found only while preparing.
	secrets []string
	// schemaSent is set when the CLI passes the schema to the model, so that the prompt need not.
	schemaSent bool
}

func (p profile) newCall(job Job, env map[string]string) (*call, error) {
	c := &call{
		Job: job, profile: p, env: env, confined: !p.cfg.Sandbox.Off,
		model: cmp.Or(job.Model, p.Model), effort: cmp.Or(p.Effort, "high"), argv: []string{p.path()},
	}
	if len(p.Command) > 0 {
		c.argv = append(c.argv, p.Command[1:]...)
	}
	sandbox.Pass(env, p.cfg.Env, p.variables())
	if p.cli.prepare == nil {
		c.setIf(c.model != "", "ZOE_MODEL", c.model)
		c.setIf(job.Workspace.ReadOnly, "ZOE_READ_ONLY", "1")
	} else {
		c.giveState()
		if err := p.cli.prepare(c); err != nil {
			return nil, err
		}
	}
	c.argv = slices.Concat(c.argv, p.Args, job.Args)
	for _, arg := range slices.Concat(c.argv[:max(1, len(p.Command))], p.Args, job.Args) {
		if info, err := os.Stat(arg); err == nil && filepath.IsAbs(arg) && info.Mode().IsRegular() {
			c.files = append(c.files, arg)
		}
	}
	for _, pair := range job.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	c.spec.Input = c.Prompt
	if len(job.Schema) > 0 && !c.schemaSent {
		c.spec.Input += "\n\nYour final message must be one JSON object, and nothing else, that this JSON Schema accepts:\n" + string(job.Schema) + "\n"
	}
	if c.spec.InputUntil != "" {
		c.spec.Input = p.cli.message(c.spec.Input)
	}
	return c, nil
}

// giveState gives a confined CLI a state directory that holds only its login and ends with the attempt.
func (c *call) giveState() {
	p := c.profile
	c.spec.Private = attempt.Private{Dir: attempt.NewPrivateDir(), Files: map[string]string{}}
	if !c.confined && !p.cli.alwaysPrivate {
		sandbox.Pass(c.env, p.cfg.Env, []string{p.cli.homeVariable})
		return
	}
	c.env[p.cli.homeVariable] = c.privatePath("")
	if p.subscribed() {
		login := p.login()
		c.spec.Private.Login = &login
	}
}

// write gives the CLI a private file, and returns the path at which it will find it.
func (c *call) write(name, content string) string {
	c.spec.Private.Files[name] = content
	return c.privatePath(name)
}

// standAside starts the CLI in an empty directory and points the model at the workspace. It is for
// read-only jobs of a CLI that runs the code it finds in its own directory whatever its flags say.
func (c *call) standAside() {
	c.startIn = filepath.Dir(c.write("aside/.keep", ""))
	c.Prompt += "\n\nThe repository is not in your working directory but in " + c.Workspace.Path + ". Give your tools absolute paths under it.\n"
}

func (c *call) privatePath(name string) string {
	if c.confined {
		return filepath.Join(sandbox.PrivateInside, name)
	}
	return filepath.Join(c.spec.Private.Dir, name)
}

func (c *call) add(args ...string) { c.argv = append(c.argv, args...) }

// addModel names the model, unless the CLI is to choose.
func (c *call) addModel() {
	if c.model != "" {
		c.add("--model", c.model)
	}
}

func (c *call) setIf(condition bool, name, value string) {
	if condition {
		c.env[name] = value
	}
}

// object is JSON or TOML whose shape is another program's business.
type object = map[string]any

// ownSettings returns some keys of the user's settings file for this CLI. The rest can name hooks,
// MCP servers and their tokens, and stays outside. A file that cannot be read gives none.
func ownSettings(path string, unmarshal func([]byte, any) error, keys ...string) object {
	var all object
	if data, err := os.ReadFile(path); err != nil || unmarshal(data, &all) != nil {
		return object{}
	}
	picked := object{}
	for _, key := range keys {
		if value, found := all[key]; found {
			picked[key] = value
		}
	}
	return picked
}

// dig returns the value at a path of keys, or the zero value.
func dig[T any](o object, keys ...string) T {
	for _, key := range keys[:len(keys)-1] {
		o, _ = o[key].(object)
	}
	value, _ := o[keys[len(keys)-1]].(T)
	return value
}

func toJSON(o object) string {
	data, _ := json.Marshal(o) // Objects here hold literals and decoded JSON.
	return string(data)
}
