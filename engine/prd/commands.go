package prd

import (
	"slices"
	"strings"
)

// boldLevel is the level of a bold line that serves as a heading.
const boldLevel = 7

var (
	verifyHeading     = pattern(`(?i)(?:verification|validation)[\s\p{Zs}]+commands?\b[*_]*|^\PL*verification\PL*$`)
	boldVerifyHeading = pattern(`(?i)^\*\*[\d.) ]*(?:verification|validation) commands?:?\*\*`)
	checkLine         = pattern(`(?i)^[*_]*checks?[*_]* ?[:：][*_]*\s*`)
	manual            = pattern(`(?i)^[#*_( ]*manual(?:ly)?\b`)
	// leadIn is what may stand before a command: nothing, "Run", or a label.
	leadIn = pattern(`(?i)^(?:[*_ ]*|.*[:：][*_ ]*|[^.]{1,30} [-–—] |(?:\|.*)?\| *)(?:run:? )?$`)
	// forbids and remark are what stands before backticks that must not run.
	forbids = pattern(`(?i)\b(?:(?:not|don['’]t|never|no need to)[*_]*(?: (?:run|use|call))?|avoid(?: running)?|instead of)[*_: ]*$`)
	remark  = pattern(`(?i)^[*_ ]*(?:expect(?:ed|s)?(?: \w+)?|output|prints|result|returns|note|requires|prerequisites?)[*_ ]*[:：]`)
	verdict = pattern(`(?i) (?:(?:must|should) (?:pass|succeed)|passes|succeeds|is green)\b.*$`)
	joiner  = pattern(`(?i)^[ ,;]*(?:and|then|and then|&&)?[ ,]*$`)
	// passes is what may follow a task's check without changing its meaning.
	passes = pattern(`(?i)^[ .]*(?:(?:must |should )?(?:pass(?:es)?|succeeds?|exits? 0|is green))?[ .]*(?:\(.*\))?\.?$`)
	runner = pattern(`^(?:\./|(?:npm|npx|pnpm|yarn|bunx?|deno|node|tsc|cargo|pytest|python3?|uv|poetry|ruff|mypy|tox|mvn|gradle|dotnet|` +
		`bundle|rake|mix|composer|just|sh|bash|golangci-lint|eslint|vitest|jest)(?: |$)|go (?:test|vet|build|run)\b|make(?: [\w=-]+)?$|make -)`)
	// stateful lines affect the ones after them, so the block cannot be run line by line.
	stateful = pattern(`^(?:(?:cd|pushd|export|source|\.) [^&;]*$|\w+=(?:\S*|"[^"]*"|\$\(.*\))$|(?:if|for|while|until|case|trap) )|<<|[^&]&$|[{(]$`)
)

func isVerifyHeading(l line) bool { return l.kind == heading && verifyHeading().MatchString(l.words) }

// endsCommands reports whether l is past the section that opened with head.
func endsCommands(head, l line) bool {
	if b, isBox := findBox(l); isBox && l.kind == prose {
		// Under a bare "Verification" boxes are work to do. Under "Verification Commands" they may list commands.
		return !strings.Contains(strings.ToLower(head.words), "command") || !strings.Contains(b.rest, "`") ||
			splitLabel(oneLine(b.rest)).sure || len(lineCommands(strings.TrimSpace(b.rest))) == 0
	}
	if head.level == boldLevel && l.kind == prose && strings.HasPrefix(l.text, "**") {
		return true
	}
	return laneName(l) != nil || l.kind == heading && (l.level <= head.level || isStory(l) || strings.EqualFold(l.words, "tasks"))
}

