package prd

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// dataReader reads the tasks of a YAML or JSON file.
type dataReader struct {
	*File
	tree
	// doneKey is the field that a tick adds to a task that has none.
	doneKey  string
	groups   map[string]int
	priority map[*item]float64
}

// readData reads the file, then proves that ticking it works: YAML has more ways to write a value
// than edits can be planned for, and a refusal now is better than a broken file on the branch.
func (f *File) readData(decode func([]byte) (tree, error)) error {
	if err := f.readTree(decode); err != nil {
		return err
	}
	ticked := &File{src: f.Tick(func(string) bool { return true })}
	if bytes.Equal(ticked.src, f.src) {
		return nil
	}
	if err := ticked.readTree(decode); err != nil || !slices.EqualFunc(f.items, ticked.items, func(a, b *item) bool {
		return b.done && a.title == b.title && a.detail == b.detail
	}) {
		return errors.New(`these tasks cannot be ticked in place; give each a plain "completed: false", with no anchor or tag`)
	}
	return nil
}

func (f *File) readTree(decode func([]byte) (tree, error)) error {
	t, err := decode(f.src)
	if err != nil {
		return err
	}
	if t.root == nil {
		return errors.New(`no task found: the file is empty; list the tasks under "tasks", each with a "title"`)
	}
	budget := 4 * MaxBytes
	if err := checkSize(t.root, 1, &budget); err != nil {
		return err
	}
	r := &dataReader{File: f, tree: t, doneKey: "completed", groups: map[string]int{}, priority: map[*item]float64{}}
	list, err := r.readTop()
	if err != nil {
		return err
	}
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return errors.New("no task found: " + lineError(list.Line, `expected a list of tasks here, each with a "title"`).Error())
	}
	for _, n := range list.Content {
		if err := r.readTask(n); err != nil {
			return err
		}
	}
	r.sortByPriority()
	return nil
}

// readTop reads what surrounds the list of tasks, and returns the list.
func (r *dataReader) readTop() (*yaml.Node, error) {
	if r.root.Kind != yaml.MappingNode {
		return r.root, nil
	}
	top, err := newRecord(r.root)
	if err != nil {
		return nil, err
	}
	list, ok := top.take(anything, "tasks", "userstories", "stories")
	if !ok {
		return nil, errors.New(`no task found: there is no top-level "tasks" or "userStories" list`)
	}
	if list.name != "tasks" {
		r.doneKey = "passes"
	}
	r.Verify, _ = top.takeList("verificationcommands", "validationcommands", "verify", "checks")
	r.Context = top.describe()
	r.Title = top.takeText("title", "name", "project")
	if nested, ok := top.take(anything, "metadata", "project"); ok && r.Title == "" && resolve(nested.value).Kind == yaml.MappingNode {
		fields, err := newRecord(resolve(nested.value))
		if err != nil {
			return nil, err
		}
		r.Title = fields.takeText("title", "name")
	}
	return resolve(list.value), nil
}

func (r *dataReader) readTask(n *yaml.Node) error {
	if n.Kind != yaml.MappingNode {
		return lineError(n.Line, `a task needs fields, so that it can be ticked; write "title: ..." and "completed: false"`)
	}
	fields, err := newRecord(n)
	if err != nil {
		return err
	}
	title := fields.takeText("title", "name", "task", "description")
	if oneLine(title) == "" {
		return lineError(n.Line, `this task has no "title" text; add one, in quotes if it starts with a symbol`)
	}
	it := r.newItem(n.Line, title)
	it.id = shortID(fields.takeText("id"))
	if err := r.readDone(it, n, &fields); err != nil {
		return err
	}
	if after, ok := fields.takeList("dependson", "after", "dependencies"); ok {
		it.addAfter(after)
	}
	for _, name := range []string{"size", "agent"} {
		if value := fields.takeText(name); value != "" {
			r.setField(it, name, value)
		}
	}
	it.checks, _ = fields.takeList("checks", "check")
	if r.doneKey == "passes" {
		if priority, err := strconv.ParseFloat(fields.takeText("priority"), 64); err == nil {
			r.priority[it] = priority
		}
	}
	r.join(it, fields.takeText("parallelgroup"))
	it.detail = strings.TrimSpace(fields.takeText("description", "details") + "\n\n" + fields.describe())
	return r.add(it)
}

