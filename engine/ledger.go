package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"zoe/engine/git"
	"zoe/engine/project"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/work"
)

// Trailers of Zoe's commits. They are enough to resume a build from its branch alone.
const (
	buildTrailer = "Zoe-Build"
	fileTrailer  = "Zoe-File"
	baseTrailer  = "Zoe-Base"
	taskTrailer  = "Zoe-Task"
	keyTrailer   = "Zoe-Key"
	// personTrailer marks a task that a person, and no agent, said was done.
	personTrailer = "Zoe-Ticked-By"
)

func buildRefs(id string) string { return "refs/zoe/" + id }
func (r *run) refs() string      { return buildRefs(r.id) }

// tipRef is the truth about what has landed. Only Zoe moves it, and only by compare-and-swap.
func (r *run) tipRef() string { return r.refs() + "/tip" }

// saveWork keeps unlanded work reachable.
func saveWork(ctx context.Context, clone *git.Clone, id, name, commit string) error {
	return clone.SetRef(ctx, buildRefs(id)+"/saved/"+name+"-"+commit[:8], commit)
}

// message words a commit; t is nil for one that lands no task.
func (r *run) message(subject string, t *task) string {
	subject = prose.Line(subject)
	var m strings.Builder
	if short := clip.Head(subject, 72); short != subject {
		m.WriteString(short + "\n\n")
	}
	fmt.Fprintf(&m, "%s\n\n%s: %s\n%s: %s\n%s: %s\n", subject, buildTrailer, r.id, fileTrailer, r.spec.Path, baseTrailer, r.build.Base)
	if t != nil {
		fmt.Fprintf(&m, "%s: %s\n%s: %s\n", taskTrailer, t.ID, keyTrailer, t.Key)
		if t.Tries.Mode == work.ByPerson {
			m.WriteString(personTrailer + ": a person\n")
		}
	}
	return r.Redactor.String(m.String())
}

