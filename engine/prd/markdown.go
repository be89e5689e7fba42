package prd

import (
	"errors"
	"slices"
	"strings"
)

var (
	lanePattern  = pattern(`^(?i:parallel[_ -]group) ?:\s*["']?(.*?)["']?\s*$`)
	storyID      = pattern(`^[A-Z]{2,}-\d`)
	ownFields    = pattern(`(?i)[(（](?:after|size|agent) ?[:：][^()]*[)）]\.?\s*$|^[^()]*(?:after|size|agent):[^()]*\)\s*$`)
	placeholders = pattern(`^\[[^\[\]\s][^\[\]]*\]$|^<[^<>]+>$|^(?:\.\.\.|…|TBD|TODO|N/A)$`)
)

// document walks a Markdown file from top to bottom.
type document struct {
	*File
	lines []line
	// context collects the lines that belong to no task.
	context []line
	lane    string
	section line
	// joinable is set while the latest task of this phase is marked [P].
	joinable bool
	stories  int
	// loose is the line of the first task that is a box rather than a heading.
	loose int
	// flush is set when some box is outside indented code, whose boxes may then be examples.
	flush bool
	// passed lists boxes that are not tasks, for a note or for the error if there are no others.
	passed     []passedBox
	aside      aside
	listsTasks bool
}

func (f *File) readMarkdown() error {
	lines := splitLines(f.src)
	if err := newClassifier().classify(lines[markFrontMatter(lines):], 0); err != nil {
		return err
	}
	markTrailingComments(lines)
	d := &document{File: f, lines: lines}
	for i, l := range lines {
		if l.kind <= heading && strings.HasPrefix(l.text, "<<<<<<< ") {
			return lineError(l.number, "this is a merge conflict marker; resolve the conflict first")
		}
		if l.kind == prose && l.indent == 0 && boldVerifyHeading().MatchString(l.text) {
			lines[i].kind, lines[i].level, lines[i].words = heading, boldLevel, l.text
		}
		d.flush = d.flush || !l.indented && startsWithBox(l)
	}
	d.listsTasks = listsTasks(lines)
	for at := 0; at < len(lines); {
		n, err := d.read(lines[at:])
		if err != nil {
			return err
		}
		at += n
	}
	if len(f.items) == 0 {
		return errors.New("no task found: " + d.likelyCause())
	}
	d.finish()
	return nil
}

// read takes the block at the start of lines, and returns its length.
func (d *document) read(lines []line) (int, error) {
	l := lines[0]
	if name := laneName(l); name != nil {
		d.lane, d.grouped, d.joinable = *name, true, false
		return 1, nil
	}
	if l.kind == heading {
		return d.readHeading(lines)
	}
	if b, ok := findBox(l); ok && l.kind == prose && !d.isExample(l) {
		return d.readBox(lines[:itemEnd(lines)], b)
	}
	d.pass(l)
	return 1, nil
}

// keep adds lines to the context, which has no use for more lines than it has bytes.
func (d *document) keep(lines ...line) {
	if len(d.context) <= 2*maxContext {
		d.context = append(d.context, lines...)
	}
}

// laneName returns nil unless the line starts a lane. The empty name returns to the trunk.
func laneName(l line) *string {
	if l.kind > heading && l.kind != meta || l.text == "" || l.text[0]|0x20 != 'p' {
		return nil
	}
	m := lanePattern().FindStringSubmatch(l.text)
	if m == nil {
		return nil
	}
	name := strings.ToLower(m[1])
	if name == "none" || name == "null" {
		name = ""
	}
	return &name
}

// isExample reports whether an indented box was introduced by a sentence, in a file whose tasks are not indented.
func (d *document) isExample(l line) bool {
	if !l.indented || !d.flush {
		return false
	}
	if n := len(d.passed); n > 0 && d.passed[n-1].place == inIndentedCode && d.passed[n-1].last > d.section.number {
		return true
	}
	for i := l.number - 2; i >= 0; i-- {
		if above := d.lines[i]; above.text != "" {
			return above.kind == prose && !above.indented
		}
	}
	return false
}

func (d *document) readHeading(lines []line) (int, error) {
	l := lines[0]
	d.enter(l)
	if isStory(l) && !d.isTitle(lines) && d.aside.place != inExcluded {
		if body := lines[1:sectionEnd(lines)]; d.readsAsStory(l, body) {
			return 1 + len(body), d.readStory(l, body)
		}
	}
	if isVerifyHeading(l) {
		end := commandsEnd(lines)
		d.Verify = append(d.Verify, d.readCommands(lines[:end])...)
		d.keep(lines[:end]...)
		return end, nil
	}
	if d.Title == "" && (l.level == 1 || d.section.number == 0 && !strings.EqualFold(l.words, "tasks")) {
		d.Title = withoutComments(l.words)
	}
	d.section, d.joinable = l, false
	d.keep(l)
	return 1, nil
}

// isTitle reports whether lines[0] is the one top-level heading, which names the file and not a task.
func (d *document) isTitle(lines []line) bool {
	return lines[0].level == 1 && d.section.number == 0 && d.stories == 0 &&
		!slices.ContainsFunc(lines[1:], func(l line) bool { return l.kind == heading && l.level == 1 && laneName(l) == nil })
}

