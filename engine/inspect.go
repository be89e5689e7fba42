package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"zoe/engine/agent"
	"zoe/engine/attempt"
	"zoe/engine/git"
	"zoe/internal/redact"
	"zoe/store"
	"zoe/work"
)

// Limits on what is shown of a build.
const (
	maxDiffBytes = 900 << 10
	chatLogBytes = 32 << 10
	chatLogRuns  = 6
)

// Inspector reads a build's logs and diffs, on any machine and beside a running engine.
type Inspector struct {
	Store    *store.Store
	Clones   *git.Clones
	Redactor *redact.Redactor
}

// Local reports whether a run's whole log is on this machine. A run is stored before it starts, and
// is local only from then on.
func Local(a work.Attempt) bool { return attempt.Started(a.Dir) }

// Log writes a run's readable log: all of it where it is on this machine, else the stored end.
func (i Inspector) Log(ctx context.Context, w io.Writer, a work.Attempt, follow bool) error {
	if Local(a) {
		return agent.WriteLog(ctx, w, a.Dir, follow)
	}
	_, err := io.WriteString(w, a.Tail)
	return err
}

// Tail returns the end of a run's readable log.
func (i Inspector) Tail(a work.Attempt, maxBytes int) string {
	return cmp.Or(agent.Tail(a.Dir, maxBytes), a.Tail)
}

// Runs returns a build's runs, or only those of one task.
func (i Inspector) Runs(ctx context.Context, build, task string) ([]work.Attempt, error) {
	runs, err := i.Store.Attempts(ctx, build)
	return slices.DeleteFunc(runs, func(a work.Attempt) bool { return task != "" && !strings.EqualFold(a.Task, task) }), err
}

// Diff returns a task's patch, landed or not, or the whole build's when task is empty.
func (i Inspector) Diff(ctx context.Context, build, task string) (string, error) {
	b, err := i.Store.Build(ctx, build)
	if err != nil {
		return "", err
	}
	from, to, landed := b.Base, b.Tip, true
	if task != "" {
		tasks, err := i.Store.Tasks(ctx, build)
		if err != nil {
			return "", err
		}
		n := slices.IndexFunc(tasks, func(t work.Task) bool { return strings.EqualFold(t.ID, task) })
		if n < 0 {
			return "", fmt.Errorf("build %s has no task %s", build, task)
		}
		to = cmp.Or(tasks[n].Commit, tasks[n].Tries.Work)
		from, landed = to+"^", tasks[n].Commit != ""
	}
	if to == "" {
		return "", nil
	}
	clone, err := i.Clones.Open(ctx, b.Repo)
	if err != nil {
		return "", err
	}
	if _, err := clone.Resolve(ctx, to); errors.Is(err, git.ErrNoRef) {
		if !landed {
			return "", fmt.Errorf("the change stays on worker %s until it lands", b.Worker)
		}
		if err := clone.FetchLanded(ctx, to, b.Branch, b.PullNumber()); err != nil {
			return "", err
		}
	}
	if task == "" && b.Pull != nil && b.Pull.MergeTried != "" {
		// What came from the base is not the build's work.
		if fork, err := clone.MergeBase(ctx, b.Pull.MergeTried, to); err == nil {
			from = fork
		}
	}
	patch, cut, err := clone.Diff(ctx, from, to, maxDiffBytes)
	if cut {
		patch += fmt.Sprintf("\n[Cut at %d KB. The rest is on %s.]\n", maxDiffBytes>>10, b.Branch)
	}
	return i.Redactor.String(patch), err
}

// ShowDiff serves the request of that name.
func (i Inspector) ShowDiff(ctx context.Context, request work.Request) (work.Reply, error) {
	patch, err := i.Diff(ctx, request.Build, request.Task)
	if patch == "" {
		return work.Reply{Text: "Nothing has changed yet."}, err
	}
	text := work.Count(strings.Count("\n"+patch, "\ndiff --git "), "file") + " changed."
	return work.Reply{Text: text, File: &work.File{Name: request.Build + ".diff", Text: patch}}, err
}

// ShowLogs serves the request of that name with the ends of the latest runs.
func (i Inspector) ShowLogs(ctx context.Context, request work.Request) (work.Reply, error) {
	runs, err := i.Runs(ctx, request.Build, request.Task)
	if len(runs) == 0 {
		return work.Reply{Text: "Nothing has run yet."}, err
	}
	var log strings.Builder
	for _, a := range runs[max(0, len(runs)-chatLogRuns):] {
		fmt.Fprintf(&log, "== %s ==\n%s\n\n", a.Heading(), strings.TrimSpace(i.Tail(a, chatLogBytes)))
	}
	return work.Reply{Text: "The latest runs.", File: &work.File{Name: request.Build + ".log", Text: log.String()}}, err
}
