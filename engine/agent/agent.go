// Package agent runs coding-agent CLIs and shell commands as sandboxed attempts, and reads what they
// print into one form: a readable log, a final message, a cost and, for a failure, its kind.
package agent

import (
	"time"

	"zoe/engine/sandbox"
	"zoe/work"
)

// Workspace is where an agent or a command works.
type Workspace = sandbox.Workspace

// Info describes an installed agent.
type Info struct {
	Name string
	// Vendor is who receives the code.
	Vendor string
	Path   string
	// Priced is set when its cost is known or can be estimated, so that a cost cap covers it.
	Priced bool
}

// Job is one run of an agent.
type Job struct {
	// Dir is the attempt's own directory. It is created if need be.
	Dir       string
	Workspace Workspace
	// Agent is a name from Installed. Model, if set, replaces the configured one, and Args follow the configured ones.
	Agent, Model string
	Args         []string
	Prompt       string
	// Schema is the JSON Schema of the answer.
	Schema []byte
	// Env holds further NAME=value pairs.
	Env []string
	// Stall is the longest silence and Timeout the longest run. Zero means the configured limit.
	Stall, Timeout time.Duration
	// OnActivity, if set, hears what the agent is doing, in a few words.
	OnActivity func(doing string)
}

// Result is how a job ended.
type Result struct {
	// Text is the final message, or the end of a command agent's stdout.
	Text  string
	Usage work.Usage
	// Failure is nil when the agent finished by itself without an error.
	Failure *Failure
	// Tail is the end of the readable log.
	Tail string
}

// Command is one run of a check or a set-up command.
type Command struct {
	Dir       string
	Workspace Workspace
	// Script is given to sh -c.
	Script string
	// Timeout is the configured limit for a check when zero.
	Timeout time.Duration
}

// Exit is how a command ended. Code is not zero when any of the flags is set.
type Exit struct {
	Code                    int
	TimedOut, Stopped, Lost bool
	// Tail is the end of its output.
	Tail string
}
