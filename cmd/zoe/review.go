package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"zoe/engine/review"
	"zoe/work"
)

func reviewCommand(a *app) *cobra.Command {
	request := work.Request{Kind: work.Review}
	cmd := &cobra.Command{
		Use:   "review [PR|BUILD|RANGE] [FOCUS...]",
		Short: "Have up to three agents review a pull request, a build or some commits",
		Long: "Have up to three agents review a pull request (a number or URL), a build, a commit, a branch or a range\n" +
			"such as main..topic. With none of these, they review the commits that the default branch lacks.\n" +
			"The report is printed. Nothing is changed, and nothing is posted.\n\n" +
			"Exit status: 0 when no finding blocks, 1 when one does or nobody reviewed, 2 for bad input.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				request.Target, request.Text = args[0], strings.Join(args[1:], " ")
			}
			if err := a.open(cmd.Context()); err != nil {
				return err
			}
			var err error
			if request.Repo, err = a.repoToReview(cmd.Context(), request); err != nil {
				return badInput(err)
			}
			return a.alongside(cmd.Context(), func(ctx context.Context) error { return a.review(ctx, cmd, request) })
		},
	}
	cmd.Flags().StringVar(&request.Repo, "repo", ".", "the repository's path or URL")
	cmd.Flags().StringVar(&request.Agent, "agent", "", "review with this agent alone")
	return cmd
}

// repoToReview returns the repository that holds the target, having made sure that it does.
func (a *app) repoToReview(ctx context.Context, request work.Request) (string, error) {
	if build, err := a.store.Build(ctx, request.Target); err == nil {
		return build.Repo, nil
	}
	repo := request.Repo
	if _, err := os.Stat(repo); err == nil || !strings.Contains(repo, ":") {
		checkout, err := a.clones.Checkout(ctx, repo)
		if err != nil {
			return "", fmt.Errorf("%w\nRun this in a repository, or give --repo", err)
		}
		repo = checkout.Root
	} else if err := refuseLogin(repo); err != nil {
		return "", err
	}
	clone, err := a.clones.Open(ctx, repo)
	if err == nil {
		_, err = review.Finder{Clones: a.clones, Clone: clone, Forges: a.forges}.Find(ctx, request.Target)
	}
	return repo, err
}

func (a *app) review(ctx context.Context, cmd *cobra.Command, request work.Request) error {
	cmd.PrintErrf("Reviewing %s…\n", cmp.Or(request.Target, "HEAD"))
	reply, err := a.ask(ctx, request)
	if err != nil {
		return err
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	if _, err := fmt.Fprint(cmd.OutOrStdout(), a.redacted(reply.File.Text)); err != nil || reply.Blocking == 0 {
		return err
	}
	return errReported
}
