package review

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"zoe/engine/git"
)

const (
	// maxPatch bounds the patch held in memory, and maxShown the part of it put in a prompt.
	maxPatch = 8 << 20
	maxShown = 200 << 10
)

// Diff is the change from one commit to another.
type Diff struct {
	Base, Head string
	// Digest is the same for two diffs that make the same edits, at whatever line numbers.
	Digest string

	paths []string
	files []fileDiff
}

type fileDiff struct {
	path string
	// text is the file's patch, with the new version's line numbers in a margin.
	text string
	// hunks holds the first and last line of each hunk, in the new version.
	hunks [][2]int
}

// Compare reads what head changes since it left base.
func Compare(ctx context.Context, clone *git.Clone, base, head string) (*Diff, error) {
	base, err := clone.MergeBase(ctx, base, head)
	if err != nil {
		return nil, fmt.Errorf("finding where the change starts: %w", err)
	}
	changes, err := clone.Changes(ctx, base, head)
	if err != nil {
		return nil, fmt.Errorf("listing the changed files: %w", err)
	}
	patch, cut, err := clone.Diff(ctx, base, head, maxPatch)
	if err != nil {
		return nil, fmt.Errorf("reading the diff: %w", err)
	}
	d := parsePatch(patch)
	d.Base, d.Head = base, head
	for _, c := range changes {
		d.paths = append(d.paths, c.Path)
	}
	if cut {
		d.Digest = head
	}
	return d, nil
}

// Empty reports whether nothing changed.
func (d *Diff) Empty() bool { return len(d.paths) == 0 }

func parsePatch(patch string) *Diff {
	var (
		d      Diff
		digest = sha256.New()
		file   fileDiff
		text   strings.Builder
		index  string
		next   int // the new version's next line
	)
	finish := func() {
		if file.text = text.String(); file.text != "" {
			d.files = append(d.files, file)
		}
		file = fileDiff{}
		text.Reset()
	}
	for row := range strings.Lines(patch) {
		margin, edit := "", row
		switch inHunk := len(file.hunks) > 0; {
		case strings.HasPrefix(row, "diff --git "):
			finish()
			// Unless the file was renamed, which a later row says, the two halves name the same path.
			names := row[len("diff --git "):]
			file.path = strings.TrimPrefix(unquote(names[len(names)/2:]), "b/")
		case strings.HasPrefix(row, "@@ "):
			_, added, _ := strings.Cut(row, " +")
			_, _ = fmt.Sscanf(added, "%d", &next)
			file.hunks, edit = append(file.hunks, [2]int{next, next - 1}), ""
		case inHunk && (row[0] == '+' || row[0] == ' '):
			margin, file.hunks[len(file.hunks)-1][1] = strconv.Itoa(next), next
			next++
		case strings.HasPrefix(row, "rename to "):
			file.path = unquote(row[len("rename to "):])
		case strings.HasPrefix(row, "index "):
			index = row
			continue
		case strings.HasPrefix(row, "Binary files "):
			edit = index // the only sign of what a binary file holds
		}
		digest.Write([]byte(edit))
		if len(file.hunks) > 0 {
			fmt.Fprintf(&text, "%5s ", margin)
		}
		text.WriteString(row)
	}
	finish()
	d.Digest = hex.EncodeToString(digest.Sum(nil)[:12])
	return &d
}

// unquote undoes git's quoting of an unusual path.
func unquote(name string) string {
	name = strings.TrimSuffix(name, "\n")
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// shows reports whether a line of the new version is in the patch, where a forge can comment on it.
func (d *Diff) shows(file string, line int) bool {
	return slices.ContainsFunc(d.files, func(f fileDiff) bool {
		return f.path == file && slices.ContainsFunc(f.hunks, func(h [2]int) bool { return h[0] <= line && line <= h[1] })
	})
}

// forPrompt returns the whole files' patches that fit, and the paths that are left out.
func (d *Diff) forPrompt() (text string, unshown []string) {
	var shown strings.Builder
	seen := map[string]bool{}
	for _, f := range d.files {
		if !generated(f.path) && shown.Len()+len(f.text) <= maxShown {
			shown.WriteString(f.text)
			seen[f.path] = true
			if _, rest, ok := strings.Cut(f.text, "\nrename from "); ok {
				from, _, _ := strings.Cut(rest, "\n")
				seen[unquote(from)] = true
			}
		}
	}
	return shown.String(), slices.DeleteFunc(slices.Clone(d.paths), func(p string) bool { return seen[p] })
}

func generated(file string) bool {
	name := path.Base(file)
	return slices.Contains([]string{"package-lock.json", "pnpm-lock.yaml", "go.sum"}, name) ||
		strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, ".min.js")
}
