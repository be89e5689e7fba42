package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zoe/engine/attempt"
	"zoe/engine/sandbox"
	"zoe/internal/config"
	"zoe/internal/redact"
	"zoe/work"
)

// profile is one agent as it is set up on this machine.
type profile struct {
	config.Agent
	name string
	cli  cli
	cfg  *config.Config
}

func (r *Runner) profile(name string) profile {
	return profile{Agent: r.cfg.Agents[name], name: name, cli: cliNamed(name), cfg: r.cfg}
}

// names lists every agent that is known or configured, in order of preference.
func (r *Runner) names() []string {
	var names []string
	for _, name := range slices.Concat([]string{r.cfg.Agent}, work.KnownAgents(), slices.Sorted(maps.Keys(r.cfg.Agents))) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Installed lists the agents that can run, in order of preference.
func (r *Runner) Installed() []Info {
	var installed []Info
	for _, name := range r.names() {
		if p := r.profile(name); p.usable() == nil {
			_, listed := r.cfg.Prices[p.Model]
			priced := p.cli.reportsCost || p.cli.name != "" && listed
			installed = append(installed, Info{Name: name, Vendor: p.vendor(), Path: p.path(), Priced: priced})
		}
	}
	return installed
}

// Login says which login an agent will bill or, starting with NoLogin, how to give it one.
func (r *Runner) Login(name string) string {
	p := r.profile(name)
	switch key := p.firstSet(p.cli.keys); {
	case p.cli.name == "":
		return "its own"
	case p.subscribed() && key != "":
		return fmt.Sprintf("the login in %s; %s is withheld unless agents.%s.env names it", p.login().Path, key, name)
	case p.subscribed():
		return "the login in " + p.login().Path
	case key != "":
		return "the key in " + key
	}
	return NoLogin + ": " + p.cli.logIn
}

// NoLogin starts the answer of Login when Zoe finds neither a key nor a login file.
const NoLogin = "no login found"

// path returns the program's absolute path, or "".
func (p profile) path() string {
	program := p.cli.name
	if len(p.Command) > 0 {
		program = p.Command[0]
	}
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(p.cfg.Dir, program)
	}
	return sandbox.LookPath(p.cfg.Env["PATH"], program)
}

func (p profile) usable() error {
	switch {
	case p.Disabled:
		return fmt.Errorf("agent %s is disabled: remove agents.%s.disabled from zoe.yaml, or choose another", p.name, p.name)
	case p.path() != "":
		return nil
	case len(p.Command) > 0:
		return fmt.Errorf("agent %s needs the program %s, which was not found: install it, or correct agents.%s.command in zoe.yaml", p.name, p.Command[0], p.name)
	case p.cli.name != "":
		return fmt.Errorf("%s is not on PATH: install it with %s, or choose another agent", p.name, p.cli.install)
	}
	return fmt.Errorf("there is no agent %q: choose claude, codex, gemini or opencode, or describe it under agents in zoe.yaml", p.name)
}

func (p profile) vendor() string {
	if p.Vendor != "" {
		return p.Vendor
	}
	vendor := cmp.Or(p.cli.vendor, "whoever "+p.name+" sends it to")
	if gateway, err := url.Parse(p.cfg.Env[p.firstSet(p.cli.gateways)]); err == nil && gateway.Host != "" {
		return vendor + " through " + gateway.Host
	}
	return vendor
}

// statePath names a file in the user's own state directory for this CLI.
func (p profile) statePath(name string) string {
	return filepath.Join(cmp.Or(p.cfg.Env[p.cli.homeVariable], filepath.Join(p.cfg.Env["HOME"], p.cli.home)), p.cli.stateDir, name)
}

func (p profile) login() attempt.Login {
	login := p.cli.login
	login.Path, login.Name = p.statePath(login.Name), filepath.Join(p.cli.stateDir, login.Name)
	return login
}

// tokens returns the secrets in the user's login file.
func (p profile) tokens() []string {
	if login := p.login(); p.cli.name != "" && filepath.IsAbs(login.Path) {
		return login.Secrets()
	}
	return nil
}

func (p profile) loginDigest() string {
	if !p.subscribed() {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(p.tokens(), "\n")))
	return hex.EncodeToString(sum[:4])
}

// subscribed reports whether the agent uses its login file. That wins over a key, because a key that
// happens to be exported would otherwise be billed unnoticed. A key wins if the operator named it
// for this agent, or if requests go to a gateway, which should not see the login's tokens.
func (p profile) subscribed() bool {
	chosen := slices.ContainsFunc(p.cli.keys, func(key string) bool {
		return p.cfg.Env[key] != "" && (slices.Contains(p.Env, key) || p.firstSet(p.cli.gateways) != "")
	})
	return !chosen && len(p.tokens()) > 0
}

// variables names what this agent gets beyond what a check gets.
func (p profile) variables() []string {
	names := slices.Concat(p.cli.gateways, p.cli.variables, p.Env)
	if p.subscribed() {
		return names
	}
	return append(names, p.cli.keys...)
}

func (p profile) learnSecrets(r *redact.Redactor) {
	r.Add(sandbox.SecretsIn(p.cfg.Env, slices.Concat(p.cli.keys, p.cli.gateways, p.cli.variables, p.Env))...)
	r.Add(p.tokens()...)
}

// zone is the agent's time zone, which is not Zoe's when TZ comes from the .env file.
func (p profile) zone() *time.Location {
	if zone, err := time.LoadLocation(cmp.Or(p.cfg.Env["TZ"], "Local")); err == nil {
		return zone
	}
	return time.Local
}

func (p profile) firstSet(names []string) string {
	for _, name := range names {
		if p.cfg.Env[name] != "" {
			return name
		}
	}
	return ""
}
