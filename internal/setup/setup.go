// Package setup is the guided form that writes .env.
package setup

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"zoe/internal/config"
	"zoe/internal/doctor"
	"zoe/internal/redact"
)

// Options are what the form works on.
type Options struct {
	// Doctor's settings are changed as the answers come in.
	Doctor   *doctor.Doctor
	Redactor *redact.Redactor
	// EnvFile is where each answer is saved, as soon as it has been checked.
	EnvFile string
	// Command is how to run Zoe with that file.
	Command string
	In, Out *os.File
}

type form struct {
	Options
	cfg    *config.Config
	ask    asker
	report doctor.Report
}

// Run asks for the repository, the agent and the chat platforms.
func Run(ctx context.Context, opts Options) error {
	f := &form{
		Options: opts, cfg: opts.Doctor.Config, ask: newAsker(opts.In, opts.Out),
		report: doctor.Report{Out: opts.Out, Redact: opts.Redactor.String},
	}
	f.say("Each answer is checked, then saved in %s. You can stop at any point and run this again.", f.EnvFile)
	for _, step := range []func(context.Context) error{f.machine, f.repository, f.platforms} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	f.nextSteps()
	return nil
}

func (f *form) heading(text string) {
	_, _ = lipgloss.Fprintln(f.Out, "\n"+lipgloss.NewStyle().Bold(true).Render(text))
}

func (f *form) say(format string, args ...any) { f.report.Hang("", fmt.Sprintf(format, args...)) }

func (f *form) save(name, value string) error {
	if outer, set := os.LookupEnv(name); set && outer != value {
		f.report.Print([]doctor.Finding{{
			Subject: name, Detail: "is also set in this shell, which wins over the file", Fix: "unset " + name, Advice: true,
		}})
	}
	return config.Save(f.EnvFile, name, value)
}

// secret asks for a token until it has the right form, and applies it. Empty keeps the present one.
func (f *form) secret(ctx context.Context, name, question string) (string, error) {
	present := f.cfg.Env[name]
	hint := "Enter skips"
	if present != "" {
		hint = "Enter keeps the present one"
	}
	for {
		token, err := f.ask.secret(ctx, fmt.Sprintf("%s (%s)", question, hint))
		if token == "" || err != nil {
			return present, err
		}
		f.Redactor.Add(token)
		if err = f.cfg.Set(name, token); err == nil {
			return token, nil
		}
		f.say("That is not a token: %v.", err)
	}
}

func (f *form) machine(ctx context.Context) error {
	f.heading("This machine")
	f.report.Print(f.Doctor.Machine(ctx))
	installed := f.Doctor.Runner.Installed()
	if len(installed) < 2 {
		return nil
	}
	const routed = "Route each task by its subject"
	choices := []string{routed}
	for _, agent := range installed {
		choices = append(choices, agent.Name)
	}
	present := max(0, slices.Index(choices, f.cfg.Agent))
	chosen, err := f.ask.choose(ctx, "Which agent goes first?", choices, present)
	if err != nil || chosen == present {
		return err
	}
	return f.save("ZOE_AGENT", strings.TrimPrefix(choices[chosen], routed))
}

func (f *form) nextSteps() {
	f.heading("Next")
	step := func(command, effect string) { f.report.Hang(fmt.Sprintf("  %s %-7s ", f.Command, command), effect) }
	switch {
	case len(doctor.Platforms(f.cfg)) == 0:
		step("chat", "describe an idea in this terminal, and approve its build")
	case f.Doctor.Serving:
		step("serve", "is running with the old settings: restart it")
	default:
		step("serve", `start Zoe, then mention it in chat: "spec" and an idea`)
	}
	step("doctor", "check everything again")
	step("tour", "watch a whole build on a scratch repository, at no cost")
}
