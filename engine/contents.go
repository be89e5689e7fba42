package engine

import (
	"context"
	"fmt"
)

// fetchContents brings what a commit holds only by reference: submodules and large files. A
// submodule may be private and optional, so the build goes on without it, and the checks decide.
func (r *run) fetchContents(ctx context.Context, commit string, tell bool) error {
	if err := r.clone.FetchSubmodules(ctx, commit); err != nil && tell && ctx.Err() == nil {
		r.locked(func() { r.say(fmt.Sprintf("A submodule is left empty. %v", err)) })
	}
	if r.lfs == nil {
		return ctx.Err()
	}
	return r.lfs.Fetch(ctx, commit)
}

// openContents readies the checkouts of the base and of the tip, which another machine may have made.
func (r *run) openContents(ctx context.Context, base string) error {
	var tip string
	first := false
	r.locked(func() { tip, first = r.build.Tip, r.build.Revision == "" })
	if err := r.fetchContents(ctx, base, first); err != nil || tip == base {
		return err
	}
	return r.fetchContents(ctx, tip, false)
}

// pushTo moves the build's branch on a remote from head to tip, large files first.
func (r *run) pushTo(ctx context.Context, remote, tip, head string) error {
	if r.lfs != nil {
		if err := r.lfs.Push(ctx, remote, r.build.Branch, tip, head); err != nil {
			return err
		}
	}
	return r.clone.Push(ctx, remote, r.build.Branch, tip, head)
}
