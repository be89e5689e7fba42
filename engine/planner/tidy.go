package planner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"zoe/engine/agent"
	"zoe/engine/attempt"
)

// tidy ends the runs that nobody waits for, and removes idle checkouts.
func (p *Planner) tidy(ctx context.Context, serving inHand) {
	p.warn(ctx, "ending the runs of withdrawn requests", p.stopAbandoned(ctx, serving))
	p.warn(ctx, "removing idle checkouts", p.checkouts.prune(ctx))
}

func (p *Planner) removeOldLogs(ctx context.Context, serving inHand) {
	inUse := map[string]bool{}
	for id := range serving {
		inUse[p.requestDir(id)] = true
	}
	for _, dir := range subdirectories(p.requestsDir()) {
		if !inUse[dir] && time.Since(modified(dir)) > p.Config.Limits.KeepLogs {
			p.warn(ctx, "removing a request's logs", os.RemoveAll(dir))
		}
	}
}

// stopAbandoned goes by the store, so it also finds a request that was withdrawn while Zoe was down.
func (p *Planner) stopAbandoned(ctx context.Context, serving inHand) error {
	open, err := p.Store.OpenAttempts(ctx, "")
	if err != nil || len(open) == 0 {
		return err
	}
	pending, err := p.Store.PendingRequests(ctx)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, id := range pending {
		wanted[p.requestDir(id)] = true
	}
	// One that is still being served could start its agent after the stop.
	for id := range serving {
		wanted[p.requestDir(id)] = true
	}
	var errs []error
	for _, run := range open {
		if request := filepath.Dir(run.Dir); filepath.Dir(request) != p.requestsDir() || wanted[request] {
			continue
		}
		if err := attempt.Stop(run.Dir); err != nil {
			errs = append(errs, err)
			continue
		}
		run.Outcome, run.Usage.Unknown, run.Ended = string(agent.Stopped), true, time.Now()
		errs = append(errs, p.record(ctx, run))
	}
	return errors.Join(errs...)
}

// subdirectories is empty for a directory that has not been made yet.
func subdirectories(dir string) []string {
	entries, _ := os.ReadDir(dir)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(dir, entry.Name())
	}
	return paths
}

// modified is the zero time for a file that is missing.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