// readCommands reads a verification section, from its heading on.
func (f *File) readCommands(lines []line) []string {
	head := lines[0]
	var commands []string
	keep := func(l line, found []string) {
		for _, command := range found {
			if placeholders().MatchString(command) {
				f.note(l.number, "%q is a placeholder, not a command, and will not run", excerpt(command))
			} else if command != "" {
				commands = append(commands, command)
			}
		}
	}
	tail := head.words[verifyHeading().FindStringIndex(head.words)[1]:]
	keep(head, lineCommands(strings.TrimLeft(tail, "*:：-–— ")))
	byHand := false
	for i := 1; i < len(lines); i++ {
		l := lines[i]
		text := itemText(l)
		switch {
		case l.kind == heading:
			if byHand = manual().MatchString(l.words); byHand {
				f.note(l.number, "manual steps will not run")
			}
		case byHand || text == "":
		case l.kind == fence:
			keep(l, f.fenceCommands(lines[i:]))
		case l.kind != prose || strings.HasPrefix(text, ">"):
		case manual().MatchString(text):
			f.note(l.number, "manual steps will not run")
			i += itemEnd(lines[i:]) - 1
			byHand = strings.HasSuffix(strings.TrimRight(l.text, "* "), ":") && text == l.text
		case l.indented && !head.indented && text == l.text && !strings.Contains(text, "`"):
			keep(l, []string{stripComment(text)})
		default:
			found := lineCommands(text)
			keep(l, found)
			left := leftOut(text, found)
			if len(found) == 0 && text != strings.TrimSpace(l.text) && !strings.HasSuffix(strings.TrimRight(text, "* "), ":") {
				left = text
			}
			if left != "" {
				f.note(l.number, "%q will not run; if it should, list it alone in backticks", excerpt(left))
			}
		}
	}
	if len(commands) == 0 && strings.Contains(strings.ToLower(head.words), "command") {
		f.note(head.number, "no command was found under this heading")
	}
	return commands
}

// leftOut returns a command with arguments that a line mentions, but that was not taken from it.
func leftOut(text string, taken []string) string {
	runs := make(map[string]bool, len(taken))
	for _, command := range taken {
		runs[command] = true
	}
	for _, s := range codeSpans(text) {
		if strings.Contains(s.code, " ") && runner().MatchString(s.code) && !runs[s.code] && !runs[unescapeCell(s.code)] {
			return s.code
		}
	}
	return ""
}

func unescapeCell(code string) string { return strings.ReplaceAll(code, `\|`, "|") }

// itemText is a line without its bullet or box.
func itemText(l line) string {
	if b, ok := findBox(l); ok {
		return strings.TrimSpace(b.rest)
	}
	return strings.TrimSpace(withoutComments(listMarker().ReplaceAllString(l.text, "")))
}

// lineCommands tells commands from the file names and expected output that a sentence also puts in backticks.
func lineCommands(text string) []string {
	spans := codeSpans(text)
	if len(spans) == 0 {
		_, labelled, _ := strings.Cut(text, ": ")
		for _, command := range []string{text, strings.TrimLeft(labelled, "* ")} {
			if runner().MatchString(command) {
				return []string{stripComment(withoutVerdict(command))}
			}
		}
		return nil
	}
	var commands []string
	previous, taken := 0, false
	inTable := strings.HasPrefix(text, "|")
	// In a row that has a known command, the other cells name what it checks.
	named := inTable && slices.ContainsFunc(spans, func(s span) bool { return runner().MatchString(s.code) })
	for i, s := range spans {
		before := text[previous:s.start]
		isLabel := i+1 < len(spans) && strings.TrimSpace(text[s.end:spans[i+1].start]) == ":"
		switch {
		case isLabel || forbids().MatchString(before):
			taken = false
		case len(commands) == 0:
			taken = runner().MatchString(s.code) || !named && leadIn().MatchString(before) && !remark().MatchString(before)
		default:
			taken = taken && joiner().MatchString(before)
		}
		if inTable {
			s.code = unescapeCell(s.code)
		}
		if taken {
			commands = append(commands, strings.TrimPrefix(s.code, "$ "))
		}
		previous = s.end
	}
	return commands
}

