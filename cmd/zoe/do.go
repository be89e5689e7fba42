package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"zoe/store"
	"zoe/work"
)

const doExample = `zoe do "return 404 for an unknown product id"`

func doCommand(a *app) *cobra.Command {
	var flags buildFlags
	var yes bool
	cmd := &cobra.Command{
		Use:   "do TEXT [-- AGENT_ARGS]",
		Short: "Build a small task from a sentence, after one confirmation",
		Long: "Build a small task from a sentence. A read-only agent scopes it into a short PRD, which is\n" +
			"built onto a branch once you confirm it. Your checkout is never changed.",
		Example: "  " + doExample,
		RunE: func(cmd *cobra.Command, args []string) error {
			text := strings.TrimSpace(strings.Join(flags.ownArgs(cmd, args), " "))
			if text == "" {
				return badInputf("say what to do, as in: %s", doExample)
			}
			if err := flags.check(); err != nil {
				return badInput(err)
			}
			if err := a.open(cmd.Context()); err != nil {
				return err
			}
			return a.do(cmd.Context(), text, &flags, yes)
		},
	}
	flags.registerShared(cmd)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "build the PRD without asking")
	return cmd
}

func (a *app) do(ctx context.Context, text string, flags *buildFlags, yes bool) error {
	t, err := a.locateBase(ctx, flags)
	if err == nil {
		err = a.planner().CheckAgent(flags.agent)
	}
	if err != nil {
		return badInput(err)
	}
	if t.checkout != nil && t.branch != "" {
		if _, missing := t.checkout.Resolve(ctx, "refs/heads/"+t.branch); missing == nil {
			return badInputf("the branch %s exists; choose another --branch", t.branch)
		}
	}

	v := a.newView(flags.json)
	v.once = true
	v.note("Reading the repository to scope this.")
	scoped, err := a.scope(ctx, t, text, flags.agent)
	if err != nil {
		return err
	}
	t.path, t.prd, flags.parallel = scoped.Path, []byte(scoped.PRD), scoped.Settings.Parallel
	proposal, err := a.propose(ctx, t, flags)
	if err != nil {
		return err
	}
	v.note("\n%s", a.redactor.String(scoped.PRD))
	if unchecked(proposal) && !flags.noVerify {
		if yes {
			return badInputf("no check was found or proposed, so nothing could be verified; add one with `zoe init`, or pass --no-verify")
		}
		proposal.Spec.Settings.NoVerify = true
	}
	v.introduce(proposal, t.uncommitted)
	v.note("%s", terms(proposal))
	if !yes {
		if err := confirmBuild(ctx); err != nil {
			return err
		}
	}
	b, err := a.createBuild(ctx, store.NewBuild{Spec: proposal.Spec}, v)
	if err != nil {
		return err
	}
	return a.continueBuild(ctx, b, nil, v, flags.detach)
}

// scope has an agent turn a sentence into a PRD.
func (a *app) scope(ctx context.Context, t *target, text, agent string) (work.Spec, error) {
	var reply work.Reply
	err := a.alongside(ctx, func(ctx context.Context) (err error) {
		reply, err = a.ask(ctx, work.Request{
			Kind: work.Scope, Repo: t.repo, Base: t.base, Agent: agent, Brief: work.Brief{Idea: a.redactor.String(text)},
		})
		return err
	})
	if err != nil {
		return work.Spec{}, err
	}
	if reply.Error != "" {
		return work.Spec{}, errors.New(reply.Error)
	}
	return reply.Proposal.Spec, nil
}

// terms says who gets the code, and what it may cost.
func terms(p work.Proposal) string {
	text := "The code goes to: " + strings.Join(p.Vendors, ", ") + "."
	if usd := p.Spec.Settings.Budget.USD; usd > 0 {
		text += fmt.Sprintf(" Cost cap: $%.2f", usd)
		if len(p.Unpriced) > 0 {
			text += ", which does not cover the unknown cost of " + strings.Join(p.Unpriced, ", ")
		}
		text += "."
	}
	return text
}

// confirmBuild takes only an explicit yes.
func confirmBuild(ctx context.Context) error {
	fmt.Fprint(os.Stderr, "Build it? [y/N] ")
	typed := make(chan string, 1)
	// A read of standard input cannot be interrupted.
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		typed <- line
	}()
	var line string
	select {
	case line = <-typed:
	case <-ctx.Done():
	}
	if !strings.HasSuffix(line, "\n") {
		fmt.Fprintln(os.Stderr)
	}
	if !slices.Contains([]string{"y", "yes", "approve", "批准"}, strings.ToLower(strings.TrimSpace(line))) {
		return errors.New("not confirmed, so nothing was built; reword the task, or pass --yes to build without asking")
	}
	return nil
}