// standOn makes the tasks agree with the history of tip, whatever the store says.
func (r *run) standOn(ctx context.Context, tip string) error {
	log, err := r.clone.Log(ctx, r.build.Base, tip)
	if err != nil {
		return err
	}
	// The base's date stays the same when a build is resumed from its branch alone.
	date, err := r.clone.Date(ctx, r.build.Base)
	if err != nil {
		return err
	}
	r.memoryPath = project.MemoryPath(date, r.id)
	r.memory, err = fs.ReadFile(r.clone.FS(ctx, tip), r.memoryPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if r.lfs, err = r.clone.LFS(ctx, r.build.Base); err != nil {
		return err
	}
	r.build.Tip, r.hasTip = tip, true
	landed := map[*task]bool{}
	for _, entry := range slices.Backward(log) {
		t := r.graph.byKey[entry.Trailers[keyTrailer]]
		if t == nil || entry.Trailers[buildTrailer] != r.id {
			continue
		}
		if landed[t] = true; t.State != work.TaskLanded || t.Commit != entry.Commit {
			if entry.Trailers[personTrailer] != "" {
				t.Tries.Mode = work.ByPerson
			}
			r.markLanded(t, entry.Commit, r.required(t))
		}
	}
	for _, t := range r.graph.where(func(t *task) bool { return t.Commit != "" && !landed[t] }) {
		t.Commit, t.Passed, t.Caveat = "", nil, ""
		r.requeue(t)
	}
	return nil
}

// markLanded records a commit that is already on the tip.
func (r *run) markLanded(t *task, commit string, passed []string) {
	var caveats []string
	if t.Tries.Mode == work.ByPerson {
		caveats = append(caveats, "ticked by a person")
	}
	if len(passed) == 0 {
		caveats = append(caveats, "unverified: no check ran")
	}
	if len(t.Tries.Allowed) > 0 {
		caveats = append(caveats, "a person overruled a guard")
	}
	news := t.active()
	t.State, t.Commit, t.Passed, t.Caveat = work.TaskLanded, commit, passed, strings.Join(caveats, "; ")
	t.Tries, t.Ended = work.Tries{}, time.Now()
	r.touch(t)
	r.dropHolds(func(h work.Hold) bool { return h.Task == t.ID })
	if !news {
		return
	}
	facts := []string{fmt.Sprintf("+%d -%d", t.Added, t.Removed)}
	if len(passed) > 0 {
		facts = append(facts, clip.Head(strings.Join(passed, ", "), 200)+" passed")
	}
	text := fmt.Sprintf("%s landed: %s (%s)", t.ID, clip.Head(t.Title, 200), strings.Join(append(facts, caveats...), ", "))
	r.emit(work.Event{Kind: work.Landed, Task: t.ID, Text: text, Commit: commit})
}

// ledger is the content of the two files that only Zoe writes.
type ledger struct{ taskFile, memory []byte }

// ledgerWith returns the files as they will be once the given tasks have landed on the tip.
func (r *run) ledgerWith(next ...*task) ledger {
	r.mu.Lock()
	defer r.mu.Unlock()
	memory := slices.Clip(r.memory)
	for _, t := range next {
		if t.Tries.Lesson != "" {
			memory = append(memory, project.MemoryLine(t.ID, t.Tries.Lesson)...)
		}
	}
	return ledger{memory: memory, taskFile: r.file.Tick(func(key string) bool {
		t := r.graph.byKey[key]
		return t != nil && (t.State == work.TaskLanded || slices.Contains(next, t))
	})}
}

// stamp writes Zoe's files into a worktree, over whatever an agent left in their place.
func (r *run) stamp(w *git.Worktree, l ledger) error {
	root, err := os.OpenRoot(w.Path)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // only a directory
	return errors.Join(replace(root, r.spec.Path, l.taskFile), replace(root, r.memoryPath, l.memory))
}

// restamp stamps a slot that has just been reset, and returns the tree that it then holds.
func (r *run) restamp(ctx context.Context, s slot, l ledger) (string, error) {
	if err := r.stamp(s.Worktree, l); err != nil {
		return "", err
	}
	paths := []string{r.spec.Path}
	if len(l.memory) > 0 {
		paths = append(paths, r.memoryPath)
	}
	return s.Amend(ctx, paths...)
}

// replace writes a file, or removes it when empty, without following a link on the way there.
func replace(root *os.Root, name string, content []byte) error {
	for i, c := range name {
		if c != '/' {
			continue
		}
		if info, err := root.Lstat(name[:i]); err == nil && !info.IsDir() {
			if len(content) == 0 {
				return nil
			}
			if err := root.Remove(name[:i]); err != nil {
				return err
			}
		}
	}
	if err := root.RemoveAll(name); err != nil || len(content) == 0 {
		return err
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o644)
}

// stamped reports whether stamp writes a path.
func (r *run) stamped(name string) bool {
	return name == r.spec.Path || name == r.memoryPath
}

// isMemory reports whether a path holds lessons, which no agent may edit.
func (r *run) isMemory(name string) bool {
	return strings.HasPrefix(name, project.MemoryDir+"/") || name == project.ProgressPath
}

// merge is git's merge, in which conflicts in Zoe's own files do not count: stamp rewrites those.
func (r *run) merge(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	tree, conflicts, err = r.clone.Merge(ctx, ours, theirs)
	return tree, slices.DeleteFunc(conflicts, r.stamped), err
}

// Trail is what a build's branch says about it.
type Trail struct{ ID, Base string }

// FindTrail looks in a checkout for an unmerged branch that a build of this file left.
// The branch's name may end in *.
func FindTrail(ctx context.Context, checkout *git.Checkout, branch, base, file string) (trail Trail, ok bool, err error) {
	entry, ok, err := checkout.LatestWith(ctx, branch, base, fileTrailer+": "+file)
	trail = Trail{ID: entry.Trailers[buildTrailer], Base: entry.Trailers[baseTrailer]}
	// The id names directories and refs, and the base is an argument to git.
	safe := trail.ID != "" && strings.Trim(trail.ID, "abcdefghijklmnopqrstuvwxyz0123456789") == "" &&
		trail.Base != "" && strings.Trim(trail.Base, "0123456789abcdef") == ""
	return trail, ok && safe && entry.Trailers[fileTrailer] == file, err
}
