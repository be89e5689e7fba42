package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// variable is one of Zoe's own environment variables.
type variable struct {
	name string
	// set checks a value that is not empty, and stores it.
	set func(value string) error
}

// Variables names every environment variable that configures Zoe.
func Variables() []string {
	var names []string
	for _, v := range new(Config).variables(nil) {
		names = append(names, v.name)
	}
	return names
}

func (c *Config) variables(env *environment) []variable {
	return []variable{
		{"ZOE_REPO", func(v string) error { return c.setRepo(v, env.dir("ZOE_REPO")) }},
		{"ZOE_USERS", c.setUsers},
		{"ZOE_AGENT", func(v string) error { c.Agent = v; return c.checkAgentName(v) }},
		{"ZOE_SANDBOX", c.setSandbox},
		{"ZOE_HOME", func(string) error { c.Home = env.path("ZOE_HOME"); return nil }},
		{"ZOE_CONFIG", func(string) error { return nil }}, // read before the others, by loadYAML
		{"ZOE_DATABASE_URL", address(&c.DatabaseURL, "postgres", "postgresql")},
		{"ZOE_HTTP_ADDR", c.setHTTPAddr},
		{"ZOE_HTTP_TOKEN", c.setHTTPToken},
		{"ZOE_PUBLIC_URL", c.setPublicURL},
		{"SLACK_BOT_TOKEN", word(&c.Slack.BotToken)},
		{"SLACK_APP_TOKEN", word(&c.Slack.AppToken)},
		{"SLACK_WEBHOOK_URL", web(&c.Slack.WebhookURL)},
		{"SLACK_API_URL", web(&c.Slack.APIURL)},
		{"DISCORD_BOT_TOKEN", word(&c.Discord.BotToken)},
		{"DISCORD_WEBHOOK_URL", web(&c.Discord.WebhookURL)},
		{"DISCORD_API_URL", web(&c.Discord.APIURL)},
		{"TELEGRAM_BOT_TOKEN", word(&c.Telegram.BotToken)},
		{"TELEGRAM_CHAT_ID", word(&c.Telegram.ChatID)},
		{"TELEGRAM_API_URL", web(&c.Telegram.APIURL)},
		{"GITHUB_TOKEN", word(&c.Forges.GitHubToken)},
		{"GITHUB_API_URL", web(&c.Forges.GitHubAPIURL)},
		{"GITEA_URL", web(&c.Forges.GiteaURL)},
		{"GITEA_TOKEN", word(&c.Forges.GiteaToken)},
	}
}

// apply lays the variables over what zoe.yaml set.
func (c *Config) apply(env *environment) error {
	if err := c.checkNames(env); err != nil {
		return err
	}
	for _, v := range c.variables(env) {
		if value := env.get(v.name); value != "" {
			if err := v.set(value); err != nil {
				return env.fault(v.name, err)
			}
		}
	}
	if c.Home != "" {
		return nil
	}
	var err error
	c.Home, err = userDir(env.get, "XDG_STATE_HOME", filepath.Join(".local", "state"))
	return err
}

// checkNames catches a misspelt setting in .env. Other names there are for agents and checks.
func (c *Config) checkNames(env *environment) error {
	known := Variables()
	passed := slices.Clone(c.Sandbox.Env)
	for _, a := range c.Agents {
		passed = append(passed, a.Env...)
	}
	byLine := func(a, b string) int { return cmp.Compare(env.lines[a], env.lines[b]) }
	for _, name := range slices.SortedFunc(maps.Keys(env.lines), byLine) {
		if slices.Contains(known, name) || slices.Contains(passed, name) {
			continue
		}
		family, _, _ := strings.Cut(strings.ToUpper(name), "_")
		kin := slices.DeleteFunc(slices.Clone(known), func(k string) bool { return !strings.HasPrefix(k, family+"_") })
		if len(kin) > 0 {
			return env.fault(name, fmt.Errorf("not a setting; use one of %s", strings.Join(kin, ", ")))
		}
	}
	return nil
}

// word and address leave the value out of their errors: it may be a secret.
func word(field *string) func(string) error {
	return func(value string) error {
		if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return errors.New("the value holds a space or a character outside ASCII: copy it again")
		}
		*field = value
		return nil
	}
}

func address(field *string, schemes ...string) func(string) error {
	return func(value string) error {
		u, err := url.Parse(value)
		if err != nil || !slices.Contains(schemes, u.Scheme) || u.Host == "" && strings.HasPrefix(u.Scheme, "http") {
			return fmt.Errorf("write a URL that starts with %s://", schemes[0])
		}
		*field = value
		return nil
	}
}

func web(field *string) func(string) error { return address(field, "https", "http") }

func (c *Config) setRepo(source, dir string) error {
	repo := Repo{Source: source}
	if err := repo.resolve(dir, c.Env["HOME"]); err != nil {
		return err
	}
	for _, other := range c.Repos {
		if other.Source == repo.Source {
			return nil
		}
		if strings.EqualFold(other.Name, repo.Name) {
			return fmt.Errorf("zoe.yaml has another repository named %q: list both there, with different names", other.Name)
		}
	}
	c.Repos = append(c.Repos, repo)
	return nil
}

func (c *Config) setUsers(list string) error {
	for _, key := range strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(",; \t", r) }) {
		if err := checkKey(key); err != nil {
			return err
		}
		if !slices.Contains(c.Users, key) {
			c.Users = append(c.Users, key)
		}
	}
	return nil
}

func (c *Config) setSandbox(value string) error {
	c.Sandbox.Off = strings.EqualFold(value, "off")
	if !c.Sandbox.Off && !strings.EqualFold(value, "on") {
		return fmt.Errorf("%q is neither on nor off", value)
	}
	return nil
}

func (c *Config) setHTTPAddr(value string) error {
	if strings.EqualFold(value, "off") {
		c.HTTP.Addr = ""
		return nil
	}
	_, port, _ := net.SplitHostPort(value)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("%q is not an address: write host:port, as in 127.0.0.1:8420, or off", value)
	}
	c.HTTP.Addr = value
	return nil
}

func (c *Config) setHTTPToken(value string) error {
	if strings.EqualFold(value, "off") {
		host, _, _ := net.SplitHostPort(c.HTTP.Addr)
		if c.HTTP.Addr != "" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return errors.New("off would show your code to the whole network: bind ZOE_HTTP_ADDR to loopback, or keep a token")
		}
		c.HTTP.Open = true
		return nil
	}
	if len(value) < 16 {
		return errors.New("use at least 16 characters, or leave it empty and Zoe generates one")
	}
	return word(&c.HTTP.Token)(value)
}

func (c *Config) setPublicURL(value string) error {
	return web(&c.HTTP.PublicURL)(strings.TrimRight(value, "/"))
}
