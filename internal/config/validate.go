package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"zoe/work"
)

// adopt checks what the values in zoe.yaml mean, and takes them over.
func (c *Config) adopt(f yamlFile, doc *document) error {
	c.Repos, c.Users, c.Agent = f.Repos, f.Users, f.Agent
	c.Routing, c.Limits, c.Sandbox = f.Routing, f.Limits, f.Sandbox
	maps.Copy(c.Agents, f.Agents)
	maps.Copy(c.Prices, f.Prices)
	for _, check := range []func(*document) error{c.checkRepos, c.checkAgents, c.checkLimits, c.checkSandbox} {
		if err := check(doc); err != nil {
			return err
		}
	}
	return doc.each("users", c.Users, checkKey)
}

// each checks the items of a list.
func (d *document) each(key string, items []string, check func(string) error) error {
	for i, item := range items {
		if err := check(item); err != nil {
			return d.fault(fmt.Sprintf("%s[%d]", key, i), err)
		}
	}
	return nil
}

// checkKey checks the form in which a person or a channel is named.
func checkKey(key string) error {
	platform, id, _ := strings.Cut(key, ":")
	if !slices.Contains([]string{"slack", "discord", "telegram", "terminal", "shell"}, platform) || id == "" || strings.ContainsAny(id, " ,") {
		return fmt.Errorf("%q is not platform:id, as in slack:U123, discord:456 or telegram:789", key)
	}
	if id[0] == '@' || id[0] == '#' {
		return fmt.Errorf("%q is a name, which anyone could take: use the id", key)
	}
	return nil
}

func (c *Config) checkAgents(doc *document) error {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		agent, key := c.Agents[name], "agents."+name
		if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return doc.fault(key, errors.New("name an agent with small letters, digits, - and _"))
		}
		if len(agent.Command) == 0 && !slices.Contains(work.KnownAgents(), name) {
			return doc.fault(key, fmt.Errorf("give it a command, or use one of %s", strings.Join(work.KnownAgents(), ", ")))
		}
		if len(agent.Command) > 0 && strings.Contains(agent.Command[0], "/") {
			agent.Command[0] = absolute(agent.Command[0], filepath.Dir(doc.file), c.Env["HOME"])
		}
		if err := doc.each(key+".env", agent.Env, checkPassed); err != nil {
			return err
		}
	}
	for _, use := range [][2]string{{"agent", c.Agent}, {"routing.ui", c.Routing.UI}, {"routing.backend", c.Routing.Backend}} {
		if err := c.checkAgentName(use[1]); err != nil {
			return doc.fault(use[0], err)
		}
	}
	return nil
}

func (c *Config) checkAgentName(name string) error {
	known := append(work.KnownAgents(), slices.Collect(maps.Keys(c.Agents))...)
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	slices.Sort(known)
	return fmt.Errorf("no agent is named %q: use one of %s, or describe it under agents in zoe.yaml", name, strings.Join(slices.Compact(known), ", "))
}

// checkPassed checks the name of a variable that agents or checks are to receive.
func checkPassed(name string) error {
	if !isVariableName(name) {
		return errors.New("write only the variable's name here, and its value in .env")
	}
	if slices.Contains(Variables(), name) {
		return fmt.Errorf("%s is Zoe's own, and never reaches an agent or a check: use another variable", name)
	}
	return nil
}

func (c *Config) checkLimits(doc *document) error {
	l := c.Limits
	for _, limit := range []struct {
		key  string
		zero bool
	}{
		{"max_parallel", l.MaxParallel == 0}, {"max_agents", l.MaxAgents == 0}, {"max_builds", l.MaxBuilds == 0},
		{"stall", l.Stall == 0}, {"task", l.Task == 0}, {"check", l.Check == 0},
		{"requests_per_hour", l.RequestsPerHour == 0}, {"reminder", l.Reminder == 0}, {"keep_logs", l.KeepLogs == 0},
		{"ci_poll", l.CIPoll == 0}, {"worker_timeout", l.WorkerTimeout == 0},
	} {
		if limit.zero {
			return doc.fault("limits."+limit.key, errors.New("must be more than 0; leave it out for the default"))
		}
	}
	return nil
}

func (c *Config) checkSandbox(doc *document) error {
	for _, paths := range [][]string{c.Sandbox.ReadOnly, c.Sandbox.Writable} {
		for i, path := range paths {
			paths[i] = absolute(path, filepath.Dir(doc.file), c.Env["HOME"])
		}
	}
	// An empty or dotted path would resolve to the folder that holds the tokens.
	notSettings := func(path string) error {
		if rel, err := filepath.Rel(path, c.Dir); err == nil && filepath.IsLocal(rel) {
			return fmt.Errorf("%s holds Zoe's settings and tokens: mount a narrower path", path)
		}
		return nil
	}
	return errors.Join(
		doc.each("sandbox.read_only", c.Sandbox.ReadOnly, notSettings),
		doc.each("sandbox.writable", c.Sandbox.Writable, notSettings),
		doc.each("sandbox.env", c.Sandbox.Env, checkPassed),
	)
}
