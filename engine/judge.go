package engine

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"zoe/engine/agent"
	"zoe/engine/git"
	"zoe/engine/project"
	"zoe/internal/clip"
	"zoe/prompts"
	"zoe/work"
)

// maxRepairLines is the size past which a repair is more likely drift than a fix.
const maxRepairLines = 300

const maxTextBytes = 5 << 20

// harvest is what a try left in its slot.
type harvest struct {
	commit string
	// changes leave out Zoe's own files.
	changes        []git.Change
	added, removed int
	unreadable     string
	// submodules are those whose files it changed.
	submodules []string
}

// judge looks at what the agent left, and reports whether it goes on to the checks.
func (r *run) judge(ctx context.Context, t *task, s slot, result agent.Result) (bool, error) {
	var report prompts.Report
	if result.Failure == nil {
		report = prompts.ParseReport(result.Text)
	}
	if report.Lesson != "" {
		r.locked(func() { t.Tries.Lesson = r.Redactor.String(report.Lesson) })
	}
	h, err := r.collect(ctx, t, s)
	if err != nil {
		return false, err
	}
	setback, err := r.objection(ctx, t, s, h, result, report)
	if err == nil && setback != nil && len(h.changes) > 0 {
		err = saveWork(ctx, r.clone, r.id, t.Key, h.commit)
	}
	if err != nil {
		return false, err
	}
	var diskErr error
	if setback != nil {
		diskErr = r.checkDisk()
	}
	err = r.update(ctx, func() {
		r.endAgent(t, result)
		if t.Added, t.Removed = h.added, h.removed; setback == nil || len(h.changes) > 0 {
			t.Tries.Work, t.Tries.Keep = h.commit, true
		}
		switch {
		case setback == nil:
			t.State, t.doing = work.TaskChecking, "checking"
			r.touch(t)
		case diskErr != nil:
			r.requeue(t)
		default:
			setback()
		}
	})
	if err == nil {
		err = diskErr
	}
	return err == nil && setback == nil, err
}

// collect commits the slot's files, with the task ticked and Zoe's own files as Zoe has them.
func (r *run) collect(ctx context.Context, t *task, s slot) (h harvest, err error) {
	l := r.ledgerWith(t)
	if err := r.stamp(s.Worktree, l); err != nil {
		return h, err
	}
	snapshot := func() (tree string, err error) {
		if tree, h.unreadable, err = s.Snapshot(ctx); err == nil {
			h.changes, err = r.clone.Changes(ctx, t.Tries.Start, tree)
		}
		return tree, err
	}
	tree, err := snapshot()
	if err != nil {
		return h, err
	}
	var tampered []string
	ignored := t.Tries.Lesson != ""
	for _, change := range h.changes {
		ignored = ignored && change.Path != r.memoryPath
		if r.isMemory(change.Path) && !r.stamped(change.Path) {
			tampered = append(tampered, change.Path)
		}
	}
	if len(tampered) > 0 {
		err = s.Restore(ctx, t.Tries.Start, tampered)
	}
	if ignored && err == nil {
		_, err = s.Amend(ctx, r.memoryPath)
	}
	if (ignored || len(tampered) > 0) && err == nil {
		tree, err = snapshot()
	}
	if err != nil {
		return h, err
	}
	h.changes = slices.DeleteFunc(h.changes, func(c git.Change) bool { return r.stamped(c.Path) || r.renormalized(ctx, t, s, c) })
	for _, change := range h.changes {
		h.added, h.removed = h.added+change.Added, h.removed+change.Removed
	}
	if h.submodules, err = s.ChangedSubmodules(ctx); err != nil {
		return h, err
	}
	h.commit, err = r.commit(ctx, t, tree, t.Tries.Base)
	return h, err
}

// renormalized reports whether a change is only git's own: it mends a file that was committed against
// .gitattributes, with other line endings or outside Git LFS, though no agent has touched it.
func (r *run) renormalized(ctx context.Context, t *task, s slot, c git.Change) bool {
	crlf, lf := []byte("\r\n"), []byte("\n")
	read := func(fsys fs.FS) (content []byte) {
		if info, err := fs.Stat(fsys, c.Path); err == nil && info.Mode().IsRegular() && info.Size() <= maxTextBytes {
			content, _ = fs.ReadFile(fsys, c.Path)
		}
		return content
	}
	if c.Status != 'M' || c.ModeChanged {
		return false
	}
	sameLines := c.Added > 0 && c.Added == c.Removed
	if !sameLines && r.lfs == nil {
		return false
	}
	now := files(s, read)
	maybeEndings := sameLines && bytes.Contains(now, crlf)
	maybeLFS := r.lfs != nil && now != nil
	if !maybeEndings && !maybeLFS {
		return false
	}
	old := read(r.clone.FS(ctx, t.Tries.Start))
	if bytes.Equal(now, old) {
		return true
	}
	return maybeEndings && bytes.Contains(old, crlf) && bytes.Equal(bytes.ReplaceAll(now, crlf, lf), bytes.ReplaceAll(old, crlf, lf))
}

func (r *run) commit(ctx context.Context, t *task, tree, parent string) (string, error) {
	parents := []string{parent}
	if t.Merge != "" {
		parents = append(parents, t.Merge)
	}
	return r.clone.Commit(ctx, r.author, tree, r.message(t.Title, t), parents...)
}

