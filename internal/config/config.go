// Package config reads the operator's settings: the environment, .env and zoe.yaml.
package config

import (
	"time"

	"zoe/work"
)

// Config is every setting, validated and with its default filled in.
type Config struct {
	// Home is the data directory, absolute.
	Home string
	// Dir holds .env and zoe.yaml.
	Dir string
	// Files lists the settings files that were read.
	Files       []string
	DatabaseURL string
	// Env is the process environment laid over .env. Zoe never exports it: a child gets only
	// what it is given.
	Env map[string]string

	Repos []Repo
	// Users may request and approve in every repository, and administer; merging needs its own role.
	Users []string

	// Agent is tried first. Empty routes by subject among those installed.
	Agent   string
	Agents  map[string]Agent
	Routing Routing
	// Prices, by model name, estimate the cost where a CLI reports only tokens.
	Prices  map[string]Price
	Limits  Limits
	Sandbox Sandbox

	Slack    Slack
	Discord  Discord
	Telegram Telegram
	Forges   Forges
	HTTP     HTTP
}

// Repo is a repository that chat may ask for.
type Repo struct {
	Name string `yaml:"name"`
	// Source is an absolute path or a URL.
	Source string `yaml:"source"`
	// Base is the branch to build on. Empty means the default branch.
	Base string `yaml:"base"`
	// Channels, such as "slack:C123", have this repository as their default.
	Channels []string `yaml:"channels"`
	// Roles maps request, approve, merge and admin to people.
	Roles map[string][]string `yaml:"roles"`
	// SeparateApprover keeps a requester from approving their own request.
	SeparateApprover bool `yaml:"separate_approver"`
}

// Agent adjusts a known CLI or, with Command, describes another one.
type Agent struct {
	// Command is a program and its arguments. It gets the prompt on stdin.
	Command []string `yaml:"command"`
	// Vendor is who receives the code, as shown for approval.
	Vendor string `yaml:"vendor"`
	Model  string `yaml:"model"`
	// Effort is "high" when empty.
	Effort string   `yaml:"effort"`
	Args   []string `yaml:"args"`
	// Env names further variables that this agent, and no check, receives.
	Env      []string `yaml:"env"`
	Disabled bool     `yaml:"disabled"`
}

// Routing picks an agent by a task's subject.
type Routing struct {
	UI      string `yaml:"ui"`      // default claude
	Backend string `yaml:"backend"` // default codex
}

// Price is in dollars per million tokens.
type Price struct {
	Input  float64 `yaml:"input"`
	Cached float64 `yaml:"cached"`
	Output float64 `yaml:"output"`
}

// Limits bound time, money and load.
type Limits struct {
	MaxParallel int           `yaml:"max_parallel"` // tasks at once in one build; default 3
	MaxRetries  int           `yaml:"max_retries"`  // after the first try; default 3
	MaxAgents   int           `yaml:"max_agents"`   // agents at once in this process; default 6
	MaxBuilds   int           `yaml:"max_builds"`   // builds at once on this worker; default 10
	Stall       time.Duration `yaml:"stall"`        // silence that ends an agent; default 10m
	Task        time.Duration `yaml:"task"`         // one agent run; default 45m
	Check       time.Duration `yaml:"check"`        // one check; default 20m
	// Build is one build's budget. A zero field scales with the task count.
	Build work.Budget `yaml:"build"`
	// Day is the budget of all builds in one UTC day. Default $200; no cap on time or iterations.
	Day             work.Budget   `yaml:"day"`
	RequestsPerHour int           `yaml:"requests_per_hour"` // new requests and model calls per person; default 30
	Reminder        time.Duration `yaml:"reminder"`          // before the one reminder of a waiting gate; default 4h
	KeepLogs        time.Duration `yaml:"keep_logs"`         // default 14 days
	CIPoll          time.Duration `yaml:"ci_poll"`           // default 10s
	CIGrace         time.Duration `yaml:"ci_grace"`          // before "this repository has no CI"; default 2m
	WorkerTimeout   time.Duration `yaml:"worker_timeout"`    // silence after which a worker's builds move; default 45s
}

// Sandbox widens or turns off the confinement of agents and checks.
type Sandbox struct {
	Off bool `yaml:"-"`
	// ReadOnly and Writable are further absolute paths to mount.
	ReadOnly []string `yaml:"read_only"`
	Writable []string `yaml:"writable"`
	// Env names further variables that agents and checks receive.
	Env []string `yaml:"env"`
}

// Slack holds Slack's settings. An empty APIURL means the real service, here and below.
type Slack struct{ BotToken, AppToken, WebhookURL, APIURL string }

// Discord holds Discord's settings.
type Discord struct{ BotToken, WebhookURL, APIURL string }

// Telegram holds Telegram's settings.
type Telegram struct{ BotToken, ChatID, APIURL string }

// Forges holds the settings of GitHub and Gitea.
type Forges struct{ GitHubToken, GitHubAPIURL, GiteaURL, GiteaToken string }

// HTTP holds the dashboard's settings.
type HTTP struct {
	// Addr is empty when the dashboard is off.
	Addr string
	// PublicURL, if set, is linked from chat cards as PublicURL + "/builds/" + id.
	PublicURL string
	// Token is empty when Zoe is to generate one.
	Token string
	// Open serves the dashboard without a token. It is allowed on loopback only.
	Open bool
}

// Default returns the settings of an installation that has configured nothing.
func Default(home string) *Config {
	return &Config{
		Home:    home,
		Env:     map[string]string{},
		Agents:  map[string]Agent{},
		Routing: Routing{UI: "claude", Backend: "codex"},
		Prices:  map[string]Price{},
		Limits: Limits{
			MaxParallel:     3,
			MaxRetries:      3,
			MaxAgents:       6,
			MaxBuilds:       10,
			Stall:           10 * time.Minute,
			Task:            45 * time.Minute,
			Check:           20 * time.Minute,
			Day:             work.Budget{USD: 200},
			RequestsPerHour: 30,
			Reminder:        4 * time.Hour,
			KeepLogs:        14 * 24 * time.Hour,
			CIPoll:          10 * time.Second,
			CIGrace:         2 * time.Minute,
			WorkerTimeout:   45 * time.Second,
		},
		HTTP: HTTP{Addr: "127.0.0.1:8420"},
	}
}
