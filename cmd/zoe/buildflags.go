package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"zoe/work"
)

// buildFlags are the options of `zoe build`.
type buildFlags struct {
	file, repo, base, branch, agent, model string
	shorthand                              map[string]*bool
	agentArgs                              []string
	maxParallel, maxRetries, maxIterations int
	maxCost                                float64
	stall                                  time.Duration

	parallel, noVerify, allowRed, pr, noReview, detach, json bool
	// given reports whether a flag was on the command line, so that 0 can mean 0.
	given func(name string) bool
}

func (f *buildFlags) register(cmd *cobra.Command) {
	f.registerShared(cmd)
	set := cmd.Flags()
	set.StringVar(&f.file, "prd", "", "the task `file`, in place of the argument")
	set.BoolVar(&f.parallel, "parallel", false, "treat tasks as independent where the file gives no order")
	set.Bool("sandbox", false, "changes nothing: the sandbox is on unless ZOE_SANDBOX=off")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if equal, ok := ralphyFlags[strings.TrimPrefix(err.Error(), "unknown flag: --")]; ok {
			return fmt.Errorf("%w; Zoe's equal is `%s`", err, equal)
		}
		return err
	})
}

// ralphyFlags are those that Zoe has under another name.
var ralphyFlags = map[string]string{
	"yaml": "zoe build FILE", "base-branch": "--base", "create-pr": "--pr", "fast": "--no-verify",
	"dry-run": "zoe prd check", "init": "zoe init", "add-rule": "zoe rule add TEXT",
}

// registerShared adds the flags that `zoe do` has too.
func (f *buildFlags) registerShared(cmd *cobra.Command) {
	set := cmd.Flags()
	f.given = set.Changed
	set.StringVar(&f.repo, "repo", ".", "the repository: a `path` or URL")
	set.StringVar(&f.base, "base", "", "the `ref` to build on (default HEAD, or a URL's default branch)")
	set.StringVar(&f.branch, "branch", "", "the branch to deliver (default zoe/<id>)")
	set.StringVar(&f.agent, "agent", "", "build with this agent alone")
	f.shorthand = map[string]*bool{}
	for _, name := range work.KnownAgents() {
		f.shorthand[name] = set.Bool(name, false, "the same as --agent "+name)
	}
	set.StringVar(&f.model, "model", "", "the agent's model")
	set.IntVar(&f.maxParallel, "max-parallel", 0, "tasks at once (default 3)")
	set.IntVar(&f.maxRetries, "max-retries", 0, "tries after a task's first (default 3)")
	set.IntVar(&f.maxIterations, "max-iterations", 0, "agent runs in all; 0 is no cap (default: scales with the tasks)")
	set.Float64Var(&f.maxCost, "max-cost", 0, "cap in `USD`; 0 is no cap (default: scales with the tasks)")
	set.DurationVar(&f.stall, "stall-timeout", 0, "silence that ends an agent (default 10m)")
	set.BoolVar(&f.noVerify, "no-verify", false, "run no checks; tasks are marked unverified")
	set.BoolVar(&f.allowRed, "allow-red", false, "waive checks that already fail, until they first pass")
	set.BoolVar(&f.pr, "pr", false, "open a pull request, and end when it is ready")
	set.BoolVar(&f.noReview, "no-review", false, "with --pr, leave out the review by models")
	set.BoolVar(&f.detach, "detach", false, "return at once, and build in the background")
	set.BoolVar(&f.json, "json", false, "print one JSON event a line")
}

// ownArgs returns the arguments before "--", and keeps the rest for the agent.
func (f *buildFlags) ownArgs(cmd *cobra.Command, args []string) []string {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, f.agentArgs = args[:dash], args[dash:]
	}
	return args
}

// finish takes the arguments, and checks the flags.
func (f *buildFlags) finish(cmd *cobra.Command, args []string) error {
	args = f.ownArgs(cmd, args)
	if len(args) > 1 || len(args) == 1 && f.file != "" {
		return errors.New("give one task file; for a task in words, use `zoe do TEXT`")
	}
	if len(args) == 1 {
		f.file = args[0]
	}
	return f.check()
}

// check refuses what cannot be meant.
func (f *buildFlags) check() error {
	for name, on := range f.shorthand {
		if *on && cmp.Or(f.agent, name) != name {
			return errors.New("name one agent; a task can name another with (agent: NAME)")
		} else if *on {
			f.agent = name
		}
	}
	switch {
	case f.given("max-parallel") && (f.maxParallel < 1 || f.maxParallel > maxSlots):
		return fmt.Errorf("--max-parallel must be from 1 to %d", maxSlots)
	case f.maxRetries < 0 || f.maxIterations < 0 || !(f.maxCost >= 0 && f.maxCost < 1e9):
		return errors.New("--max-retries, --max-iterations and --max-cost must be numbers from 0 up")
	case f.given("stall-timeout") && f.stall <= 0:
		return errors.New("--stall-timeout must be more than 0, as in 10m")
	}
	return nil
}

// maxSlots is far above what one machine's agents can use; each slot is a checkout.
const maxSlots = 64

// apply lays the flags over the operator's defaults.
func (f *buildFlags) apply(s *work.Settings) {
	s.Model, s.Args, s.NoVerify, s.AllowRed = f.model, f.agentArgs, f.noVerify, f.allowRed
	s.MaxParallel, s.Stall = cmp.Or(f.maxParallel, s.MaxParallel), cmp.Or(f.stall, s.Stall)
	if f.given("max-retries") {
		s.Budget.Iterations = s.Budget.Iterations * (max(f.maxRetries, s.MaxRetries) + 1) / (s.MaxRetries + 1)
		s.MaxRetries = f.maxRetries
	}
	if f.given("max-iterations") {
		s.Budget.Iterations = f.maxIterations
	}
	if f.given("max-cost") {
		s.Budget.USD = f.maxCost
	}
}
