package prd

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"zoe/internal/clip"
)

const maxID = 64

var mention = pattern(`(?i)\b(?:depends(?:[ _]on)?|dependencies|after|needs|requires|blocked by)[*:]* +((?:(?:task |t|us-)\d+(?:, | and |, and )?)+)`)

// identify gives every task a key and an id, and resolves dependencies.
func (f *File) identify() error {
	f.assignKeys()
	f.adoptLabels()
	byID := make(map[string]*item, len(f.items))
	repeated := map[*item]int{}
	for _, it := range f.items {
		if len(it.id) > maxID {
			return lineError(it.line, "the id %q is over %d bytes; shorten it", excerpt(it.id), maxID)
		}
		if first := byID[fold(it.id)]; first != nil {
			repeated[first] = it.line
		} else if it.id != "" {
			byID[fold(it.id)] = it
		}
	}
	names := f.fillIDs(byID)
	for _, it := range f.items {
		for _, id := range references(it, names) {
			dep := names[fold(id)]
			if dep == nil {
				return lineError(it.line, "%s comes after %q, but no task has that id; correct or remove it", it.id, excerpt(id))
			}
			if line, ok := repeated[dep]; ok {
				return lineError(it.line, "%s comes after %s, but lines %d and %d both have that id; rename one", it.id, dep.id, dep.line, line)
			}
			it.deps = append(it.deps, dep)
		}
		f.findMentions(it, byID)
		if len(it.title) > maxTitle {
			it.detail = strings.TrimSpace(it.title + "\n\n" + it.detail)
			it.title = clip.Head(it.title, maxTitle)
		}
	}
	return nil
}

// references splits each "T1, T2" in a task's dependencies, unless it is the name of one task.
func references(it *item, names map[string]*item) []string {
	var ids []string
	for _, text := range it.after {
		if names[fold(text)] != nil {
			ids = append(ids, text)
		} else {
			ids = append(ids, splitIDs(text)...)
		}
	}
	return ids
}

// fold lets "t3" and "Task 3" name T3.
func fold(id string) string { return strings.ToLower(shortID(id)) }

// assignKeys derives keys from titles. An id would not do: a file that is reused for new work has
// a T1 again, which must not count as landed, and renumbering must not redo anything.
func (f *File) assignKeys() {
	// Of tasks with one title, the lowest id gets the plain key, wherever its line is.
	order := slices.Clone(f.items)
	slices.SortStableFunc(order, func(a, b *item) int {
		x, y := cmp.Or(a.id, a.label.id), cmp.Or(b.id, b.label.id)
		return cmp.Or(len(x)-len(y), strings.Compare(x, y))
	})
	seen := make(map[string]int, len(order))
	for _, it := range order {
		name := it.title
		if it.label.id != "" && (it.label.sure || isDigit(it.label.id[0])) {
			name = it.label.rest
		}
		if seen[name] > 0 {
			name += "\n" + cmp.Or(it.id, it.label.id, it.section)
		}
		seen[name]++
		sum := sha256.Sum256(fmt.Appendf(nil, "%d\n%s", seen[name], name))
		it.key = hex.EncodeToString(sum[:8])
	}
}

// adoptLabels decides which labels are ids. A doubtful one such as "A1" or "2.1" is, if a
// dependency names it or the whole file is numbered that way.
func (f *File) adoptLabels() {
	named := map[string]bool{}
	series := map[string]int{}
	for _, it := range f.items {
		for _, id := range references(it, nil) {
			named[fold(id)] = true
		}
		if it.label.id != "" {
			series[it.label.series()]++
		}
	}
	for _, it := range f.items {
		l := it.label
		if l.id == "" || it.id != "" && fold(it.id) != fold(l.id) {
			continue
		}
		numbered := len(f.items) > 1 && series[l.series()] == len(f.items)
		if l.sure || it.id != "" || numbered || named[fold(l.id)] || it.after != nil {
			it.id, it.title = l.id, l.rest
		}
	}
}

// series is the part of an id before its number.
func (l label) series() string { return l.id[:strings.IndexAny(l.id, "0123456789")] }

// fillIDs names the tasks that have no id of their own, and returns all that a dependency may use.
func (f *File) fillIDs(byID map[string]*item) map[string]*item {
	names := make(map[string]*item, 2*len(f.items))
	// A position stands in for an id only in a file without ids. Elsewhere it would hide a typo.
	positional := len(byID) == 0
	taken := map[string]int{}
	for i, it := range f.items {
		if it.id != "" && byID[fold(it.id)] == it {
			names[fold(it.id)] = it
			continue
		}
		written := it.id
		base := cmp.Or(written, fmt.Sprintf("T%d", i+1))
		for it.id = base; byID[fold(it.id)] != nil; {
			taken[base]++
			it.id = fmt.Sprintf("%s-%d", base, taken[base]+1)
		}
		byID[fold(it.id)] = it
		if written != "" {
			f.note(it.line, "line %d already has the id %s, so this task is %s", byID[fold(written)].line, written, it.id)
		}
		if positional {
			names[fold(it.id)], names[fmt.Sprint(i+1)] = it, it
		}
	}
	for _, it := range f.items {
		if title := fold(it.title); names[title] == nil {
			names[title] = it
		}
	}
	return names
}

// findMentions keeps "depends on T2" in force when tasks would otherwise run side by side.
func (f *File) findMentions(it *item, byID map[string]*item) {
	for _, m := range mention().FindAllStringSubmatch(it.title+"\n"+it.detail, -1) {
		var unheeded []string
		for _, id := range splitIDs(m[1]) {
			dep := byID[fold(id)]
			switch {
			case dep == nil || dep == it || slices.Contains(it.mentions, dep):
			case !f.written && dep.line < it.line:
				it.mentions = append(it.mentions, dep)
			case !slices.Contains(it.deps, dep):
				unheeded = append(unheeded, dep.id)
			}
		}
		if unheeded != nil {
			f.note(it.line, "%q is prose and sets no order; end the task's first line with (after: %s)", excerpt(m[0]), excerpt(strings.Join(unheeded, ", ")))
		}
	}
}