// withoutVerdict makes "npm test must pass" a command.
func withoutVerdict(text string) string {
	if strings.ContainsAny(text, `"'`) {
		return text
	}
	return verdict().ReplaceAllString(text, "")
}

// fenceCommands reads the code block that lines[0] opens.
func (f *File) fenceCommands(lines []line) []string {
	if !slices.Contains([]string{"", "sh", "bash", "shell", "zsh", "console", "terminal", "text", "txt"}, lines[0].words) {
		f.note(lines[0].number, "a %s block is not shell commands, and will not run", excerpt(lines[0].words))
		return nil
	}
	end := 1
	for end < len(lines) && lines[end].kind == code && !isClosingFence(lines[end].text) {
		end++
	}
	block := lines[1:end]
	if at := slices.IndexFunc(block, func(l line) bool { return strings.HasPrefix(l.text, "#") && manual().MatchString(l.text) }); at >= 0 {
		f.note(block[at].number, "the rest of this block is marked as manual, and will not run")
		block = block[:at]
	}
	// In a transcript, only the lines after a prompt are commands.
	transcript := slices.ContainsFunc(block, func(l line) bool { return strings.HasPrefix(l.text, "$ ") })
	var commands, parts []string
	for _, l := range block {
		text, prompted := strings.CutPrefix(strings.TrimSpace(l.text), "$ ")
		if text == "" || text[0] == '#' || transcript && !prompted && len(parts) == 0 {
			continue
		}
		text, continued := strings.CutSuffix(stripComment(text), `\`)
		parts = append(parts, strings.TrimSpace(text))
		if !continued && !strings.HasSuffix(text, "&&") && !strings.HasSuffix(text, "|") {
			commands, parts = append(commands, strings.Join(parts, " ")), nil
		}
	}
	if len(parts) > 0 {
		commands = append(commands, strings.Join(parts, " "))
	}
	if len(commands) < 2 || !slices.ContainsFunc(commands, needsOneShell) {
		return commands
	}
	if transcript {
		return []string{"set -e\n" + strings.Join(commands, "\n")}
	}
	return []string{"set -e\n" + render(block)}
}

func needsOneShell(command string) bool {
	openQuote := strings.Count(command, `"`)%2 == 1 || strings.Count(command, "'")%2 == 1 && !strings.Contains(command, `"`)
	return openQuote && !strings.Contains(command, " #") || stateful().MatchString(command)
}

func stripComment(command string) string {
	if before, _, ok := strings.Cut(command, " #"); ok && !strings.ContainsAny(before, `"'\`) {
		command = before
	}
	return strings.TrimSpace(command)
}

// taskChecks reads the "Check:" lines of a task, and any verification section inside it.
func (f *File) taskChecks(body []line) []string {
	var checks []string
	for i := 0; i < len(body); i++ {
		l := body[i]
		if isVerifyHeading(l) {
			n := commandsEnd(body[i:])
			checks = append(checks, f.readCommands(body[i:i+n])...)
			i += n - 1
			continue
		}
		text := itemText(l)
		prefix := checkLine().FindString(text)
		if l.kind != prose || prefix == "" {
			continue
		}
		text = text[len(prefix):]
		found, spans := lineCommands(text), codeSpans(text)
		if text == "" && i+1 < len(body) && body[i+1].kind == fence {
			found = f.fenceCommands(body[i+1:])
		}
		// "`grep x` finds nothing" would be run with the opposite meaning.
		if len(found) == 0 || len(spans) > 0 && (len(spans) != len(found) || !passes().MatchString(text[spans[len(spans)-1].end:])) {
			f.note(l.number, "this check is read as prose and will not run; write Check: `command` and nothing else")
			continue
		}
		checks = append(checks, found...)
	}
	return unique(checks)
}

// commandsEnd returns the index after the verification section that lines[0] opens.
func commandsEnd(lines []line) int {
	end := 1
	for end < len(lines) && !endsCommands(lines[0], lines[end]) {
		end++
	}
	return end
}