// objection returns what to do, under the lock, with a try that must not go on to the checks.
func (r *run) objection(ctx context.Context, t *task, s slot, h harvest, result agent.Result, report prompts.Report) (func(), error) {
	unchanged := len(h.changes) == 0 && h.unreadable == "" && len(h.submodules) == 0 && t.Tries.Mode == work.ByAgent
	if text := strings.TrimSpace(result.Text); unchanged && !report.AlreadyDone && report.Question == "" && strings.HasSuffix(text, "?") {
		report.Question = text[strings.LastIndexByte(text, '\n')+1:]
	}
	switch {
	case result.Failure != nil:
		return func() { r.agentFailed(t, result) }, nil //nolint:nilerr // the agent's failure is a setback, not a fault of Zoe's
	case report.Question != "":
		return func() {
			r.holdTask(t, work.NeedsYou, work.Hold{
				Text:    fmt.Sprintf("%s (%s) has a question: %s", t.ID, clip.Head(t.Title, 100), clip.Head(report.Question, 1000)),
				Options: report.Options, Verbs: []work.Verb{work.Answer, work.Retry, work.Skip, work.Cancel},
			})
		}, nil
	case unchanged && !report.AlreadyDone:
		return func() { r.fail(t, "the agent changed nothing", result.Tail) }, nil
	case unchanged && (len(t.Checks) == 0 || r.spec.Settings.NoVerify || len(t.Tries.Conflicts) > 0):
		return func() {
			r.holdTask(t, work.NeedsYou, work.Hold{
				Text: fmt.Sprintf("%s (%s): the agent says that this already holds, and the task has no check of its own to tell. Is it done?", t.ID, clip.Head(t.Title, 100)),
				Tail: result.Tail, Verbs: []work.Verb{work.Done, work.Retry, work.Skip, work.Cancel},
			})
		}, nil
	}

	verdict, err := r.inspect(ctx, t, s, h)
	if err != nil {
		return nil, err
	}
	refusals := slices.DeleteFunc(verdict.Refusals, func(refusal string) bool { return slices.Contains(t.Tries.Allowed, refusal) })
	drift := fmt.Sprintf("the repair changes %d lines, more than the %d that a fix should need", h.added+h.removed, maxRepairLines)
	r.locked(func() { t.Sensitive, t.Tries.Refusals = verdict.Sensitive, nil })
	switch {
	case len(verdict.Faults)+len(refusals) > 0:
		return func() {
			if len(verdict.Faults) == 0 {
				t.Tries.Refusals = refusals
			}
			// An agent cannot reset files, so the next try starts clean, with this one's diff.
			t.Tries.Keep = false
			r.fail(t, "its change may not land", "The change "+strings.Join(append(verdict.Faults, refusals...), "\nThe change "))
		}, nil
	case t.Kind == work.Repair && h.added+h.removed > maxRepairLines && !slices.Contains(t.Tries.Allowed, drift):
		return func() {
			t.Tries.Refusals, t.Tries.Keep, t.Tries.Failure = []string{drift}, false, drift
			r.holdTask(t, work.NeedsYou, work.Hold{
				Text:  fmt.Sprintf("%s is held: %s. Look at its diff, then allow it or have it redone.", t.ID, drift),
				Verbs: []work.Verb{work.Retry, work.Allow, work.Skip, work.Cancel},
			})
		}, nil
	}
	return nil, nil
}

// inspect runs the guards over a try's changes.
func (r *run) inspect(ctx context.Context, t *task, s slot, h harvest) (verdict project.Verdict, err error) {
	root, err := os.OpenRoot(s.Path)
	if err != nil {
		return verdict, err
	}
	defer root.Close() //nolint:errcheck // only a directory
	a := project.Attempt{
		Task: t.Task, Checks: r.spec.Checks, NeverTouch: r.project.NeverTouch,
		Before: r.clone.FS(ctx, t.Tries.Start), After: root.FS(), HasSecret: r.Redactor.Contains, LFS: r.lfs != nil,
	}
	var paths []string
	for _, c := range h.changes {
		paths = append(paths, c.Path)
	}
	filters, err := s.Filters(ctx, paths)
	if err != nil {
		return verdict, err
	}
	for _, c := range h.changes {
		a.Changes = append(a.Changes, project.Change{Path: c.Path, Status: c.Status, Submodule: c.Submodule, Filter: filters[c.Path]})
	}
	verdict = project.Inspect(a)
	if len(t.Tries.Conflicts) > 0 {
		// The markers of a merge were there before the agent began, so these count from the tip.
		a.Before, a.Changes = r.clone.FS(ctx, t.Tries.Base), nil
		for _, path := range t.Tries.Conflicts {
			if _, err := root.Lstat(path); err == nil {
				a.Changes = append(a.Changes, project.Change{Path: path, Status: 'M'})
			}
		}
		verdict.Faults = append(verdict.Faults, project.Inspect(a).Faults...)
	}
	if h.unreadable != "" {
		verdict.Faults = append(verdict.Faults, "has files that git cannot take: "+h.unreadable)
	}
	for _, path := range h.submodules {
		verdict.Faults = append(verdict.Faults, "has files changed in the submodule "+path+", which is another repository: a build cannot commit there")
	}
	// A read that was cut short would look like a file with nothing wrong in it.
	return verdict, ctx.Err()
}