func isStory(l line) bool {
	if l.kind != heading {
		return false
	}
	found := splitLabel(storyTitle(l))
	return found.sure || storyID().MatchString(found.id) && strings.Contains(l.words, found.id+":")
}

var storyPrefix = pattern(`^(?:\[[ xX]\] |\d+(?:\.\d+)*\.? |[^\pL\pN*\[ ]+ )`)

// storyTitle is a heading's text without bold, or a number or emoji in front.
func storyTitle(l line) string {
	title := storyPrefix().ReplaceAllString(oneLine(withoutComments(l.words)), "")
	if len(title) > 4 && strings.Count(title, "**") == 2 && strings.HasPrefix(title, "**") && strings.HasSuffix(title, "**") {
		return title[2 : len(title)-2]
	}
	return title
}

func sectionEnd(lines []line) int {
	for i := 1; i < len(lines); i++ {
		l := lines[i]
		if laneName(l) != nil || l.kind == heading && l.level <= lines[0].level {
			return i
		}
	}
	return len(lines)
}

// criteria returns a story's boxes.
func criteria(body []line) []box {
	if boxes := boxesIn(body); boxes != nil {
		return boxes
	}
	var boxes []box
	for _, l := range body {
		if l.kind == prose {
			boxes = append(boxes, inlineBoxes(l)...)
		}
	}
	return boxes
}

// readsAsStory is false for a heading that only groups tasks with ids of their own.
func (d *document) readsAsStory(l line, body []line) bool {
	boxes := criteria(body)
	if len(boxes) == 0 {
		d.passed = append(d.passed, passedBox{place: noBoxes, first: l.number, last: l.number})
		return false
	}
	return !slices.ContainsFunc(body, isStory) &&
		!slices.ContainsFunc(boxes, func(b box) bool { return splitLabel(oneLine(b.rest)).sure })
}

func (d *document) readStory(l line, body []line) error {
	it := d.newItem(l.number, storyTitle(l))
	it.label.sure = it.label.id != ""
	it.done = !it.addSteps(criteria(body))
	for len(body) > 0 && (body[len(body)-1].text == "" || body[len(body)-1].kind == rule) {
		body = body[:len(body)-1]
	}
	d.stories++
	return d.place(it, body)
}

func (d *document) readBox(lines []line, b box) (int, error) {
	first, body := lines[0], lines[1:]
	title, body := unwrapTitle(withoutComments(b.rest), body)
	switch why := d.whyNoTask(b, title); {
	case why != "":
		d.passOver(why, first.number)
		d.keep(lines...)
		return len(lines), nil
	case oneLine(title) == "":
		d.passed = append(d.passed, passedBox{place: noText, first: first.number, last: first.number})
		return 1, nil
	}
	it := d.newItem(first.number, title)
	it.done = !it.addSteps([]box{b})
	if it.addSteps(boxesIn(body)) && it.done {
		d.note(it.line, "this task is ticked, so its unticked steps will not run")
	}
	if placeholders().MatchString(oneLine(title)) {
		d.note(it.line, "the task %q looks like a template's placeholder", excerpt(title))
	}
	if len(inlineBoxes(first)) > 0 {
		d.note(it.line, "this line has several boxes and is one task; put each on a line of its own")
	}
	if d.loose == 0 {
		d.loose = it.line
	}
	return len(lines), d.place(it, body)
}

// unwrapTitle joins the lines of a title that was wrapped before its fields.
func unwrapTitle(title string, body []line) (string, []line) {
	if len(body) == 0 || ownFields().MatchString(title) {
		return title, body
	}
	empty := oneLine(title) == ""
	for i, l := range body {
		if _, isBox := findBox(l); isBox || l.kind != prose || l.text == "" || listMarker().MatchString(l.text) {
			break
		}
		if empty || strings.Contains(l.text, ")") && ownFields().MatchString(l.text) {
			return title + " " + withoutComments(render(body[:i+1])), body[i+1:]
		}
	}
	return title, body
}

// place completes a task from the lines under it, and puts it in the order.
func (d *document) place(it *item, body []line) error {
	it.detail, it.checks = render(body), d.taskChecks(body)
	it.section = excerpt(d.section.words)
	if it.together && d.joinable {
		last := &d.stages[len(d.stages)-1]
		last.items = append(last.items, it)
	} else {
		d.stages = append(d.stages, stage{lane: d.lane, items: []*item{it}})
	}
	d.joinable, d.grouped = it.together, d.grouped || it.together
	return d.add(it)
}

func (d *document) finish() {
	d.Context = render(d.context)
	d.notePassed()
	d.noteUnreadChecks()
	if d.stories > 0 && d.loose > 0 {
		d.note(d.loose, "boxes outside a story or task heading, such as this one, are tasks of their own")
	}
	// "Write the tests" means little without the heading that it stood under.
	if slices.ContainsFunc(d.items, func(it *item) bool { return it.section != d.items[0].section }) {
		for _, it := range d.items {
			if it.section != "" {
				it.detail = strings.TrimLeft(it.detail+"\n\nListed under: "+it.section, "\n")
			}
		}
	}
}
