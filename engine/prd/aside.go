package prd

import (
	"slices"
	"strings"
)

// A heading is matched whole, apart from a number, an emoji or a remark in brackets: "Goals page" is work.
const wholeStart, wholeEnd = `(?i)^\PL*(?:`, `)\PL*(?:\(.*\)\PL*)?$`

var (
	excludedHeading = pattern(wholeStart + `(?:non[ -]?goals\PL+)?(?:out[ -]of[ -]scope|not in scope)(?: for .*)?|non[ -]?goals|open questions|` +
		`future (?:work|enhancements|improvements|ideas|considerations)` + wholeEnd)
	criteriaHeading = pattern(wholeStart + `acceptance criteria|definition of done|success (?:criteria|metrics)|goals` + wholeEnd)
	tasksHeading    = pattern(`(?i)\b(?:tasks|task (?:list|breakdown)|(?:phase|milestone) \d+|implementation (?:plan|steps|checklist))\b`)
	struckOut       = pattern(`^\s*~~[^~]+~~\s*(?:$|[(:–—-])`)
)

// aside is a section whose boxes are not work to do.
type aside struct {
	level int
	// place says why, and is empty outside such a section.
	place string
}

func headsTasks(l line) bool {
	return l.kind == heading && l.level > 1 && (tasksHeading().MatchString(l.words) || isStory(l))
}

// listsTasks reports whether a file sets its tasks apart under a heading. In one that does not,
// the criteria may be all the work that there is.
func listsTasks(lines []line) bool {
	for i, l := range lines {
		if headsTasks(l) && slices.ContainsFunc(lines[i:i+sectionEnd(lines[i:])], startsWithBox) {
			return true
		}
	}
	return false
}

func startsWithBox(l line) bool {
	_, isBox := findBox(l)
	return isBox && l.kind == prose
}

// enter notes whether a heading opens or ends an aside.
func (d *document) enter(l line) {
	if l.level <= d.aside.level || strings.EqualFold(l.words, "tasks") || tasksHeading().MatchString(l.words) && d.aside.place == inCriteria {
		d.aside = aside{}
	}
	switch {
	case d.aside.place != "" || l.level == 1 && d.section.number == 0:
	case excludedHeading().MatchString(l.words):
		d.aside = aside{l.level, inExcluded}
	case l.level <= 2 && d.listsTasks && criteriaHeading().MatchString(l.words):
		d.aside = aside{l.level, inCriteria}
	}
}

// whyNoTask says why a box at the start of a list item is not a task, if it is not.
func (d *document) whyNoTask(b box, title string) string {
	switch {
	case !b.known():
		return oddMark
	case !b.ticked() && struckOut().MatchString(title):
		return struck
	case d.aside.place == inCriteria && splitLabel(oneLine(title)).sure:
		return ""
	}
	return d.aside.place
}
