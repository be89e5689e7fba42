// Package prd reads task files in Markdown, YAML and JSON into one task graph, and ticks their
// tasks without changing any other byte.
package prd

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"zoe/internal/clip"
	"zoe/work"
)

// The limits of a task file.
const (
	MaxBytes = 2 << 20
	MaxTasks = 5000
	MaxDepth = 32
)

const (
	// maxContext bounds what every prompt repeats.
	maxContext = 24 << 10
	maxNotes   = 40
	bom        = "\ufeff"
)

// File is a parsed task file. It is safe for concurrent use.
type File struct {
	Title string
	// Context is the document without its tasks.
	Context string
	// Verify holds the file's own verification commands.
	Verify []string
	// Notes point out, by line, what a person may have meant differently.
	Notes []string

	src   []byte
	items []*item
	// written is set when some task lists its dependencies, and grouped when lanes, groups or
	// [P] marks give an order.
	written, grouped bool
	stages           []stage
	notes            []note
}

// item is a task as the file gives it.
type item struct {
	line          int
	key, id       string
	label         label
	title, detail string
	// section is the heading above the task.
	section string
	done    bool
	weight  int
	prefer  string
	checks  []string
	// after is nil when the task lists no dependencies, and deps holds the tasks it resolves to.
	after []string
	deps  []*item
	// mentions are earlier tasks that the prose depends on, as in "depends on T2".
	mentions []*item
	// together is spec-kit's [P].
	together bool
	ticks    []edit
}

// edit replaces src[start:end].
type edit struct {
	start, end int
	text       string
}

type note struct {
	line int
	text string
}

// Parse reads a task file. The extension of name picks the form; anything but .yaml, .yml and
// .json is Markdown. Errors name the file, the line and the fix.
func Parse(name string, src []byte) (*File, error) {
	f, err := parse(name, src)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func parse(name string, src []byte) (*File, error) {
	if err := checkText(src); err != nil {
		return nil, err
	}
	f := &File{src: bytes.Clone(src)}
	var err error
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml":
		err = f.readData(decodeYAML)
	case ".json":
		err = f.readData(decodeJSON)
	default:
		err = f.readMarkdown()
	}
	if err != nil {
		return nil, err
	}
	if err := f.identify(); err != nil {
		return nil, err
	}
	if err := f.checkCycles(); err != nil {
		return nil, err
	}
	f.Title = clip.Head(cmp.Or(oneLine(f.Title), path.Base(name)), maxTitle)
	f.Verify = unique(f.Verify)
	if len(f.Context) > maxContext {
		f.note(0, "the text around the tasks is over %d KB, so prompts carry only its beginning", maxContext>>10)
		f.Context = clip.Head(f.Context, maxContext) + "\n\n(Cut short. The rest is in " + path.Base(name) + ".)"
	}
	f.publishNotes()
	return f, nil
}

func checkText(src []byte) error {
	if len(src) > MaxBytes {
		return fmt.Errorf("the file is over the limit of %d MB; split it into several task files", MaxBytes>>20)
	}
	for at := 0; at < len(src); {
		r, size := utf8.DecodeRune(src[at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return lineError(1+bytes.Count(src[:at], []byte("\n")), "this is not UTF-8 text; save the file as UTF-8")
		}
		at += size
	}
	return nil
}

// Tasks returns the tasks in file order. parallel declares them independent where the file gives
// no order of its own.
func (f *File) Tasks(parallel bool) []work.Task {
	graph := f.graph(parallel)
	tasks := make([]work.Task, len(f.items))
	for i, it := range f.items {
		tasks[i] = work.Task{
			Key: it.key, ID: it.id, Kind: work.FromPRD, Title: it.title, Detail: it.detail,
			Weight: it.weight, Checks: slices.Clone(it.checks), Prefer: it.prefer, State: work.TaskPending,
		}
		if it.done {
			tasks[i].State = work.TaskLanded
		}
		for _, dep := range graph[it] {
			tasks[i].After = append(tasks[i].After, dep.id)
		}
	}
	return tasks
}

// Tick returns the source with every task for which done is true ticked. It never unticks one.
func (f *File) Tick(done func(key string) bool) []byte {
	out := make([]byte, 0, len(f.src)+len(f.items))
	copied := 0
	for _, it := range f.items {
		if it.done || !done(it.key) {
			continue
		}
		for _, e := range it.ticks {
			out = append(append(out, f.src[copied:e.start]...), e.text...)
			copied = e.end
		}
	}
	return append(out, f.src[copied:]...)
}

func (f *File) add(it *item) error {
	if len(f.items) == MaxTasks {
		return lineError(it.line, "this task is past the limit of %d tasks; split the file", MaxTasks)
	}
	f.items = append(f.items, it)
	f.written = f.written || it.after != nil
	return nil
}

// note records a remark on a line, or on the whole file if line is 0.
func (f *File) note(line int, format string, args ...any) {
	f.notes = append(f.notes, note{line, fmt.Sprintf(format, args...)})
}

func (f *File) publishNotes() {
	slices.SortStableFunc(f.notes, func(a, b note) int { return a.line - b.line })
	for _, n := range f.notes[:min(len(f.notes), maxNotes)] {
		if n.line > 0 {
			n.text = fmt.Sprintf("line %d: %s", n.line, n.text)
		}
		f.Notes = append(f.Notes, n.text)
	}
	if more := len(f.notes) - maxNotes; more > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("and %d more notes", more))
	}
	f.notes = nil
}

func lineError(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}

func tooDeep(line int) error {
	return lineError(line, "this is nested past the limit of %d levels; flatten it", MaxDepth)
}
