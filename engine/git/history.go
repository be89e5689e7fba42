package git

import (
	"context"
	"strings"
)

// Identity is whom a commit is by.
type Identity struct{ Name, Email string }

// Identity returns the person's git identity for this repository, or Zoe's own where they have none.
func (c *Clone) Identity(ctx context.Context) Identity {
	dir := c.Dir
	if IsLocal(c.Source) {
		dir = c.Source
	}
	id := Identity{Name: "Zoe", Email: "zoe@localhost"}
	out, _ := c.clones.inspect(ctx, dir, "config", "-z", "--get-regexp", `^user\.(name|email)$`)
	for _, row := range fields(out) {
		switch key, value, _ := strings.Cut(row, "\n"); {
		case value == "":
		case key == "user.name":
			id.Name = value
		default:
			id.Email = value
		}
	}
	return id
}

// Commit makes a commit of a tree, and moves no ref.
func (c *Clone) Commit(ctx context.Context, by Identity, tree, message string, parents ...string) (string, error) {
	cmd := c.command("commit-tree", tree)
	for _, parent := range parents {
		cmd.args = append(cmd.args, "-p", parent)
	}
	cmd.env = append(cmd.env, "GIT_AUTHOR_NAME="+by.Name, "GIT_AUTHOR_EMAIL="+by.Email,
		"GIT_COMMITTER_NAME="+by.Name, "GIT_COMMITTER_EMAIL="+by.Email)
	cmd.stdin = strings.ReplaceAll(message, "\x00", "")
	return line(cmd.run(ctx))
}

// Merge returns the tree that merging two commits gives, with markers in the conflicting paths.
func (c *Clone) Merge(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := c.git(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	rows := fields(out)
	if len(rows) > 0 && (err == nil || saidNo(err)) {
		return rows[0], rows[1:], nil
	}
	return "", nil, err
}

// Contains reports whether commit is tip or one of its ancestors.
func (c *Clone) Contains(ctx context.Context, tip, commit string) (bool, error) {
	_, err := c.git(ctx, "merge-base", "--is-ancestor", commit, tip)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Reachable reports whether any ref leads to a commit.
func (c *Clone) Reachable(ctx context.Context, commit string) (bool, error) {
	out, err := c.git(ctx, "rev-list", "-1", commit, "--not", "--glob=refs/*")
	return out == "", err
}

// MergeBase returns the best common ancestor of two commits.
func (c *Clone) MergeBase(ctx context.Context, a, b string) (string, error) {
	return resolved(line(c.git(ctx, "merge-base", "--end-of-options", a, b)))
}

// Date returns the day on which a commit was made, as 2006-01-02.
func (c *Clone) Date(ctx context.Context, commit string) (string, error) {
	return line(c.git(ctx, "log", "-1", "--format=%cs", commit, "--"))
}

// Entry is a commit with its trailers.
type Entry struct {
	Commit   string
	Trailers map[string]string
}

const entryFormat = "--format=%H%n%(trailers:only,unfold)"

// Log returns the first-parent commits after base up to tip, newest first.
func (c *Clone) Log(ctx context.Context, base, tip string) ([]Entry, error) {
	return entries(c.git(ctx, "log", "-z", "--first-parent", entryFormat, base+".."+tip))
}

// LatestWith returns the newest commit, on the checkout's branches that match a glob and are not
// merged into base, whose message has the given text; ok is false if there is none.
func (k *Checkout) LatestWith(ctx context.Context, branches, base, text string) (entry Entry, ok bool, err error) {
	// Git adds "/*" to a pattern with no wildcard, so the last character is made a class of one.
	if last := len(branches) - 1; !strings.HasSuffix(branches, "*") {
		branches = branches[:last] + "[" + branches[last:] + "]"
	}
	found, err := entries(k.clones.inspect(ctx, k.Root, "log", "-z", "-1", "--first-parent", "--no-show-signature", entryFormat,
		"--fixed-strings", "--grep="+text, "--branches="+branches, "^"+base, "--"))
	if len(found) == 0 {
		return Entry{}, false, err
	}
	return found[0], true, err
}

func entries(out string, err error) ([]Entry, error) {
	var log []Entry
	for _, record := range fields(out) {
		commit, trailers, _ := strings.Cut(record, "\n")
		e := Entry{Commit: commit, Trailers: map[string]string{}}
		for row := range strings.Lines(trailers) {
			key, value, _ := strings.Cut(row, ":")
			e.Trailers[key] = strings.TrimSpace(value)
		}
		log = append(log, e)
	}
	return log, err
}