// join puts a task in its group's stage. Group 0, like none, runs alone.
func (r *dataReader) join(it *item, group string) {
	r.grouped = r.grouped || group != ""
	if number, err := strconv.ParseFloat(group, 64); err == nil {
		group = strconv.FormatFloat(number, 'g', -1, 64)
	}
	if at, ok := r.groups[group]; ok {
		r.stages[at].items = append(r.stages[at].items, it)
		return
	}
	if group != "" && group != "0" {
		r.groups[group] = len(r.stages)
	}
	r.stages = append(r.stages, stage{items: []*item{it}})
}

// sortByPriority runs stories in the order of their numbers, as the tools that write them do.
func (r *dataReader) sortByPriority() {
	compare := func(a, b stage) int { return cmp.Compare(r.priority[a.items[0]], r.priority[b.items[0]]) }
	if len(r.priority) == len(r.items) && !r.grouped && !r.written && !slices.IsSortedFunc(r.stages, compare) {
		slices.SortStableFunc(r.stages, compare)
		r.note(0, `the stories run in order of "priority", which is not their order in the file`)
	}
}

func (r *dataReader) readDone(it *item, task *yaml.Node, fields *record) error {
	flag, ok := fields.take(anything, r.doneKey, "completed", "passes", "done", "complete")
	status := strings.ToLower(fields.takeText("status"))
	if slices.Contains([]string{"skipped", "cancelled", "canceled", "deferred"}, status) {
		r.note(it.line, "the status %q changes nothing; remove a task that should not be built", status)
	}
	if !ok {
		it.done = slices.Contains([]string{"done", "completed", "complete"}, status)
		it.ticks = []edit{r.insertion(task, r.doneKey)}
		return nil
	}
	value := resolve(flag.value)
	switch word := strings.ToLower(scalar(value)); {
	case slices.Contains([]string{"true", "yes", "y", "on", "1", "done", "x"}, word):
		it.done = true
	case value.Kind != yaml.ScalarNode || !slices.Contains([]string{"false", "no", "n", "off", "0", ""}, word):
		return lineError(flag.key.Line, "%s is %q; write true or false", excerpt(flag.key.Value), excerpt(word))
	case flag.inherited:
		it.ticks = []edit{r.insertion(task, flag.key.Value)}
	default:
		it.ticks = []edit{r.replacement(flag.value)}
	}
	return nil
}

// replacement is the edit that makes a value true.
func (r *dataReader) replacement(n *yaml.Node) edit {
	start, length, text := r.offset(n), len(n.Value), "true"
	switch {
	case n.Kind == yaml.AliasNode:
		length += len("*")
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		length += len(`""`)
	case length == 0:
		text = " true"
	}
	return edit{start, min(start+length, len(r.src)), text}
}

// insertion is the edit that adds "key: true" to a task, laid out like its other fields.
func (r *dataReader) insertion(task *yaml.Node, key string) edit {
	first := task.Content[0]
	start := r.offset(first)
	if r.json {
		key = strconv.Quote(key)
	}
	if task.Style&yaml.FlowStyle != 0 {
		gap := string(r.src[len(bytes.TrimRight(r.src[:start], " \t\r\n")):start])
		return edit{start, start, key + ": true," + cmp.Or(gap, " ")}
	}
	// The new line goes after the last one that is indented as far as the first key.
	column := first.Column - 1
	end := start + lineLength(r.src[start:])
	newline := "\n"
	if at := bytes.LastIndexAny(r.src[:min(end+1, len(r.src))], "\r\n"); at >= 0 {
		newline = string(r.src[at])
		if bytes.Contains(r.src[max(at-1, 0):min(at+2, len(r.src))], []byte("\r\n")) {
			newline = "\r\n"
		}
	}
	for at := end; at < len(r.src); {
		next := at + 1 + lineLength(r.src[at+1:])
		text := bytes.TrimLeft(r.src[at+1:next], " ")
		if len(text) > 0 && next-at-1-len(text) >= column {
			end = next
		} else if len(text) > 0 && text[0] != '#' {
			break
		}
		at = next
	}
	return edit{end, end, newline + strings.Repeat(" ", column) + key + ": true"}
}

func lineLength(b []byte) int {
	if n := bytes.IndexAny(b, "\r\n"); n >= 0 {
		return n
	}
	return len(b)
}
