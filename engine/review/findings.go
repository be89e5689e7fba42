package review

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"zoe/internal/clip"
	"zoe/work"
)

const (
	// maxFindings and maxReason bound what is kept of one reviewer's answer.
	maxFindings = 30
	maxReason   = 1000
	// nearby is how many lines apart two reviewers may place the same fault.
	nearby = 3
)

// Finding is a fault, as placed in the diff and with the reports of all reviewers merged.
type Finding struct {
	work.Finding
	By []string
	// Doubt says why the finding does not fit the diff. Such a finding is shown and never blocks.
	Doubt string
	// onLine says that the line is in the patch.
	onLine bool
}

// Place words where a finding is.
func Place(f work.Finding) string {
	switch {
	case f.File == "":
		return "the change as a whole"
	case f.Line == 0:
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// Lines words findings as plain text, one each.
func Lines(findings []work.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, Place(f)+": "+f.Reason)
	}
	return lines
}

func rank(s work.Severity) int {
	return slices.Index([]work.Severity{work.Blocking, work.Major, work.Minor}, s)
}

// place checks one reviewer's findings against the diff. head holds the new version's files, which
// the reviewer saw at workspace.
func place(reported []work.Finding, by string, d *Diff, head fs.FS, workspace string) []Finding {
	slices.SortStableFunc(reported, func(a, b work.Finding) int { return rank(a.Severity) - rank(b.Severity) })
	var placed []Finding
	for _, r := range reported[:min(len(reported), maxFindings)] {
		f := Finding{Finding: r, By: []string{by}}
		f.Reason, f.Line = clip.Head(strings.TrimSpace(r.Reason), maxReason), max(r.Line, 0)
		f.File = d.resolve(strings.TrimPrefix(strings.TrimSpace(r.File), workspace+"/"))
		if f.onLine = d.shows(f.File, f.Line); !f.onLine {
			text, err := fs.ReadFile(head, f.File)
			changed := f.File == "" || slices.Contains(d.paths, f.File)
			switch {
			case !changed && err != nil:
				f.File, f.Doubt = clip.Head(f.File, 200), "there is no such file"
			case !changed:
				f.Doubt = "the change does not touch this file"
			case err != nil || f.Line > strings.Count(string(text), "\n")+1:
				f.Line = 0 // a miscounted line does not make the fault unreal
			}
		}
		placed = append(placed, f)
	}
	return placed
}

// resolve finds the changed file that a reviewer means, who may have copied a prefix from the patch
// or given only the end of the path.
func (d *Diff) resolve(file string) string {
	if file = path.Clean(file); file == "." {
		return ""
	}
	for _, name := range []string{file, strings.TrimPrefix(file, "b/"), strings.TrimPrefix(file, "a/"), strings.TrimPrefix(file, "/")} {
		if slices.Contains(d.paths, name) {
			return name
		}
	}
	if ends := slices.DeleteFunc(slices.Clone(d.paths), func(p string) bool { return !strings.HasSuffix(p, "/"+file) }); len(ends) == 1 {
		return ends[0]
	}
	return file
}

// merge joins what several reviewers say about one place, worst first. Every distinct reason is
// kept, since they may have seen different faults there.
func merge(all []Finding) []Finding {
	slices.SortStableFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Doubt, b.Doubt), rank(a.Severity)-rank(b.Severity), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	var merged []Finding
	for _, f := range all {
		i := slices.IndexFunc(merged, func(m Finding) bool {
			if m.File != f.File || slices.Contains(m.By, f.By[0]) {
				return false
			}
			return m.Line == f.Line && f.Line > 0 || max(m.Line-f.Line, f.Line-m.Line) <= nearby && alike(m.Reason, f.Reason)
		})
		if i < 0 {
			merged = append(merged, f)
			continue
		}
		merged[i].By = append(merged[i].By, f.By...)
		if !strings.Contains(merged[i].Reason, f.Reason) {
			merged[i].Reason += " Also: " + f.Reason
		}
	}
	return merged
}

// alike reports whether two texts share at least half the words of the shorter.
func alike(a, b string) bool {
	words := func(text string) []string {
		all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		slices.Sort(all)
		return slices.Compact(all)
	}
	first, second := words(a), words(b)
	fewest := min(len(first), len(second))
	shared := slices.DeleteFunc(first, func(w string) bool { return !slices.Contains(second, w) })
	return 2*len(shared) >= fewest
}
