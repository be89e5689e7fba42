package prd

import (
	"fmt"
	"slices"
	"strings"
)

// Why something that looks like a task is none, each worded to follow "line N: ".
const (
	inFence        = "boxes inside a code fence are not tasks; if they should be, remove the fence or close the one above"
	inComment      = "boxes inside an HTML comment are not tasks"
	inIndentedCode = "boxes in an indented code block are not tasks; if they should be, remove the indentation"
	inQuote        = "boxes in a quotation are not tasks; if they should be, remove the >"
	midLine        = `a box is a task only at the start of a list item, as in "- [ ] Add the page"`
	oddMark        = "a box with this mark is not a task; use [ ] to run it, or [x] if it is done"
	inExcluded     = "boxes under this heading are not tasks; to have one built, move it among the tasks"
	inCriteria     = "these criteria are given to every agent, and are not tasks; to have one built, move it among the tasks"
	struck         = "this line is struck out, so it is not a task"
	noText         = "this box has no text, so it is not a task"
	noBoxes        = `this heading has no boxes under it, so it is not a task; give it a "- [ ]" criterion`
)

// passedBox is a run of lines that were passed over for one reason.
type passedBox struct {
	place       string
	first, last int
}

var strayBox = pattern(`(?:^|[\s|])\[[ xX]\](?:\s|$)|^[☐☑☒]|^[-*+] [☐☑☒]`)

// pass leaves a line in the context, and remembers it if it holds a box.
func (d *document) pass(l line) {
	d.keep(l)
	if !strings.ContainsAny(l.text, "[☐☑☒") {
		return
	}
	_, isBox := findBox(l)
	var place string
	switch {
	case l.kind == code && isBox:
		place = inFence
	case l.kind == comment && (isBox || len(inlineBoxes(l)) > 0):
		place = inComment
	case l.kind != prose:
		return
	case isBox:
		place = inIndentedCode
	case !strayBox().MatchString(maskCode(l.text)):
		return
	case strings.HasPrefix(l.text, ">"):
		place = inQuote
	default:
		place = midLine
	}
	d.passOver(place, l.number)
}

func (d *document) passOver(place string, line int) {
	// A list's items, with their details, lie within a few lines of each other.
	const near = 10
	if n := len(d.passed) - 1; n >= 0 && d.passed[n].place == place && line-d.passed[n].last <= near {
		d.passed[n].last = line
		return
	}
	d.passed = append(d.passed, passedBox{place, line, line})
}

func (d *document) notePassed() {
	for _, p := range d.passed {
		// Stories without boxes are ordinary background beside a list of tasks.
		if p.place != noBoxes || d.stories > 0 {
			d.note(p.first, "%s", p.place)
		}
	}
}

var checkWord = pattern(`\b(?:test|pytest|lint|vet|typecheck)\b`)

// noteUnreadChecks points out a listed test command under a heading of another name or language,
// since the repository's checks then run in its place.
func (d *document) noteUnreadChecks() {
	if len(d.Verify) > 0 {
		return
	}
	for _, l := range d.context {
		if l.kind == code || l.kind == prose && itemText(l) != l.text {
			command := strings.Trim(itemText(l), "`$ ")
			if runner().MatchString(command) && checkWord().MatchString(command) {
				d.note(l.number, `%q is not a check; to have it run, list it under a "Verification Commands" heading`, excerpt(itemText(l)))
				return
			}
		}
	}
}

// likelyCause explains a file without tasks.
func (d *document) likelyCause() string {
	const example = `a task is a line such as "- [ ] Add the page"`
	if len(d.passed) > 0 {
		return fmt.Sprintf("line %d: %s", d.passed[0].first, d.passed[0].place)
	}
	if !slices.ContainsFunc(d.lines, func(l line) bool { return l.text != "" }) {
		return "the file is empty; " + example
	}
	for _, l := range d.lines {
		if key := strings.Trim(l.text, `{"[: `); key == "tasks" || key == "userStories" || strings.HasPrefix(l.text, `{"`) {
			return "this looks like YAML or JSON; give the file the extension .yaml or .json"
		}
		if l.kind == prose && listMarker().MatchString(l.text) {
			return fmt.Sprintf("the list at line %d has no boxes; %s", l.number, example)
		}
	}
	return example
}
