package planner

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"zoe/engine/agent"
	"zoe/engine/project"
	"zoe/prompts"
	"zoe/work"
)

// reading is a request that an agent answers by reading the repository.
type reading struct {
	*base
	planner *Planner
	request work.Request
	// dir holds the request's attempts, and tree is the checkout that they read.
	dir, tree string
	// agents are tried in order.
	agents []agent.Info
	idea   prompts.Idea
}

// withAgent prepares a reading for serve.
func (p *Planner) withAgent(serve func(context.Context, *reading) (work.Reply, error)) func(context.Context, work.Request) (work.Reply, error) {
	return func(ctx context.Context, request work.Request) (_ work.Reply, err error) {
		brief := request.Brief
		if strings.TrimSpace(brief.Idea+brief.PRD+request.Text) == "" && len(brief.Uploads)+len(brief.Earlier) == 0 {
			return work.Reply{}, errors.New("the request is empty: say in a sentence what to build")
		}
		r := &reading{planner: p, request: request, dir: p.requestDir(request.ID)}
		if r.agents, err = p.agents(request.Agent); err != nil {
			return work.Reply{}, err
		}
		if err := p.Runner.CheckSandbox(ctx); err != nil {
			return work.Reply{}, err
		}
		if err := r.pinBase(ctx); err != nil {
			return work.Reply{}, err
		}
		var release func()
		if r.tree, release, err = p.checkouts.acquire(ctx, r.base, brief.Uploads); err != nil {
			return work.Reply{}, err
		}
		defer release()

		r.idea = prompts.Idea{
			Rules: r.project.Rules, AgentsMD: r.project.AgentsMD, Guidance: r.project.Guidance,
			Checks: r.project.Checks, NeverTouch: r.project.NeverTouch,
			Memory: project.Digest(r.project.Lessons, brief.Idea, prompts.MemoryBytes),
			Agents: names(p.Runner.Installed()), Brief: brief, Remark: request.Text,
		}
		if r.idea.Attachments, err = attachments(r.tree, brief.Uploads); err != nil {
			return work.Reply{}, err
		}
		return serve(ctx, r)
	}
}

func (p *Planner) requestsDir() string { return filepath.Join(p.Config.Home, "requests") }

func (p *Planner) requestDir(id string) string {
	return filepath.Join(p.requestsDir(), "r-"+url.QueryEscape(id))
}

// pinBase records the commit, so that after a restart it is the one that the agent is reading.
func (r *reading) pinBase(ctx context.Context) (err error) {
	commit, pin := r.request.Base, filepath.Join(r.dir, "base")
	// A link is made whole or not at all.
	pinned, unpinned := os.Readlink(pin)
	if unpinned == nil {
		commit = pinned
	}
	if r.base, err = r.planner.openBase(ctx, r.request.Repo, commit); err != nil || unpinned == nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(r.dir, 0o700), os.Symlink(r.commit, pin)); err != nil {
		return fmt.Errorf("recording the request: %w", err)
	}
	return nil
}
